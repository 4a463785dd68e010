"""Brightness, for the features that ignore colour."""

import numpy as np

from passerby.arrays import Array, Planes
from passerby.jit import aligned, kernel


def brightness(planes: Planes) -> Array:
    """(height, width) uint8: (R + 2G + B) / 4, rounded."""
    out = aligned(planes.shape[1:], np.uint8)
    _brightness(np.ascontiguousarray(planes).reshape(3, -1), out.reshape(-1))
    return out


@kernel
def _brightness(planes: Array, out: Array) -> None:
    red, green, blue = planes[0], planes[1], planes[2]
    for i in range(len(out)):
        out[i] = np.uint16(red[i] + 2 * np.uint16(green[i]) + blue[i] + 2) >> 2
