"""What a person wears, as two colour histograms."""

import numpy as np

from passerby.arrays import Array, Boxes, Floats
from passerby.detection.pyramid import Pyramid, around
from passerby.jit import kernel

_WIDTH, _HEIGHT, _PERSON = 6, 20, 26
"""The middle of a person, from shoulders to shins, on a grid where the whole height is `_PERSON`."""
_EDGES = (32, 64, 112, 176)
_LEVELS, _STEPS = np.digitize(np.arange(256), _EDGES), len(_EDGES) + 1
_BINS = _STEPS**3

SIZE = 2 * _BINS
_ROOTS = np.sqrt(np.arange(256) / (_WIDTH * _HEIGHT))


def histograms(pyramid: Pyramid, boxes: Boxes) -> Array:
    """(n, SIZE) bytes: how many of a few samples of the torso, and then of the legs, have each colour."""
    count = len(boxes)
    counts = np.zeros((count, SIZE), np.uint8)
    if count:
        _count(pyramid.cut(*around(boxes, _PERSON, _WIDTH, _HEIGHT), (count * _HEIGHT, _WIDTH)), counts)
    return counts


def looks(counts: Array) -> Floats:
    """Unit vectors whose dot product is the Bhattacharyya coefficient of two histograms: 1 for the same."""
    return _ROOTS.take(counts)


@kernel
def _count(sheet: Array, counts: Array) -> None:
    for y in range(sheet.shape[1]):
        person, half = divmod(y // (_HEIGHT // 2), 2)
        for x in range(_WIDTH):
            red, green, blue = _LEVELS[sheet[0, y, x]], _LEVELS[sheet[1, y, x]], _LEVELS[sheet[2, y, x]]
            counts[person, half * _BINS + (red * _STEPS + green) * _STEPS + blue] += 1
