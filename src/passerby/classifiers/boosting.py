"""Boosted trees as a soft cascade."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array
from passerby.classifiers.adaboost import Round, Rule, as_forest, boost, discrete, gentle, random_share
from passerby.classifiers.base import Classifier, Lesson, bootstrap
from passerby.classifiers.forest import Forest
from passerby.classifiers.growing import Table
from passerby.stored import Stored

GATE_RATE, GATE_DIMENSION_SHARE = 0.7, 0.5
GATE_WEIGHT = 1 / 64
"""A gate is there to reject. Its votes are scaled down so that they hardly move a survivor's score."""


class GentleBoost(Classifier):
    """Boosted trees with a soft cascade, retrained from scratch after each round of mining.

    Trees trained on hard negatives are slow to dismiss easy ones. So a few trees trained on random
    negatives go in front, as a gate whose cuts follow the people's running scores closely.
    """

    rule: ClassVar[Rule] = gentle

    kind: str = "gentle-boost"
    trees: tuple[PositiveInt, ...] = Field(default=(128, 512, 1024), min_length=1)
    """How many trees each round grows."""
    depth: int = Field(default=3, ge=1, le=6)
    learning_rate: float = Field(default=0.4, gt=0, le=1)
    dimension_share: float = Field(default=1 / 16, gt=0, le=1)
    """The share of the dimensions that each split tries."""
    negatives: PositiveInt = 10_000
    """How many negatives each round adds."""
    max_negatives: PositiveInt = 30_000
    reject_below: float = -1.0
    """A window is dropped once its running sum is this low."""
    gate_trees: int = Field(default=32, ge=0)
    gate_loss: float = Field(default=0.01, ge=0, lt=1)
    """Each cut of the gate drops this share of the training windows. A person has many windows."""

    def fit(self, lesson: Lesson) -> Forest:
        gate = self._gate(lesson) if self.gate_trees else None

        def once(count: int, negatives: Array) -> Forest:
            forest = self.fit_once(lesson, negatives, count)
            return gate.then(forest) if gate else forest

        draw, keep, above = self.negatives, self.max_negatives, self.reject_below
        return bootstrap(lesson, self.trees, once, draw=draw, keep=keep, above=above, start=gate)

    def fit_once(self, lesson: Lesson, negatives: Array, count: int) -> Forest:
        """`count` trees on fixed samples, with no gate."""
        table = Table.of(lesson.positives, negatives)
        rounds = self._rounds(lesson, table, count, self.learning_rate, self.dimension_share)
        return as_forest(table, [(each.tree, each.votes) for each in rounds], [self.reject_below] * count)

    def restore(self, stored: Stored, dimensions: int) -> Forest:
        return Forest.restore(stored, dimensions)

    def _gate(self, lesson: Lesson) -> Forest:
        table = Table.of(lesson.positives, lesson.negatives(2 * self.negatives))
        rounds = list(self._rounds(lesson, table, self.gate_trees, GATE_RATE, GATE_DIMENSION_SHARE))
        cuts = [float(np.quantile(each.sums[: table.positives], self.gate_loss)) - 1e-3 for each in rounds]
        gate = as_forest(table, [(each.tree, each.votes) for each in rounds], cuts)
        return replace(gate, votes=gate.votes * GATE_WEIGHT, cuts=gate.cuts * GATE_WEIGHT)

    def _rounds(self, lesson: Lesson, table: Table, count: int, rate: float, share: float) -> Iterator[Round]:
        choose = random_share(len(table.levels), share, lesson.rng)
        rounds = boost(table, type(self).rule, self.depth, rate, choose, lesson.rng)
        for done, each in enumerate(islice(rounds, count), 1):
            yield each
            lesson.report(f"Growing {count} trees", done, count)


class DiscreteBoost(GentleBoost):
    """The same with discrete AdaBoost, where every leaf of a tree votes equally strongly."""

    rule: ClassVar[Rule] = discrete

    kind: str = "discrete-boost"
