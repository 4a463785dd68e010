"""'A Boosted 3-D PCA Algorithm Based on Efficient Analysis Method': what each of its ideas adds."""

from collections.abc import Iterator, Mapping

import numpy as np

import passerby
from benchmarks.common import table
from benchmarks.papers.lab import Headline, Lab, with_stage
from passerby.classifiers import Classifier, Lesson, LinearSvm
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.detection.sliding_window.recipe import Recipe
from passerby.detection.sliding_window.stage import Stage
from passerby.evaluation import Curve
from passerby.evaluation.plot import plot_curves
from passerby.reduction import Pca, Pca2d, Reduction
from passerby.training.mining import Miner
from passerby.windows import Windows

SETS = ("inria-test",)
FPPI, CLAIM = 9.55, 92.24


def headlines(lab: Lab) -> Iterator[Headline]:
    rate = 100 * lab.test(passerby.load("boosted-pca3d")).detection_rate_at(FPPI)
    yield Headline(f"inria-test DR at {FPPI} FPPI", str(CLAIM), rate, rate >= CLAIM)


def trained_alike(
    lab: Lab, recipe: Recipe, variants: Mapping[str, tuple[Reduction, Classifier]], curves: dict[str, Curve]
) -> Iterator[list[object]]:
    """All variants learn from the same windows. A linear SVM with no reduction mines the hard ones."""
    stage = recipe.stages[0]
    positives, easy = lab.windows(stage, 7000, 6000)
    miner = Miner(lab.corpus(), WindowDetector(recipe, ()), stage, stage.descriptor(), lab.rng)
    plain = LinearSvm(c=0.05).fit_once(Lesson(positives, miner, lab.rng), easy)
    negatives = np.concatenate([easy, miner(8000, plain, -1.0)])
    unseen = lab.windows(stage, 1178, 5000, lab.data("inria-test").samples)
    for title, (reduction, classifier) in variants.items():
        reducer = reduction.fit(stage.shape(), positives[::2], easy[::2], lab.rng)
        lesson = Lesson(reducer.apply(positives), miner, lab.rng, sets=reducer.sets)
        scorer = classifier.fit_once(lesson, reducer.apply(negatives))
        curves[title] = lab.test(
            WindowDetector(recipe, (Stage(stage, stage.descriptor(reducer), (scorer,)),))
        )
        people, background = (scorer.score(Windows.of(reducer.apply(vectors))) for vectors in unseen)
        balanced = 50 * ((people > 0).mean() + (background <= 0).mean())
        yield [
            title,
            reducer.size,
            balanced,
            100 * curves[title].detection_rate_at(FPPI),
            100 * curves[title].lamr,
        ]


def experiments(lab: Lab) -> None:
    bundled = passerby.load("boosted-pca3d")
    recipe, reducer = bundled.recipe, bundled.stages[0].descriptor.reducer
    pca3d, [voting] = recipe.stages[0].reduction, recipe.stages[0].classifiers
    pca2d = Pca2d(rows=pca3d.rows, columns=pca3d.columns)
    on_channels = {
        "PCA": (Pca(components=reducer.sets[1].stop - reducer.sets[1].start), voting),
        "2-D PCA (X-Y only)": (pca2d, voting),
        "3-D PCA, one PCA for all slices": (pca3d.model_copy(update={"slice_axes": "shared"}), voting),
        "3-D PCA, one for each slice": (pca3d.model_copy(update={"slice_axes": "own"}), voting),
        "3-D PCA, one SVM and no voting": (pca3d, LinearSvm(c=voting.costs[0])),
    }
    grey = with_stage(recipe, features={"kind": "grey"})
    grey = grey.model_copy(update={"scan": grey.scan.model_copy(update={"stride": 8})})
    on_grey = {
        "3-D PCA of grey values": (
            pca3d.model_copy(update={"rows": 32, "columns": 16, "slice_components": 8}),
            voting,
        )
    }
    curves = {"boosted-pca3d": lab.test(bundled)}
    rows = [
        [
            "`boosted-pca3d`",
            reducer.size,
            "",
            100 * curves["boosted-pca3d"].detection_rate_at(FPPI),
            100 * curves["boosted-pca3d"].lamr,
        ]
    ]
    rows += [*trained_alike(lab, recipe, on_channels, curves), *trained_alike(lab, grey, on_grey, curves)]
    table(["inria-test", "dimensions", "balanced accuracy on windows", f"DR at {FPPI}", "LAMR"], rows)
    lab.plots.mkdir(parents=True, exist_ok=True)
    plot_curves(curves, lab.plots / "boosted-pca3d.png", "inria-test")
