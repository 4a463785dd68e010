"""What the network should find in a crop, and the places that count neither way."""

from typing import NamedTuple

import numpy as np

from passerby.arrays import Array, Boxes
from passerby.detection.convnet.layers import LARGEST, SMALLEST, STRIDE, WIDTH_WEIGHT
from passerby.jit import kernel

CROP = 128
PLACES = CROP // STRIDE
MOST_PEOPLE = 20
"""In a crop. Any more count neither way."""
CENTRAL = 0.36
"""A place may answer for a person if it is within this share of their box from its centre, or a stride."""
SIZES = 21, SMALLEST + 2, LARGEST - 2, 108
"""The wanted score rises from 0 between the first two sizes, and falls to 0 between the last two. So the
octave that suits a person best gives the box that survives suppression."""
LEAST_IN_VIEW = 0.3
"""Somebody with less than this share of their box in view is neither a person to find nor background."""


class Targets(NamedTuple):
    people: Array
    """(crops, MOST_PEOPLE, 4), with rows of zeros after the last person."""
    counted: Array
    """(crops, PLACES, PLACES): whether a place that answers for nobody is background."""


def blank_targets(crops: int) -> Targets:
    return Targets(np.zeros((crops, MOST_PEOPLE, 4), np.float32), np.ones((crops, PLACES, PLACES), bool))


@kernel
def add_targets(people: Boxes, ignore: Boxes, tile: tuple[int, ...], kept: Array, counted: Array) -> None:
    """Add the labels of one tile to its crop's `kept` people and `counted` places."""
    count = 0
    while count < MOST_PEOPLE and kept[count, 2]:
        count += 1
    for box in ignore:
        _silence((box[0], box[1], box[2], box[3]), 0.5, STRIDE / 2, 0.0, tile, counted)
    for box in people:
        left, top = max(box[0], tile[0], 0), max(box[1], tile[1], 0)
        right, bottom = min(box[2], tile[2], CROP), min(box[3], tile[3], CROP)
        width, height = right - left, bottom - top
        size = max(height, WIDTH_WEIGHT * width)
        if width <= 0 or height <= 0 or not SIZES[0] < size < SIZES[3]:
            continue
        in_view = width * height / ((box[2] - box[0]) * (box[3] - box[1]))
        if in_view >= LEAST_IN_VIEW and count < MOST_PEOPLE:
            kept[count, 0], kept[count, 1], kept[count, 2], kept[count, 3] = left, top, right, bottom
            count += 1
        else:
            _silence((left, top, right, bottom), CENTRAL, 0.0, 1.5 * STRIDE, tile, counted)


@kernel
def _silence(
    box: tuple[float, ...], share: float, margin: float, least: float, tile: tuple[int, ...], counted: Array
) -> None:
    """The tile's places within a share of the box from its centre, plus a margin, or within `least`."""
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    across, down = (
        max(share * (box[2] - box[0]) + margin, least),
        max(share * (box[3] - box[1]) + margin, least),
    )
    left, right = max(x - across, tile[0] - STRIDE / 2), min(x + across, tile[2] + STRIDE / 2)
    top, bottom = max(y - down, tile[1] - STRIDE / 2), min(y + down, tile[3] + STRIDE / 2)
    for row in range(PLACES):
        if top <= (row + 0.5) * STRIDE <= bottom:
            for column in range(PLACES):
                if left <= (column + 0.5) * STRIDE <= right:
                    counted[row, column] = False
