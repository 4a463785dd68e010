"""Merging the many windows that fire on one person."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from passerby.arrays import Array, Boxes, Floats, Integers
from passerby.jit import kernel
from passerby.parts import Settings

_GONE, _COVERED, _KEPT = range(3)


class Candidates(NamedTuple):
    boxes: Boxes
    scores: Floats


class Suppression(Settings):
    """Best first, each box swallows the weaker ones that it overlaps, and moves to their weighted mean."""

    max_iou: float = Field(default=0.4, gt=0, le=1)
    max_cover: float = Field(default=0.7, gt=0, le=1)
    """The share of the smaller box that two may have in common. It removes legs found as small people."""
    cover_penalty: float | None = Field(default=None, gt=0, le=1e9)
    """If given, a box that is only covered loses this much score but stays: it may be a second person."""
    vote_iou: float = Field(default=0.6, gt=0, le=1)
    """Swallowed boxes that overlap this much take part in the mean,"""
    vote_scale: float = Field(default=1.0, gt=0)
    """each weighing e times less for this much less score."""

    def apply(self, boxes: Boxes, scores: Floats, groups: Integers | None = None) -> tuple[Boxes, Floats]:
        """The boxes that are left and their scores, best first. Boxes of one group leave each other alone."""
        order = (-scores).argsort(kind="stable")
        boxes, scores = boxes.take(order, axis=0), scores.take(order).astype(np.float64)
        fates, groups = np.full(len(order), _KEPT), order if groups is None else groups[order]
        overlaps, votes = (self.max_iou, self.max_cover), (self.vote_iou, self.vote_scale)
        count = _suppress(boxes, scores, groups, *overlaps, self.cover_penalty or 0.0, *votes, fates)
        kept = (-scores[:count]).argsort(kind="stable") if self.cover_penalty else slice(count)
        return boxes[kept], scores[kept]


@kernel
def _suppress(
    boxes: Array,
    scores: Array,
    groups: Array,
    max_iou: float,
    max_cover: float,
    penalty: float,
    vote_iou: float,
    vote_scale: float,
    fates: Array,
) -> int:
    """Of boxes (n, 4), sorted by falling scores (n,), move those that stay to the front, and count them."""
    count, covered = 0, _COVERED if penalty else _GONE
    for i in range(len(boxes)):
        if fates[i] == _GONE:
            continue
        left, top, right, bottom = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        area, total = (right - left) * (bottom - top), 1.0
        for j in range(i + 1, len(boxes)):
            across = min(right, boxes[j, 2]) - max(left, boxes[j, 0])
            down = min(bottom, boxes[j, 3]) - max(top, boxes[j, 1])
            if across <= 0 or down <= 0 or fates[j] == _GONE or groups[i] == groups[j]:
                continue
            shared, other = across * down, (boxes[j, 2] - boxes[j, 0]) * (boxes[j, 3] - boxes[j, 1])
            iou = shared / (area + other - shared)
            if iou > max_iou and fates[i] >= fates[j]:
                fates[j] = _GONE
            elif shared > max_cover * min(area, other) and fates[i] == _KEPT:
                fates[j] = covered
            if fates[j] == _GONE and iou > vote_iou:
                weight = np.exp((scores[j] - scores[i]) / vote_scale)
                total += weight
                for side in range(4):
                    boxes[i, side] += (boxes[j, side] - boxes[i, side]) * weight / total
        for side in range(4):
            boxes[count, side] = boxes[i, side]
        scores[count] = scores[i] - (penalty if fates[i] == _COVERED else 0.0)
        count += 1
    return count
