"""Vu and Chen (2016): Haar and HOG detectors on the PETS video, with and without gating."""

import time
from collections.abc import Iterator

import numpy as np

import passerby
from benchmarks.common import options, table
from benchmarks.video import Clip
from passerby.boxes import Detections, areas, intersections
from passerby.detection.pyramid import Pyramid
from passerby.evaluation import curve
from passerby.video.background import Background
from passerby.video.blobs import blobs

EVERY = 8
"""Whole frames are slow, so both ways are scored on every so many. The gate sees them all."""


def detectors(clip: Clip) -> Iterator[list[object]]:
    for name in ("haar-cascade", "hog-svm"):
        whole, slow = clip.run(passerby.load(name), clip.frames[::EVERY], motion="off")
        gated, fast = clip.run(passerby.load(name))
        for title, found, ms in (("", whole, slow), (", gated", gated[::EVERY], fast)):
            point = curve(clip.samples[::EVERY], found).at(0.5)
            rates = 100 * point.detection_rate, 100 * point.false_detection_rate
            yield [f"`{name}`{title}", *rates, 1000 / ms, f"{slow / ms:.1f}x"]


def subtraction(clip: Clip) -> list[object]:
    """A person counts as found if one blob's box covers half of theirs."""
    background, found = Background(Pyramid(clip.frames[0].pixels).halving(2)), []
    started = time.process_time()
    for frame in clip.frames:
        found.append(
            4 * blobs(background.update(Pyramid(frame.pixels).halving(2), 0.1)[0], clip.min_height / 4)
        )
    rate = len(found) / (time.process_time() - started)

    def covered(truth: Detections, boxes: np.ndarray) -> np.ndarray:
        return intersections(truth.xyxy, boxes).max(axis=1, initial=0) >= areas(truth.xyxy) / 2

    return [
        "subtraction alone",
        100 * np.concatenate(list(map(covered, clip.truth, found))).mean(),
        "",
        rate,
        "",
    ]


def main() -> None:
    clip = Clip(options(__doc__).parse_args().shared, "pets-s2l1")
    table(["", "DR, %", "FDR, %", "frames a second", "speed-up"], [*detectors(clip), subtraction(clip)])


if __name__ == "__main__":
    main()
