"""Deciding, frame by frame, where a fixed camera's picture is worth searching, and for what heights."""

import math

import numpy as np

from passerby.arrays import Array, Mask, Regions
from passerby.boxes import Detections, as_boxes
from passerby.detection.pyramid import Pyramid
from passerby.video.background import Background
from passerby.video.blob_matching import tied
from passerby.video.blobs import blobs
from passerby.video.regions import Sweep, Watch, around_blobs
from passerby.video.settings import Motion

GRID_PERSON = 10
"""The background's grid is the coarsest halving on which the smallest person is this tall."""
MAX_CHANGED_SHARE, MAX_GAIN = 0.4, 1.2
"""Beyond either, the scene or its light is no longer the one that was learned."""
SETTLE_SECONDS = 0.5


def grid_halvings(low: float) -> int:
    return max(int(math.log2(low / GRID_PERSON)), 0)


class Gate:
    """For frames of one size. With "auto", it asks for whole frames while the background changes."""

    def __init__(self, shape: tuple[int, int], low: float, high: float, motion: Motion) -> None:
        self._low, self._motion, self._blobs = float(low), motion, as_boxes()
        self._halvings = grid_halvings(low)
        self._sweep = Sweep(shape, low, high)
        self._background: Background | None = None
        self._first: Array | None = None
        self._unsettled = 0.0
        self.watch = Watch()
        """Tell it what each search found."""
        self.changed: Mask | None = None
        """What was not background in the last frame, on a coarse grid."""

    def regions(self, pyramid: Pyramid, seconds: float) -> Regions | None:
        """What to search in a frame that is `seconds` after the last; None for all of it."""
        small, cell, watched = pyramid.halving(self._halvings), 2**self._halvings, self.watch.advance(seconds)
        if self._first is None:  # no model yet, as the search may still refuse frames of this size
            self._first = small.copy()
            return None
        self._background = self._background or Background(self._first)
        changed, gain = self._background.update(small, seconds)
        self.changed = changed
        self._unsettled -= seconds
        if np.count_nonzero(changed) > MAX_CHANGED_SHARE * changed.size or not 1 / MAX_GAIN < gain < MAX_GAIN:
            self._background, self._unsettled = Background(small), SETTLE_SECONDS
        if self._motion == "auto" and self._unsettled > 0:
            return None
        self._blobs = blobs(changed, self._low / cell) * cell
        moving = around_blobs(self._blobs, self._low, pyramid.shape)
        return (
            moving
            if self._motion == "blobs"
            else np.concatenate([moving, watched, self._sweep.advance(seconds)])
        )

    def tie(self, people: Detections, offset: tuple[int, int]) -> Detections:
        """For "blobs". `offset` is how far the last frame was from the steadied one."""
        if self.changed is None:
            return people
        still = Detections(people.xyxy - offset * 2, people.confidence)
        still = tied(still, self._blobs, self.changed, 2**self._halvings)
        return Detections(still.xyxy + offset * 2, still.confidence)
