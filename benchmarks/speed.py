"""CPU time a frame on one thread, decoding excluded, beside YOLOX-nano and OpenCV's HOG in the same run."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

import passerby
from benchmarks import yolox
from benchmarks.common import (
    MIN_HEIGHTS,
    cpu_milliseconds,
    measure,
    options,
    saved_curve,
    some_frames,
    table,
    with_models,
)
from benchmarks.opencv_hog import OpenCvHog
from passerby.labels import load_dataset

CASES = {"tud-stadtmitte": ("640x480, from 100 px", 12), "pets-s2l1": ("768x576, from 55 px", 4)}
"""Each set's title, and how many of its frames are timed."""


def plot(shared: Path, speeds: Mapping[str, float], peer: float, path: Path) -> None:
    photos = load_dataset(shared / "data/inria-test").samples
    points = {name: (speed, measure(passerby.load(name), photos, 100)) for name, speed in speeds.items()}
    points["OpenCV HOG"] = 1.0, saved_curve(shared, "opencv-hog", "inria-test", photos)
    points[yolox.TITLE] = peer, measure(yolox.SizedYolox(shared), photos, 100)
    figure = Figure(figsize=(7, 4.5), dpi=110, layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log", xlim=(0.4, 200), ylim=(5, 100))
    for name, (speed, scored) in points.items():
        axes.plot(speed, 100 * scored.lamr, "o", color="C0" if name in speeds else "0.4")
        is_crowded = any(
            1 < other / speed < 3 and abs(each.lamr / scored.lamr - 1) < 0.1
            for other, each in points.values()
        )
        side = {"xytext": (-6, -3), "ha": "right"} if is_crowded else {"xytext": (6, -3)}
        axes.annotate(name, (speed, 100 * scored.lamr), textcoords="offset points", **side)
    axes.set(xlabel="speed on 640x480, times OpenCV HOG's", ylabel="inria-test LAMR, % (lower is better)")
    axes.set_xticks((0.5, 1, 2, 5, 10, 20, 50, 100))
    axes.set_yticks((7, 10, 15, 20, 30, 50, 70, 100))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.grid(color="0.9")
    figure.savefig(path)


def main() -> None:
    parser = with_models(options(__doc__))
    parser.add_argument("--plot", type=Path, help="also plot speed against accuracy")
    args = parser.parse_args()
    detects = [
        OpenCvHog().detect,
        yolox.SizedYolox(args.shared).detect,
        *(passerby.load(model).detect for model in args.models),
    ]
    # The detectors take turns, so that a change in the machine's pace touches all alike.
    columns = [
        cpu_milliseconds(
            [partial(each, min_height=MIN_HEIGHTS[name]) for each in detects],
            some_frames(args.shared, name, count),
        )
        for name, (_, count) in CASES.items()
    ]
    names = ["OpenCV HOG", yolox.TITLE, *args.models]
    rows = (
        [
            f"`{name}`" if i else name,
            *(f"{ms[i]:.1f} ms, {ms[0] / ms[i]:.1f}x, {ms[1] / ms[i]:.2f}x" for ms in columns),
        ]
        for i, name in enumerate(names)
        if name not in (yolox.TITLE, "default", "thorough")  # `benchmarks.default` gives their times
    )
    table(["detector", *(title for title, _ in CASES.values())], rows)
    if args.plot:
        baseline, peer, *ours = columns[0]
        plot(
            args.shared,
            {model: baseline / ms for model, ms in zip(args.models, ours, strict=True)},
            baseline / peer,
            args.plot,
        )


if __name__ == "__main__":
    main()
