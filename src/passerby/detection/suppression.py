"""Merging the many windows that fire on one person."""

import numpy as np
from pydantic import Field

from passerby.arrays import Array, Boxes, Floats
from passerby.jit import kernel
from passerby.parts import Settings

_GONE, _COVERED, _KEPT = range(3)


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

    def apply(self, boxes: Boxes, scores: Floats) -> tuple[Boxes, Floats]:
        """The boxes that are left and their scores, best first."""
        order = np.argsort(-scores, kind="stable")
        boxes, scores = np.ascontiguousarray(boxes[order]), scores[order].astype(np.float64)
        fates = np.full(len(boxes), _KEPT)
        covered = _GONE if self.cover_penalty is None else _COVERED
        _suppress(boxes, scores, self.max_iou, self.max_cover, covered, self.vote_iou, self.vote_scale, fates)
        scores -= (fates == _COVERED) * (self.cover_penalty or 0)
        kept = np.flatnonzero(fates != _GONE)
        kept = kept[np.argsort(-scores[kept], kind="stable")]
        return boxes[kept], scores[kept]


@kernel
def _suppress(
    boxes: Array,
    scores: Array,
    max_iou: float,
    max_cover: float,
    covered: int,
    vote_iou: float,
    vote_scale: float,
    fates: Array,
) -> None:
    """Set fates (n,) for boxes (n, 4), sorted by falling scores (n,), and move those that stay."""
    for i in range(len(boxes)):
        if fates[i] == _GONE:
            continue
        left, top, right, bottom = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        area, total = (right - left) * (bottom - top), 1.0
        for j in range(i + 1, len(boxes)):
            across = min(right, boxes[j, 2]) - max(left, boxes[j, 0])
            down = min(bottom, boxes[j, 3]) - max(top, boxes[j, 1])
            if across <= 0 or down <= 0 or fates[j] == _GONE:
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
