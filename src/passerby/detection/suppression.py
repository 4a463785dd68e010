"""Merging the many windows that fire on one person."""

import numpy as np
from pydantic import Field

from passerby.arrays import Array, Boxes, Floats
from passerby.jit import kernel
from passerby.parts import Settings


class Suppression(Settings):
    """Best first, each box swallows the weaker ones that it overlaps, and moves to their weighted mean."""

    max_iou: float = Field(default=0.4, gt=0, le=1)
    max_cover: float = Field(default=0.7, gt=0, le=1)
    """The share of the smaller box that two may have in common. It removes legs found as small people."""
    vote_iou: float = Field(default=0.6, gt=0, le=1)
    """Swallowed boxes that overlap this much take part in the mean,"""
    vote_scale: float = Field(default=1.0, gt=0)
    """each weighing e times less for this much less score."""

    def apply(self, boxes: Boxes, scores: Floats) -> tuple[Boxes, Floats]:
        """The boxes that are left and their scores, best first."""
        order = np.argsort(-scores, kind="stable")
        boxes, scores = np.ascontiguousarray(boxes[order]), scores[order].astype(np.float64)
        kept = np.ones(len(boxes), np.bool_)
        _suppress(boxes, scores, self.max_iou, self.max_cover, self.vote_iou, self.vote_scale, kept)
        return boxes[kept], scores[kept]


@kernel
def _suppress(
    boxes: Array,
    scores: Array,
    max_iou: float,
    max_cover: float,
    vote_iou: float,
    vote_scale: float,
    kept: Array,
) -> None:
    """Clear kept (n,) for the swallowed boxes (n, 4), sorted by falling scores (n,); move the others."""
    for i in range(len(boxes)):
        if not kept[i]:
            continue
        left, top, right, bottom = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        area, total = (right - left) * (bottom - top), 1.0
        for j in range(i + 1, len(boxes)):
            across = min(right, boxes[j, 2]) - max(left, boxes[j, 0])
            down = min(bottom, boxes[j, 3]) - max(top, boxes[j, 1])
            if across <= 0 or down <= 0 or not kept[j]:
                continue
            shared, other = across * down, (boxes[j, 2] - boxes[j, 0]) * (boxes[j, 3] - boxes[j, 1])
            iou = shared / (area + other - shared)
            kept[j] = iou <= max_iou and shared <= max_cover * min(area, other)
            if not kept[j] and iou > vote_iou:
                weight = np.exp((scores[j] - scores[i]) / vote_scale)
                total += weight
                for side in range(4):
                    boxes[i, side] += (boxes[j, side] - boxes[i, side]) * weight / total
