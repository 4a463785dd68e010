"""What every feature provides."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np
from pydantic import PositiveInt

from passerby.arrays import Array, Floats, Integers, Planes
from passerby.errors import UsageError
from passerby.parts import Part
from passerby.windows import Windows

Fill: TypeAlias = Callable[[Array, Integers, Integers], None]
"""Given flat maps, it computes each value at one of some starts plus one of some offsets."""


@dataclass(frozen=True, eq=False)
class Crops:
    """Equal images, laid row by row on one sheet. The last row may have blank places."""

    sheet: Planes
    height: int
    width: int
    count: int

    def corners(self, cell: int) -> Integers:
        """Each crop's first row and column of cells."""
        across, down, along = self.sheet.shape[2] // self.width, self.height // cell, self.width // cell
        return _corners(self.count, across, down, along)


@lru_cache(maxsize=256)
def _corners(count: int, across: int, down: int, along: int) -> Integers:
    return np.asarray(np.column_stack(np.divmod(np.arange(count), across)) * [down, along])


class Feature(Part):
    """Turns an image into maps of values on a grid of square cells; a window reads a block of them.

    Scanning and training both go through `maps`, so a window has the same vector in either.
    """

    cell: PositiveInt
    """The grid's pitch in pixels."""

    @property
    @abstractmethod
    def channels(self) -> int: ...

    @abstractmethod
    def maps(self, planes: Planes) -> Array:
        """(channels, height / cell, width / cell) values, bytes or real. Sides are multiples of `cell`."""

    @property
    def margin(self) -> int:
        """How many pixels outside a window can change its vector."""
        return self.cell

    def layout(self, height: int, width: int) -> Integers:
        """For each dimension of a window of this size: its channel, and its row and column of cells."""
        return grid_layout(self.channels, height // self.cell, width // self.cell)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The kind and the number of channels of each feature that this one is made of."""
        return [(self.kind, self.channels)]

    @property
    def families(self) -> list[str]:
        """For each channel, the name under which explanations count it."""
        return [self.kind] * self.channels

    @property
    def directions(self) -> Floats:
        """For each channel, the angle of the gradient that it measures, from x towards y; or NaN."""
        return np.full(self.channels, np.nan)

    def footprints(self, layout: Integers) -> Integers:
        """For each row of a layout, the pixels that it describes: x1, y1, x2, y2. By default, its cell.

        Smoothing and normalisation let other pixels have a smaller say.
        """
        return self._cells(layout[:, :0:-1], 1)

    def _cells(self, corners: Integers, size: Integers | int) -> Integers:
        """The pixels of blocks that start at these columns and rows, with sides of so many cells."""
        return np.hstack([corners, corners + size]) * self.cell

    def vector(self, planes: Planes) -> Array:
        """The description of a whole image as one window."""
        return np.asarray(self.checked_maps(planes)[tuple(self.layout(*planes.shape[1:]).T)])

    def vectors(self, crops: Crops, layout: Integers) -> Array:
        """One row a crop: its values at `layout`. A feature that can compute just those overrides this."""
        maps, corners = self.checked_maps(crops.sheet), crops.corners(self.cell)
        return Windows.in_maps(maps, layout, corners[:, 0] * maps.shape[2] + corners[:, 1]).vectors()

    def reader(self, layout: Integers) -> Callable[[Crops], Array]:
        """`vectors` for many calls with one layout."""
        return partial(self.vectors, layout=np.ascontiguousarray(layout))

    def checked_maps(self, planes: Planes) -> Array:
        """`maps` as the kernels need them, whoever wrote the feature: contiguous, uint8 or float32."""
        maps, expected = np.asarray(self.maps(planes)), (self.channels, *self.grid_shape(planes))
        if maps.shape != expected:
            raise UsageError(f"The feature {self.kind} gave maps of shape {maps.shape}, not {expected}.")
        return np.ascontiguousarray(maps, np.uint8 if maps.dtype == np.uint8 else np.float32)

    def lazy_maps(self, planes: Planes) -> tuple[Array, Fill | None]:
        """`checked_maps`, of which a value may be there only after it is asked of the function."""
        return self.checked_maps(planes), None

    def grid_shape(self, planes: Planes) -> tuple[int, int]:
        """The rows and columns of cells in an image, which must be a whole number of them."""
        colours, height, width = planes.shape
        if colours != 3 or planes.dtype != np.uint8:
            raise ValueError(f"expected (3, height, width) uint8 planes, got {planes.shape} {planes.dtype}")
        if height % self.cell or width % self.cell:
            raise ValueError(f"{width}x{height} pixels is not a whole number of {self.cell}-pixel cells")
        return height // self.cell, width // self.cell


def grid_layout(channels: int, rows: int, columns: int) -> Integers:
    """The layout that reads every channel of every cell."""
    return np.indices((channels, rows, columns)).reshape(3, channels * rows * columns).T
