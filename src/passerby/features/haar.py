"""Haar-like features over integral images (Viola and Jones, CVPR 2001)."""

from itertools import product
from typing import Annotated, Literal

import numpy as np
from numpy import float32 as f32
from pydantic import Field

from passerby.arrays import Array, Integers, Planes
from passerby.features.base import Feature, grid_layout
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
        default=((1, 1), (1, 2), (2, 1), (2, 2), (1, 4), (2, 4), (4, 2), (4, 4), (2, 8)), min_length=1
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

    def maps(self, planes: Planes) -> Array:
        rows, columns = self.grid_shape(planes)
        integrals = np.zeros((2, rows + 1, columns + 1), np.uint32)
        _integrate(brightness(planes), self.cell, np.empty((2, planes.shape[2]), np.uint32), integrals)
        out, line = np.zeros((self.channels, rows, columns), np.uint8), aligned(columns, np.int32)
        for target, (template, (across, down)) in zip(out, product(TEMPLATES, self.sizes), strict=True):
            # A sum of rectangles is a sum over their corners.
            corners = np.diff(np.diff(np.pad(template, 1), axis=0), axis=1).astype(np.int32)
            pixels = np.size(template) * across * down * self.cell**2
            gain = GAIN * np.size(template) / np.abs(template).sum()
            _respond(integrals, corners, across, down, f32(1 / pixels), f32(gain), line, target)
        return out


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
def _respond(
    integrals: Array,
    corners: Array,
    across: int,
    down: int,
    per_pixel: f32,
    gain: f32,
    line: Array,
    out: Array,
) -> None:
    """One channel, out (rows, columns), for a template whose corners lie `across` and `down` apart."""
    height, width = down * (corners.shape[0] - 1), across * (corners.shape[1] - 1)
    count = out.shape[1] - width + 1
    for y in range(out.shape[0] - height + 1 if count > 0 else 0):
        line.fill(0)
        for i in range(corners.shape[0]):
            for j in range(corners.shape[1]):
                source, weight = integrals[0, y + i * down, j * across :], corners[i, j]
                for x in range(count):
                    line[x] += weight * np.int32(source[x])
        a, b = integrals[0, y], integrals[0, y, width:]
        c, d = integrals[0, y + height], integrals[0, y + height, width:]
        e, f = integrals[1, y], integrals[1, y, width:]
        g, h = integrals[1, y + height], integrals[1, y + height, width:]
        target = out[y]
        for x in range(count):
            mean = f32(np.uint32(a[x] - b[x] - c[x] + d[x])) * per_pixel
            square = f32(np.uint32(e[x] - f[x] - g[x] + h[x])) * per_pixel
            deviation = np.sqrt(max(square - mean * mean, f32(0))) + f32(CONTRAST_FLOOR)
            target[x] = np.int32(f32(128.5) + f32(line[x]) * per_pixel * gain / deviation)
