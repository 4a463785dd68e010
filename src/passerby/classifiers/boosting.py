"""Gentle AdaBoost over small trees (Friedman, Hastie and Tibshirani, 2000)."""

from functools import partial

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array, Floats, Integers
from passerby.classifiers.base import Classifier, Lesson, bootstrap
from passerby.classifiers.forest import SWEPT_DEPTH, Forest
from passerby.classifiers.growing import LEVELS, Table, Tree, grow
from passerby.stored import Stored

SAMPLES_PER_TREE = 6000


class GentleBoost(Classifier):
    """Boosted trees with a soft cascade, retrained from scratch after each round of mining."""

    kind: str = "gentle-boost"
    trees: tuple[PositiveInt, ...] = Field(default=(32, 128, 512, 2048), min_length=1)
    """How many trees each round grows."""
    depth: int = Field(default=3, ge=1, le=6)
    learning_rate: float = Field(default=0.5, gt=0, le=1)
    dimension_share: float = Field(default=1 / 16, gt=0, le=1)
    """The share of the dimensions that each split tries."""
    negatives: PositiveInt = 10_000
    """How many negatives each round adds."""
    max_negatives: PositiveInt = 30_000
    reject_below: float = -1.0
    """A window is dropped once its running sum is this low,"""
    lost_share: float = Field(default=0.002, ge=0, lt=1)
    """or, if that is lower, once it is behind all but this share of the training people."""

    def fit(self, lesson: Lesson) -> Forest:
        return bootstrap(
            lesson,
            self.trees,
            partial(self._boost, lesson),
            draw=self.negatives,
            keep=self.max_negatives,
            above=self.reject_below,
        )

    def restore(self, stored: Stored, dimensions: int) -> Forest:
        return Forest.restore(stored, dimensions)

    def _boost(self, lesson: Lesson, count: int, negatives: Array) -> Forest:
        table = Table.of(lesson.positives, negatives)
        labels = np.repeat([1.0, -1.0], [table.positives, len(negatives)])
        weights = np.where(labels > 0, 0.5 / table.positives, 0.5 / len(negatives))
        choices = max(round(self.dimension_share * len(table.levels)), 1)
        sums = np.zeros(table.positives)
        rows, cuts = [], []
        for done in range(count):
            samples, sampled = _resample(weights, lesson.rng)
            tree = grow(table, sampled, samples, self.depth, choices, lesson.rng)
            leaves = tree.leaves(table)
            votes = self.learning_rate * _votes(leaves, weights, table.positives, 2 * len(tree.levels) + 1)
            weights *= np.exp(-labels * votes[leaves])
            weights /= weights.sum()
            sums += votes[leaves[: table.positives]]
            cuts.append(min(np.quantile(sums, self.lost_share, method="lower") - 1e-4, self.reject_below))
            rows.append(_flatten(tree, votes, table))
            lesson.report(f"Growing {count} trees", done + 1, count)
        dimensions, thresholds, all_votes = (np.stack(column) for column in zip(*rows, strict=True))
        return Forest(dimensions, thresholds, all_votes, np.array(cuts, np.float32))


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
