import numpy as np
import pytest

from passerby.arrays import as_real
from passerby.features import Channels, Concatenation, Grey, Haar, Hog, Lbp, Lss, Sift, Surf

SIDE = 64


@pytest.mark.parametrize(
    ("feature", "slack"),
    [
        (Grey(cell=4), 0),
        (Haar(), 0),
        (Lbp(), 1),
        (Lss(), 1),
        (Concatenation.of(Lbp(), Haar(), Grey(cell=4)), 1),
    ],
    ids=str,
)
def test_pixels_inside_a_footprint_change_its_value_and_no_others_do(planes, feature, slack):
    rng, window = np.random.default_rng(0), np.ascontiguousarray(planes[:, 64 : 64 + SIDE, 90 : 90 + SIDE])
    vector, boxes = feature.vector(window), feature.footprints(feature.layout(SIDE, SIDE))
    noise, changed = rng.integers(0, 256, window.shape, np.uint8), []
    for dimension in rng.choice(len(vector), 40):
        left, top, right, bottom = (boxes[dimension] + [-slack, -slack, slack, slack]).clip(0)
        inside = np.zeros((SIDE, SIDE), bool)
        inside[top:bottom, left:right] = True
        assert feature.vector(np.where(inside, window, noise))[dimension] == vector[dimension]
        changed.append(feature.vector(np.where(inside, noise, window))[dimension] != vector[dimension])
    assert np.mean(changed) > 0.6


@pytest.mark.parametrize(
    "feature", [Channels(), Hog(), Sift(), Surf(), Concatenation.of(Lbp(cell=16), Hog(), Channels())], ids=str
)
@pytest.mark.parametrize(("x", "y"), [(17, 41), (42, 26), (26, 9)])
def test_the_values_that_a_dot_changes_most_have_it_in_their_footprint(feature, x, y):
    blank = np.full((3, SIDE, SIDE), 128, np.uint8)
    dotted = blank.copy()
    dotted[:, y : y + 2, x : x + 2] = 160
    change = abs(as_real(feature.vector(dotted)) - as_real(feature.vector(blank)))
    left, top, right, bottom = feature.footprints(feature.layout(SIDE, SIDE)).T
    holds = (left <= x) & (x < right) & (top <= y) & (y < bottom)
    assert change[holds].mean() > 10 * change[~holds].mean()


@pytest.mark.parametrize("feature", [Channels(), Hog(), Sift(), Concatenation.of(Hog(), Channels())], ids=str)
@pytest.mark.parametrize("degrees", [10, 55, 95, 140])
def test_stripes_excite_the_channels_of_their_direction(feature, degrees):
    y, x = np.indices((SIDE, SIDE))
    angle = np.radians(degrees)
    stripes = 128 + 100 * np.sin((x * np.cos(angle) + y * np.sin(angle)) / 2)
    vector = as_real(feature.vector(np.stack([stripes.astype(np.uint8)] * 3)))
    angles = feature.directions[feature.layout(SIDE, SIDE)[:, 0]]
    mean = np.angle(np.nansum(vector**2 * np.exp(2j * angles))) / 2
    assert abs(np.sin(mean - angle)) < 0.15


def test_a_concatenation_names_the_family_of_every_value():
    joined = Concatenation.of(Hog(), Channels())
    names = np.array(joined.families)[joined.layout(16, 16)[:, 0]].tolist()
    assert names == ["hog"] * 36 + ["colour"] * 48 + ["edge strength"] * 16 + ["edge direction"] * 96
