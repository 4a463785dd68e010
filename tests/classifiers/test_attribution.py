from dataclasses import replace

import numpy as np
import pytest

from passerby.classifiers import Scorer
from passerby.classifiers.cascade import Stages
from passerby.classifiers.forest import NO_CUT, Forest
from passerby.classifiers.linear import Linear
from passerby.classifiers.network import Net
from passerby.classifiers.rbf import SupportVectors
from passerby.classifiers.rvfl import RvflNet
from passerby.windows import Windows

SIZE = 12
RNG = np.random.default_rng(0)


def normal(*shape):
    return RNG.normal(size=shape).astype(np.float32)


def forest(trees, cuts):
    dimensions = RNG.integers(SIZE, size=(trees, 7), dtype=np.int32)
    return Forest(
        dimensions, normal(trees, 7), normal(trees, 15), np.broadcast_to(cuts, trees).astype(np.float32)
    )


def score(scorer, vectors):
    return scorer.score(Windows.of(np.atleast_2d(vectors).astype(np.float32)))


class Product(Scorer):
    """A plug-in that defines only what it must."""

    def score(self, windows):
        return windows.map_vectors(lambda v: np.where(v[:, 3] > 5, -np.inf, v[:, 0] * v[:, 1] + 2 * v[:, 2]))

    def arrays(self):
        return {}


LINEAR = Linear(normal(SIZE), 0.5)
NET = Net(normal(SIZE, 6), normal(6), normal(7))
RVFL = RvflNet(normal(SIZE, 6), normal(6), normal(7), normal(SIZE))
RBF = SupportVectors(np.full(SIZE, 0.2, np.float32), normal(5, SIZE) / 5, normal(6))
FOREST = forest(20, -3.0)
STEPS = tuple(forest(4, [NO_CUT] * 3 + [-1.5]) for _ in range(3))
VECTORS, BASELINE = normal(40, SIZE), normal(SIZE)


@pytest.mark.parametrize(
    "scorer",
    [LINEAR, NET, RVFL, RBF, FOREST, Stages(STEPS, True), Stages(STEPS, False), Product()],
    ids=lambda scorer: type(scorer).__name__,
)
def test_the_parts_add_up_to_the_score(scorer):
    parts = [scorer.attribute(vector, BASELINE) for vector in VECTORS]
    totals = [-np.inf if part.dropped else part.total for part in parts]
    np.testing.assert_allclose(totals, score(scorer, VECTORS), atol=1e-5)
    assert len({round(part.constant, 5) for part in parts if not part.dropped}) <= 2  # the vector has no say


@pytest.mark.parametrize("scorer", [LINEAR, NET, RVFL], ids=lambda scorer: type(scorer).__name__)
def test_closed_forms_are_the_integrated_gradients(scorer):
    vector = VECTORS[0]
    path = BASELINE + (np.arange(2000)[:, None] + 0.5) / 2000 * (vector - BASELINE)
    slopes = [
        (score(scorer, path + h) - score(scorer, path - h)).mean() / 0.004 for h in np.eye(SIZE) * 0.002
    ]
    own = scorer.attribute(vector, BASELINE)
    np.testing.assert_allclose(own.contributions, slopes * (vector - BASELINE), atol=0.01)
    assert own.constant == pytest.approx(score(scorer, BASELINE)[0], abs=1e-5)


@pytest.mark.parametrize("scorer", [RBF, Stages(STEPS, True)], ids=["rbf", "cascade"])
def test_only_what_differs_from_the_baseline_contributes(scorer):
    changed = np.arange(SIZE) % 3 == 0
    parts = np.array(
        [scorer.attribute(np.where(changed, v, BASELINE), BASELINE).contributions for v in VECTORS]
    )
    np.testing.assert_array_equal(parts.any(axis=0), changed)


def test_trees_credit_the_splits_on_their_path_until_they_give_up():
    outcomes = set()
    for vector in VECTORS:
        credits, total, dropped = np.zeros(SIZE), 0.0, None
        for tree, votes in enumerate(FOREST.votes):
            node = 0
            while node < 7:
                dimension = FOREST.dimensions[tree, node]
                child = 2 * node + 1 + (vector[dimension] > FOREST.thresholds[tree, node])
                credits[dimension] += votes[child] - votes[node]
                node = child
            total += votes[node]
            if total < -3:
                dropped = f"tree {tree + 1} of 20"
                break
        own = FOREST.attribute(vector, BASELINE)
        np.testing.assert_allclose(own.contributions, credits, atol=1e-5)
        assert (own.dropped, own.total) == (dropped, pytest.approx(total, abs=1e-5))
        outcomes.add(dropped is None)
    assert outcomes == {True, False}


def test_the_default_splits_what_two_dimensions_do_together():
    vector = np.array([2, 3, 4, 1], np.float32)
    np.testing.assert_allclose(Product().attribute(vector, 0 * vector).contributions, [3, 3, 8, 0])
    assert Product().attribute(vector + 9, 0 * vector).dropped


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_linear_scorer_leans_as_its_weights(dtype):
    np.testing.assert_allclose(LINEAR.leanings(np.zeros(SIZE, dtype)), LINEAR.weights, rtol=1e-5)


def test_a_stump_leans_to_its_higher_vote_and_padding_counts_for_nothing():
    stump = replace(
        forest(1, NO_CUT),
        dimensions=np.array([[5, 0, 0, 0, 0, 0, 0]], np.int32),
        thresholds=np.array([[100] + [255] * 6], np.float32),
        votes=np.array([[0, 1, -2, 1, 9, -2, 9, 1, 9, 9, 9, -2, 9, 9, 9]], np.float32),
    )
    np.testing.assert_array_equal(stump.leanings(np.zeros(SIZE, np.uint8)), -3 * np.eye(SIZE)[5])
