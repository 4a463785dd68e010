"""Histograms of oriented gradients (Dalal and Triggs, CVPR 2005)."""

from functools import cache
from typing import Literal

import numpy as np
from numpy import float32 as f32
from pydantic import Field

from passerby.arrays import Array, Floats, Integers, Planes
from passerby.features.base import Crops, Feature, grid_layout
from passerby.jit import aligned, kernel, scratch, summing_kernel

CLIP = 0.2
"""L2-Hys: a normalised block's values are clipped here, and normalised again."""
SPARSE_LIMIT = 8
"""With more wanted values than this for each cell, the dense maps are the faster way."""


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
    norm: Literal["l2-hys", "l1-sqrt"] = "l2-hys"
    """With "l1-sqrt" a value needs no other bin, so a selection of values costs only its own share."""
    floor: float = Field(default=0.1, ge=1e-6, le=1e3)
    """Added to a block's norm for each of its values, so that flat areas do not amplify noise."""

    @property
    def channels(self) -> int:
        return 4 * self.bins

    @property
    def margin(self) -> int:
        return 1

    def layout(self, height: int, width: int) -> Integers:
        return grid_layout(self.channels, height // self.cell - 1, width // self.cell - 1)

    @property
    def directions(self) -> Floats:
        return np.tile((np.arange(self.bins) + 0.5) * np.pi / self.bins, 4)

    def footprints(self, layout: Integers) -> Integers:
        """A value's own cell of its block."""
        return self._cells(layout[:, :0:-1] + np.column_stack(np.divmod(layout[:, 0] // self.bins, 2)), 1)

    @property
    def shares(self) -> Array:
        return _shares(self.cell, self.voting)

    def maps(self, planes: Planes) -> Array:
        rows, columns = self.grid_shape(planes)
        width = planes.shape[2]
        out = aligned((self.channels, rows, columns), f32)
        if out.size:
            work, norms = _work_rows(width, self.cell, self.bins)
            _hog(np.ascontiguousarray(planes), self.shares, work, out)
            normalise = _l2_hys if self.norm == "l2-hys" else _l1_sqrt
            normalise(out, f32(self.floor * self.channels), norms)
        return out

    def vectors(self, crops: Crops, layout: Integers) -> Array:
        if self.norm == "l2-hys" or len(layout) * self.cell**2 > SPARSE_LIMIT * crops.height * crops.width:
            return super().vectors(crops, layout)
        shares, width = self.shares, crops.sheet.shape[2]
        weights = np.einsum("iy,jx->jiyx", shares, shares).reshape(4, -1)
        work = (
            aligned((3, 3, width + 16), f32),
            aligned((2, width), f32),
            aligned((2, 2 * self.cell, width + 16), f32),
            aligned((2, weights.shape[1]), f32),
        )
        out = np.empty((crops.count, len(layout)), f32)
        by_row = np.lexsort((layout[:, 2], layout[:, 1]))
        wanted = np.column_stack([layout[by_row], by_row])
        tables = np.vstack([weights, weights.sum(axis=0)]), wanted
        planes, floor = np.ascontiguousarray(crops.sheet), f32(self.floor * self.channels)
        _some_values(planes, crops.height, crops.width, self.bins, floor, tables, work, out)
        return out


@cache
def _shares(cell: int, voting: str) -> Array:
    """(2, 2 * cell): along one axis, the share that each pixel of a block gives to each of its cells."""
    position = np.arange(2 * cell)
    if voting == "linear":
        return np.stack([position < cell, position >= cell]).astype(f32)
    gaussian = np.exp(-0.5 * ((position - cell) / (cell / 2)) ** 2)
    distance = abs((position + 0.5) / cell - np.array([[0.5], [1.5]]))
    return np.asarray(np.maximum(1 - distance, 0) * gaussian, f32)


@scratch
def _work_rows(width: int, cell: int, bins: int) -> tuple[tuple[Array, ...], Array]:
    pitch = width + 16  # rows a power of two apart would compete for one set of the cache
    polar, sums = aligned((2, cell, pitch), f32), aligned((bins, 4, pitch), f32)
    polar.fill(0)
    sums.fill(0)
    return (aligned((3, 3, pitch), f32), aligned((4, pitch), f32), polar, sums), aligned(width // cell, f32)


@kernel
def _hog(planes: Array, shares: Array, work: tuple[Array, ...], out: Array) -> None:
    """out (4 * bins, rows, columns) from planes (3, h, w). The last row and column hold no block.

    A row of cells is the lower half of one row of blocks and the upper half of the next, so each bin
    has four running sums: two cells of two blocks.
    """
    roots, lines, polar, sums = work
    _, height, width = planes.shape
    _, rows, columns = out.shape
    cell, bins = height // rows, len(sums)
    dx, dy, length, angle = lines[0, :width], lines[1], lines[2, :width], lines[3, :width]
    for row in range(rows):
        for k in range(cell):
            _gradients(planes, row * cell + k, roots, dx, dy, f32(bins), length, angle)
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
    for channel in range(len(out)):
        out[channel, rows - 1].fill(0)


@kernel
def _some_values(
    planes: Array,
    height: int,
    width: int,
    bins: int,
    floor: f32,
    tables: tuple[Array, Array],
    work: tuple[Array, ...],
    out: Array,
) -> None:
    """out (crops, dimensions), with the l1-sqrt norm, from a sheet of crops of this height and width.

    The tables are each pixel's weight for a block's four cells and for all; and the wanted channels, rows,
    columns and places in out, sorted by block.
    """
    (weights, wanted), (roots, lines, ring, block) = tables, work
    side, sheet_width = ring.shape[1], planes.shape[2]
    cell, across = side // 2, sheet_width // width
    first = 0
    for y in range(planes.shape[1]):
        length, angle = ring[0, y % side, :sheet_width], ring[1, y % side, :sheet_width]
        _gradients(planes, y, roots, lines[0], lines[1], f32(bins), length, angle)
        first = first if y % height else 0
        last = first
        while last < len(wanted) and wanted[last, 1] * cell + side - 1 == y % height:
            last += 1
        for crop in range(y // height * across, min((y // height + 1) * across, len(out))):
            total = f32(0)
            for d in range(first, last):
                channel = wanted[d, 0]
                if d == first or wanted[d, 2] != wanted[d - 1, 2]:
                    _copy_block(ring, y + 1, crop % across * width + wanted[d, 2] * cell, block)
                    total = _weighted_sum(block[0], weights[4]) + floor
                own = _bin_sum(
                    block[0], block[1], weights[channel // bins], f32(channel % bins + 0.5), f32(bins)
                )
                out[crop, wanted[d, 3]] = np.sqrt(own / total)
        first = last


@kernel
def _copy_block(ring: Array, top: int, left: int, out: Array) -> None:
    """Two values to a word: these rows are too short for vector loops."""
    side, source, target = np.uint64(ring.shape[1]), ring.view(np.uint64), out.view(np.uint64)
    half, first = side >> np.uint64(1), np.uint64(left // 2)
    for y in range(side):
        row = (np.uint64(top) + y) & (side - np.uint64(1))
        for x in range(half):
            target[0, y * half + x], target[1, y * half + x] = (
                source[0, row, first + x],
                source[1, row, first + x],
            )


@summing_kernel
def _weighted_sum(values: Array, weights: Array) -> f32:
    total = f32(0)
    for i in range(len(values)):
        total += values[i] * weights[i]
    return total


@summing_kernel
def _bin_sum(length: Array, angle: Array, weights: Array, centre: f32, bins: f32) -> f32:
    total = f32(0)
    for i in range(len(length)):
        total += _share(length[i], angle[i], centre, bins) * weights[i]
    return total


@kernel
def _gradients(
    planes: Array, y: int, roots: Array, dx: Array, dy: Array, bins: f32, length: Array, angle: Array
) -> None:
    """Row y's lengths and angles. Rows must come in order: roots (3, 3, w + 2) is a ring of square roots."""
    below = min(y + 1, planes.shape[1] - 1)
    length.fill(-1)
    for colour in range(3):
        ring = roots[colour]
        for row in range(y + 1 if y else 0, below + 1):
            _root(planes[colour, row], ring[row % 3])
        _strongest(ring[max(y - 1, 0) % 3], ring[y % 3], ring[below % 3], dx, dy, length)
    _to_polar(dx, dy, bins, length, angle)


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
def _l2_hys(blocks: Array, floor: f32, norms: Array) -> None:
    for row in range(blocks.shape[1]):
        _normalise(blocks, row, floor, f32(CLIP), norms)
        _normalise(blocks, row, f32(1e-3), f32(1), norms)


@kernel
def _l1_sqrt(blocks: Array, floor: f32, norms: Array) -> None:
    for row in range(blocks.shape[1]):
        norms.fill(floor)
        for channel in range(len(blocks)):
            _add_scaled(blocks[channel, row], f32(1), len(norms), norms)
        for channel in range(len(blocks)):
            values = blocks[channel, row]
            for x in range(len(norms)):
                values[x] = np.sqrt(values[x] / norms[x])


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
