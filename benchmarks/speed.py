"""CPU time a frame on one thread, decoding excluded, beside OpenCV's HOG detector in the same run."""

from collections.abc import Callable, Iterator
from functools import partial

import passerby
from benchmarks.common import MIN_HEIGHTS, cpu_milliseconds, options, some_frames, table, with_models
from benchmarks.opencv_hog import OpenCvHog

CASES = {"tud-stadtmitte": "640x480, from 100 px", "pets-s2l1": "768x576, from 55 px"}


def main() -> None:
    args = with_models(options(__doc__)).parse_args()
    frames = {name: some_frames(args.shared, name, 20) for name in CASES}

    def times(detect: Callable[..., object]) -> list[float]:
        return [cpu_milliseconds(partial(detect, min_height=MIN_HEIGHTS[n]), frames[n]) for n in CASES]

    def rows() -> Iterator[list[str]]:
        baseline = times(OpenCvHog().detect)
        yield ["OpenCV HOG", *(f"{ms:.0f} ms" for ms in baseline)]
        for model in args.models:
            ours = zip(times(passerby.load(model).detect), baseline, strict=True)
            yield [f"`{model}`", *(f"{ms:.1f} ms ({theirs / ms:.1f}x)" for ms, theirs in ours)]

    table(["detector", *CASES.values()], rows())


if __name__ == "__main__":
    main()
