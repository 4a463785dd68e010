"""The training data, test sets and plots that the reproductions share."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import passerby
from benchmarks.common import MIN_HEIGHTS, measure
from benchmarks.papers.data import find_sets
from passerby.arrays import Array, Pixels
from passerby.detection.recipes import parse_recipe
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.detection.sliding_window.recipe import Recipe, StageRecipe
from passerby.evaluation import Curve
from passerby.labels import Dataset, Sample
from passerby.media.video import read_video
from passerby.sample import CLIP
from passerby.training.corpus import Corpus
from passerby.training.mining import Miner
from passerby.training.positives import collect_positives


class Headline(NamedTuple):
    what: str
    claim: str
    figure: float | str
    is_reached: bool


class Lab:
    def __init__(self, data: Path, sets: Sequence[str], plots: Path) -> None:
        self._sets, self.plots, self.rng = (
            find_sets(data, list(dict.fromkeys(sets))),
            plots,
            np.random.default_rng(0),
        )

    def data(self, name: str) -> Dataset:
        return self._sets[name]

    @staticmethod
    def frames() -> list[Pixels]:
        """For timing: some of the sample clip, at 640x480."""
        return [
            np.asarray(Image.fromarray(own.pixels).resize((640, 480)))
            for own in islice(read_video(CLIP), 0, None, 7)
        ]

    def corpus(self, samples: Sequence[Sample] | None = None) -> Corpus:
        return Corpus(samples or self.data("inria-train").samples, None, lambda *_: None)

    def test(self, detector: passerby.Detector, name: str = "inria-test") -> Curve:
        return measure(detector, self.data(name).samples, MIN_HEIGHTS[name])

    def train(self, recipe: Recipe) -> passerby.Detector:
        return passerby.train([self.data("inria-train")], recipe)

    def windows(
        self, stage: StageRecipe, positives: int, negatives: int, samples: Sequence[Sample] | None = None
    ) -> tuple[Array, Array]:
        """Unreduced vectors of people, in the order of their photos, and of random background."""
        corpus = self.corpus(samples)
        copies = -(-positives // sum(len(sample.people) for sample in corpus.samples))
        augment = stage.augment.model_copy(update={"copies": copies, "max_positives": positives})
        stage = stage.model_copy(update={"augment": augment})
        nothing_yet = WindowDetector(Recipe(stages=(stage,)), ())
        miner = Miner(corpus, nothing_yet, stage, stage.descriptor(), self.rng)
        return collect_positives(corpus, stage, self.rng)[0], miner(negatives)

    def plot(self, name: str, panels: Mapping[str, Mapping[str, tuple[Any, Any]]], **axes: Any) -> None:
        """Side by side, each panel's named lines. `axes` go to Matplotlib's `Axes.set`."""
        columns = min(len(panels), 3)
        rows = -(-len(panels) // columns)
        figure = Figure(figsize=(4.2 * columns, 3.4 * rows), dpi=90, layout="constrained")
        for place, (title, lines) in enumerate(panels.items(), 1):
            panel = figure.add_subplot(rows, columns, place)
            for label, (x, y) in lines.items():
                panel.plot(x, y, label=label)
            panel.set(title=title, **axes)
            panel.grid(color="0.9")
            panel.legend(fontsize="small")
        self.plots.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.plots / f"{name}.png")


def with_stage(recipe: Recipe, index: int = 0, **changes: Any) -> Recipe:
    """A recipe of just one of its stages, with some keys replaced."""
    table = recipe.model_dump(mode="json")
    return parse_recipe(table | {"stages": [table["stages"][index] | changes]})


def folds(count: int, parts: int = 10) -> list[tuple[Array, Array]]:
    """Rows to train and to test on. Each test part is one run, so that a person's copies stay together."""
    rows = np.arange(count)
    return [(np.setdiff1d(rows, held), held) for held in np.array_split(rows, parts)]
