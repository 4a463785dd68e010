import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from passerby.detection.pyramid import Pyramid


def naive_patch(pixels, corner, step, width, height):
    image = pixels.astype(float)
    while step >= 2:
        image = np.pad(image, ((0, len(image) % 2), (0, image.shape[1] % 2), (0, 0)), mode="edge")
        image = image.reshape(len(image) // 2, 2, -1, 2, 3).mean(axis=(1, 3))
        step /= 2
    rows, columns = np.indices((height, width)) + 0.5
    where = [(rows + corner[1]) * step - 0.5, (columns + corner[0]) * step - 0.5]
    return np.stack([map_coordinates(image[..., c], where, order=1, mode="nearest") for c in range(3)])


@pytest.mark.parametrize("seed", range(20))
def test_a_patch_is_the_bilinear_interpolation_of_a_halving(street, seed):
    rng = np.random.default_rng(seed)
    pixels = street[: rng.integers(1, 576), : rng.integers(1, 768)]
    step, (width, height) = 2 ** rng.uniform(-2, 3.5), rng.integers(1, 150, 2)
    corner = rng.uniform(-0.3, 1, 2) * pixels.shape[1::-1] / step
    sheet = Pyramid(pixels).cut(corner[None], np.array([step]), np.array([[7, 3, width, height]]), (160, 160))
    patch = sheet[:, 3 : 3 + height, 7 : 7 + width]
    assert abs(patch - naive_patch(pixels, corner, step, width, height)).max() < 2
    assert sheet.sum() == patch.sum()


def test_full_scale_is_the_image_itself(street):
    sheet = Pyramid(street).cut(np.zeros((1, 2)), np.ones(1), np.array([[0, 0, 768, 576]]), (576, 768))
    np.testing.assert_array_equal(sheet.transpose(1, 2, 0), street)


@pytest.mark.parametrize(("step", "place"), [(1, (1, 0, 8, 8)), (0, (0, 0, 8, 8)), (np.nan, (0, 0, 8, 8))])
def test_refuses_what_would_leave_its_arrays(street, step, place):
    with pytest.raises(ValueError, match="patch"):
        Pyramid(street).cut(np.zeros((1, 2)), np.array([step], float), np.array([place]), (8, 8))
