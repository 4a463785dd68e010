"""What the network should answer at each place of a crop."""

import numpy as np

from passerby.arrays import Array, Boxes
from passerby.detection.convnet.layers import LARGEST, SMALLEST, STRIDE, WIDTH_WEIGHT
from passerby.jit import kernel

CROP = 128
PLACES = CROP // STRIDE
WEIGHT, IS_PERSON, BOX, TARGETS = 0, 1, 2, 6
"""A target: what its score counts for, whether it is a person's, and their box from the place's centre."""
SLACK = 1.22
"""Somebody who is this much outside the network's sizes is neither a person to find nor background."""
LEAST_IN_VIEW = 0.3
"""Likewise somebody with less than this share of their box in the crop."""


def targets(people: Boxes, ignore: Boxes) -> Array:
    """(PLACES, PLACES, TARGETS)."""
    out = np.zeros((PLACES, PLACES, TARGETS), np.float32)
    _assign(people, ignore, np.full((PLACES, PLACES), np.inf), out)
    return out


@kernel
def _assign(people: Array, ignore: Array, nearest: Array, out: Array) -> None:
    """The four places around a person's centre are theirs, unless they are nearer to another's."""
    out[:, :, WEIGHT] = 1
    for box in ignore:
        _silence(box[0] - STRIDE / 2, box[1] - STRIDE / 2, box[2] + STRIDE / 2, box[3] + STRIDE / 2, out)
    for box in people:
        left, top, right, bottom = max(box[0], 0.0), max(box[1], 0.0), min(box[2], CROP), min(box[3], CROP)
        width, height, x, y = right - left, bottom - top, (left + right) / 2, (top + bottom) / 2
        size = max(height, WIDTH_WEIGHT * width)
        if width <= 0 or height <= 0 or size > SLACK * LARGEST:
            continue
        in_view = width * height / ((box[2] - box[0]) * (box[3] - box[1]))
        if in_view < LEAST_IN_VIEW or not SMALLEST <= size <= LARGEST:
            reach = (1.5 if size * SLACK >= SMALLEST else 0.75) * STRIDE
            _silence(x - reach, y - reach, x + reach, y + reach, out)
            continue
        first_row, first_column = int(np.floor(y / STRIDE - 0.5)), int(np.floor(x / STRIDE - 0.5))
        for row in range(max(first_row, 0), min(first_row + 2, PLACES)):
            for column in range(max(first_column, 0), min(first_column + 2, PLACES)):
                own_x, own_y, target = (column + 0.5) * STRIDE, (row + 0.5) * STRIDE, out[row, column]
                distance = (x - own_x) ** 2 + (y - own_y) ** 2
                if distance < nearest[row, column]:
                    nearest[row, column], target[WEIGHT], target[IS_PERSON] = distance, 1, 1
                    target[BOX], target[BOX + 1] = left - own_x, top - own_y
                    target[BOX + 2], target[BOX + 3] = right - own_x, bottom - own_y


@kernel
def _silence(left: float, top: float, right: float, bottom: float, out: Array) -> None:
    """No weight for the places in this box, unless they are somebody's."""
    for row in range(PLACES):
        if top <= (row + 0.5) * STRIDE <= bottom:
            for column in range(PLACES):
                if left <= (column + 0.5) * STRIDE <= right and not out[row, column, IS_PERSON]:
                    out[row, column, WEIGHT] = 0
