"""Zhou and Luo (2018): interpolated HOG reduced by PCA, fused with LBP."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import passerby
from benchmarks.common import cpu_milliseconds, table
from benchmarks.papers.lab import Headline, Lab
from passerby.evaluation.plot import plot_curves

SETS = ("inria-test",)


def headlines(lab: Lab) -> Iterator[Headline]:
    models = passerby.load("hog-pca-lbp"), passerby.load("hog-svm")
    fused, plain = (100 * lab.test(model).lamr for model in models)
    yield Headline(
        "inria-test LAMR, against `hog-svm`", "lower", f"{fused:.1f} against {plain:.1f}", fused < plain
    )
    fused, plain = cpu_milliseconds([partial(model.detect, min_height=100) for model in models], lab.frames())
    yield Headline("speed, times `hog-svm`'s", "above 1", plain / fused, fused < plain)


def experiments(lab: Lab) -> None:
    plain, fused = passerby.load("hog-svm"), passerby.load("hog-pca-lbp")
    detectors = {
        "hog-svm": plain,
        "HOG-PCA alone (stage 1)": replace(fused, stages=fused.stages[:1]),
        "stages 1 and 2": replace(fused, stages=fused.stages[:2]),
        "hog-pca-lbp": fused,
    }
    curves = {title: lab.test(detector) for title, detector in detectors.items()}
    table(
        ["inria-test", "LAMR", "AP"],
        ([t, 100 * c.lamr, 100 * c.average_precision] for t, c in curves.items()),
    )
    lab.plots.mkdir(parents=True, exist_ok=True)
    plot_curves(curves, lab.plots / "hog-pca-lbp.png", "inria-test")
