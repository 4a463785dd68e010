"""Wang, Yoon, Xie, Lu and Park (2014): an AdaBoost cascade fused with an RVFL net."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import passerby
from benchmarks.common import table
from benchmarks.papers.lab import Headline, Lab, folds
from passerby.classifiers import Lesson, Rvfl
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.windows import Windows

PAPER = (
    ("pets-s3mf1", 0.56, 94.55),
    ("usc-a", 0.24, 73.16),
    ("usc-a", 0.88, 81.79),
    ("inria-test", 0.59, 76.28),
    ("inria-test", 9.24, 89.25),
)
"""Each set, a rate of false positives a frame, and the paper's detection rate there."""

SETS = tuple(dict.fromkeys(name for name, _, _ in PAPER))


def headlines(lab: Lab) -> Iterator[Headline]:
    curves = {name: lab.test(passerby.load("cascade-rvfl"), name) for name in SETS}
    for name, fppi, claim in PAPER:
        rate = 100 * curves[name].detection_rate_at(fppi)
        yield Headline(f"{name} DR at {fppi} FPPI", str(claim), rate, rate >= claim)


def hidden_nodes(lab: Lab, detector: passerby.Detector) -> None:
    positives, negatives = lab.windows(detector.recipe.stages[0], 3000, 3000)
    rows = []
    for nodes in (10, 20, 40, 60, 80, 100, 120, 140, 160, 180, 200):
        errors, seconds = [], 0.0
        for train, test in folds(3000):
            lesson = Lesson(positives[train], lambda *_: negatives[:0], lab.rng)
            started = time.perf_counter()
            net = Rvfl(nodes=nodes).fit_once(lesson, negatives[train])
            seconds += time.perf_counter() - started
            errors += [net.score(Windows.of(positives[test])) - 1, net.score(Windows.of(negatives[test]))]
        rows.append((nodes, float(np.sqrt(np.mean(np.square(errors)))), 100 * seconds))
    table(["hidden nodes", "RMSE", "training time"], ((n, f"{e:.3f}", f"{ms:.0f} ms") for n, e, ms in rows))
    nodes, errors, times = zip(*rows, strict=True)
    panels = {"Error": {"RMSE": (nodes, errors)}, "Time": {"training, ms": (nodes, times)}}
    lab.plot("rvfl-nodes", panels, xlabel="hidden nodes")


def fused(
    detector: WindowDetector, cascade: float, net: float = 1.0, stages: int | None = None
) -> WindowDetector:
    """With other weights for the halves of the last stage, which then drops no window that has a score.

    Without the net, the cascade ranks by its margin.
    """
    last = detector.stages[-1]
    parts = [
        part.model_copy(update={"weight": weight})
        for part, weight in zip(last.recipe.classifiers, (cascade, net), strict=True)
    ]
    shortened = replace(last.scorers[0], forests=last.scorers[0].forests[:stages], graded=not net)
    recipe = last.recipe.model_copy(update={"classifiers": parts, "cut": -1.0})
    return replace(
        detector,
        stages=(*detector.stages[:-1], replace(last, recipe=recipe, scorers=(shortened, last.scorers[1]))),
    )


def experiments(lab: Lab) -> None:
    detector = passerby.load("cascade-rvfl")
    hidden_nodes(lab, detector)
    variants = {
        "`cascade-rvfl`": detector,
        "the scan alone": replace(detector, stages=detector.stages[:1]),
        "then the cascade alone": fused(detector, 1.0, 0.0),
        "then the net alone": fused(detector, 0.0),
        **{f"then both, weight {weight}": fused(detector, weight) for weight in (0.2, 0.4)},
        **{f"then both, {n} stages": fused(detector, 0.6, stages=n) for n in (2, 4)},
    }
    curves = {title: {name: lab.test(own, name) for name in SETS} for title, own in variants.items()}
    rows = [["the paper", *(str(rate) for _, _, rate in PAPER)]]
    rows += [
        [title, *(100 * c[name].detection_rate_at(at) for name, at, _ in PAPER)]
        for title, c in curves.items()
    ]
    table(["detection rate, %", *(f"{name} at {at}" for name, at, _ in PAPER)], rows)
