"""Explaining any detector by hiding parts of a box (Zeiler and Fergus, ECCV 2014)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from passerby.arrays import Boxes, Floats, Regions
from passerby.boxes import HEIGHT_SLACK, Detections, heights, iou
from passerby.detection.evidence.result import (
    FOUND,
    SAME,
    Explanation,
    StageEvidence,
    Verdict,
    chance_text,
    outside_heights,
)
from passerby.detection.pyramid import Pyramid

Search: TypeAlias = Callable[[Pyramid, float, float, Regions | None], Detections]

PARTS = 18
"""About so many, near square: 6 rows of 3 for somebody upright. Each costs one search."""
MARGIN = 0.12
"""In the box's heights: what is shown around it, and whose mean colour hides a part."""
CONTEXT = 0.5
"""Likewise: what the detector is asked to search around it."""
ESTIMATE = "The map is an estimate: it shows how far the confidence fell as each part of the box was hidden."


def explain_by_occlusion(
    search: Search, pyramid: Pyramid, boxes: list[Boxes] | None, low: float, high: float, threshold: float
) -> list[Explanation]:
    occlusion = _Occlusion(search, pyramid, low, high, threshold)
    people = search(pyramid, low, high, None)
    asked = people.xyxy[people.confidence >= threshold] if boxes is None else boxes
    return [occlusion.explain(box, people) for box in asked]


@dataclass(frozen=True)
class _Occlusion:
    search: Search
    pyramid: Pyramid
    low: float
    high: float
    threshold: float

    def explain(self, box: Boxes, people: Detections) -> Explanation:
        overlaps = iou(box[None], people.xyxy)[0]
        near = np.flatnonzero(overlaps >= FOUND)
        if not len(near):
            outside = outside_heights(heights(box[None])[0], self.low, self.high, HEIGHT_SLACK)
            verdict = Verdict.OUT_OF_RANGE if outside else Verdict.NOT_FOUND
            reason = f"{outside or 'The model has no candidate there.'} There is no score to estimate from."
            stage = _evidence(box, 0.0, box[None], np.zeros(1))
            return Explanation.of(self.pyramid, box, verdict, reason, [stage], is_estimate=True)
        row = overlaps.argmax() if overlaps.max() >= SAME else near[0]
        own, confidence = people.xyxy[row], float(people.confidence[row])
        if confidence >= self.threshold:
            verdict, reason = Verdict.DETECTED, f"Found with confidence {chance_text(confidence)}."
        else:
            verdict = Verdict.BELOW_THRESHOLD
            reason = f"Its confidence, {chance_text(confidence)}, is below {self.threshold:g}."
        stage = _evidence(own, confidence, *self._falls(own))
        facts: dict[str, Any] = {"confidence": confidence, "detection": own, "is_estimate": True}
        return Explanation.of(self.pyramid, box, verdict, f"{reason} {ESTIMATE}", [stage], **facts)

    def _falls(self, box: Boxes) -> tuple[Boxes, Floats]:
        """The parts, and what hiding each one costs. Every search, the first too, is of the same region."""
        region = np.array([[*_grown(box, CONTEXT), self.low, self.high]])
        pixels, parts = self.pyramid.pixels.copy(), _parts(box)

        def confidence() -> float:
            found = self.search(Pyramid(pixels), self.low, self.high, region)
            return float(found.confidence[iou(box[None], found.xyxy)[0] >= FOUND].max(initial=0))

        unhidden, falls = confidence(), []
        colour = pixels[_slices(_grown(box, MARGIN))].mean(axis=(0, 1))
        for place in map(_slices, parts):
            pixels[place] = colour
            falls.append(unhidden - confidence())
            pixels[place] = self.pyramid.pixels[place]
        return parts, np.array(falls)


def _evidence(box: Boxes, confidence: float, parts: Boxes, falls: Floats) -> StageEvidence:
    """Falls need not add up to the confidence. The constant is whatever they leave over."""
    total = float(falls.sum())
    families, extent = {"hidden parts": total}, _grown(box, MARGIN)
    return StageEvidence("occlusion", box, extent, falls, parts, families, confidence - total, None, None)


def _parts(box: Boxes) -> Boxes:
    width, height = box[2:] - box[:2]
    columns = int(np.clip(round(np.sqrt(PARTS * width / height)), 2, PARTS // 2))
    xs, ys = np.linspace(box[0], box[2], columns + 1), np.linspace(box[1], box[3], PARTS // columns + 1)
    return np.array([[x1, y1, x2, y2] for y1, y2 in pairwise(ys) for x1, x2 in pairwise(xs)])


def _grown(box: Boxes, share: float) -> Boxes:
    return np.asarray(box + share * (box[3] - box[1]) * np.array([-1, -1, 1, 1]))


def _slices(box: Boxes) -> tuple[slice, slice]:
    left, top = np.floor(box[:2]).clip(0).astype(int)
    right, bottom = np.ceil(box[2:]).astype(int)
    return slice(top, bottom), slice(left, right)
