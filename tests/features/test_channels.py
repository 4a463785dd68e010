import numpy as np
import pytest
from scipy.ndimage import correlate, correlate1d

from passerby.features import Channels, channels


def blur(image):
    return correlate(image, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest")


def naive_channels(planes, cell):
    """In floating point, and with real angles."""

    def mean(image):
        return image.reshape(len(image) // cell, cell, -1, cell).mean(axis=(1, 3))

    red, green, blue = planes.astype(float)
    grey = blur((red + 2 * green + blue) / 4)
    dy, dx = (correlate1d(grey, [-1, 0, 1], axis, mode="nearest") for axis in (0, 1))
    length, angle = np.hypot(dx, dy), np.arctan2(dy, dx)
    contrast = blur(mean(length)) + channels.CONTRAST_FLOOR
    r, g, b = mean(red), mean(green), mean(blue)
    gain = channels.COLOUR_GAIN / (r + g + b + channels.COLOUR_FLOOR)
    maps = [(r + 2 * g + b) / 4, 128 + (r - g) * gain, 128 + (b - (r + g) / 2) * gain]
    maps.append(mean(length) / contrast * channels.MAGNITUDE_GAIN)
    for k in range(6):
        share = np.maximum(1 - 2 * abs(np.sin(angle - k * np.pi / 6)), 0)
        maps.append(mean(length * share) / contrast * channels.ORIENTATION_GAIN)
    return np.clip([blur(each) for each in maps], 0, 255)


@pytest.mark.parametrize("cell", [2, 4])
@pytest.mark.parametrize("size", [(160, 192), (4, 4), (8, 100), (68, 4)])
def test_matches_naive_version(planes, cell, size):
    piece = planes[:, : size[0], : size[1]]
    error = abs(Channels(cell=cell).maps(piece) - naive_channels(piece, cell))
    assert error.max() < 4
    assert error.mean() < 0.7


def test_the_strongest_edges_do_not_overflow():
    blocks = np.random.default_rng(0).integers(0, 2, (16, 16), np.uint8) * 255
    planes = np.stack([np.kron(blocks, np.ones((4, 4), np.uint8))] * 3)
    assert abs(Channels().maps(planes) - naive_channels(planes, 4)).max() < 4


def test_refuses_part_cells(planes):
    with pytest.raises(ValueError, match="whole number"):
        Channels().maps(planes[:, :30])
