import numpy as np
import pytest

from passerby.arrays import as_real
from passerby.features import Channels, Concatenation, Crops, Grey, Haar, Hog, Lbp, Lss, Sift, Surf

FEATURES = [
    Grey(cell=2),
    Lss(),
    Hog(norm="l1-sqrt"),
    Sift(),
    Surf(),
    Channels(),
    Haar(),
    Hog(),
    Lbp(),
    Concatenation.of(Hog(), Channels(), Lbp(cell=16)),
]


@pytest.mark.parametrize("feature", FEATURES, ids=str)
def test_nothing_beyond_the_margin_changes_a_window(planes, feature):
    noisy = np.random.default_rng(0).integers(0, 256, planes.shape, np.uint8)
    kept = np.s_[:, 32 - feature.margin : 128 + feature.margin, 48 - feature.margin : 112 + feature.margin]
    noisy[kept] = planes[kept]
    where = tuple((feature.layout(96, 64) + np.array([0, 32, 48]) // feature.cell).T)
    np.testing.assert_array_equal(feature.maps(noisy)[where], feature.maps(planes)[where])


@pytest.mark.parametrize("feature", FEATURES, ids=str)
def test_one_cell_is_enough_to_run(planes, feature):
    assert feature.maps(planes[:, : feature.cell, : feature.cell]).shape == (feature.channels, 1, 1)


def test_a_concatenation_is_its_parts_in_a_row(planes):
    joined = FEATURES[-1]
    first, finer, last = (as_real(part.vector(planes)) for part in joined.parts)
    folded = finer.reshape(10, 10, 4, 12, 4).transpose(0, 2, 4, 1, 3)
    by_cell = first.reshape(36, 19, 23)
    quarters = [by_cell[c, i::2, j::2].ravel() for c in range(36) for i in (0, 1) for j in (0, 1)]
    np.testing.assert_array_equal(joined.vector(planes), np.concatenate([*quarters, folded.ravel(), last]))


@pytest.mark.parametrize("feature", FEATURES, ids=str)
@pytest.mark.parametrize("share", [1, 0.02])
def test_chosen_dimensions_of_crops_are_those_of_the_maps(planes, feature, share):
    crops, layout = Crops(planes, 80, 96, 3), feature.layout(48, 64) + np.array([0, 16, 16]) // feature.cell
    layout = layout[np.random.default_rng(0).random(len(layout)) < share]
    maps = feature.maps(planes)
    expected = [maps[tuple((layout + np.append(0, corner)).T)] for corner in crops.corners(feature.cell)]
    np.testing.assert_allclose(feature.vectors(crops, layout), expected, atol=1e-4)
    assert feature.vectors(Crops(planes, 80, 96, 0), layout).shape == (0, len(layout))
