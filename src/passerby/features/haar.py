"""Haar-like features over integral images (Viola and Jones, CVPR 2001)."""

from functools import cache
from itertools import product
from typing import Annotated, Literal

import numpy as np
from numpy import float32 as f32
from pydantic import Field

from passerby.arrays import Array, Integers, Planes
from passerby.features.base import Crops, Feature, grid_layout
from passerby.features.grey import brightness
from passerby.jit import aligned, kernel

TEMPLATES = (
    ((-1, 1),),
    ((-1,), (1,)),
    ((-1, 2, -1),),
    ((-1,), (2,), (-1,)),
    ((-1, 1), (1, -1)),
)
"""The weight of each rectangle: two edges, two lines and a chequer. Each sums to 0."""

GAIN = 100.0
CONTRAST_FLOOR = 8.0
"""Grey levels added to the deviation, so that flat areas do not amplify noise."""

Side = Annotated[int, Field(ge=1, le=16)]


class Haar(Feature):
    """Five templates at several sizes, at every cell where they fit.

    A channel is 128 plus the template's mean response, in hundredths of the standard deviation of the
    pixels under it. Viola and Jones divide by the whole window's, which no two windows could share.
    """

    kind: str = "haar"
    cell: Literal[2, 4] = 2
    sizes: tuple[tuple[Side, Side], ...] = Field(
        default=((1, 1), (1, 2), (2, 1), (2, 2), (1, 4), (2, 4), (4, 2), (4, 4), (2, 8)),
        min_length=1,
        max_length=256,
    )
    """The width and height of one rectangle, in cells."""

    @property
    def channels(self) -> int:
        return len(TEMPLATES) * len(self.sizes)

    @property
    def margin(self) -> int:
        return 0

    def layout(self, height: int, width: int) -> Integers:
        blocks = []
        for channel, (template, (across, down)) in enumerate(product(TEMPLATES, self.sizes)):
            rows = height // self.cell - down * len(template) + 1
            columns = width // self.cell - across * len(template[0]) + 1
            blocks.append(grid_layout(1, max(rows, 0), max(columns, 0)) + np.array([channel, 0, 0]))
        return np.concatenate(blocks)

    def footprints(self, layout: Integers) -> Integers:
        shapes = _channel_tables(self.sizes, self.cell)[1][layout[:, 0]]
        return self._cells(layout[:, :0:-1], shapes[:, :2] * shapes[:, 2:])

    def maps(self, planes: Planes) -> Array:
        rows, columns = self.grid_shape(planes)
        integrals = self._integrals(planes)
        out, line = np.zeros((self.channels, rows, columns), np.uint8), aligned(columns, np.int32)
        _all_places(integrals, *_channel_tables(self.sizes, self.cell), line, out)
        return out

    def vectors(self, crops: Crops, layout: Integers) -> Array:
        """Only the values of `layout`. The crops are interleaved, so that one instruction serves many."""
        rows, columns = crops.height // self.cell + 1, crops.width // self.cell + 1
        top, left = crops.corners(self.cell).T
        down, across = np.ogrid[:rows, :columns]
        integrals = self._integrals(crops.sheet)[:, top + down[..., None], left + across[..., None]]
        out = np.empty((len(layout), crops.count), np.uint8)
        lines, tables = (
            np.ascontiguousarray(integrals).reshape(2, rows, -1),
            _channel_tables(self.sizes, self.cell),
        )
        _some_places(lines, *tables, np.ascontiguousarray(layout), aligned(crops.count, np.int32), out)
        return np.ascontiguousarray(out.T)

    def _integrals(self, planes: Planes) -> Array:
        rows, columns = self.grid_shape(planes)
        integrals = np.zeros((2, rows + 1, columns + 1), np.uint32)
        _integrate(brightness(planes), self.cell, np.empty((2, planes.shape[2]), np.uint32), integrals)
        return integrals


@cache
def _channel_tables(sizes: tuple[tuple[int, int], ...], cell: int) -> tuple[Array, Array, Array]:
    """For each channel: its corners' weights; its rectangles' size and count; 1 / pixels and its gain."""
    corners, shapes, factors = [], [], []
    for template, (across, down) in product(TEMPLATES, sizes):
        rows, columns = np.shape(template)
        corners.append(np.diff(np.diff(np.pad(template, ((1, 4 - rows), (1, 4 - columns))), axis=0), axis=1))
        shapes.append((across, down, columns, rows))
        area = rows * columns
        factors.append((1 / (area * across * down * cell**2), GAIN * area / np.abs(template).sum()))
    return np.array(corners, np.int32), np.array(shapes), np.array(factors, f32)


@kernel
def _integrate(grey: Array, cell: int, lines: Array, out: Array) -> None:
    """out (2, rows + 1, columns + 1): sums and sums of squares. They wrap, but a rectangle's own does not."""
    sums, squares = lines[0], lines[1]
    sums.fill(0)
    squares.fill(0)
    for row in range(out.shape[1] - 1):
        for y in range(row * cell, (row + 1) * cell):
            line = grey[y]
            for x in range(len(line)):
                sums[x] += line[x]
                squares[x] += np.uint32(line[x]) * line[x]
        total = total_squares = np.uint64(0)
        for column in range(out.shape[2] - 1):
            for x in range(np.uint64(column * cell), np.uint64((column + 1) * cell)):
                total += sums[x]
                total_squares += squares[x]
            out[0, row + 1, column + 1], out[1, row + 1, column + 1] = total, total_squares


@kernel
def _all_places(
    integrals: Array, corners: Array, shapes: Array, factors: Array, line: Array, out: Array
) -> None:
    """out (channels, rows, columns), wherever each template fits."""
    for c in range(len(out)):
        count = max(out.shape[2] - shapes[c, 0] * shapes[c, 2] + 1, 0)
        for y in range(out.shape[1] - shapes[c, 1] * shapes[c, 3] + 1 if count else 0):
            _respond(integrals, y, 0, 1, corners[c], shapes[c], factors[c], line, out[c, y, :count])


@kernel
def _some_places(
    integrals: Array, corners: Array, shapes: Array, factors: Array, layout: Array, line: Array, out: Array
) -> None:
    """out (len(layout), crops) from integrals (2, rows + 1, (columns + 1) * crops)."""
    for d in range(len(layout)):
        c, y, x = layout[d, 0], layout[d, 1], layout[d, 2]
        _respond(integrals, y, x * len(line), len(line), corners[c], shapes[c], factors[c], line, out[d])


@kernel
def _respond(
    integrals: Array,
    y: int,
    x: int,
    step: int,
    corners: Array,
    shape: Array,
    factors: Array,
    line: Array,
    out: Array,
) -> None:
    """A run of one channel's values from y, x, where the next column of cells lies `step` further on."""
    across, down, per_pixel, gain = shape[0] * step, shape[1], factors[0], factors[1]
    line.fill(0)
    for i in range(shape[3] + 1):  # a sum of rectangles is a sum over their corners
        for j in range(shape[2] + 1):
            source, weight = integrals[0, y + i * down, x + j * across :], corners[i, j]
            for k in range(len(out)):
                line[k] += weight * np.int32(source[k])
    bottom, right = y + down * shape[3], x + across * shape[2]
    a, b, c, d = (
        integrals[0, y, x:],
        integrals[0, y, right:],
        integrals[0, bottom, x:],
        integrals[0, bottom, right:],
    )
    e, f, g, h = (
        integrals[1, y, x:],
        integrals[1, y, right:],
        integrals[1, bottom, x:],
        integrals[1, bottom, right:],
    )
    for k in range(len(out)):
        mean = f32(np.uint32(a[k] - b[k] - c[k] + d[k])) * per_pixel
        square = f32(np.uint32(e[k] - f[k] - g[k] + h[k])) * per_pixel
        deviation = np.sqrt(max(square - mean * mean, f32(0))) + f32(CONTRAST_FLOOR)
        out[k] = np.int32(f32(128.5) + f32(line[k]) * per_pixel * gain / deviation)
