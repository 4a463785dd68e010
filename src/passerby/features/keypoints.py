"""The SIFT (Lowe, IJCV 2004) and SURF (Bay et al., CVIU 2008) descriptors, upright, on a fixed grid."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy import float32 as f32
from pydantic import Field

from passerby.arrays import Array, Floats, Integers, Planes
from passerby.features.base import Crops, Feature
from passerby.features.grey import brightness
from passerby.jit import kernel

SIDE = 4
"""A descriptor covers this many cells each way."""

Count = Annotated[int, Field(ge=1, le=64)]


class _OnGrid(Feature):
    """The sums of 4x4 cells, by row, column and sum; under a Gaussian, and brought to unit length."""

    sums: ClassVar[int]
    sigma: ClassVar[float]
    """In cells."""
    clip: ClassVar[float]

    points: tuple[Count, Count]
    """How many descriptors a window has across and down, evenly spread."""

    @abstractmethod
    def cell_sums(self, grey: Array) -> Array:
        """(rows, columns, sums) float32."""

    @property
    def channels(self) -> int:
        return SIDE**2 * self.sums

    def layout(self, height: int, width: int) -> Integers:
        columns, rows = (
            np.unique(np.linspace(0, room, count if room >= 0 else 0).round().astype(int))
            for room, count in zip(
                (width // self.cell - SIDE, height // self.cell - SIDE), self.points, strict=True
            )
        )
        return np.stack(np.meshgrid(np.arange(self.channels), rows, columns, indexing="ij"), -1).reshape(
            -1, 3
        )

    def footprints(self, layout: Integers) -> Integers:
        """A value's own cell of its descriptor."""
        down, across = np.divmod(layout[:, 0] // self.sums, SIDE)
        return self._cells(layout[:, :0:-1] + np.column_stack([across, down]), 1)

    def maps(self, planes: Planes) -> Array:
        rows, columns = self.grid_shape(planes)
        corners = np.indices((rows, columns)).reshape(2, -1).T
        return np.ascontiguousarray(self._describe(planes, corners).T).reshape(self.channels, rows, columns)

    def vectors(self, crops: Crops, layout: Integers) -> Array:
        """Only the descriptors that `layout` reads."""
        points, point_of = np.unique(layout[:, 1:], axis=0, return_inverse=True)
        corners = (crops.corners(self.cell)[:, None] + points).reshape(-1, 2)
        described = self._describe(crops.sheet, corners).reshape(crops.count, len(points), self.channels)
        return np.asarray(described[:, point_of.ravel(), layout[:, 0]])

    def _describe(self, planes: Planes, corners: Integers) -> Array:
        self.grid_shape(planes)
        sums = np.pad(
            self.cell_sums(np.pad(brightness(planes), 1, mode="edge")), ((0, SIDE), (0, SIDE), (0, 0))
        )
        bell = np.exp(-0.5 * ((np.arange(SIDE) - (SIDE - 1) / 2) / self.sigma) ** 2)
        weights = np.outer(bell, bell).repeat(self.sums, axis=1).astype(f32)
        out = np.empty((len(corners), self.channels), f32)
        rows = sums.reshape(len(sums), -1)
        _assemble(rows, corners * np.array([1, self.sums]), weights, f32(self.cell**2), f32(self.clip), out)
        return out


class Sift(_OnGrid):
    """Eight signed directions a cell. A gradient is shared between the nearest directions and cells."""

    sums, sigma, clip = 8, 2.0, 0.2

    kind: str = "sift"
    cell: Literal[4, 8] = 8
    points: tuple[Count, Count] = (2, 6)

    @property
    def margin(self) -> int:
        return self.cell // 2 + 1

    @property
    def directions(self) -> Floats:
        return np.tile(np.arange(self.sums) * -2 * np.pi / self.sums, SIDE**2)  # its y points up

    def cell_sums(self, grey: Array) -> Array:
        dx, dy = grey[1:-1, 2:].astype(f32) - grey[1:-1, :-2], grey[:-2, 1:-1].astype(f32) - grey[2:, 1:-1]
        out = np.zeros((len(dx) // self.cell + 2, dx.shape[1] // self.cell + 2, self.sums), f32)
        _vote(np.sqrt(dx * dx + dy * dy), np.arctan2(dy, dx), self.cell, out)
        return out[1:-1, 1:-1]


class Surf(_OnGrid):
    """Four sums a cell of 2x2 Haar wavelets: dx, dy, |dx| and |dy|. No bundled model uses it."""

    sums, sigma, clip = 4, 1.5, 1.0

    kind: str = "surf"
    cell: Literal[4, 8] = 4
    points: tuple[Count, Count] = (4, 9)

    @property
    def margin(self) -> int:
        return 1

    def cell_sums(self, grey: Array) -> Array:
        out = np.zeros(((len(grey) - 2) // self.cell, (grey.shape[1] - 2) // self.cell, self.sums), f32)
        _wavelets(grey, self.cell, out)
        return out


@kernel
def _vote(length: Array, angle: Array, cell: int, out: Array) -> None:
    """out (rows + 2, columns + 2, 8), with a rim for the votes that fall outside, from (h, w) gradients."""
    per_cell = f32(1 / cell)
    for y in range(length.shape[0]):
        down = (f32(y) + f32(0.5)) * per_cell + f32(0.5)
        row = int(down)
        for x in range(length.shape[1]):
            across, turn = (f32(x) + f32(0.5)) * per_cell + f32(0.5), angle[y, x] * f32(4 / np.pi) + f32(8)
            column, direction = int(across), int(turn)
            for i in range(2):
                for j in range(2):
                    share = length[y, x] * abs(f32(row + 1 - i) - down) * abs(f32(column + 1 - j) - across)
                    out[row + i, column + j, direction & 7] += share * (f32(direction + 1) - turn)
                    out[row + i, column + j, (direction + 1) & 7] += share * (turn - f32(direction))


@kernel
def _wavelets(grey: Array, cell: int, out: Array) -> None:
    """out (rows, columns, 4) from grey (h + 2, w + 2)."""
    for y in range(len(grey) - 2):
        upper, lower = grey[y + 1], grey[y + 2]
        for column in range(out.shape[1]):
            sums = out[y // cell, column]
            for x in range(column * cell + 1, (column + 1) * cell + 1):
                rising, falling = f32(upper[x + 1]) - f32(lower[x]), f32(lower[x + 1]) - f32(upper[x])
                dx, dy = falling + rising, falling - rising
                sums[0] += dx
                sums[1] += dy
                sums[2] += abs(dx)
                sums[3] += abs(dy)


@kernel
def _assemble(rows: Array, corners: Array, weights: Array, floor: f32, clip: f32, out: Array) -> None:
    """out (n, channels): the weighted block of rows at each of corners (n, 2); normalised, clipped, again."""
    span = weights.shape[1]
    for n in range(len(corners)):
        own = out[n]
        for i in range(SIDE):
            source, target = rows[corners[n, 0] + i, corners[n, 1] :], own[i * span :]
            for k in range(span):
                target[k] = source[k] * weights[i, k]
        for least, most in ((floor, clip), (f32(1e-3), f32(1))):
            squared = f32(0)
            for k in range(len(own)):
                squared += own[k] * own[k]
            scale = f32(1) / (np.sqrt(squared) + least)
            for k in range(len(own)):
                own[k] = min(own[k] * scale, most)
