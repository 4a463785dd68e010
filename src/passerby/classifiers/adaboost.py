"""The AdaBoost loop, and its two rules for a tree's votes (Friedman, Hastie and Tibshirani, 2000)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from passerby.arrays import Array, Floats, Integers
from passerby.classifiers.forest import SWEPT_DEPTH, Forest
from passerby.classifiers.growing import LEVELS, Table, Tree, grow

SAMPLES_PER_TREE = 6000
"""A tree is grown on a weighted draw of about this many samples; its votes come from all of them."""

Rule: TypeAlias = Callable[[Floats, Floats], Floats]
"""Each node's vote, from the weights of the people and of the background that reach it."""


def gentle(people: Floats, background: Floats) -> Floats:
    """Each node votes its weighted mean label."""
    return (people - background) / (people + background + 1e-9)


def discrete(people: Floats, background: Floats) -> Floats:
    """Each node votes for its majority, as strongly as the whole tree is accurate."""
    error = max(float(np.minimum(people, background)[len(people) // 2 :].sum()), 1e-6)
    return np.asarray(np.where(people > background, 0.5, -0.5) * np.log((1 - error) / error))


@dataclass(frozen=True, eq=False)
class Round:
    """One tree of a boosting run."""

    tree: Tree
    votes: Floats
    sums: Floats
    """Each sample's score up to and including this tree."""


def boost(
    table: Table,
    rule: Rule,
    depth: int,
    rate: float,
    choose: Callable[[], Integers],
    rng: np.random.Generator,
) -> Iterator[Round]:
    """Trees without end. Both classes start with half the weight; `choose` gives a split's candidates."""
    negatives = table.levels.shape[1] - table.positives
    labels = np.repeat([1.0, -1.0], [table.positives, negatives])
    weights = np.where(labels > 0, 0.5 / table.positives, 0.5 / negatives)
    sums = np.zeros(len(labels))
    while True:
        samples, sampled = _resample(weights, rng)
        tree = grow(table, sampled, samples, depth, choose)
        leaves, nodes = tree.leaves(table), 2 * len(tree.levels) + 1
        people = _reaching(leaves[: table.positives], weights[: table.positives], nodes)
        votes = rate * rule(people, _reaching(leaves[table.positives :], weights[table.positives :], nodes))
        weights *= np.exp(-labels * votes[leaves])
        weights /= weights.sum()
        sums = sums + votes[leaves]
        yield Round(tree, votes, sums)


def random_share(size: int, share: float, rng: np.random.Generator) -> Callable[[], Integers]:
    """A `choose` that draws this share of the dimensions."""
    return lambda: np.sort(rng.choice(size, max(round(share * size), 1), replace=False))


def as_forest(table: Table, trees: Sequence[tuple[Tree, Floats]], cuts: Sequence[float]) -> Forest:
    """Trees and their votes as flat arrays, with thresholds in the features' own units."""
    dimensions, levels = (
        np.stack([getattr(tree, name) for tree, _ in trees]) for name in ("dimensions", "levels")
    )
    votes = np.stack([votes for _, votes in trees])
    while dimensions.shape[1] < 2**SWEPT_DEPTH - 1:
        leaves = dimensions.shape[1] + 1
        dimensions = np.pad(dimensions, ((0, 0), (0, leaves)))
        levels = np.pad(levels, ((0, 0), (0, leaves)), constant_values=LEVELS - 1)
        votes = np.hstack([votes, votes[:, -leaves:].repeat(2, axis=1)])
    return Forest(
        dimensions, table.edges[dimensions, levels], votes.astype(np.float32), np.array(cuts, np.float32)
    )


def _resample(weights: Floats, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """Every heavy sample and a draw of the light ones, reweighted so that expected sums are unchanged."""
    if len(weights) <= SAMPLES_PER_TREE:
        return np.arange(len(weights)), weights
    chance = np.minimum(weights * SAMPLES_PER_TREE, 1)
    return np.flatnonzero(rng.random(len(weights)) < chance), np.maximum(weights, 1 / SAMPLES_PER_TREE)


def _reaching(leaves: Integers, weights: Floats, nodes: int) -> Array:
    """The weight that passes through each node."""
    total = np.bincount(leaves, weights, nodes)
    for node in reversed(range(nodes // 2)):
        total[node] = total[2 * node + 1] + total[2 * node + 2]
    return total
