"""Wang, Yoon, Xie, Lu and Park (2014): an AdaBoost cascade fused with an RVFL net."""

import time
from dataclasses import dataclass, replace

import numpy as np

import passerby
from benchmarks.common import MIN_HEIGHTS, table
from benchmarks.papers.lab import Lab, folds, with_stage
from passerby.arrays import Boxes, Floats, Pixels
from passerby.classifiers import Lesson, Rvfl
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.scan_plan import plan
from passerby.evaluation import Curve, curve
from passerby.labels import read_pixels
from passerby.threads import ordered_map
from passerby.windows import Windows

PAPER = (
    ("pets-s3mf1", 0.56, 94.55),
    ("usc-a", 0.24, 73.16),
    ("usc-a", 0.88, 81.79),
    ("inria-test", 0.59, 76.28),
    ("inria-test", 9.24, 89.25),
)
"""Each set, a rate of false positives a frame, and the paper's detection rate there."""

STAGES = (8, 12, 16)
KEPT = 3000
"""Of an image's windows, the best by f and those that pass the shortest cascade."""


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


@dataclass
class Halves:
    """Both halves' outputs for one image's windows, so that each fusion needs no scan of its own."""

    boxes: Boxes
    f: Floats
    margins: dict[int, Floats]
    """The mean margin in the cascade's first so many stages; minus infinity where H is 0."""


def scan_halves(detector: passerby.Detector, pixels: Pixels, min_height: float) -> Halves:
    stage, pyramid = detector.stages[0], Pyramid(pixels)
    cascade, net = stage.scorers
    lengths = sorted({*STAGES, len(cascade.forests)})
    parts = []
    for sheet in plan(detector.grid, *pyramid.shape, *detector.height_range(pyramid.shape, min_height)):
        planes = pyramid.cut(sheet.corners, sheet.steps, sheet.places, sheet.shape)
        windows = stage.descriptor.windows(planes, sheet.starts)
        f = net.score(windows)
        margins = [replace(cascade, forests=cascade.forests[:n], graded=True).score(windows) for n in lengths]
        kept = np.union1d(np.argsort(-f)[:KEPT], np.flatnonzero(np.isfinite(margins[0])))
        parts.append(np.column_stack([sheet.boxes(sheet.starts[kept]), *(s[kept] for s in (f, *margins))]))
    rows = np.vstack(parts)
    return Halves(rows[:, :4], rows[:, 4], dict(zip(lengths, rows[:, 5:].T, strict=True)))


def main() -> None:
    lab, detector = Lab(__doc__), passerby.load("cascade-rvfl")
    hidden_nodes(lab, detector)
    sets = list(dict.fromkeys(name for name, _, _ in PAPER))
    whole = len(detector.stages[0].scorers[0].forests)
    scans = {
        name: list(
            ordered_map(
                lambda pixels, name=name: scan_halves(detector, pixels, MIN_HEIGHTS[name]),
                read_pixels(lab.data(name).samples),
            )
        )
        for name in sets
    }

    def fused(name: str, weight: float | None, stages: int = whole) -> Curve:
        """f + weight * H, or with no weight the cascade alone, ranked by its margin."""
        found = []
        for image in scans[name]:
            margin = image.margins[stages]
            scores = margin if weight is None else image.f + weight * np.isfinite(margin)
            kept = np.argsort(-scores)[: min(KEPT, np.isfinite(scores).sum())]
            found.append(
                passerby.Detections(*detector.recipe.suppression.apply(image.boxes[kept], scores[kept]))
            )
        return curve(lab.data(name).samples, found)

    boosted = [{"kind": "gentle-boost", "depth": 1, "trees": [200, 600], "negatives": 6000}]
    others = {
        "`hog-svm`": passerby.load("hog-svm"),
        "Gentle AdaBoost": lab.train(with_stage(detector.recipe, classifiers=boosted, cut=-1)),
    }
    curves = {
        "`cascade-rvfl`": {name: lab.test(detector, name) for name in sets},
        "cascade alone": {name: fused(name, None) for name in sets},
        "RVFL alone": {name: fused(name, 0) for name in sets},
        **{f"fusion, {n} stages": {name: fused(name, 0.6, n) for name in sets} for n in STAGES},
        **{title: {name: lab.test(other, name) for name in sets} for title, other in others.items()},
    }
    rows = [["the paper", *(str(rate) for _, _, rate in PAPER)]]
    rows += [
        [title, *(100 * c[name].detection_rate_at(at) for name, at, _ in PAPER)]
        for title, c in curves.items()
    ]
    table(["detection rate, %", *(f"{name} at {at}" for name, at, _ in PAPER)], rows)

    def line(scored: Curve) -> tuple[Floats, Floats]:
        return scored.fppi, 100 * scored.recall

    weights = {f"weight {w / 10}": line(fused("inria-test", w / 10)) for w in range(7)}
    lengths = {f"{n} stages": line(curves[f"fusion, {n} stages"]["inria-test"]) for n in STAGES}
    lab.plot(
        "rvfl-fusion",
        {"inria-test, by the cascade's weight": weights, "inria-test, by its length": lengths},
        xscale="log",
        xlim=(0.01, 10),
        xlabel="false positives a frame",
        ylabel="detection rate, %",
    )


if __name__ == "__main__":
    main()
