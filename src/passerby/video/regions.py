"""The three reasons to scan a place: it changed, somebody was there, or its turn has come."""

import math

import numpy as np

from passerby.arrays import Array, Boxes, Regions
from passerby.boxes import PERSON_ASPECT, Detections
from passerby.jit import kernel

SHORTEST, TALLEST = 0.75, 1.35
"""The heights that fit a blob of one person, as shares of its own."""
SHORTEST_IN_GROUP = 0.5
"""A blob wider than one person may be several, at different distances."""
CROWD_SHARE = 0.15
"""One whose box takes this much of the frame may be a crowd, or the camera moving, and hide any size."""
WATCH_CONFIDENCE, WATCH_SECONDS = 0.2, 1.0
"""A place stays watched this long after a box this confident. The user's threshold has no part in it."""
SHIFT, WATCH_ZOOM = 0.1, 1.1
"""How far a person may be from a blob or from where they were, in heights, and how much larger."""
SAME_PERSON = 0.3
"""A new box replaces a watched one from this IoU."""
SWEEP_SECONDS = 3.0
"""Every place is visited this often, whatever moves."""
STRIP_WIDTH, STRIP_TALLEST = 8, 4
"""In the least height: the width of a strip of the sweep, and the tallest person that it is for."""


def around_blobs(boxes: Boxes, smallest: float, shape: tuple[int, int]) -> Regions:
    """Where the people who make up these blobs can be, in a frame of (height, width)."""
    regions = np.empty((len(boxes), 6))
    _around_blobs(boxes, smallest, CROWD_SHARE * shape[0] * shape[1], regions)
    return regions


class Watch:
    """Where people were, so that those who stand still are not lost."""

    def __init__(self) -> None:
        self._watched = np.empty((0, 5))
        """Rows of a box and the seconds since it was seen."""

    def advance(self, seconds: float) -> Regions:
        regions = np.empty((len(self._watched), 6))
        _around_people(self._watched, seconds, regions)
        return regions

    def note(self, found: Detections) -> None:
        watched = np.empty((len(self._watched) + len(found.confidence), 5))
        self._watched = watched[: _renew(self._watched, found.xyxy, found.confidence, watched)]


class Sweep:
    """Hands out all of a frame in turn: upright strips, and then all of it for the tallest people."""

    def __init__(self, shape: tuple[int, int], low: float, high: float) -> None:
        (height, width), tallest = shape, min(STRIP_TALLEST * low, high)
        overlap = (PERSON_ASPECT + SHIFT) * tallest
        count = max(math.ceil((width - overlap) / (STRIP_WIDTH * low - overlap)), 1)
        pitch = (width - overlap) / count
        # People may stand partly outside the frame.
        parts = [
            [i * pitch, -low, (i + 1) * pitch + overlap, height + low, low, tallest] for i in range(count)
        ]
        parts[0][0], parts[-1][2] = -low, width + low
        if high > tallest:
            parts.append([-high, -high, width + high, height + high, tallest, high])
        self._parts, self._position = np.array(parts, float), 0.0

    def advance(self, seconds: float) -> Regions:
        count, start = len(self._parts), self._position
        end = start + min(seconds / SWEEP_SECONDS, 1) * count
        self._position = end % count
        turns = range(int(start), int(end))
        return self._parts.take(turns, axis=0, mode="wrap") if turns else self._parts[:0]


@kernel
def _around_blobs(boxes: Array, smallest: float, crowd_area: float, regions: Array) -> None:
    for i, box in enumerate(boxes):
        across, down = box[2] - box[0], box[3] - box[1]
        height = max(down, smallest)
        low = height * (SHORTEST_IN_GROUP if across > 0.7 * height else SHORTEST)
        low = SHORTEST * smallest if across * down > crowd_area else low
        # The ends of a person move less than their middle, and change the picture less.
        half_width = max(across / 2 + 0.055 * low, SHIFT * height + PERSON_ASPECT * low / 2)
        half_height = max(down / 2 + 0.08 * low, SHIFT * height + low / 2)
        _centred(box, half_width, half_height, low, TALLEST * height, regions[i])


@kernel
def _around_people(watched: Array, seconds: float, regions: Array) -> None:
    """Age the rows of watched (n, 5), and give each its row of regions."""
    for i, box in enumerate(watched):
        box[4] += seconds
        height = box[3] - box[1]
        low, width = height / WATCH_ZOOM, box[2] - box[0]
        width = max(width - PERSON_ASPECT * (height - low), PERSON_ASPECT * low)
        _centred(
            box, SHIFT * height + width / 2, SHIFT * height + low / 2, low, height * WATCH_ZOOM, regions[i]
        )


@kernel
def _centred(
    box: Array, half_width: float, half_height: float, low: float, high: float, region: Array
) -> None:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    region[0], region[1], region[2], region[3] = (
        x - half_width,
        y - half_height,
        x + half_width,
        y + half_height,
    )
    region[4], region[5] = low, high


@kernel
def _renew(watched: Array, boxes: Array, confidence: Array, out: Array) -> int:
    """Rows of out (n, 5): the confident boxes, then the watched that none replaces. Returns how many."""
    count = 0
    for i, box in enumerate(boxes):
        if confidence[i] >= WATCH_CONFIDENCE:
            out[count, 0], out[count, 1], out[count, 2], out[count, 3], out[count, 4] = (
                box[0],
                box[1],
                box[2],
                box[3],
                0,
            )
            count += 1
    new = count
    for old in watched:
        stays = old[4] < WATCH_SECONDS
        for box in out[:new]:
            across = max(min(old[2], box[2]) - max(old[0], box[0]), 0)
            shared = across * max(min(old[3], box[3]) - max(old[1], box[1]), 0)
            both = (old[2] - old[0]) * (old[3] - old[1]) + (box[2] - box[0]) * (box[3] - box[1])
            stays &= shared < SAME_PERSON * (both - shared)
        for k in range(5):
            out[count, k] = old[k]
        count += stays
    return count
