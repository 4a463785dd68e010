import numpy as np
import pytest

from passerby.features import Concatenation, Hog, Lss
from passerby.features.grey import brightness
from passerby.features.lss import NEIGHBOURS, log_polar_bins


@pytest.mark.parametrize("lss", [Lss(), Lss(cell=4, radius=7, rings=2, angles=5, noise=2)])
def test_matches_naive_version(planes, lss):
    pad, maps = 32, lss.maps(planes)
    grey = np.pad(brightness(planes), pad, mode="edge").astype(float)
    for row, column in [(0, 0), (-1, -1), (5, 7), (9, 3)]:
        y, x = (np.array([row, column]) % maps.shape[1:]) * lss.cell + lss.cell // 2 + pad

        def difference(dy, dx, y=y, x=x):
            patch, other = (grey[a - 2 : a + 3, b - 2 : b + 3] for a, b in ((y, x), (y + dy, x + dx)))
            return np.square(patch - other).sum()

        variance = max(25 * lss.noise**2, *(difference(*shift) for shift in NEIGHBOURS))
        bins = log_polar_bins(lss.radius, lss.rings, lss.angles)
        expected = [max(np.exp(-difference(*shift) / variance) for shift in shifts) for shifts in bins]
        np.testing.assert_allclose(maps[:, row, column], expected, atol=1e-5)


def test_a_vertical_edge_resembles_only_what_is_above_and_below():
    planes = np.zeros((3, 64, 64), np.uint8)
    planes[..., 36:] = 200
    outer_ring = Lss().maps(planes)[16:, 4, 4]
    assert np.flatnonzero(outer_ring > 0.5).tolist() == [2, 6]


def test_lazy_maps_compute_what_is_asked_for_and_little_more(street):
    feature, planes = (
        Concatenation.of(Hog(), Lss()),
        np.ascontiguousarray(street[:256, :512].transpose(2, 0, 1)),
    )
    (maps, fill), dense, rng = feature.lazy_maps(planes), feature.maps(planes), np.random.default_rng(0)
    for _ in range(3):
        starts = np.sort(np.ravel_multi_index((0, *rng.integers((8, 56), size=(4, 2)).T), maps.shape))
        offsets = np.ravel_multi_index(rng.integers((len(maps), 16, 8), size=(30, 3)).T, maps.shape)
        fill(maps.reshape(-1), starts, offsets)
        np.testing.assert_array_equal(*(own.ravel()[starts[:, None] + offsets] for own in (maps, dense)))
    assert 0 < np.mean(maps[36:] > 0) < 0.2
