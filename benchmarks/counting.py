"""Line crossings on pets-s2l1 against those of its labelled tracks, at several frame rates."""

from collections.abc import Iterator, Sequence

import numpy as np

import passerby
from benchmarks.common import options, table
from benchmarks.video import Clip
from passerby.boxes import Detections
from passerby.labels.results import Result
from passerby.media.video import Frame
from passerby.video.counting import count_results
from passerby.video.scene import Scene

LINES = [f"{x},0,{x},576" for x in (192, 384, 576)] + [f"0,{y},768,{y}" for y in (230, 300, 400)]
"""Three upright and three level lines across the whole frame."""


def crossings(frames: Sequence[Frame], people: Sequence[Detections]) -> list[int]:
    results = [Result("", f.index, f.time, p, size=(768, 576)) for f, p in zip(frames, people, strict=True)]
    lines = count_results(results, Scene().with_flags(lines=LINES))["lines"]
    return [line[way] for line in lines for way in ("in", "out")]


def rows(clip: Clip, detector: passerby.Detector) -> Iterator[list[object]]:
    expected = np.array(crossings(clip.frames, clip.truth))
    for every in (1, 2, 3, 5, 10):
        frames = clip.frames[::every]
        counted = np.array(crossings(frames, clip.run(detector, frames, track=True)[0]))
        yield [
            10 / every,
            f"{counted.sum()} of {expected.sum()}",
            100 * abs(counted - expected).sum() / expected.sum(),
        ]


def main() -> None:
    clip = Clip(options(__doc__).parse_args().shared, "pets-s2l1")
    table(
        ["frames a second", "crossings", "error summed over lines and directions, %"],
        rows(clip, passerby.load()),
    )


if __name__ == "__main__":
    main()
