"""Deciding, frame by frame, which windows of a fixed camera are worth scanning."""

import math

import numpy as np

from passerby.arrays import Integers, Mask
from passerby.boxes import Detections, as_boxes, iou
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.grid import Levels
from passerby.video.background import Background
from passerby.video.regions import Sweep, around_blobs, around_people, blobs

GRID_PERSON = 10
"""The background's grid is the coarsest halving on which the smallest person is this tall."""
WATCH_CONFIDENCE, WATCH_SECONDS = 0.2, 1.0
"""A place stays watched this long after a box this confident. The user's threshold has no part in it."""
MAX_CHANGED_SHARE, MAX_GAIN = 0.4, 1.2
"""Beyond either, the scene or its light is no longer the one that was learned."""
SETTLE_SECONDS = 0.5
MAX_COST = 0.7
"""Regions that would cost more than this share of the whole frame are not worth the risk."""


class Gate:
    """For frames of one size. With `fall_back`, it scans whole frames while the background does not hold."""

    def __init__(self, levels: Levels, smallest: float, fall_back: bool) -> None:
        self.levels, self._smallest, self._fall_back = levels, smallest, fall_back
        self._halvings = max(int(math.log2(smallest / GRID_PERSON)), 0)
        self._whole_cost = levels.cost(levels.whole())
        self._sweep = Sweep(levels)
        self._background: Background | None = None
        self.changed: Mask | None = None
        """What was not background in the last frame, on a coarse grid."""
        self._unsettled = 0.0
        self._watched, self._unseen = as_boxes(), np.empty(0)

    def blocks(self, pyramid: Pyramid, seconds: float) -> Integers | None:
        """The blocks of windows to scan in a frame that is `seconds` after the last; None for all."""
        small, cell = pyramid.halving(self._halvings), 2**self._halvings
        self._unseen += seconds
        if self._background is None:
            self._background = Background(small)
            return None
        changed, gain = self._background.update(small, seconds)
        self.changed = changed
        self._unsettled -= seconds
        if np.count_nonzero(changed) > MAX_CHANGED_SHARE * changed.size or not 1 / MAX_GAIN < gain < MAX_GAIN:
            self._background, self._unsettled = Background(small), SETTLE_SECONDS
        if self._fall_back and self._unsettled > 0:
            return None
        moving = around_blobs(blobs(changed, self._smallest / cell) * cell, self._smallest)
        blocks = self.levels.covering(
            np.vstack([moving, around_people(self._watched), self._sweep.advance(seconds)])
        )
        return None if self._fall_back and self.levels.cost(blocks) > MAX_COST * self._whole_cost else blocks

    def watch(self, found: Detections) -> None:
        """Note what the scan found, so that people who stand still are not lost."""
        boxes = found.xyxy[found.confidence >= WATCH_CONFIDENCE]
        kept = (self._unseen < WATCH_SECONDS) & (iou(self._watched, boxes).max(axis=1, initial=0) < 0.3)
        self._watched = np.vstack([boxes, self._watched[kept]])
        self._unseen = np.append(np.zeros(len(boxes)), self._unseen[kept])
