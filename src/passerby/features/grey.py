"""Brightness, as a feature and for the other features that ignore colour."""

import numpy as np
from PIL import Image
from pydantic import Field

from passerby.arrays import Array, Planes
from passerby.features.base import Feature
from passerby.jit import kernel


def brightness(planes: Planes) -> Array:
    """(height, width) uint8: (R + 2G + B) / 4, rounded."""
    out = np.empty(planes.shape[1:], np.uint8)
    _brightness(np.ascontiguousarray(planes).reshape(3, -1), out.reshape(-1))
    return out


@kernel
def _brightness(planes: Array, out: Array) -> None:
    red, green, blue = planes[0], planes[1], planes[2]
    for i in range(len(out)):
        out[i] = np.uint16(red[i] + 2 * np.uint16(green[i]) + blue[i] + 2) >> 2


class Grey(Feature):
    """The mean brightness of each cell; with cells of one pixel, the grey image itself."""

    kind: str = "grey"
    cell: int = Field(default=1, ge=1, le=16)

    @property
    def channels(self) -> int:
        return 1

    @property
    def margin(self) -> int:
        return 0

    def maps(self, planes: Planes) -> Array:
        self.grid_shape(planes)
        return np.array(Image.fromarray(brightness(planes)).reduce(self.cell))[None]
