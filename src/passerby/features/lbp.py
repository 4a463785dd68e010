"""Local binary patterns (Ojala, Pietikainen and Maenpaa, PAMI 2002), as histograms over blocks."""

from functools import cache
from typing import Literal, TypeAlias

import numpy as np
from numpy import float32 as f32
from pydantic import Field

from passerby.arrays import Array, Integers, Planes
from passerby.features.base import Feature, grid_layout
from passerby.features.grey import brightness
from passerby.jit import aligned, kernel

Code: TypeAlias = Literal["basic", "uniform", "rotation-invariant", "rotation-invariant-uniform"]

_NEAR, _FAR = 0.5**0.5 * (1 - 0.5**0.5), 0.5
"""A diagonal neighbour on the unit circle, interpolated: the weights of the two sides and of the corner."""


@cache
def code_table(code: Code) -> Array:
    """The bin of each of the 256 patterns. Patterns with over two transitions are not uniform."""
    patterns = np.arange(256)
    rotations = np.stack([(patterns >> k | patterns << 8 - k) & 255 for k in range(8)])
    uniform = np.bitwise_count(patterns ^ rotations[1]) <= 2
    labels = {
        "basic": patterns,
        "uniform": np.where(uniform, patterns, 256),
        "rotation-invariant": rotations.min(axis=0),
        "rotation-invariant-uniform": np.where(uniform, rotations.min(axis=0), 256),
    }
    return np.unique(labels[code], return_inverse=True)[1].astype(np.uint8)


@cache
def _bins(code: Code) -> int:
    return int(code_table(code).max()) + 1


def patterns(grey: Array, tolerance: float = 0) -> Array:
    """Each pixel's 8 bits, anticlockwise from the east: is that neighbour at least `tolerance` brighter?"""
    out, padded = np.empty(grey.shape, np.uint8), np.empty((grey.shape[0] + 2, grey.shape[1] + 2), grey.dtype)
    _pad(grey, padded)
    _patterns(padded, f32(tolerance), out)
    return out


class Lbp(Feature):
    """The square roots of each pattern's share of a block of 2x2 cells. A window's blocks do not overlap."""

    kind: str = "lbp"
    cell: Literal[4, 8, 16] = 8
    code: Code = "uniform"
    tolerance: float = Field(default=0.0, ge=0, le=255)
    """In grey levels. Above 0, noise in a flat area gives one pattern and not a random one."""

    @property
    def channels(self) -> int:
        return _bins(self.code)

    @property
    def margin(self) -> int:
        return 1

    def layout(self, height: int, width: int) -> Integers:
        rows, columns = height // self.cell, width // self.cell
        return np.asarray(grid_layout(self.channels, rows // 2, columns // 2) * [1, 2, 2])

    def footprints(self, layout: Integers) -> Integers:
        return self._cells(layout[:, :0:-1], 2)

    def maps(self, planes: Planes) -> Array:
        rows, columns = self.grid_shape(planes)
        out = aligned((self.channels, rows, columns), f32)
        if out.size:
            counts = np.zeros((2, self.channels, columns + 1), np.uint16)
            _histograms(patterns(brightness(planes), self.tolerance), code_table(self.code), counts, out)
        return out


@kernel
def _pad(grey: Array, out: Array) -> None:
    """out (h + 2, w + 2): grey (h, w) with its edge repeated."""
    for y in range(len(out) if grey.size else 0):
        source, row = grey[min(max(y - 1, 0), len(grey) - 1)], out[y]
        for x in range(len(source)):
            row[x + 1] = source[x]
        row[0], row[-1] = row[1], row[-2]


@kernel
def _patterns(padded: Array, tolerance: f32, out: Array) -> None:
    """out (h, w) from padded (h + 2, w + 2). Differences come first, so that a flat area is exactly 0."""
    near, far = f32(_NEAR), f32(_FAR)
    for y in range(len(out)):
        up, at, down, row = padded[y], padded[y + 1], padded[y + 2], out[y]
        for x in range(len(row)):
            centre = f32(at[x + 1])
            east, west = f32(at[x + 2]) - centre, f32(at[x]) - centre
            north, south = f32(up[x + 1]) - centre, f32(down[x + 1]) - centre
            row[x] = (
                (east >= tolerance)
                | (near * (north + east) + far * (f32(up[x + 2]) - centre) >= tolerance) << 1
                | (north >= tolerance) << 2
                | (near * (north + west) + far * (f32(up[x]) - centre) >= tolerance) << 3
                | (west >= tolerance) << 4
                | (near * (south + west) + far * (f32(down[x]) - centre) >= tolerance) << 5
                | (south >= tolerance) << 6
                | (near * (south + east) + far * (f32(down[x + 2]) - centre) >= tolerance) << 7
            )


@kernel
def _histograms(codes: Array, table: Array, counts: Array, out: Array) -> None:
    """out (bins, rows, columns) from codes (h, w), through a ring of two rows of cell counts."""
    bins, rows, columns = out.shape
    side = len(codes) // rows
    cell = np.uint64(side)
    share = f32(1 / (4 * cell * cell))
    for row in range(rows + 1):
        own = counts[row % 2]
        for b in range(bins):
            own[b].fill(0)
        for y in range(row * side, min((row + 1) * side, len(codes))):
            line = codes[y]
            for phase in range(cell):  # neighbours often share a bin, and would wait for each other
                for x in range(np.uint64(columns)):
                    own[table[line[x * cell + phase]], x] += 1
        for b in range(bins if row else 0):
            first, second, target = counts[0, b], counts[1, b], out[b, row - 1]
            for x in range(columns):
                target[x] = np.sqrt(
                    f32(np.uint16(first[x] + first[x + 1] + second[x] + second[x + 1])) * share
                )
