"""Laying the scales of a scan side by side on a few large sheets.

Features are computed, and windows scored, once a sheet and not once a scale. So rows are long enough to
vectorise, Python's share stays small, and memory does not grow with the image.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Integers
from passerby.detection.packing import pack
from passerby.detection.sliding_window.grid import Grid, Levels
from passerby.jit import exact_kernel, kernel

ROW_MULTIPLE = 256
"""Sheet widths are a multiple of this, so that vector loops leave no remainder."""
MAX_WIDTH, MAX_HEIGHT = 2048, 1536


@dataclass(frozen=True, eq=False)
class Sheet:
    """Patches of an image, each a block of windows at one scale, in the terms of `Pyramid.cut`."""

    grid: Grid
    corners: Floats
    steps: Floats
    places: Integers
    shape: tuple[int, int]

    @cached_property
    def _windows(self) -> tuple[Integers, Integers]:
        grid = self.grid
        owners = np.empty((self.shape[0] // grid.cell, self.shape[1] // grid.cell), np.int16)
        starts, window = np.empty(owners.size, np.int64), (grid.window.width, grid.window.height)
        count = _list_windows(self.places, window, grid.margin, grid.cell, grid.stride, owners, starts)
        return owners, starts[:count]

    @property
    def starts(self) -> Integers:
        """The flat number of each window's first cell."""
        return self._windows[1]

    def boxes(self, starts: Integers) -> Boxes:
        """Where in the image these windows' people are."""
        window, boxes = self.grid.window, np.empty((len(starts), 4))
        sizes = (window.width, window.height), (window.person_width, window.person_height)
        _locate(
            starts, self._windows[0], self.corners, self.steps, self.places, self.grid.cell, *sizes, boxes
        )
        return boxes


@lru_cache(maxsize=2)
def plan(grid: Grid, height: int, width: int, low: float, high: float) -> tuple[Sheet, ...]:
    """The sheets that scan a whole image for people from `low` to `high` pixels tall."""
    levels = grid.levels((height, width), low, high)
    patches, narrowest, _ = _patches(levels, levels.whole())
    widths = range(narrowest, max(min(2 * narrowest, MAX_WIDTH), narrowest) + 1, ROW_MULTIPLE)
    packings = (_sheets(grid, patches, sheet_width) for sheet_width in widths)
    return min(packings, key=lambda sheets: sum(math.prod(sheet.shape) for sheet in sheets))


def plan_blocks(levels: Levels, blocks: Integers) -> tuple[Sheet, ...]:
    """The sheets that scan only these blocks. Their windows are exactly those of the whole image's."""
    patches, narrowest, area = _patches(levels, blocks)
    square = math.isqrt(area)
    return _sheets(levels.grid, patches, max(narrowest, min(square + -square % ROW_MULTIPLE, MAX_WIDTH)))


def _patches(levels: Levels, blocks: Integers) -> tuple[Floats, int, int]:
    """The blocks, cut into patches that fit a sheet; the narrowest sheet that takes them; and their area.

    A patch is a row of x, y, step, width, height, and they come tallest first. Each window is in exactly one.
    """
    grid, patches, count = levels.grid, np.empty((0, 5)), len(blocks) + 1
    extent = grid.window.width + 2 * grid.margin, grid.window.height + 2 * grid.margin
    while count > len(patches):
        patches = np.empty((count, 5))
        count, widest, area = _split(
            blocks, levels.origins, levels.steps, grid.stride, grid.cell, extent, patches
        )
    return patches[(-patches[:count, 4]).argsort(kind="stable")], widest + -widest % ROW_MULTIPLE, area


def _sheets(grid: Grid, patches: Floats, width: int) -> tuple[Sheet, ...]:
    return tuple(
        Sheet(grid, patches[rows, :2], patches[rows, 2], places, (height, width))
        for rows, places, height in pack(patches[:, 3:].astype(np.int64), width, MAX_HEIGHT)
    )


@kernel
def _split(
    blocks: Array, origins: Array, steps: Array, stride: int, cell: int, extent: tuple[int, int], out: Array
) -> tuple[int, int, int]:
    """As many patches as out (n, 5) holds. Returns how many there are, the greatest width, and their area."""
    count, widest, area = 0, 1, 0
    for block in blocks:
        level, across, down = block[0], block[3] - block[1], block[4] - block[2]
        x = origins[level, 0] + block[1] * stride - extent[0] / 2
        y = origins[level, 1] + block[2] * stride - extent[1] / 2
        column, row = 0, 0
        while True:
            left, width = _span(column, stride, cell, across, extent[0], MAX_WIDTH)
            top, height = _span(row, stride, cell, down, extent[1], MAX_HEIGHT)
            if not width:
                break
            if not height:
                column, row = column + 1, 0
                continue
            if count < len(out):
                out[count, 0], out[count, 1], out[count, 2] = x + left, y + top, steps[level]
                out[count, 3], out[count, 4] = width, height
            count, widest, area, row = count + 1, max(widest, width), area + width * height, row + 1
    return count, widest, area


@kernel
def _span(number: int, stride: int, cell: int, count: int, extent: int, limit: int) -> tuple[int, int]:
    """Along one axis, for `count` windows of this extent: a patch's start and length, or 0 past the last.

    A stride finer than a cell takes patches of its own for each offset within the cell.
    """
    pitch, before = max(stride, cell), 0
    phases, most = pitch // stride, (limit - extent) // pitch + 1
    for phase in range(min(phases, count)):
        total = -((phase - count) // phases)
        each = -(-total // -(-total // most))
        start = (number - before) * each
        if start < total:
            return phase * stride + start * pitch, (min(each, total - start) - 1) * pitch + extent
        before -= -total // each
    return 0, 0


@kernel
def _list_windows(
    places: Array, window: tuple[int, int], margin: int, cell: int, stride: int, owners: Array, starts: Array
) -> int:
    """owners (rows, columns): the patch with a window starting at each cell, or -1. starts: those cells."""
    owners.fill(-1)
    skip = max(stride // cell, 1)
    for patch, place in enumerate(places):
        left, right = (place[0] + margin) // cell, (place[0] + place[2] - margin - window[0]) // cell
        top, bottom = (place[1] + margin) // cell, (place[1] + place[3] - margin - window[1]) // cell
        for row in range(top, bottom + 1, skip):
            for column in range(left, right + 1, skip):
                owners[row, column] = patch
    count = np.uint64(0)
    for row in range(len(owners)):
        for column in range(owners.shape[1]):
            starts[count] = row * owners.shape[1] + column
            count += np.uint64(owners[row, column] >= 0)
    return int(np.int64(count))


@exact_kernel
def _locate(
    starts: Array,
    owners: Array,
    corners: Array,
    steps: Array,
    places: Array,
    cell: int,
    window: tuple[int, int],
    person: tuple[float, float],
    boxes: Array,
) -> None:
    """boxes (n, 4) in the image, from starts (n,) on the sheet."""
    for i, start in enumerate(starts):
        row, column = divmod(start, owners.shape[1])
        patch = owners[row, column]
        for axis, first in enumerate((column, row)):
            centre = (first * cell - places[patch, axis] + corners[patch, axis] + window[axis] / 2) * steps[
                patch
            ]
            half = person[axis] * steps[patch] / 2
            boxes[i, axis], boxes[i, axis + 2] = centre - half, centre + half
