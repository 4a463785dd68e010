import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from passerby.classifiers import GentleBoost
from passerby.classifiers.growing import Table, grow
from passerby.windows import Windows


def ring(rng, count, dtype):
    """Vectors whose class is not linear in their first two values; the other values are noise."""
    vectors = rng.integers(0, 256, (count, 12))
    inside = np.hypot(*(vectors[:, :2] - 128).T) < 70
    vectors = (vectors if dtype == np.uint8 else (vectors - 99) / 7).astype(dtype)
    return vectors[inside], vectors[~inside]


def test_a_tree_parts_the_samples_as_scikit_learn_does():
    rng = np.random.default_rng(1)
    positives, negatives = ring(rng, 3000, np.uint8)
    vectors, weights = np.vstack([positives, negatives]), rng.random(3000)
    table = Table.of(positives, negatives)
    ours = grow(table, weights, np.arange(3000), 3, lambda: np.arange(12)).leaves(table)
    oracle = DecisionTreeClassifier(max_depth=3).fit(vectors, np.arange(3000) < len(positives), weights)
    theirs = oracle.apply(vectors)
    assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs)) > 3


def test_levels_keep_the_order_of_real_values():
    vectors = np.random.default_rng(2).normal(size=(900, 70)).astype(np.float32).clip(0)
    table = Table.of(vectors[:400], vectors[400:])
    for values, levels, edges in zip(vectors.T, table.levels, table.edges, strict=True):
        np.testing.assert_array_equal(levels, np.searchsorted(edges, values))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("depth", [1, 2, 4])
def test_learns_a_ring(lesson_of, dtype, depth):
    rng = np.random.default_rng(3)
    boost = GentleBoost(
        trees=(8, 80),
        depth=depth,
        dimension_share=0.5,
        learning_rate=0.8,
        negatives=1500,
        reject_below=-3,
        gate_loss=0,
    )
    forest = boost.fit(lesson_of(*ring(rng, 6000, dtype)))
    people, background = (forest.score(Windows.of(each)) for each in ring(rng, 2000, dtype))
    assert (people > 0).mean() > 0.92
    assert (background < 0).mean() > 0.95
