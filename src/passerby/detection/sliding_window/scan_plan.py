"""Laying the scales of a scan side by side on a few large sheets.

Features are computed, and windows scored, once a sheet and not once a scale. So rows are long enough to
vectorise, Python's share stays small, and memory does not grow with the image.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from passerby.arrays import Boxes, Floats, Integers
from passerby.boxes import from_centres
from passerby.detection.sliding_window.grid import Grid, Levels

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
    def _owners(self) -> Integers:
        """For each cell, the patch that has a window starting there, or -1."""
        grid = self.grid
        owners = np.full((self.shape[0] // grid.cell, self.shape[1] // grid.cell), -1, np.int16)
        first = (self.places[:, :2] + grid.margin) // grid.cell
        last = (self.places[:, :2] + self.places[:, 2:] - grid.margin - grid.window.size) // grid.cell
        skip = max(grid.stride // grid.cell, 1)
        for patch, (left, top, right, bottom) in enumerate(np.hstack([first, last + 1]).tolist()):
            owners[top:bottom:skip, left:right:skip] = patch
        return owners

    @cached_property
    def starts(self) -> Integers:
        """The flat number of each window's first cell."""
        return np.flatnonzero(self._owners >= 0)

    def boxes(self, starts: Integers) -> Boxes:
        """Where in the image these windows' people are."""
        rows, columns = np.divmod(starts, self._owners.shape[1])
        patch = self._owners[rows, columns]
        window, steps = self.grid.window, self.steps[patch, None]
        corner = np.column_stack([columns, rows]) * self.grid.cell - self.places[patch, :2]
        return from_centres((corner + self.corners[patch] + window.size / 2) * steps, window.person * steps)


class _Patch(NamedTuple):
    x: float
    y: float
    step: float
    width: int
    height: int


@lru_cache(maxsize=2)
def plan(grid: Grid, height: int, width: int, low: float, high: float) -> tuple[Sheet, ...]:
    """The sheets that scan a whole image for people from `low` to `high` pixels tall."""
    levels = grid.levels((height, width), low, high)
    patches = _patches(levels, levels.whole())
    narrowest = _narrowest(patches)
    widths = range(narrowest, max(min(2 * narrowest, MAX_WIDTH), narrowest) + 1, ROW_MULTIPLE)
    packings = (tuple(_pack(grid, patches, sheet_width)) for sheet_width in widths)
    return min(packings, key=lambda sheets: sum(math.prod(sheet.shape) for sheet in sheets))


def plan_blocks(levels: Levels, blocks: Integers) -> tuple[Sheet, ...]:
    """The sheets that scan only these blocks. Their windows are exactly those of the whole image's."""
    patches = _patches(levels, blocks)
    square = math.isqrt(sum(patch.width * patch.height for patch in patches))
    width = max(_narrowest(patches), min(square + -square % ROW_MULTIPLE, MAX_WIDTH))
    return tuple(_pack(levels.grid, patches, width))


def _narrowest(patches: list[_Patch]) -> int:
    widest = max((patch.width for patch in patches), default=1)
    return widest + -widest % ROW_MULTIPLE


def _patches(levels: Levels, blocks: Integers) -> list[_Patch]:
    """The blocks, cut into patches that fit a sheet, tallest first. Each window belongs to exactly one."""
    grid, patches = levels.grid, []
    width, height = (grid.window.size + 2 * grid.margin).tolist()
    corners = levels.origins[blocks[:, 0]] + blocks[:, 1:3] * grid.stride - [width / 2, height / 2]
    counts, steps = blocks[:, 3:] - blocks[:, 1:3], levels.steps[blocks[:, 0]]
    for (x, y), (across, down), step in zip(corners.tolist(), counts.tolist(), steps.tolist(), strict=True):
        for left, columns in _spans(grid.stride, grid.cell, across, width, MAX_WIDTH):
            for top, rows in _spans(grid.stride, grid.cell, down, height, MAX_HEIGHT):
                patches.append(_Patch(x + left, y + top, step, columns, rows))
    return sorted(patches, key=lambda patch: -patch.height)


@lru_cache(maxsize=1024)
def _spans(stride: int, cell: int, count: int, extent: int, limit: int) -> tuple[tuple[int, int], ...]:
    """The start and length of each patch, along one axis, for `count` windows of this extent.

    A stride finer than a cell takes one patch for each offset within the cell.
    """
    pitch, spans = max(stride, cell), []
    for phase in range(min(pitch // stride, count)):
        total = len(range(phase, count, pitch // stride))
        each = math.ceil(total / math.ceil(total / ((limit - extent) // pitch + 1)))
        for start in range(0, total, each):
            spans.append((phase * stride + start * pitch, (min(each, total - start) - 1) * pitch + extent))
    return tuple(spans)


def _pack(grid: Grid, patches: list[_Patch], width: int) -> Iterator[Sheet]:
    """Put each patch, tallest first, in the first gap that takes it, or else on a new shelf."""
    while patches:
        least_width = min(patch.width for patch in patches)
        gaps: list[tuple[int, int, int, int]] = []
        placed, left_over, bottom = [], [], 0
        for patch in patches:
            gap = next((gap for gap in gaps if patch.width <= gap[2] and patch.height <= gap[3]), None)
            if gap is not None:
                gaps.remove(gap)
            elif bottom + patch.height <= MAX_HEIGHT:
                gap, bottom = (0, bottom, width, patch.height), bottom + patch.height
            else:
                left_over.append(patch)
                continue
            x, y, room_across, room_down = gap
            if room_across - patch.width >= least_width:
                gaps.append((x + patch.width, y, room_across - patch.width, patch.height))
            if room_down - patch.height >= patches[-1].height:
                gaps.append((x, y + patch.height, room_across, room_down - patch.height))
            placed.append((patch.x, patch.y, patch.step, x, y, patch.width, patch.height))
        table = np.array(placed)
        yield Sheet(grid, table[:, :2], table[:, 2].copy(), table[:, 3:].astype(np.int64), (bottom, width))
        patches = left_over
