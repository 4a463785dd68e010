from itertools import product

import numpy as np
import pytest
from sklearn.decomposition import PCA

from passerby.arrays import as_real
from passerby.features import Channels, Concatenation, Hog
from passerby.reduction import BlockPca, Pca, Pca2d, Pca3d, Shape, SparseSelection
from passerby.stored import Stored
from passerby.windows import Windows

JOINED = Concatenation.of(Channels(), Hog(), Channels(cell=2))


def fitted(planes, feature, reduction):
    maps, shape = feature.maps(planes), Shape(feature.layout(32, 24), feature.groups)
    starts = np.arange(14 * maps.shape[2])
    vectors = Windows.in_maps(maps, shape.layout, starts).vectors()
    reducer = reduction.fit(shape, vectors[:100], vectors[100:], np.random.default_rng(0))
    return reduction.restore(shape, Stored(reducer.arrays())), maps, starts, vectors


def test_pca_matches_scikit_learn(planes):
    reducer, _, _, vectors = fitted(planes, Hog(), Pca(components=5))
    expected = PCA(5, svd_solver="full").fit_transform(vectors)
    np.testing.assert_allclose(abs(reducer.apply(vectors)), abs(expected), atol=5e-3)


def test_block_pca_matches_scikit_learn(planes):
    reducer, _, _, vectors = fitted(planes, Hog(), BlockPca(components=5))
    expected = (
        PCA(5).fit(vectors.reshape(len(vectors), 36, -1).transpose(0, 2, 1).reshape(-1, 36)).components_
    )
    np.testing.assert_allclose(abs(expected @ reducer.axes), np.eye(5), atol=1e-3)


@pytest.mark.parametrize(
    ("feature", "reduction"),
    [
        *product(
            [Hog(), Channels(), JOINED], [Pca(components=6), BlockPca(components=6), SparseSelection(keep=9)]
        ),
        (JOINED, BlockPca(components=6, feature="hog")),
        (Hog(), Pca2d(rows=2, columns=1)),
        (Channels(), Pca3d(rows=4, columns=3, slice_components=2)),
    ],
    ids=str,
)
def test_a_scan_sees_the_reduced_vectors(planes, feature, reduction):
    reducer, maps, starts, vectors = fitted(planes, feature, reduction)
    weights = np.random.default_rng(0).normal(size=reducer.size).astype(np.float32)
    view, expected = reducer.view(maps, starts), as_real(reducer.apply(vectors[:, reducer.reads])) @ weights
    np.testing.assert_allclose(view.dot(weights), expected, atol=1e-3)
    np.testing.assert_allclose(view.map_vectors(lambda rows: as_real(rows) @ weights), expected, atol=1e-3)
    np.testing.assert_allclose(view.map_in_place(lambda windows: windows.dot(weights)), expected, atol=1e-3)
