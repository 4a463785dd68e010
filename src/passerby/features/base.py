"""What every feature provides."""

from abc import abstractmethod

import numpy as np

from passerby.arrays import Array, Integers, Planes
from passerby.parts import Part


class Feature(Part):
    """Turns an image into maps of values on a grid of square cells; a window reads a block of them.

    Scanning and training both go through `maps`, so a window has the same vector in either.
    """

    cell: int
    """The grid's pitch in pixels."""

    @property
    @abstractmethod
    def margin(self) -> int:
        """How many pixels outside a window can change its vector."""

    @abstractmethod
    def maps(self, planes: Planes) -> Array:
        """(channels, height / cell, width / cell) values, uint8 or float32. Sides are multiples of `cell`."""

    @abstractmethod
    def layout(self, height: int, width: int) -> Integers:
        """For each dimension of a window of this size: its channel, and its row and column of cells."""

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
    return np.indices((channels, rows, columns)).reshape(3, -1).T
