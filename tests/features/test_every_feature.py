import numpy as np
import pytest

from passerby.arrays import as_real
from passerby.features import Channels, Concatenation, Haar, Hog, Lbp

FEATURES = [Channels(), Haar(), Hog(), Lbp(), Concatenation.of(Hog(), Channels(), Lbp(cell=16))]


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
    expected = np.concatenate([as_real(part.vector(planes)) for part in joined.parts])
    np.testing.assert_array_equal(joined.vector(planes), expected)
