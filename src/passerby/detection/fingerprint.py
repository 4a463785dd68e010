"""Knowing a camera's view again, by day and by night: the direction of its edges on a coarse grid."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from passerby.arrays import Array
from passerby.detection.pyramid import Pyramid
from passerby.features.grey import brightness

CELLS, CELL = 48, 4
"""Cells along the frame's longer side, and the pixels of a cell."""
FAINT_EDGE = 0.03
"""A step in the logarithm of brightness that gives a cell half of its weight."""
LEAST_DETAIL = 0.04
"""The mean weight of a picture's cells, below which it is too dark or too plain to be told."""
SAME_VIEW = 0.25
"""The correlation from which edges are the fingerprint's. That of other views is within about 0.1 of 0."""
BETTER_SHIFTED = 1.3
"""The camera was turned if a picture fits so many times better when it is moved by over a cell."""
PATTERN = "^([0-9a-f]{4})+$"


def grid(shape: tuple[int, int]) -> tuple[int, int]:
    """The rows and columns of cells in frames of this (height, width)."""
    rows, columns = (max(CELLS * side // max(shape), 1) for side in shape)
    return rows, columns


def fingerprint(frames: Iterable[Pyramid]) -> str:
    """As hexadecimal text. Passers-by average out, and so do shadows that move through the day."""
    mean = np.mean([_edges(frame) for frame in frames], axis=0)
    return bytes(np.rint(127 * np.stack([mean.real, mean.imag])).astype(np.int8)).hex()


def shows(known: str, frame: Pyramid) -> bool | None:
    """Whether the frame is of the view with that fingerprint. None if there is too little to see."""
    edges, stored = _edges(frame), _parsed(known, frame.shape)
    if abs(edges).mean() < LEAST_DETAIL or abs(stored).mean() < LEAST_DETAIL / 4:
        return None
    # Without their means, since most views have more upright and level edges than slanting ones.
    edges, stored = edges - edges.mean(), stored - stored.mean()
    stored *= abs(stored)  # only what was steady counts, or a crowd on a plain floor would be another view
    fit = np.fft.ifft2(np.fft.fft2(edges) * np.fft.fft2(stored).conj()).real
    in_place = np.roll(fit, 1, axis=(0, 1))[:3, :3].max()
    scale = abs(edges * stored).sum()
    return bool(in_place > SAME_VIEW * scale and fit.max() < BETTER_SHIFTED * in_place)


@lru_cache(maxsize=64)
def _parsed(known: str, shape: tuple[int, int]) -> Array:
    real, imaginary = np.frombuffer(bytes.fromhex(known), np.int8).reshape(2, *grid(shape)) / 127
    return np.asarray(real + 1j * imaginary)


def _edges(frame: Pyramid) -> Array:
    """A complex number for each cell. Its angle is twice the edge's, so which side is lighter has no part."""
    (rows, columns), step = grid(frame.shape), max(frame.shape) / (CELLS * CELL)
    shape = rows * CELL + 2, columns * CELL + 2
    planes = frame.cut(np.full((1, 2), -1.0), np.array([step]), np.array([[0, 0, *shape[::-1]]]), shape)
    grey = np.log(brightness(planes) + np.float32(16))
    slopes = (grey[1:-1, 2:] - grey[1:-1, :-2]) + 1j * (grey[2:, 1:-1] - grey[:-2, 1:-1])
    tensor = (slopes**2).reshape(rows, CELL, columns, CELL).mean(axis=(1, 3))
    return np.asarray(tensor / (abs(tensor) + FAINT_EDGE**2))
