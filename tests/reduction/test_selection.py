import numpy as np

from passerby.features import Concatenation, Crops, Hog, Lss
from passerby.reduction import SparseSelection

PLANTED = [3, 50, 51, 199, 260]


def planted(rng):
    """Five of 300 dimensions carry the label. The others are noise, on very different scales."""
    positives, negatives = rng.normal(size=(2, 400, 300))
    positives[:, PLANTED] += [1.2, -1.2, 1.2, 1.2, -1.2]
    scales = 10 ** rng.uniform(-2, 2, 300)
    return (positives * scales).astype(np.float32), (negatives * scales).astype(np.float32)


def test_finds_a_planted_signal():
    rng = np.random.default_rng(0)
    weights = SparseSelection().weights(*planted(rng), rng)
    assert SparseSelection().choose(weights).tolist() == PLANTED
    assert np.sign(weights[PLANTED]).tolist() == [1, -1, 1, 1, -1]
    kept = SparseSelection(keep=20).choose(weights)
    assert len(kept) == 20
    assert set(PLANTED) < set(kept)


def test_a_feature_with_no_kept_dimension_is_not_computed(planes):
    class Unwanted(Lss):
        def vectors(self, crops, layout):
            raise AssertionError("computed")

    joined = Concatenation.of(Hog(), Unwanted())
    vectors = joined.vectors(Crops(planes, 160, 192, 1), joined.layout(160, 192)[:9])
    np.testing.assert_array_equal(vectors[0], Hog().vector(planes)[:9])
