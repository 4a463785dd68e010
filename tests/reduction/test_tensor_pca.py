import numpy as np
from sklearn.decomposition import PCA

from passerby.features import Grey
from passerby.reduction import Pca2d, Pca3d, Shape

SHAPE = Shape(Grey().layout(24, 12), Grey().groups)


def windows(street):
    return np.ascontiguousarray(street[:480, :120, 1].reshape(20, 24, 10, 12).swapaxes(1, 2)).reshape(
        200, 24, 12
    )


def test_features_are_those_of_the_definition(street):
    stack = windows(street)
    vectors = stack.reshape(200, -1)
    reducer = Pca3d(rows=5, columns=3, slice_components=2).fit(SHAPE, vectors[:90], vectors[90:], None)
    centred = (stack - stack.mean(axis=0)) / 255
    u = PCA(5).fit(centred.mT.reshape(-1, 24)).components_.T
    v = PCA(3).fit(centred.reshape(-1, 12)).components_.T
    slices = stack.swapaxes(0, 1) / 255
    w = np.linalg.eigh(sum(each.T @ each for each in slices - slices.mean(axis=0)))[1][:, :-3:-1]
    y_z, x_y = (reducer.apply(vectors)[:, dimensions] for dimensions in reducer.sets)
    np.testing.assert_allclose(abs(y_z), abs(centred @ w).reshape(200, -1), atol=1e-3)
    np.testing.assert_allclose(abs(x_y), abs(u.T @ centred @ v).reshape(200, -1), atol=1e-3)


def test_keeping_every_axis_loses_nothing(street):
    vectors = windows(street).reshape(200, -1)
    reducer = Pca2d(rows=24, columns=12).fit(SHAPE, vectors[:90], vectors[90:], None)
    restored = reducer.pull_back(reducer.apply(vectors)[7]) + reducer.mean
    np.testing.assert_allclose(restored, vectors[7] / 255, atol=1e-4)
