import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from passerby.features import Lbp
from passerby.features.grey import brightness
from passerby.features.lbp import code_table, patterns


@pytest.mark.parametrize(
    ("code", "method", "bins"),
    [
        ("basic", "default", 256),
        ("uniform", "nri_uniform", 59),
        ("rotation-invariant", "ror", 36),
        ("rotation-invariant-uniform", "uniform", 10),
    ],
)
def test_codes_part_the_pixels_as_scikit_image_does(code, method, bins):
    """Distinct grey levels rule out ties, which rounding would decide."""
    tiles = [
        np.random.default_rng(seed).permutation(256).astype(np.uint8).reshape(16, 16) for seed in range(300)
    ]
    ours = np.ravel([code_table(code)[patterns(tile)][1:-1, 1:-1] for tile in tiles])
    theirs = np.ravel([local_binary_pattern(tile, 8, 1, method)[1:-1, 1:-1] for tile in tiles]).astype(int)
    pairs = np.zeros((bins, 256))
    np.add.at(pairs, (ours, theirs), 1)
    assert Lbp(code=code).channels == len(set(pairs.argmax(axis=1))) == bins
    assert pairs.max(axis=1).sum() / len(ours) > 0.999


def test_tolerance_hides_noise():
    noise = np.random.default_rng(0).integers(100, 103, (20, 20), np.uint8)
    assert len(np.unique(patterns(noise))) > 30
    assert not patterns(noise, 3).any()


def test_histograms_match_naive_version(planes):
    np.testing.assert_array_equal(brightness(planes), (np.tensordot([1, 2, 1], planes, 1) + 2) // 4)
    codes = code_table("uniform")[patterns(brightness(planes), 2)]
    blocks = codes.reshape(10, 16, 12, 16)
    expected = np.sqrt([(blocks == b).mean(axis=(1, 3)) for b in range(59)])
    np.testing.assert_allclose(Lbp(tolerance=2).vector(planes), expected.ravel(), atol=1e-6)
