"""Where a scan puts its windows, and which of them a set of regions covers."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from passerby.arrays import Array, Floats, Integers, Regions
from passerby.boxes import PERSON_ASPECT
from passerby.detection.packing import merged
from passerby.detection.perspective import Perspective
from passerby.detection.sliding_window.window import Window
from passerby.jit import exact_kernel, kernel

OVERHANG = 0.06
"""The share of a person's height that may lie outside the image, on any side."""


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

    @cached_property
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
        blocks = np.column_stack([np.arange(len(self.steps)), self._bounds.reshape(-1, 4)])
        return np.asarray(blocks[(blocks[:, 3:] > blocks[:, 1:3]).all(axis=1)])

    def covering(self, regions: Regions) -> Integers:
        """Blocks that hold the windows nearest to all the people of the regions, and no window twice."""
        grid, blocks = self.grid, np.empty((len(self.steps) * len(regions), 5), np.int64)
        scales = grid.stride, grid.window.person_height, math.sqrt(grid.scale_step)
        count = _cover(regions, self.steps, self.origins, self._bounds, *scales, blocks)
        return merged(blocks[:count], *self._rim)

    def share(self, blocks: Integers) -> float:
        """The pixels that scanning them takes, over those of the whole image's scan."""
        return _cost(blocks, *self._rim) / self._whole_cost

    @cached_property
    def _whole_cost(self) -> float:
        return max(_cost(self.whole(), *self._rim), 1.0)

    @cached_property
    def _rim(self) -> list[float]:
        """What a patch needs beyond its windows' corners, across and down, in strides."""
        return list(((self.grid.window.size + 2 * self.grid.margin) / self.grid.stride - 1).tolist())


@exact_kernel
def _cover(
    regions: Array,
    steps: Array,
    origins: Array,
    bounds: Array,
    stride: int,
    person: float,
    slack: float,
    blocks: Array,
) -> int:
    """A row of blocks for each level and each of regions (n, 6) that has its height. Returns how many."""
    count = 0
    for level, step in enumerate(steps):
        for region in regions:
            if not region[4] <= step * person * slack or step * person / slack > region[5]:
                continue
            blocks[count, 0] = level
            for axis in range(2):
                # The smallest person's centre comes nearest to the region's sides.
                size = region[4] * (1.0 if axis else PERSON_ASPECT)
                inset = min(size, region[axis + 2] - region[axis]) / 2
                for end, centre in enumerate((region[axis] + inset, region[axis + 2] - inset)):
                    nearest = np.rint((centre / step - origins[level, axis]) / stride) + end
                    first, last = bounds[level, 0, axis], bounds[level, 1, axis]
                    blocks[count, 1 + 2 * end + axis] = min(nearest, last) if nearest > first else first
            count += 1
    return count


@kernel
def _cost(blocks: Array, rim_x: float, rim_y: float) -> float:
    total = 0.0
    for block in blocks:
        total += (block[3] - block[1] + rim_x) * (block[4] - block[2] + rim_y)
    return total
