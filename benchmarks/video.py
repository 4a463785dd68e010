"""Motion gating and live tracking with the default model, on labelled videos."""

import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import passerby
from benchmarks.common import MIN_HEIGHTS, options, table
from passerby.boxes import Detections, from_xywh
from passerby.evaluation import curve
from passerby.labels import load_dataset
from passerby.media.video import Frame, read_video
from passerby.video.observing import Observation, Observer
from passerby.video.settings import Settings


class Clip:
    """A sequence, decoded once, with its labelled tracks."""

    def __init__(self, shared: Path, name: str) -> None:
        self.name, self.min_height = name, MIN_HEIGHTS[name]
        self.samples = load_dataset(shared / "data" / name).samples
        self.frames = list(read_video(self.samples[0].path))
        rows = np.loadtxt(shared / "data" / name / "gt/gt.txt", delimiter=",")
        own = (rows[(rows[:, 0] == frame.index + 1) & (rows[:, 6] != 0)] for frame in self.frames)
        self.truth = [Detections(from_xywh(r[:, 2:6]) - 1, np.ones(len(r)), r[:, 1].astype(int)) for r in own]

    def run(
        self, detector: passerby.Detector, frames: Sequence[Frame] | None = None, **settings: object
    ) -> tuple[list[Detections], float]:
        """The people in each frame, and the CPU milliseconds a frame."""
        frames = frames or self.frames
        with threadpool_limits(1):
            for part in (frames[:10], frames):  # the first pass warms up
                camera = passerby.VideoDetector(detector, self.min_height, **settings)
                started = time.process_time()
                found = [camera.update(frame.pixels, frame.time) for frame in part]
        return found, 1000 * (time.process_time() - started) / len(frames)

    def observe(self, detector: passerby.Detector, every: int = 1) -> list[Observation]:
        """What the tracker is given."""
        observer = Observer(detector, Settings(self.min_height, track=True))
        return [observer.observe(frame) for frame in self.frames[::every]]


def modes(clip: Clip, detector: passerby.Detector) -> Iterator[list[object]]:
    for title, settings in (("gated", {}), ("gated and tracked", {"track": True})):
        point = curve(clip.samples, clip.run(detector, **settings)[0]).at(0.5)
        yield [
            clip.name,
            title,
            *(100 * rate for rate in (point.f1, point.detection_rate, point.false_detection_rate)),
        ]


def empty_scene(clip: Clip) -> list[Frame]:
    """The median frame, which has nobody in it, under sensor noise."""
    rng, still = (
        np.random.default_rng(0),
        np.median([f.pixels for f in clip.frames[:: len(clip.frames) // 30]], axis=0),
    )
    noisy = [(still + rng.normal(0, 3, still.shape)).clip(0, 255).astype(np.uint8) for _ in range(7)]
    return [Frame(pixels, i, i / 10) for i, pixels in enumerate(islice(cycle(noisy), 300))]


def main() -> None:
    args, detector = options(__doc__).parse_args(), passerby.load()
    clips = (Clip(args.shared, name) for name in ("pets-s2l1", "tud-stadtmitte", "mot16-11"))
    table(["set", "search", "F1", "DR", "FDR"], (row for clip in clips for row in modes(clip, detector)))


if __name__ == "__main__":
    main()
