"""How fast people seem to walk. It does without the tracker, which follows nobody at an impossible speed."""

import numpy as np

from passerby.arrays import Boxes, Floats
from passerby.boxes import centres
from passerby.video.tracks import WIDTHS_TALL

NEAREST = 0.6
"""Two boxes in a row are of one person if each is the other's nearest, within this many heights."""
STRETCH, LEAST_FRAMES = 1.0, 3
"""A pace is measured over so many heights, and so many frames."""


class Pacer:
    def __init__(self) -> None:
        self._walkers = np.empty((0, 6))
        """Rows of the last x and y, the x, y and time when the stretch began, and the frames since."""

    def paces(self, boxes: Boxes, time: float) -> Floats:
        """Heights a second, for each person who has now covered a stretch."""
        places, sides, before = centres(boxes), boxes[:, 2:] - boxes[:, :2], self._walkers
        sizes = np.maximum(np.maximum(sides[:, 1], WIDTHS_TALL * sides[:, 0]), 1)
        self._walkers = np.column_stack([places, places, np.full(len(boxes), time), np.zeros(len(boxes))])
        if not (len(before) and len(boxes)):
            return np.empty(0)
        distances = np.linalg.norm(places[:, None] - before[:, :2], axis=2) / sizes[:, None]
        nearest = distances.argmin(axis=1)
        is_same = (distances.argmin(axis=0)[nearest] == np.arange(len(boxes))) & (
            distances.min(axis=1) < NEAREST
        )
        start = before[nearest, 2:] + [0, 0, 0, 1]
        covered = np.linalg.norm(places - start[:, :2], axis=1) / sizes
        is_done = is_same & (covered >= STRETCH) & (start[:, 3] >= LEAST_FRAMES)
        self._walkers[is_same & ~is_done, 2:] = start[is_same & ~is_done]
        return np.asarray(covered[is_done] / (time - start[is_done, 2]))
