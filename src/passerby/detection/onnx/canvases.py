"""What a network is shown of an image: all of it, tiles of it, or regions of it packed side by side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from passerby.arrays import Boxes, Floats, Integers, Regions
from passerby.boxes import HEIGHT_SLACK, centres
from passerby.detection.detector import NEARLY_WHOLE
from passerby.detection.packing import merged, pack

UNIT = 8
"""Regions are cut and placed in steps of the finest stride, so that they keep their place in its cells."""
CONTEXT, GUTTER = 8, 8
"""In the network's pixels: what it sees around a region, and the blank between two."""
SEAM = 2
"""Likewise: a box this near to where its patch was cut from the image is only part of somebody."""


@dataclass(frozen=True, eq=False)
class Canvas:
    """One input of the network. Its patches are given in the terms of `Pyramid.cut`."""

    corners: Floats
    steps: Floats
    places: Integers
    shape: tuple[int, int]
    least_size: float = 0
    """In the image's pixels. Smaller people are left to a finer canvas."""

    def in_image(self, boxes: Boxes, shape: tuple[int, int]) -> tuple[Integers, Boxes, Integers]:
        """The rows of the boxes that are whole people, where those are in the image, and their patches."""
        start, size = self.places[:, :2], self.places[:, 2:]
        middles = centres(boxes)[:, None]
        rows, patch = np.nonzero(((middles >= start) & (middles < start + size)).all(axis=2))
        own = boxes[rows].reshape(-1, 2, 2) - start[patch, None]
        corners, size, steps = self.corners[patch], size[patch], self.steps[patch, None]
        cut = (own[:, 0] < SEAM) & (corners > 0)
        cut |= (own[:, 1] > size - SEAM) & ((corners + size + 1) * steps < shape[::-1])
        found = (np.minimum(np.maximum(own, 0), size[:, None]) + corners[:, None]) * steps[:, None]
        found = np.minimum(found, shape[::-1])
        sides = found[:, 1] - found[:, 0]
        kept = ~cut.any(axis=1) & (sides.min(axis=1) > 0) & (sides.max(axis=1) >= self.least_size)
        return rows[kept], found[kept].reshape(-1, 4), patch[kept]


@dataclass(frozen=True)
class Planner:
    """For one network."""

    least: tuple[int, int]
    most: tuple[int, int]
    """The least and the greatest height and width of its input. They are the same if it cannot be resized."""
    multiple: int
    person_height: float
    """What the least height searched is scaled to."""
    trained_at: int
    """The side of the images that it knows. It breaks up people who are much larger."""

    def canvases(
        self, shape: tuple[int, int], low: float, high: float, regions: Regions | None
    ) -> Sequence[Canvas]:
        whole = self._whole(shape, low, high)
        if regions is not None:
            packed = self._packed(shape, float(whole[0].steps[0]), regions)
            if packed is not None and _cost(packed) <= NEARLY_WHOLE * _cost(whole):
                return packed
        return whole

    @lru_cache(maxsize=8)  # noqa: B019 - a planner is a few numbers
    def _whole(self, shape: tuple[int, int], low: float, high: float) -> tuple[Canvas, ...]:
        """The finest scale, and coarser ones until the tallest person is seen whole."""
        step, least_size, canvases = low / self.person_height, 0.0, list[Canvas]()
        filling, fitting = (max(shape[0] / size[0], shape[1] / size[1]) for size in (self.least, self.most))
        overlap = min(max(min(self.most) / 4, 2 * self.person_height), min(self.most) / 2)
        while True:
            step = min(step, filling)  # the least input costs the same however little of it is filled
            step = fitting if step < fitting <= step * HEIGHT_SLACK else step  # nearly fits: spare the tiles
            canvases += self._tiles(shape, step, overlap, least_size)
            is_tiled = fitting > step
            largest = step * (overlap - 2 * SEAM if is_tiled else self.trained_at * HEIGHT_SLACK)
            if largest >= high or step == filling:
                return tuple(canvases)
            least_size = largest / (HEIGHT_SLACK if is_tiled else 2)
            step = max(largest / (2 * self.person_height), 2 * step) if is_tiled else high / self.trained_at

    def _tiles(
        self, shape: tuple[int, int], step: float, overlap: float, least_size: float
    ) -> Iterator[Canvas]:
        rows, columns = (
            _spans(max(math.ceil(side / step - 1e-6), 1), most, overlap)
            for side, most in zip(shape, self.most, strict=True)
        )
        for top, height in rows:
            for left, width in columns:
                patch = np.array([[left, top]], float), np.array([step]), np.array([[0, 0, width, height]])
                yield Canvas(*patch, self._shape_for(height, width), least_size)

    def _packed(self, shape: tuple[int, int], step: float, regions: Regions) -> list[Canvas] | None:
        """None if a region is too large for one canvas."""
        # A region is shrunk by halves, for as long as its least person stays twice as tall as is needed.
        octaves = np.log2(np.maximum(regions[:, 4:5] / (2 * step * self.person_height), 1)).astype(int)
        scaled = (regions[:, :4].clip(0, shape[::-1] * 2) / (step * 2.0**octaves)).reshape(-1, 2, 2)
        inside = (scaled[:, 1] > scaled[:, 0]).all(axis=1)
        units = np.rint((scaled + np.array([[-CONTEXT], [CONTEXT]])) / UNIT).reshape(-1, 4).clip(0)
        blocks = merged(np.hstack([octaves, units])[inside], GUTTER / UNIT, GUTTER / UNIT)
        steps, corners = step * 2.0 ** blocks[:, 0], blocks[:, 1:3] * UNIT
        ends = np.ceil(np.array(shape[::-1]) / steps[:, None] - 1e-6).astype(int)
        sizes = np.minimum(blocks[:, 3:] * UNIT, ends) - corners
        if not len(sizes) or (sizes > self.most[::-1]).any():
            return None if len(sizes) else []
        rooms = sizes + -sizes % UNIT + GUTTER
        order = (-rooms[:, 1]).argsort(kind="stable")
        canvases = []
        for rows, places, size in self._best_packing(
            np.minimum(rooms[order], np.add(self.most[::-1], GUTTER))
        ):
            places[:, 2:] = sizes[order[rows]]
            canvases.append(Canvas(corners[order[rows]].astype(float), steps[order[rows]], places, size))
        return canvases

    def _best_packing(self, rooms: Integers) -> list[tuple[Integers, Integers, tuple[int, int]]]:
        """On canvases of whichever width, up to about twice that of a square, wastes the least."""
        narrowest = self._shape_for(1, int(rooms[:, 0].max()) - GUTTER)[1]
        widest = self._shape_for(1, 2 * math.isqrt(int(rooms.prod(axis=1).sum())))[1]
        widths = range(narrowest, max(widest, narrowest) + 1, self.multiple)
        packings = (
            [
                (rows, places, self._shape_for(bottom - GUTTER, width))
                for rows, places, bottom in pack(rooms, width + GUTTER, self.most[0] + GUTTER)
            ]
            for width in widths
        )
        return min(packings, key=lambda sheets: sum(math.prod(size) for _, _, size in sheets))

    def _shape_for(self, height: int, width: int) -> tuple[int, int]:
        return (
            min(max(height + -height % self.multiple, self.least[0]), self.most[0]),
            min(max(width + -width % self.multiple, self.least[1]), self.most[1]),
        )


def _spans(length: int, most: int, overlap: float) -> list[tuple[int, int]]:
    """The start and length of the fewest tiles that cover one side with this overlap, evenly spread."""
    if length <= most:
        return [(0, length)]
    count = math.ceil((length - overlap) / (most - overlap))
    return [(round(tile * (length - most) / (count - 1)), most) for tile in range(count)]


def _cost(canvases: Sequence[Canvas]) -> int:
    return sum(math.prod(canvas.shape) for canvas in canvases)
