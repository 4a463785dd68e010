"""Spot checks of what moves: is it a detected person, somebody who was missed, or something else?

Motion alone cannot tell a missed person from a car. So where no box accounts for it, the default model takes
a second look, closer and from four sides.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from passerby.arrays import Boxes, Mask
from passerby.boxes import HEIGHT_SLACK, Detections
from passerby.detection.detector import Detector
from passerby.detection.models import load
from passerby.detection.pyramid import Pyramid
from passerby.media.orientation import from_degrees
from passerby.video.background import Background
from passerby.video.blobs import blobs
from passerby.video.gating import MAX_CHANGED_SHARE, grid_halvings

SECONDS, POINTS = 0.5, 2
"""So many moving points are checked, this often."""
FIRST_LOOKS, LOOK_SECONDS = 40, 5.0
"""After so many second looks there is time for one this often, so that traffic costs little."""
SMALLEST, LEAST_PIXELS = 0.45, 16
"""The second look is for people down to this share of the least height searched, and to so many pixels."""
SURE, RIM = 0.5, 0.15
"""The confidence from which a box accounts for the motion in it, and within this share of its size."""


class Probe(NamedTuple):
    confidence: float
    """That of the best box around the point, or 0."""
    verdict: str
    """It is "seen", or from the second look "missed", "small", "turned 90" and so on, or "other".
    An adapted model adds "other view" while it is not at its own camera."""


class Prober:
    """For the frames of one camera and size, in which people from `low` pixels are searched for."""

    def __init__(self, low: float) -> None:
        from scipy.ndimage import uniform_filter  # slow to import, and reports do without it

        self._smooth = uniform_filter
        self._low, self._smallest = low, max(SMALLEST * low, LEAST_PIXELS)
        self._halvings = grid_halvings(low)
        self._background: Background | None = None
        self._waited, self._looks = 0.0, float(FIRST_LOOKS)
        self._rng = np.random.default_rng(0)

    def probe(self, steady: Pyramid, people: Detections, seconds: float) -> list[Probe]:
        """`people` are where the steadied picture has them."""
        self._waited += seconds
        if self._waited < SECONDS - 1e-3:
            return []
        small, cell, waited, self._waited = steady.halving(self._halvings), 2**self._halvings, self._waited, 0
        self._looks = min(self._looks + waited / LOOK_SECONDS, FIRST_LOOKS)
        changed = self._background.update(small, waited)[0] if self._background else None
        if changed is None or changed.mean() > MAX_CHANGED_SHARE:
            self._background = Background(small)
            return []
        if self._looks < POINTS:  # seen points are left out too, or they would seem the larger share
            return []
        spots = self._spots(changed, blobs(changed, 2 * self._smallest / cell)) * cell
        return [self._check(steady, people, *spot) for spot in spots.tolist()]

    def _spots(self, changed: Mask, boxes: Boxes) -> Boxes:
        """Rows of a changed point's x and y, and the longer side of its blob. Thick parts are preferred."""
        spots = np.empty((POINTS if len(boxes) else 0, 3))
        for spot in spots:
            box = self._rng.choice(boxes)
            left, top, right, bottom = box.astype(int).tolist()
            own = changed[top:bottom, left:right]
            weights = (own * self._smooth(own * 1.0, min(own.shape) // 2 + 1, mode="constant")).ravel() ** 4
            row, column = divmod(self._rng.choice(own.size, p=weights / weights.sum()), own.shape[1])
            spot[:] = left + column + 0.5, top + row + 0.5, max(right - left, bottom - top)
        return spots

    def _check(self, steady: Pyramid, people: Detections, x: float, y: float, side: float) -> Probe:
        own = _around(people, x, y, RIM).confidence.max(initial=0)
        if own >= SURE:
            return Probe(float(own), "seen")
        self._looks -= 1
        side = min(max(side, 2 * self._smallest), min(steady.shape))
        left, top = max(int(x - 1.2 * side), 0), max(int(y - 1.2 * side), 0)
        crop = steady.pixels[top : math.ceil(y + 1.2 * side), left : math.ceil(x + 1.2 * side)]
        marked = np.zeros(crop.shape, np.uint8)
        marked[min(int(y) - top, len(crop) - 1), min(int(x) - left, crop.shape[1] - 1)] = 1
        best, verdict = SURE, "other"
        for degrees in (0, 90, 180, 270):
            turn = from_degrees(degrees)
            turned = turn.apply(crop)
            row, column = divmod(int(turn.apply(marked).argmax()) // 3, turned.shape[1])
            found = _around(
                _default().detect(turned, max(self._smallest, side / 3), threshold=best), column, row, 0
            )
            if len(found):
                is_small = found.xywh[0, 2:].max() < self._low / math.sqrt(HEIGHT_SLACK)
                best = found.confidence[0]
                verdict = f"turned {degrees}" if degrees else "small" if is_small else "missed"
        return Probe(float(own), verdict)


def _around(people: Detections, x: float, y: float, rim: float) -> Detections:
    low, high = people.xyxy[:, :2], people.xyxy[:, 2:]
    margin = rim * (high - low).max(axis=1, keepdims=True)
    return people[np.flatnonzero(((low - margin <= (x, y)) & ((x, y) <= high + margin)).all(axis=1))]


@cache
def _default() -> Detector:
    return load()
