"""The staged cascade of AdaBoost classifiers (Viola and Jones, CVPR 2001)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array, Floats, Integers
from passerby.attribution import Attribution
from passerby.classifiers.adaboost import Round, as_forest, boost, discrete, random_share
from passerby.classifiers.base import Classifier, Lesson, Scorer
from passerby.classifiers.forest import NO_CUT, Forest
from passerby.classifiers.growing import Table
from passerby.stored import LARGEST, Stored, under
from passerby.windows import View, Windows


@dataclass(frozen=True, eq=False)
class Stages(Scorer):
    """Forests that a window must pass in turn. Margins are measured from each one's last cut."""

    forests: tuple[Forest, ...]
    graded: bool

    reads_in_stages = True

    def score(self, windows: View) -> Floats:
        margins = windows.map_in_place(self._margins)
        return margins if self.graded else np.isfinite(margins).astype(np.float32)

    def _margins(self, windows: Windows) -> Floats:
        alive, total = np.arange(len(windows)), np.zeros(len(windows), np.float32)
        scores = np.full(len(windows), -np.inf, np.float32)
        for forest in self.forests:
            margins = forest.score(windows) - forest.cuts[-1]
            passed = np.flatnonzero(margins >= 0)
            alive, total = alive[passed], (total + margins / len(self.forests))[passed]
            windows = replace(windows, starts=windows.starts[passed])
        scores[alive] = total
        return scores

    def attribute(self, vector: Array, baseline: Array) -> Attribution:
        """The margins of the stages that the window reaches.

        A bare yes or no starts from one half. The splits that spoke for a yes share the other half, and
        those of the failed stage that spoke against share its loss.
        """
        count, credits, constant, dropped = len(self.forests), np.zeros(len(vector)), 0.0, None
        for number, forest in enumerate(self.forests, 1):
            # A discrete tree's inner nodes vote in full for a bare majority, which says little.
            own = forest.measured_from(baseline).attribute(vector, baseline)
            credits += own.contributions / count
            constant += (own.constant - float(forest.cuts[-1])) / count
            if own.dropped:
                dropped = f"step {number} of {count} of the cascade"
                break
        if self.graded:
            return Attribution(credits, constant, dropped)
        half, deciding = (-0.5, own.contributions.clip(max=0)) if dropped else (0.5, credits.clip(min=0))
        if not deciding.any():
            return Attribution(deciding, 0.5 + half)
        return Attribution(half * deciding / deciding.sum(), 0.5)

    def leanings(self, baseline: Array) -> Floats:
        return np.asarray(np.mean([forest.leanings(baseline) for forest in self.forests], axis=0))

    def arrays(self) -> dict[str, Array]:
        arrays = {k: v for i, forest in enumerate(self.forests) for k, v in under(i, forest.arrays()).items()}
        return arrays | {"stages": np.array([len(self.forests)], np.int32)}


@dataclass(frozen=True, eq=False)
class _Shuffled(Scorer):
    """Passes the same windows in no order, so that mining the best of them draws any."""

    cascade: Stages

    reads_in_stages = True

    def score(self, windows: View) -> Floats:
        scores = self.cascade.score(windows)
        passed = np.isfinite(scores)
        scores[passed] = np.random.default_rng(len(scores)).random(passed.sum())
        return scores

    def arrays(self) -> dict[str, Array]:
        return self.cascade.arrays()


class Cascade(Classifier):
    """Each stage adds weak learners until it keeps enough people and few enough of the negatives.

    Its negatives are drawn afresh from those that pass the stages before it. It ends early if they run out.
    """

    kind: str = "cascade"
    stages: PositiveInt = 12
    hit_rate: float = Field(default=0.995, gt=0.5, le=1)
    false_alarm_rate: float = Field(default=0.5, gt=0, lt=1)
    negatives_per_positive: float = Field(default=2.0, gt=0)
    depth: int = Field(default=1, ge=1, le=6)
    """1 gives stumps."""
    dimension_share: float = Field(default=1.0, gt=0, le=1)
    max_trees: PositiveInt = 500
    """A stage ends here even if too many negatives pass it."""
    easy_stages: int = Field(default=0, ge=0)
    """So many at the front learn from any negatives that pass, and reject fast. The rest get the hardest."""
    prune: bool = False
    """Whether a window may fail a stage before its last tree."""
    graded: bool = False
    """False scores 1 for passing and 0 for failing. True scores the mean margin, and drops what fails."""

    def fit(self, lesson: Lesson) -> Stages:
        positives = lesson.positives[lesson.rng.permutation(len(lesson.positives))]
        # The rest are spares, which replace the people that each stage loses.
        count = max(int(len(positives) / (1 + (self.stages - 1) * (1 - self.hit_rate))), 1)
        wanted = max(round(self.negatives_per_positive * count), 1)
        cascade = Stages((), graded=True)
        for stage in range(self.stages):
            so_far = _Shuffled(cascade) if stage < self.easy_stages else cascade
            negatives = lesson.negatives(wanted, so_far if stage else None, -1.0)
            if stage and len(negatives) < max(wanted // 50, 1):
                break
            table = Table.of(positives[:count], negatives)
            forest = self._stage(table, self.rounds(table, cascade.forests, lesson.rng))
            forest = forest.pruned(positives) if self.prune else forest
            positives = positives[np.isfinite(forest.score(Windows.of(positives)))]
            cascade = replace(cascade, forests=(*cascade.forests, forest))
            lesson.report("Adding cascade stages", stage + 1, self.stages)
        return replace(cascade, graded=self.graded)

    def restore(self, stored: Stored, dimensions: int) -> Stages:
        count = max(int(stored.indices("stages", self.stages + 1, 1)[0]), 1)
        forests = tuple(Forest.restore(stored.under(i), dimensions) for i in range(count))
        if any(abs(forest.cuts[-1]) > LARGEST for forest in forests):  # margins are measured from it
            raise ValueError("a step of the cascade does not end in a cut")
        return Stages(forests, self.graded)

    def rounds(self, table: Table, earlier: Sequence[Forest], rng: np.random.Generator) -> Iterator[Round]:
        """The weak learners of one stage."""
        return boost(
            table, discrete, self.depth, 1.0, random_share(len(table.levels), self.dimension_share, rng), rng
        )

    def _stage(self, table: Table, rounds: Iterator[Round]) -> Forest:
        trees = []
        for each in islice(rounds, self.max_trees):
            trees.append((each.tree, each.votes))
            cut = float(np.quantile(each.sums[: table.positives], 1 - self.hit_rate, method="lower")) - 1e-3
            if (each.sums[table.positives :] >= cut).mean() <= self.false_alarm_rate:
                break
        return as_forest(table, trees, [NO_CUT] * (len(trees) - 1) + [cut])


class MutualCascade(Cascade):
    """A cascade that refuses a dimension too correlated with one chosen before, in any stage.

    A chosen dimension may serve again, with another threshold.
    """

    kind: str = "mutual-cascade"
    depth: int = Field(default=1, ge=1, le=2)
    max_correlation: float = Field(default=0.8, gt=0, le=1)
    negatives_per_positive: float = Field(default=1.0, gt=0)

    def rounds(self, table: Table, earlier: Sequence[Forest], rng: np.random.Generator) -> Iterator[Round]:
        sample = table.levels[:, :: max(table.levels.shape[1] // 2000, 1)].astype(np.float32)
        sample -= sample.mean(axis=1, keepdims=True)
        sample /= np.linalg.norm(sample, axis=1, keepdims=True) + 1e-6
        chosen, refused = np.zeros((2, len(sample)), bool)

        def note(dimensions: Integers) -> None:
            dimensions = np.unique(dimensions[~chosen[dimensions]])
            chosen[dimensions] = True
            refused[(abs(sample @ sample[dimensions].T) > self.max_correlation).any(axis=1)] = True

        def choose() -> Integers:
            allowed = np.flatnonzero(chosen | ~refused)
            return allowed[random_share(len(allowed), self.dimension_share, rng)()]

        for forest in earlier:
            note(forest.dimensions[:, : 2**self.depth - 1].ravel())
        for each in boost(table, discrete, self.depth, 1.0, choose, rng):
            note(each.tree.dimensions)
            yield each
