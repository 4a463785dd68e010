"""CPU time a frame on one thread, decoding excluded, beside OpenCV's HOG detector in the same run."""

from functools import partial

import passerby
from benchmarks.common import MIN_HEIGHTS, cpu_milliseconds, options, some_frames, table, with_models
from benchmarks.opencv_hog import OpenCvHog

CASES = {"tud-stadtmitte": "640x480, from 100 px", "pets-s2l1": "768x576, from 55 px"}


def main() -> None:
    args = with_models(options(__doc__)).parse_args()
    frames = {name: some_frames(args.shared, name, 20) for name in CASES}

    def cell(model: str, name: str) -> str:
        """The two take turns, so that a change in the machine's pace touches both alike."""
        detectors = [OpenCvHog().detect, passerby.load(model).detect]
        works = [partial(detect, min_height=MIN_HEIGHTS[name]) for detect in detectors]
        theirs, ours = cpu_milliseconds(works, frames[name])
        return f"{ours:.1f} ms, {theirs / ours:.1f}x OpenCV's {theirs:.0f} ms"

    table(
        ["detector", *CASES.values()],
        ([f"`{model}`", *(cell(model, n) for n in CASES)] for model in args.models),
    )


if __name__ == "__main__":
    main()
