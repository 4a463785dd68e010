"""What a person wears, as two colour histograms."""

import numpy as np

from passerby.arrays import Array, Boxes, Floats
from passerby.boxes import centres, heights
from passerby.detection.pyramid import Pyramid

_WIDTH, _HEIGHT, _PERSON = 6, 20, 26
"""The middle of a person, from shoulders to shins, on a grid where the whole height is `_PERSON`."""
_EDGES = (32, 64, 112, 176)
_LEVELS = np.digitize(np.arange(256), _EDGES)
_BINS = (len(_EDGES) + 1) ** 3

SIZE = 2 * _BINS


def looks(pyramid: Pyramid, boxes: Boxes) -> Floats:
    """Unit vectors whose dot product is the Bhattacharyya coefficient of torso and legs: 1 for the same."""
    return looks_from(histograms(pyramid, boxes))


def looks_from(counts: Array) -> Floats:
    return np.sqrt(counts / (_WIDTH * _HEIGHT))


def histograms(pyramid: Pyramid, boxes: Boxes) -> Array:
    """(n, SIZE) bytes: how many of a few samples of the torso, and then of the legs, have each colour."""
    count, size = len(boxes), np.array([_WIDTH, _HEIGHT])
    steps = np.maximum(heights(boxes), 1) / _PERSON
    places = np.arange(count)[:, None] * np.array([0, _HEIGHT, 0, 0]) + np.array([0, 0, _WIDTH, _HEIGHT])
    sheet = pyramid.cut(centres(boxes) / steps[:, None] - size / 2, steps, places, (count * _HEIGHT, _WIDTH))
    red, green, blue = _LEVELS[sheet].reshape(3, 2 * count, _WIDTH * _HEIGHT // 2)
    bins = (
        (red * (len(_EDGES) + 1) + green) * (len(_EDGES) + 1) + blue + np.arange(2 * count)[:, None] * _BINS
    )
    return np.bincount(bins.ravel(), minlength=count * SIZE).reshape(count, SIZE).astype(np.uint8)
