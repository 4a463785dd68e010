import cv2
import numpy as np

from passerby.features import Sift, Surf
from passerby.features.grey import brightness


def finished(sums, feature):
    bell = np.exp(-0.5 * ((np.arange(4) - 1.5) / feature.sigma) ** 2)
    values = (sums * np.outer(bell, bell)[..., None]).ravel()
    values = np.minimum(values / (np.linalg.norm(values) + feature.cell**2), feature.clip)
    return values / (np.linalg.norm(values) + 1e-3)


def test_sift_matches_naive_version(planes):
    dy, dx = np.gradient(2.0 * brightness(planes))
    away = abs(np.arctan2(-dy, dx) % (2 * np.pi) * 4 / np.pi - np.arange(8)[:, None, None])
    votes = np.hypot(dx, dy) * np.maximum(1 - np.minimum(away, 8 - away), 0)
    down, across = (
        np.maximum(1 - abs((np.arange(size) + 0.5) / 8 - 0.5 - np.arange(first, first + 4)[:, None]), 0)
        for size, first in ((160, 5), (192, 7))
    )
    expected = finished(np.einsum("byx,iy,jx->ijb", votes, down, across), Sift())
    np.testing.assert_allclose(Sift().maps(planes)[:, 5, 7], expected, atol=1e-4)


def test_sift_agrees_with_opencv(planes):
    """OpenCV blurs to a scale of 1.6 by itself, and makes a cell 1.5 times the keypoint's size."""
    grey = brightness(planes)
    ours = Sift().maps(np.stack([cv2.GaussianBlur(grey, (0, 0), 1.52)] * 3))
    for row, column in [(3, 3), (5, 7), (9, 2), (12, 15)]:
        point = cv2.KeyPoint(8.0 * column + 16, 8.0 * row + 16, 8 / 1.5, 0)
        theirs = cv2.SIFT.create().compute(grey, [point])[1][0]
        assert ours[:, row, column] @ theirs / np.linalg.norm(theirs) > 0.97


def test_surf_matches_naive_version(planes):
    patch = brightness(planes)[20:37, 28:45].astype(float)
    across, down = np.diff(patch, axis=1), np.diff(patch, axis=0)
    dx, dy = across[1:] + across[:-1], down[:, 1:] + down[:, :-1]
    sums = np.dstack([dx, dy, abs(dx), abs(dy)]).reshape(4, 4, 4, 4, 4).sum(axis=(1, 3))
    np.testing.assert_allclose(Surf().maps(planes)[:, 5, 7], finished(sums, Surf()), atol=1e-5)
