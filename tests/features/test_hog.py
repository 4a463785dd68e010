import cv2
import numpy as np
import pytest

from passerby.features import Hog


def naive_hog(planes, hog):
    padded = np.pad(np.sqrt(planes.astype(float)), ((0, 0), (1, 1), (1, 1)), mode="edge")
    gradients = (padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]) + 1j * (
        padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]
    )
    gradient = np.take_along_axis(gradients, abs(gradients).argmax(axis=0)[None], 0)[0]
    away = abs(np.angle(gradient) % np.pi / np.pi * hog.bins - np.arange(hog.bins)[:, None, None] - 0.5)
    votes = abs(gradient) * np.maximum(1 - np.minimum(away, hog.bins - away), 0)
    size, shares = 2 * hog.cell, hog.shares
    blocks = np.lib.stride_tricks.sliding_window_view(votes, (size, size), (1, 2))[
        :, :: hog.cell, :: hog.cell
    ]
    values = np.einsum("brcyx,iy,jx->jibrc", blocks, shares, shares).reshape(hog.channels, -1)
    if hog.norm == "l1-sqrt":
        return np.sqrt(values / (values.sum(axis=0) + hog.floor * hog.channels)).ravel()
    values = np.minimum(values / (np.linalg.norm(values, axis=0) + hog.floor * hog.channels), 0.2)
    return (values / (np.linalg.norm(values, axis=0) + 1e-3)).ravel()


@pytest.mark.parametrize(
    "hog", [Hog(), Hog(voting="linear"), Hog(cell=4, bins=6), Hog(cell=16), Hog(norm="l1-sqrt")]
)
def test_matches_naive_version(planes, hog):
    np.testing.assert_allclose(hog.vector(planes), naive_hog(planes, hog), atol=2e-3)


def test_matches_opencv(street):
    """OpenCV mirrors the border, so the window is read from inside a larger image."""
    piece = np.ascontiguousarray(street[140:300, 430:526])
    theirs = cv2.HOGDescriptor().compute(piece, (8, 8), (0, 0), [(16, 16)]).reshape(7, 15, 36)
    ours = Hog().maps(np.ascontiguousarray(piece.transpose(2, 0, 1)))[:, 2:17, 2:9]
    np.testing.assert_allclose(ours, theirs.transpose(2, 1, 0), atol=5e-3)


def test_sizes_are_the_papers():
    assert len(Hog().layout(128, 64)) == 3780
    assert len(Hog(voting="linear").layout(80, 32)) == 972
