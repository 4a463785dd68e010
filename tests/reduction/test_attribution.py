import numpy as np
import pytest

from passerby.features import grid_layout
from passerby.reduction import BlockPca, Pca, Pca2d, Pca3d, Reducer, Shape, SparseSelection

SHAPE = Shape(grid_layout(6, 5, 4), [("first", 1), ("second", 4), ("third", 1)])
VECTORS = np.random.default_rng(0).random((60, 120), np.float32)
REDUCTIONS = [
    Pca(components=7),
    BlockPca(components=2, feature="second"),
    Pca2d(rows=3, columns=2),
    Pca3d(rows=3, columns=2, slice_components=2),
    SparseSelection(keep=9, max_fits=1),
]


class Pairs(Reducer):
    """A plug-in that knows nothing of explanations."""

    def apply(self, vectors):
        return vectors[:, ::2] - 2 * vectors[:, 1::2]


@pytest.fixture(params=[*REDUCTIONS, None], ids=str)
def reducer(request):
    if request.param is None:
        return Pairs(SHAPE)
    return request.param.fit(SHAPE, VECTORS[:30], VECTORS[30:], np.random.default_rng(0))


def test_under_a_linear_classifier_each_input_gets_what_it_changes_alone(reducer):
    vector, baseline = VECTORS[:2, reducer.reads]
    own, blank = reducer.apply(np.stack([vector, baseline]))
    weights = np.random.default_rng(1).normal(size=len(own))
    alone = (reducer.apply(np.where(np.eye(len(vector)), vector, baseline)) - blank) @ weights
    np.testing.assert_allclose(reducer.attribute(weights * (own - blank), vector, baseline), alone, atol=1e-4)


@pytest.mark.parametrize("other", [0, 1], ids=["same", "different"])
def test_any_contributions_keep_their_sum(reducer, other):
    vector, baseline = VECTORS[[0, other]][:, reducer.reads]
    contributions = np.random.default_rng(1).normal(size=reducer.apply(vector[None]).shape[1])
    assert reducer.attribute(contributions, vector, baseline).sum() == pytest.approx(contributions.sum())
