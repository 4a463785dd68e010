"""The three reasons to scan a place: it changed, somebody was there, or its turn has come."""

import math

import numpy as np
from scipy import ndimage

from passerby.arrays import Boxes, Integers, Mask
from passerby.boxes import PERSON_ASPECT, as_boxes, centres, heights
from passerby.detection.sliding_window.grid import Levels, Regions

MIN_BLOB_HEIGHT, MIN_BLOB_AREA = 0.4, 0.1
"""As shares of the smallest person's height and box."""
GAP = 0.2
"""Fragments one above the other merge across this share of the smallest person's height."""
SHORTEST, TALLEST = 0.75, 1.35
"""The heights that fit a blob of one person, as shares of its own."""
SHORTEST_IN_GROUP = 0.5
"""A blob wider than one person may be several, at different distances."""
WATCH_SHIFT, WATCH_ZOOM = 0.1, 1.1
SWEEP_SECONDS = 3.0
"""Every window is visited this often, whatever moves."""
SWEEP_SLICES = 40
SWEEP_PAUSE = 0.25
"""Seconds between one batch of slices and the next. A scan has a fixed cost, however little it covers."""


def blobs(changed: Mask, smallest: float) -> Boxes:
    """The boxes of merged fragments, on the mask's own grid, that could be a person `smallest` tall."""
    solid = changed[:-1] & changed[1:]  # noise comes in single pixels
    if solid.sum() < MIN_BLOB_AREA * PERSON_ASPECT * smallest**2:
        return as_boxes()
    joined = solid.copy()
    for shift in range(1, round(GAP * smallest) + 1):
        joined[shift:] |= solid[:-shift]
    labels, _ = ndimage.label(joined, np.ones((3, 3)))
    labels *= solid
    sizes = np.bincount(labels[solid])[1:]
    boxes = as_boxes([(x.start, y.start, x.stop, y.stop + 1) for y, x in ndimage.find_objects(labels)])
    return boxes[
        (sizes >= MIN_BLOB_AREA * PERSON_ASPECT * smallest**2)
        & (heights(boxes) >= MIN_BLOB_HEIGHT * smallest)
    ]


def around_blobs(boxes: Boxes, smallest: float) -> Regions:
    """Where the centres of the people who make up these blobs can be."""
    size = boxes[:, 2:] - boxes[:, :2]
    height = np.maximum(size[:, 1], smallest)
    low = height * np.where(size[:, 0] > 0.7 * height, SHORTEST_IN_GROUP, SHORTEST)
    reach = np.maximum(size / 2 - low[:, None] * [0.15, 0.42], 0.1 * height[:, None])
    return np.column_stack([centres(boxes) - reach, centres(boxes) + reach, low, TALLEST * height])


def around_people(boxes: Boxes) -> Regions:
    height = heights(boxes)[:, None]
    reach = WATCH_SHIFT * height
    return np.hstack(
        [centres(boxes) - reach, centres(boxes) + reach, height / WATCH_ZOOM, height * WATCH_ZOOM]
    )


class Sweep:
    """Hands out all of a frame's windows, a few slices at a time."""

    def __init__(self, levels: Levels) -> None:
        whole = levels.whole()
        share = max(levels.cost(whole) / SWEEP_SLICES, 1)
        slices = [
            region for block in whole for region in _slices(levels, block, levels.cost(block[None]) / share)
        ]
        self._slices, self._position = np.reshape(slices, (-1, 6)), 0.0
        self._waited = 0.0

    def advance(self, seconds: float) -> Regions:
        self._waited += seconds
        if self._waited < SWEEP_PAUSE:
            return self._slices[:0]
        count, start, seconds, self._waited = len(self._slices), self._position, self._waited, 0.0
        end = start + min(seconds / SWEEP_SECONDS, 1) * count
        self._position = end % max(count, 1)
        return self._slices.take(np.arange(math.ceil(start), math.ceil(end)), axis=0, mode="wrap")


def _slices(levels: Levels, block: Integers, parts: float) -> list[list[float]]:
    """One level as upright strips."""
    level, left, top, right, bottom = block
    step, stride = levels.steps[level], levels.grid.stride
    (x, y), person = levels.origins[level], step * levels.grid.window.person_height
    strips = np.array_split(np.arange(left, right), min(math.ceil(parts), right - left))
    return [
        [
            (x + s[0] * stride) * step,
            (y + top * stride) * step,
            (x + s[-1] * stride) * step,
            (y + bottom * stride) * step,
            person,
            person,
        ]
        for s in strips
    ]
