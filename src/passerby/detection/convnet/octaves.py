"""Laying the octaves of an image, or regions of them, side by side on sheets. All is counted in blocks.

Gating is exact because each octave has one grid of blocks, and a region is cut out with all that reaches it.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Integers, Regions
from passerby.boxes import PERSON_ASPECT, centres
from passerby.detection.convnet.layers import BLOCK, LARGEST, PERSON, REACH, RIM, SMALLEST, STRIDE, sizes
from passerby.detection.packing import merged, pack, tightest_width
from passerby.detection.perspective import Perspective
from passerby.jit import exact_kernel, small_kernel, subkernel

MAX_WIDTH, MAX_HEIGHT = 64, 64
"""Of a sheet, which bounds the memory."""
VOTING, VOTING_ZOOM = 0.3, 1.1
"""The places that vote for a box lie up to this share of it from its centre, in octaves that are this far
from fitting it. With all of them, a box does not depend on how the gate came to ask for it."""


class Sheet(NamedTuple):
    corners: Floats
    steps: Floats
    places: Integers
    shape: tuple[int, int]
    """These four are for `Pyramid.cut`, in pixels."""
    answered: Integers
    """For each patch, the places of the answers that count: left, top, right, bottom."""
    fine_mask: Array
    deep_mask: Array

    def locate(self, steps: Floats, places: Integers) -> tuple[Integers, Integers, Integers]:
        """The rows and columns of the answers at these places of octaves, and which of the places it has."""
        shifts = (self.places[:, :2] - RIM - self.corners.astype(np.int64)) // STRIDE
        own = places[:, None] + shifts
        inside = np.asarray(((own >= self.answered[:, :2]) & (own < self.answered[:, 2:])).all(axis=2))
        found, patch = np.nonzero(inside & (steps[:, None] == self.steps))
        return own[found, patch, 1], own[found, patch, 0], found


@dataclass(frozen=True, eq=False)
class Octaves:
    """The scales of one search. An area of them is a row of octave, left, top, right, bottom."""

    steps: Floats
    """Image pixels to one of the octave's."""
    counts: Integers
    """Blocks across and down."""
    bounds: Integers
    """The area of each that a whole search answers for, as left, top, right, bottom."""

    @cached_property
    def whole(self) -> Integers:
        return merged(np.column_stack([np.arange(len(self.steps)), self.bounds]), *_rims(REACH))

    @cached_property
    def whole_sheets(self) -> list[Sheet]:
        return self.sheets(self.whole)

    @cached_property
    def whole_cost(self) -> int:
        return cost(self.whole_sheets)

    def nearest(self, boxes: Boxes) -> tuple[Integers, Integers]:
        """For each box, the octave that suits its size best, and the column and row of its place there."""
        ratios = np.maximum(sizes(boxes), 1)[:, None] / (self.steps * math.sqrt(SMALLEST * LARGEST))
        octave = abs(np.log(ratios)).argmin(axis=1)
        place = centres(boxes) // (STRIDE * self.steps[octave, None])
        return octave, place.clip(0, 2 * self.counts[octave] - 1).astype(np.int64)

    def covering(self, regions: Regions, reach: tuple[int, int] = REACH) -> Integers:
        """Areas that answer for all the people of the regions, and for no place twice."""
        areas = np.empty((len(self.steps) * len(regions), 5), np.int64)
        return merged(areas[: _cover(regions, self.steps, self.bounds, areas)], *_rims(reach))

    def sheets(self, areas: Integers, reach: tuple[int, int] = REACH) -> list[Sheet]:
        patches, count = np.empty((0, 11), np.int64), len(areas) + 1
        while count > len(patches):
            patches = np.empty((count, 11), np.int64)
            count, widest = _split(areas, self.counts, reach, patches)
        patches = patches.take((-patches[:count, 1]).argsort(kind="stable"), axis=0)
        rooms = patches[:, :2].copy()
        width = tightest_width(rooms, range(widest, MAX_WIDTH + 1), MAX_HEIGHT)
        return [self._sheet(patches, *packed, width) for packed in pack(rooms, width, MAX_HEIGHT)]

    def _sheet(self, patches: Integers, rows: Integers, places: Integers, height: int, width: int) -> Sheet:
        count = len(rows)
        corners, steps, answered = np.empty((count, 2)), np.empty(count), np.empty((count, 4), np.int64)
        masks = np.zeros((1, 2 * height, 2 * width, 1), np.uint8), np.zeros((1, height, width, 1), np.uint8)
        _lay_out(patches, rows, self.steps, places, corners, steps, answered, *masks)
        return Sheet(corners, steps, places, (height * BLOCK, width * BLOCK), answered, *masks)


def cost(sheets: list[Sheet]) -> int:
    return sum([sheet.deep_mask.size for sheet in sheets])


@lru_cache(maxsize=8)
def octaves(
    shape: tuple[int, int], first: float, high: float, per_octave: int, perspective: Perspective | None
) -> Octaves:
    """From the step `first`, until people `high` pixels tall are within the network's sizes."""
    count = max(math.ceil(per_octave * math.log2(high / (first * LARGEST))), 0) + 1
    steps = first * 2 ** (np.arange(count) / per_octave)
    counts = np.ceil(np.array(shape[::-1]) / steps[:, None] / BLOCK - 1e-9).astype(np.int64).clip(1)
    bounds = np.hstack([np.zeros_like(counts), counts])
    if perspective:
        for octave, step in enumerate(steps):
            bounds[octave] = _admitted(perspective, step, counts[octave])
    return Octaves(steps, counts, bounds)


def _rims(reach: tuple[int, int]) -> tuple[float, float]:
    """What a patch takes beyond the blocks that it answers for: their reach on both sides, and a gutter."""
    return 2.0 * reach[0] + 1, 2.0 * reach[1] + 1


def _admitted(perspective: Perspective, step: float, count: Integers) -> Integers:
    """The blocks of an octave in which somebody of a height that it answers for can have their centre."""
    x, y = ((np.arange(side) + 0.5) * BLOCK * step for side in count)
    tall = np.geomspace(PERSON, 2 * PERSON, 5) * step
    blocks = np.argwhere(
        np.any([perspective.admits(x[:, None], y + size / 2, size) for size in tall], axis=0)
    )
    return np.r_[blocks.min(axis=0), blocks.max(axis=0) + 1] if len(blocks) else np.zeros(4, np.int64)


@exact_kernel
def _cover(regions: Array, steps: Array, bounds: Array, areas: Array) -> int:
    """A row of areas for each octave and each of regions (n, 6) that has its sizes. Returns how many."""
    count = 0
    for octave, step in enumerate(steps):
        for region in regions:
            is_too_tall = region[4] > VOTING_ZOOM * LARGEST * step and octave < len(steps) - 1
            if is_too_tall or (octave and not region[5] >= SMALLEST / VOTING_ZOOM * step):
                continue
            areas[count, 0] = octave
            for axis in range(2):
                # The smallest person's centre comes nearest to the region's sides.
                size = region[4] * (1.0 if axis else PERSON_ASPECT)
                inset = min(size, region[axis + 2] - region[axis]) / 2 - STRIDE / 4 * step - VOTING * size
                for end, centre in enumerate((region[axis] + inset, region[axis + 2] - inset)):
                    block, first = np.floor(centre / step / BLOCK) + end, bounds[octave, axis]
                    areas[count, 1 + 2 * end + axis] = (
                        min(block, bounds[octave, axis + 2]) if block > first else first
                    )
            count += 1
    return count


@small_kernel
def _split(areas: Array, counts: Array, reach: tuple[int, int], out: Array) -> tuple[int, int]:
    """As many patches as out (n, 11) holds. Returns how many there are, and the greatest width.

    A patch is its width and height with the gutter, its octave, the area answered for, and that shown.
    """
    count, widest = 0, 1
    for area in areas:
        octave, across, down = area[0], area[3] - area[1], area[4] - area[2]
        columns = _parts(across, counts[octave, 0], MAX_WIDTH, reach[0])
        rows = _parts(down, counts[octave, 1], MAX_HEIGHT, reach[1])
        for part in range(columns * rows):
            row, column = divmod(part, columns)
            left, right = area[1] + across * column // columns, area[1] + across * (column + 1) // columns
            top, bottom = area[2] + down * row // rows, area[2] + down * (row + 1) // rows
            x1, x2 = max(left - reach[0], 0), min(right + reach[0], counts[octave, 0])
            y1, y2 = max(top - reach[1], 0), min(bottom + reach[1], counts[octave, 1])
            patch = x2 - x1 + 1, y2 - y1 + 1, octave, left, top, right, bottom, x1, y1, x2, y2
            for k in range(11 if count < len(out) else 0):
                out[count, k] = patch[k]
            count, widest = count + 1, max(widest, patch[0])
    return count, widest


@subkernel
def _parts(length: int, whole: int, limit: int, reach: int) -> int:
    return 1 if whole < limit else -(-length // (limit - 2 * reach - 1))


@small_kernel
def _lay_out(
    patches: Array,
    rows: Array,
    octave_steps: Array,
    places: Array,
    corners: Array,
    steps: Array,
    answered: Array,
    fine_mask: Array,
    deep_mask: Array,
) -> None:
    """Fill a sheet's arrays for these rows of patches, and turn their places from blocks into pixels."""
    for i, row in enumerate(rows):
        patch, place = patches[row], places[i]
        x, y, width, height = place[0], place[1], place[2] - 1, place[3] - 1
        deep_mask[0, y : y + height, x : x + width, 0] = 255
        fine_mask[0, 2 * y : 2 * (y + height), 2 * x : 2 * (x + width), 0] = 255
        steps[i] = octave_steps[patch[2]]
        for side in range(4):
            answered[i, side] = 2 * (patch[3 + side] - patch[7 + side % 2] + (y if side % 2 else x))
            place[side] *= BLOCK
        corners[i, 0], corners[i, 1] = patch[7] * BLOCK - RIM, patch[8] * BLOCK - RIM
