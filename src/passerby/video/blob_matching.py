"""Tying boxes to the foreground, as Vu and Chen (2016) do, so that a detector can run at a low threshold."""

import numpy as np

from passerby.arrays import Boxes, Mask
from passerby.boxes import Detections, centres, from_centres, iou

LEAST_FILL = 0.1
"""A box is dropped if less than this share of its middle is foreground."""
FITTING, MOST_ODDS = (0.3, 0.7), 100.0
"""As its IoU with a blob rises between these, its odds are multiplied by up to this."""
MIDDLE = 0.6, 0.9


def tied(people: Detections, blobs: Boxes, changed: Mask, cell: int) -> Detections:
    """`changed` has a value for each `cell` pixels, and the blobs are in pixels."""
    sums = np.pad(changed, ((1, 0), (1, 0))).cumsum(axis=0).cumsum(axis=1)
    middles = from_centres(centres(people.xyxy), people.xywh[:, 2:] * MIDDLE) / cell
    left, top, right, bottom = np.rint(middles).astype(int).clip(0, changed.shape[::-1] * 2).T
    filled = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    fit = np.interp(iou(people.xyxy, blobs).max(axis=1, initial=0), FITTING, (0, 1))
    weighed = people.confidence * MOST_ODDS**fit
    confidence = weighed / (weighed + 1 - people.confidence)
    kept = np.flatnonzero(filled > LEAST_FILL * (right - left) * (bottom - top))
    return Detections(people.xyxy, confidence)[kept[(-confidence[kept]).argsort(kind="stable")]]
