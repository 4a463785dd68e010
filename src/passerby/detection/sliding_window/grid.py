"""Where a scan puts its windows, and which of them a set of regions covers."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Integers
from passerby.detection.perspective import Perspective
from passerby.detection.sliding_window.window import Window
from passerby.jit import kernel

OVERHANG = 0.06
"""The share of a person's height that may lie outside the image, on any side."""

Regions: TypeAlias = Floats
"""Rows of x1, y1, x2, y2, low, high: people with their centre in that box and their height in that range."""


@dataclass(frozen=True)
class Grid:
    window: Window
    cell: int
    margin: int
    stride: int
    scale_step: float
    perspective: Perspective | None = None

    @lru_cache(maxsize=8)  # noqa: B019 - a grid is a few numbers
    def levels(self, shape: tuple[int, int], low: float, high: float) -> "Levels":
        """The scales for people from `low` to the step nearest `high`, with windows centred on the image."""
        count = math.floor(math.log(high / low, self.scale_step) + 0.5) + 1 if high >= low else 0
        steps = low * self.scale_step ** np.arange(count) / self.window.person_height
        size = np.array(shape[::-1]) / steps[:, None]
        room = size - self.window.person + 2 * OVERHANG * self.window.person_height
        counts = np.maximum(room // self.stride + 1, 0).astype(np.int64)
        return Levels(self, steps, (size - (counts - 1) * self.stride) / 2, counts)


@dataclass(frozen=True, eq=False)
class Levels:
    """The windows of one image size. A block of them is a row of level, left, top, right, bottom."""

    grid: Grid
    steps: Floats
    """Image pixels to one of the level's."""
    origins: Floats
    """The centre of each level's first window, in its own pixels."""
    counts: Integers
    """Windows across and down."""

    @property
    def windows(self) -> int:
        return int(self.counts.prod(axis=1).sum())

    @cached_property
    def _bounds(self) -> Integers:
        """(levels, 2, 2): the corners of the block of each level that people of its height can be in."""
        bounds = np.stack([np.zeros_like(self.counts), self.counts], axis=1)
        if perspective := self.grid.perspective:
            for level, step in enumerate(self.steps):
                x, y = (
                    self.origins[level, i] + np.arange(self.counts[level, i]) * self.grid.stride
                    for i in (0, 1)
                )
                person = self.grid.window.person_height
                admitted = np.argwhere(
                    perspective.admits(x[:, None] * step, (y + person / 2) * step, person * step)
                )
                bounds[level] = [admitted.min(axis=0), admitted.max(axis=0) + 1] if len(admitted) else 0
        return bounds

    def whole(self) -> Integers:
        return _not_empty(np.column_stack([np.arange(len(self.steps)), self._bounds.reshape(-1, 4)]))

    def covering(self, regions: Regions) -> Integers:
        """Blocks that hold the windows nearest to all of the regions, and no window twice."""
        people, slack = self.steps * self.grid.window.person_height, math.sqrt(self.grid.scale_step)
        level, row = np.nonzero(
            (people[:, None] * slack >= regions[:, 4]) & (people[:, None] / slack <= regions[:, 5])
        )
        corners = (
            regions[row, :4].reshape(-1, 2, 2) / self.steps[level, None, None] - self.origins[level, None]
        )
        nearest = np.rint(corners / self.grid.stride) + np.array([[0], [1]])
        # Unlike `clip`, these also bring a NaN within bounds.
        nearest = np.fmin(np.fmax(nearest, self._bounds[level, :1]), self._bounds[level, 1:])
        blocks = _not_empty(np.column_stack([level, nearest.reshape(-1, 4)]).astype(np.int64))
        return blocks[: _merge(blocks, *self._rim)]

    def areas(self, blocks: Integers) -> Boxes:
        """The part of the image that each block's people would fill."""
        corners = (blocks[:, 1:].reshape(-1, 2, 2) - [[0], [1]]) * self.grid.stride
        corners = corners + self.origins[blocks[:, :1]] + self.grid.window.person * [[-0.5], [0.5]]
        return np.asarray((corners * self.steps[blocks[:, :1], None]).reshape(-1, 4))

    def cost(self, blocks: Integers) -> float:
        """In proportion to the pixels that scanning them takes."""
        return float((blocks[:, 3:] - blocks[:, 1:3] + self._rim).prod(axis=1).sum())

    @property
    def _rim(self) -> Floats:
        """What a patch needs beyond its windows' corners, in strides."""
        return (self.grid.window.size + 2 * self.grid.margin) / self.grid.stride - 1


def _not_empty(blocks: Integers) -> Integers:
    return np.asarray(blocks[(blocks[:, 3:] > blocks[:, 1:3]).all(axis=1)])


@kernel
def _merge(blocks: Array, rim_x: float, rim_y: float) -> int:
    """Join the blocks (n, 5) that overlap, or that cost less as one. Returns how many are left."""
    count, i = len(blocks), 0
    while i < count:
        a, joined = blocks[i], False
        for j in range(count):
            b = blocks[j]
            if j == i or a[0] != b[0]:
                continue
            left, top, right, bottom = min(a[1], b[1]), min(a[2], b[2]), max(a[3], b[3]), max(a[4], b[4])
            apart = (a[3] - a[1] + rim_x) * (a[4] - a[2] + rim_y) + (b[3] - b[1] + rim_x) * (
                b[4] - b[2] + rim_y
            )
            overlap = a[1] < b[3] and b[1] < a[3] and a[2] < b[4] and b[2] < a[4]
            if overlap or (right - left + rim_x) * (bottom - top + rim_y) <= apart:
                i, gone, count, joined = min(i, j), max(i, j), count - 1, True
                blocks[i, 1], blocks[i, 2], blocks[i, 3], blocks[i, 4] = left, top, right, bottom
                for k in range(5):
                    blocks[gone, k] = blocks[count, k]
                break
        i += not joined
    return count
