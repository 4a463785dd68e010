from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from passerby.classifiers.adaboost import as_forest, boost, discrete, random_share
from passerby.classifiers.forest import Forest
from passerby.classifiers.growing import Table
from passerby.features import Channels
from passerby.windows import Windows


def naive_score(forest, vector):
    total = np.float32(0)
    for dimensions, thresholds, votes, cut in zip(*forest.arrays().values(), strict=True):
        node = 0
        while node < len(dimensions):
            node = 2 * node + 1 + (vector[dimensions[node]] > thresholds[node])
        total += votes[node]
        if total < cut:
            return -np.inf
    return total


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(("depth", "trees"), [(3, 5), (3, 70), (4, 40), (5, 9)])
def test_a_scan_scores_as_walking_each_tree_does(planes, dtype, depth, trees):
    rng = np.random.default_rng(depth)
    maps, layout = Channels().maps(planes).astype(dtype), Channels().layout(48, 24)
    starts = np.flatnonzero(rng.random(26 * maps.shape[2]) < 0.6)
    windows = Windows.in_maps(maps, layout, starts)
    vectors = windows.vectors()
    dimensions = rng.integers(len(layout), size=(trees, 2**depth - 1), dtype=np.int32)
    forest = Forest(
        dimensions,
        np.floor(np.median(vectors, axis=0)[dimensions]).astype(np.float32),
        rng.normal(size=(trees, 2 ** (depth + 1) - 1)).astype(np.float32),
        np.linspace(-1, -3, trees, dtype=np.float32),
    )
    expected = np.array([naive_score(forest, vector) for vector in vectors])
    assert windows.is_dense
    assert 0 < np.isinf(expected).sum() < len(expected)
    np.testing.assert_array_equal(forest.score(windows), expected)
    np.testing.assert_array_equal(forest.score(Windows.of(vectors)), expected)


@pytest.mark.parametrize("depth", [1, 2])
def test_shallow_trees_score_alike_and_pruning_spares_all_who_pass(planes, depth):
    rng, maps, layout = np.random.default_rng(depth), Channels().maps(planes), Channels().layout(48, 24)
    windows = Windows.in_maps(maps, layout, np.flatnonzero(rng.random(26 * maps.shape[2]) < 0.6))
    vectors = windows.vectors()
    table = Table.of(vectors[:200], vectors[200:])
    rounds = list(islice(boost(table, discrete, depth, 1, random_share(len(layout), 0.1, rng), rng), 300))
    forest = as_forest(table, [(own.tree, own.votes) for own in rounds], [-1e9] * 299 + [0])
    pruned, expected = forest.pruned(vectors[:200]), np.array([naive_score(forest, own) for own in vectors])
    np.testing.assert_array_equal(forest.score(windows), expected)
    np.testing.assert_array_equal(pruned.score(Windows.of(vectors[:200])), expected[:200])
    assert (pruned.cuts > -20).all() and np.isinf(
        replace(pruned, cuts=np.append(pruned.cuts[:-1], -1e9).astype("f4")).score(windows)
    ).mean() > 0.5


def test_windows_are_blocks_of_the_maps_and_cannot_leave_them(planes):
    maps, layout = Channels().maps(planes), Channels().layout(48, 24)
    vector = Windows.in_maps(maps, layout, np.array([3 * maps.shape[2] + 5])).vectors()[0]
    np.testing.assert_array_equal(vector, maps[:, 3:15, 5:11].ravel())
    with pytest.raises(ValueError, match="outside"):
        Windows.in_maps(maps, layout, np.array([maps[0].size - 1]))
