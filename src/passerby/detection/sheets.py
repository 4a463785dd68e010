"""Laying the scales of a scan side by side on a few large sheets.

Features are computed, and windows scored, once a sheet and not once a scale. So rows are long enough to
vectorise, Python's share stays small, and memory does not grow with the image.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from passerby.arrays import Boxes, Floats, Integers
from passerby.boxes import from_centres
from passerby.detection.window import Window

ROW_MULTIPLE = 256
"""Sheet widths are a multiple of this, so that vector loops leave no remainder."""
MAX_WIDTH, MAX_HEIGHT = 2048, 1536
OVERHANG = 0.06
"""The share of a person's height that may lie outside the image, on any side."""


@dataclass(frozen=True)
class Grid:
    """Where a scan puts its windows."""

    window: Window
    cell: int
    margin: int
    stride: int
    scale_step: float

    def scales(self, low: float, high: float) -> Floats:
        """The heights of the people looked for: from `low` to the step nearest `high`."""
        count = math.floor(math.log(high / low, self.scale_step) + 0.5) + 1 if high >= low else 0
        return low * self.scale_step ** np.arange(count)


@dataclass(frozen=True, eq=False)
class Sheet:
    """Patches of an image, each a block of windows at one scale, in the terms of `Pyramid.cut`."""

    grid: Grid
    corners: Floats
    steps: Floats
    places: Integers
    shape: tuple[int, int]

    @cached_property
    def windows(self) -> int:
        """How many windows it holds."""
        room = self.places[:, 2:] - 2 * self.grid.margin - self.grid.window.size
        return int((room // max(self.grid.stride, self.grid.cell) + 1).prod(axis=1).sum())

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

    @property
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


@dataclass(frozen=True)
class _Patch:
    x: float
    y: float
    step: float
    width: int
    height: int


@lru_cache(maxsize=4)
def plan(grid: Grid, height: int, width: int, low: float, high: float) -> tuple[Sheet, ...]:
    """The sheets that scan an image for people from `low` to `high` pixels tall."""
    patches = [
        patch
        for person in grid.scales(low, high).tolist()
        for patch in _tiles(grid, height, width, person / grid.window.person_height)
    ]
    if not patches:
        return ()
    patches.sort(key=lambda patch: -patch.height)
    narrowest = -(-max(patch.width for patch in patches) // ROW_MULTIPLE) * ROW_MULTIPLE
    widths = range(narrowest, max(min(2 * narrowest, MAX_WIDTH), narrowest) + 1, ROW_MULTIPLE)
    packings = (tuple(_pack(grid, patches, sheet_width)) for sheet_width in widths)
    return min(packings, key=lambda sheets: sum(math.prod(sheet.shape) for sheet in sheets))


def _tiles(grid: Grid, height: int, width: int, step: float) -> Iterator[_Patch]:
    """One scale, cut into patches that fit a sheet. Each window belongs to exactly one."""
    window = grid.window
    across = _spans(grid, width / step, window.width, window.person_width, MAX_WIDTH)
    down = _spans(grid, height / step, window.height, window.person_height, MAX_HEIGHT)
    for (x, columns), (y, rows) in product(across, down):
        yield _Patch(x, y, step, columns, rows)


def _spans(grid: Grid, image: float, window: int, person: float, limit: int) -> Iterator[tuple[float, int]]:
    """The start and length of each patch along one axis.

    A stride finer than a cell takes one patch for each offset within the cell.
    """
    room = image - person + 2 * OVERHANG * grid.window.person_height
    if room < 0:
        return
    count = int(room // grid.stride) + 1
    first = (image - window - (count - 1) * grid.stride) / 2 - grid.margin
    pitch = max(grid.stride, grid.cell)
    phases = pitch // grid.stride
    extent = window + 2 * grid.margin
    for phase in range(min(phases, count)):
        total = len(range(phase, count, phases))
        each = math.ceil(total / math.ceil(total / ((limit - extent) // pitch + 1)))
        for start in range(0, total, each):
            yield first + phase * grid.stride + start * pitch, (min(each, total - start) - 1) * pitch + extent


def _pack(grid: Grid, patches: list[_Patch], width: int) -> Iterator[Sheet]:
    """Put each patch, tallest first, in the first gap that takes it, or else on a new shelf."""
    while patches:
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
            gaps.append((x + patch.width, y, room_across - patch.width, patch.height))
            gaps.append((x, y + patch.height, room_across, room_down - patch.height))
            placed.append((patch.x, patch.y, patch.step, x, y, patch.width, patch.height))
        table = np.array(placed)
        yield Sheet(grid, table[:, :2], table[:, 2].copy(), table[:, 3:].astype(np.int64), (bottom, width))
        patches = left_over
