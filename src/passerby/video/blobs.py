"""The connected parts of what changed in a frame."""

import numpy as np

from passerby.arrays import Array, Boxes, Mask
from passerby.boxes import PERSON_ASPECT
from passerby.jit import kernel

MIN_HEIGHT, MIN_AREA = 0.4, 0.1
"""As shares of the smallest person's height and box."""
GAP = 0.2
"""Fragments one above the other merge across this share of the smallest person's height."""

_BRIDGE, _SOLID = 1, 2


def blobs(changed: Mask, smallest: float) -> Boxes:
    """The boxes of merged fragments, on the mask's own grid, that could be a person `smallest` tall."""
    height, width = changed.shape
    least_area = max(MIN_AREA * PERSON_ASPECT * smallest**2, 1.0)
    marks = np.zeros((height + 1, width + 2), np.uint8)
    solid = _mark(changed, round(GAP * smallest), marks)
    boxes, stack = np.empty((int(solid / least_area), 4)), np.empty(marks.size, np.int32)
    return boxes[: _flood(marks, least_area, MIN_HEIGHT * smallest, stack, boxes)] if len(boxes) else boxes


@kernel
def _mark(changed: Array, gap: int, marks: Array) -> int:
    """marks (h + 1, w + 2), from changed (h, w), with a blank rim. Returns how many are solid.

    Noise comes in single pixels, so a solid one has changed together with the one below it. The `gap` pixels
    under it are a bridge.
    """
    rows, total = len(changed) - 1, 0
    for y in range(rows):
        upper, lower, count = changed[y], changed[y + 1], 0
        for x in range(len(upper)):
            count += upper[x] & lower[x]
        for shift in range(min(gap + 1, rows - y) if count else 0):
            row, mark = marks[y + shift + 1, 1:], np.uint8(_BRIDGE if shift else _SOLID)
            for x in range(len(upper)):
                row[x] |= mark * np.uint8(upper[x] & lower[x])
        total += count
    return total


@kernel
def _flood(marks: Array, least_area: float, least_height: float, stack: Array, boxes: Array) -> int:
    """A row of boxes (n, 4) around the solid pixels of each large part. Clears marks; returns how many."""
    flat, pitch, count = marks.reshape(-1), marks.shape[1], 0
    for seed in range(np.uint64(len(flat))):
        if not flat[seed]:
            continue
        left, top, right, bottom, area = pitch, len(marks), 0, 0, 0
        stack[0], waiting, flat[seed] = seed, 1, 0  # the first of a part is never a bridge
        while waiting:
            waiting -= 1
            place = abs(stack[waiting])
            if stack[waiting] > 0:  # a bridge is stacked with a minus
                y, x = divmod(place, pitch)
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
                area += 1
            for middle in range(place - pitch, place + 2 * pitch, pitch):
                for near in range(middle - 1, middle + 2):
                    if flat[near]:
                        stack[waiting] = near if flat[near] & _SOLID else -near
                        flat[near] = 0
                        waiting += 1
        if area >= least_area and bottom - top + 2 >= least_height:
            boxes[count, 0], boxes[count, 1], boxes[count, 2], boxes[count, 3] = (
                left - 1,
                top - 1,
                right,
                bottom + 1,
            )
            count += 1
    return count
