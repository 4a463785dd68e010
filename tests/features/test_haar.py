import numpy as np
import pytest
from skimage.feature import haar_like_feature
from skimage.transform import integral_image

from passerby.features import Haar
from passerby.features.grey import brightness
from passerby.features.haar import CONTRAST_FLOOR, GAIN, TEMPLATES


@pytest.mark.parametrize("cell", [2, 4])
@pytest.mark.parametrize(
    ("channel", "name"), list(enumerate(["type-2-x", "type-2-y", "type-3-x", "type-3-y", "type-4"]))
)
def test_matches_scikit_image(planes, cell, channel, name):
    """It weighs all rectangles alike, so its three-rectangle value is brought to a zero sum here."""
    grey, maps = brightness(planes), Haar(cell=cell, sizes=((2, 3),)).maps(planes)
    down, across = np.shape(TEMPLATES[channel])
    width, height = 2 * cell, 3 * cell
    order = [(0, 0), (0, 1), (1, 1), (1, 0)] if name == "type-4" else np.ndindex(down, across)
    coordinates = np.empty(1, object)
    coordinates[0] = [
        [(i * height, j * width), ((i + 1) * height - 1, (j + 1) * width - 1)] for i, j in order
    ]
    for row, column in np.random.default_rng(channel).integers(0, 30, (40, 2)):
        y, x = row * cell, column * cell
        under = grey[y : y + down * height, x : x + across * width]
        integral = integral_image(under.astype(np.int64))
        value = haar_like_feature(integral, 0, 0, *under.shape[::-1], np.array([name], object), coordinates)[
            0
        ]
        if name.startswith("type-3"):
            value = (value + under.sum() / 3) * 1.5 * 3 / 4
        expected = 128 + GAIN * value / under.size / (under.std() + CONTRAST_FLOOR)
        assert maps[channel, row, column] == pytest.approx(expected, abs=0.6)


def test_sums_that_wrap_around_leave_a_flat_image_flat():
    assert set(Haar(cell=4).vector(np.full((3, 800, 800), 255, np.uint8))) == {128}
