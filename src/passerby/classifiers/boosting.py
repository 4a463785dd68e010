"""Gentle AdaBoost over small trees (Friedman, Hastie and Tibshirani, 2000)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array, Floats, Integers
from passerby.classifiers.base import Classifier, Lesson, bootstrap
from passerby.classifiers.forest import SWEPT_DEPTH, Forest
from passerby.classifiers.growing import LEVELS, Table, Tree, grow
from passerby.stored import Stored

SAMPLES_PER_TREE = 6000
"""Each tree is grown on a weighted draw of about this many samples; its votes come from all of them."""
GATE_RATE, GATE_DIMENSION_SHARE = 0.7, 0.5
GATE_WEIGHT = 1 / 64
"""A gate is there to reject. Its votes are scaled down so that they hardly move a survivor's score."""


class GentleBoost(Classifier):
    """Boosted trees with a soft cascade, retrained from scratch after each round of mining.

    Trees trained on hard negatives are slow to dismiss easy ones. So a few trees trained on random
    negatives go in front, as a gate whose cuts follow the people's running scores closely.
    """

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

        def boost(count: int, negatives: Array) -> Forest:
            table = Table.of(lesson.positives, negatives)
            trees = self._trees(lesson, table, count, self.learning_rate, self.dimension_share)
            forest = _forest([(*rows, self.reject_below) for rows, _ in trees])
            return gate.then(forest) if gate else forest

        draw, keep, above = self.negatives, self.max_negatives, self.reject_below
        return bootstrap(lesson, self.trees, boost, draw=draw, keep=keep, above=above, start=gate)

    def restore(self, stored: Stored, dimensions: int) -> Forest:
        return Forest.restore(stored, dimensions)

    def _gate(self, lesson: Lesson) -> Forest:
        table = Table.of(lesson.positives, lesson.negatives(2 * self.negatives))
        trees = self._trees(lesson, table, self.gate_trees, GATE_RATE, GATE_DIMENSION_SHARE)
        gate = _forest([(*rows, float(np.quantile(sums, self.gate_loss)) - 1e-3) for rows, sums in trees])
        return replace(gate, votes=gate.votes * GATE_WEIGHT, cuts=gate.cuts * GATE_WEIGHT)

    def _trees(
        self, lesson: Lesson, table: Table, count: int, rate: float, share: float
    ) -> Iterator[tuple[tuple[Array, Array, Array], Floats]]:
        """Each new tree's rows in a `Forest`, with the positives' running sums."""
        negatives = table.levels.shape[1] - table.positives
        labels = np.repeat([1.0, -1.0], [table.positives, negatives])
        weights = np.where(labels > 0, 0.5 / table.positives, 0.5 / negatives)
        choices = max(round(share * len(table.levels)), 1)
        sums = np.zeros(table.positives)
        for done in range(count):
            samples, sampled = _resample(weights, lesson.rng)
            tree = grow(table, sampled, samples, self.depth, choices, lesson.rng)
            leaves = tree.leaves(table)
            votes = rate * _votes(leaves, weights, table.positives, 2 * len(tree.levels) + 1)
            weights *= np.exp(-labels * votes[leaves])
            weights /= weights.sum()
            sums = sums + votes[leaves[: table.positives]]
            yield _flatten(tree, votes, table), sums
            lesson.report(f"Growing {count} trees", done + 1, count)


def _forest(trees: Sequence[tuple[Array, Array, Array, float]]) -> Forest:
    dimensions, thresholds, votes, cuts = (np.stack(column) for column in zip(*trees, strict=True))
    return Forest(dimensions, thresholds, votes, cuts.astype(np.float32))


def _resample(weights: Floats, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """Every heavy sample and a draw of the light ones, reweighted so that expected sums are unchanged."""
    chance = np.minimum(weights * SAMPLES_PER_TREE, 1)
    return np.flatnonzero(rng.random(len(weights)) < chance), np.maximum(weights, 1 / SAMPLES_PER_TREE)


def _votes(leaves: Integers, weights: Floats, positives: int, nodes: int) -> Floats:
    """Each node's weighted mean label."""
    people = np.bincount(leaves[:positives], weights[:positives], nodes)
    background = np.bincount(leaves[positives:], weights[positives:], nodes)
    for node in reversed(range(nodes // 2)):
        people[node] = people[2 * node + 1] + people[2 * node + 2]
        background[node] = background[2 * node + 1] + background[2 * node + 2]
    return np.asarray((people - background) / (people + background + 1e-9))


def _flatten(tree: Tree, votes: Floats, table: Table) -> tuple[Array, Array, Array]:
    """A tree's rows in a `Forest`."""
    dimensions, levels = tree.dimensions, tree.levels
    while len(dimensions) < 2**SWEPT_DEPTH - 1:
        leaves = len(dimensions) + 1
        dimensions = np.pad(dimensions, (0, leaves))
        levels = np.pad(levels, (0, leaves), constant_values=LEVELS - 1)
        votes = np.concatenate([votes, votes[-leaves:].repeat(2)])
    return dimensions, table.edges[dimensions, levels], votes.astype(np.float32)
