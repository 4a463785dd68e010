"""Histograms of oriented gradients (Dalal and Triggs, CVPR 2005)."""

from typing import Literal

import numpy as np
from numpy import float32 as f32
from pydantic import Field

from passerby.arrays import Array, Integers, Planes
from passerby.features.base import Feature, grid_layout
from passerby.jit import aligned, kernel

CLIP = 0.2
"""L2-Hys: a normalised block's values are clipped here, and normalised again."""


class Hog(Feature):
    """Blocks of 2x2 cells, one cell apart. A block's channels run by column, then row, then bin.

    Each pixel's gradient is that of its strongest colour, after a square root. It is shared linearly
    between the two nearest of the unsigned bins.
    """

    kind: str = "hog"
    cell: Literal[4, 8, 16] = 8
    bins: int = Field(default=9, ge=2, le=18)
    voting: Literal["linear", "trilinear"] = "trilinear"
    """Trilinear voting also shares a pixel between the block's cells, under a Gaussian over the block."""
    floor: float = Field(default=0.1, gt=0)
    """Added to a block's norm for each of its values, so that flat areas do not amplify noise."""

    @property
    def channels(self) -> int:
        return 4 * self.bins

    @property
    def margin(self) -> int:
        return 1

    def layout(self, height: int, width: int) -> Integers:
        return grid_layout(self.channels, height // self.cell - 1, width // self.cell - 1)

    def shares(self) -> Array:
        """(2, 2 * cell): along one axis, the share that each pixel of a block gives to each of its cells."""
        position = np.arange(2 * self.cell)
        if self.voting == "linear":
            return np.stack([position < self.cell, position >= self.cell]).astype(f32)
        gaussian = np.exp(-0.5 * ((position - self.cell) / (self.cell / 2)) ** 2)
        distance = abs((position + 0.5) / self.cell - np.array([[0.5], [1.5]]))
        return np.asarray(np.maximum(1 - distance, 0) * gaussian, f32)

    def maps(self, planes: Planes) -> Array:
        rows, columns = self.grid_shape(planes)
        width = planes.shape[2]
        out = aligned((self.channels, rows, columns), f32)
        if out.size:
            pitch = width + 16  # rows a power of two apart would compete for one set of the cache
            polar, sums = aligned((2, self.cell, pitch), f32), aligned((self.bins, 4, pitch), f32)
            polar.fill(0)
            sums.fill(0)
            work = (
                aligned((3, 3, width + 16), f32),
                aligned((4, pitch), f32),
                polar,
                sums,
                aligned(columns, f32),
            )
            _hog(np.ascontiguousarray(planes), self.shares(), f32(self.floor * self.channels), work, out)
        return out


@kernel
def _hog(planes: Array, shares: Array, floor: f32, work: tuple[Array, ...], out: Array) -> None:
    """out (4 * bins, rows, columns) from planes (3, h, w). The last row and column hold no block.

    A row of cells is the lower half of one row of blocks and the upper half of the next, so each bin
    has four running sums: two cells of two blocks.
    """
    roots, lines, polar, sums, norms = work
    _, height, width = planes.shape
    _, rows, columns = out.shape
    cell, bins = height // rows, len(sums)
    rooted = 0
    for row in range(rows):
        for k in range(cell):
            y = row * cell + k
            while rooted < min(y + 2, height):
                for colour in range(3):
                    _root(planes[colour, rooted], roots[colour, rooted % 3])
                rooted += 1
            dx, dy, length, angle = lines[0, :width], lines[1], lines[2, :width], lines[3, :width]
            length.fill(-1)
            for colour in range(3):
                ring = roots[colour]
                _strongest(
                    ring[max(y - 1, 0) % 3], ring[y % 3], ring[min(y + 1, height - 1) % 3], dx, dy, length
                )
            _to_polar(dx, dy, f32(bins), length, angle)
            _by_phase(length, cell, polar[0, k])
            _by_phase(angle, cell, polar[1, k])
        new, old = 2 * (row % 2), 2 - 2 * (row % 2)
        for b in range(bins):
            own = sums[b]
            own[new].fill(0)
            own[new + 1].fill(0)
            for k in range(0, cell, 4):
                _vote(polar[0, k:], polar[1, k:], f32(b + 0.5), f32(bins), shares, k, own[new:], own[old:])
            for place in range(4 if row else 0):
                target = out[place * bins + b, row - 1]
                target.fill(0)
                for k in range(2 * cell):
                    source = own[old + place % 2, k % cell * columns + k // cell :]
                    _add_scaled(source, shares[place // 2, k], columns - k // cell, target)
        if row:
            _normalise(out, row - 1, floor, f32(CLIP), norms)
            _normalise(out, row - 1, f32(1e-3), f32(1), norms)
    for channel in range(len(out)):
        out[channel, rows - 1].fill(0)


@kernel
def _root(pixels: Array, out: Array) -> None:
    """out has one replicated pixel at each end."""
    for x in range(len(pixels)):
        out[x + 1] = np.sqrt(f32(pixels[x]))
    out[0], out[len(pixels) + 1] = out[1], out[len(pixels)]


@kernel
def _strongest(up: Array, at: Array, down: Array, dx: Array, dy: Array, squared: Array) -> None:
    """Keep this colour's gradient where it is the longest so far."""
    for x in range(len(dx)):
        across, along = at[x + 2] - at[x], down[x + 1] - up[x + 1]
        own, best, best_across, best_along = across * across + along * along, squared[x], dx[x], dy[x]
        dx[x] = across if own > best else best_across
        dy[x] = along if own > best else best_along
        squared[x] = max(own, best)


@kernel
def _to_polar(dx: Array, dy: Array, bins: f32, length: Array, angle: Array) -> None:
    """Unsigned angles in bins, by a polynomial good to 1e-5 radians (Abramowitz and Stegun, 4.4.49)."""
    for x in range(len(dx)):
        across, along = abs(dx[x]), abs(dy[x])
        t = min(across, along) / max(across, along, f32(1e-12))
        s = t * t
        tail = f32(0.1801410) + s * (f32(-0.0851330) + s * f32(0.0208351))
        turn = t * (f32(0.9998660) + s * (f32(-0.3302995) + s * tail)) * f32(1 / np.pi)
        turn = f32(0.5) - turn if along > across else turn
        angle[x] = (f32(1) - turn if dx[x] * dy[x] < 0 else turn) * bins
    for x in range(len(dx)):
        length[x] = np.sqrt(length[x])


@kernel
def _by_phase(line: Array, cell: int, out: Array) -> None:
    """Every cell's first pixel, then every cell's second, and so on. Sums over a cell then vectorise."""
    columns = len(line) // cell
    for phase in range(cell):
        source, target = line[phase:], out[phase * columns :]
        if cell == 8:  # a constant stride becomes shuffles
            for x in range(columns):
                target[x] = source[8 * x]
        else:
            for x in range(columns):
                target[x] = source[np.uint64(cell * x)]


@kernel
def _vote(
    length: Array, angle: Array, centre: f32, bins: f32, shares: Array, k: int, upper: Array, lower: Array
) -> None:
    """Add four rows of pixels, from row k of their cell, to one bin of the two blocks that they lie in."""
    m = k + shares.shape[1] // 2
    a = shares[0, k], shares[0, k + 1], shares[0, k + 2], shares[0, k + 3]
    b = shares[1, k], shares[1, k + 1], shares[1, k + 2], shares[1, k + 3]
    c = shares[0, m], shares[0, m + 1], shares[0, m + 2], shares[0, m + 3]
    d = shares[1, m], shares[1, m + 1], shares[1, m + 2], shares[1, m + 3]
    for x in range(length.shape[1]):
        v0, v1 = (
            _share(length[0, x], angle[0, x], centre, bins),
            _share(length[1, x], angle[1, x], centre, bins),
        )
        v2, v3 = (
            _share(length[2, x], angle[2, x], centre, bins),
            _share(length[3, x], angle[3, x], centre, bins),
        )
        upper[0, x] += a[0] * v0 + a[1] * v1 + a[2] * v2 + a[3] * v3
        upper[1, x] += b[0] * v0 + b[1] * v1 + b[2] * v2 + b[3] * v3
        lower[0, x] += c[0] * v0 + c[1] * v1 + c[2] * v2 + c[3] * v3
        lower[1, x] += d[0] * v0 + d[1] * v1 + d[2] * v2 + d[3] * v3


@kernel
def _share(length: f32, angle: f32, centre: f32, bins: f32) -> f32:
    away = abs(angle - centre)
    return length * max(f32(1) - min(away, bins - away), f32(0))


@kernel
def _add_scaled(values: Array, scale: f32, count: int, total: Array) -> None:
    for x in range(count if scale else 0):
        total[x] += scale * values[x]


@kernel
def _normalise(blocks: Array, row: int, floor: f32, clip: f32, norms: Array) -> None:
    norms.fill(0)
    for channel in range(len(blocks)):
        values = blocks[channel, row]
        for x in range(len(norms)):
            norms[x] += values[x] * values[x]
    for x in range(len(norms)):
        norms[x] = f32(1) / (np.sqrt(norms[x]) + floor)
    for channel in range(len(blocks)):
        values = blocks[channel, row]
        for x in range(len(norms)):
            values[x] = min(values[x] * norms[x], clip)
