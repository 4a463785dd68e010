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


def grid_layout(channels: int, rows: int, columns: int) -> Integers:
    """The layout that reads every channel of every cell."""
    return np.indices((channels, rows, columns)).reshape(3, -1).T
