"""Boxes, their geometry, and the one type that holds detections."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from passerby.arrays import Boxes, Floats, Integers, Mask
from passerby.errors import UsageError

PERSON_ASPECT = 0.41
"""Mean width over height of a walking person (Dollar et al., PAMI 2012)."""
HEIGHT_SLACK = 1.25
"""A box may be this many times shorter or taller than the heights searched, as boxes are never exact."""
_FARTHEST = 1e9


def as_boxes(rows: ArrayLike = ()) -> Boxes:
    """Rows of four numbers as an (n, 4) array; no rows give an empty one."""
    return np.asarray(rows, dtype=np.float64).reshape(-1, 4)


def from_xywh(rows: ArrayLike) -> Boxes:
    """Corner boxes from rows of left, top, width, height."""
    xywh = as_boxes(rows)
    return np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])


def from_centres(centre: Floats, size: Floats) -> Boxes:
    """Corner boxes from (n, 2) centres and (n, 2) widths and heights."""
    half = size / 2
    return np.concatenate([centre - half, centre + half], axis=1, dtype=np.float64)


def centres(boxes: Boxes) -> Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def heights(boxes: Boxes) -> Floats:
    return boxes[:, 3] - boxes[:, 1]


def areas(boxes: Boxes) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * heights(boxes)


def with_aspect(boxes: Boxes, aspect: float = PERSON_ASPECT) -> Boxes:
    """The same centres and heights, with each width set to `aspect` times the height."""
    return from_centres(centres(boxes), heights(boxes)[:, None] * np.array([aspect, 1.0]))


def widened(boxes: Boxes, factor: float) -> Boxes:
    """The boxes in an image that is `factor` times as wide, and as tall."""
    return boxes * [factor, 1, factor, 1]


def intersections(first: Boxes, second: Boxes) -> Floats:
    """The area that each pair shares, shaped (len(first), len(second))."""
    low = np.maximum(first[:, None, :2], second[None, :, :2])
    high = np.minimum(first[:, None, 2:], second[None, :, 2:])
    shared: Floats = np.clip(high - low, 0, None).prod(axis=2)
    return shared


def iou(first: Boxes, second: Boxes) -> Floats:
    """Intersection over union of each pair, shaped (len(first), len(second))."""
    shared = intersections(first, second)
    union = areas(first)[:, None] + areas(second)[None, :] - shared
    return shared / np.maximum(union, np.finfo(np.float64).tiny)


@dataclass(frozen=True, eq=False, init=False)
class Detections:
    """People in one image as parallel arrays, made from arrays or plain lists. `Detections()` is nobody.

    Index it as you would an array: `people[people.confidence > 0.9]`, `people[:3]`, `people[0]`.
    """

    xyxy: Boxes
    confidence: NDArray[np.float64]
    tracker_id: Integers | None
    """From 1, if the people are tracked."""

    def __init__(
        self, xyxy: ArrayLike = (), confidence: ArrayLike | None = None, tracker_id: ArrayLike | None = None
    ) -> None:
        """Boxes without confidences are certain."""
        try:
            boxes = np.asarray(xyxy, np.float64, order="C")
            boxes = boxes.reshape(0, 4) if boxes.shape == (0,) else boxes
            scores = (
                np.ones(boxes.shape[:1])
                if confidence is None
                else np.asarray(confidence, np.float64, order="C")
            )
            ids = None if tracker_id is None else np.asarray(tracker_id, np.int64)
        except (TypeError, ValueError) as error:
            raise UsageError(f"Detections are made of numbers, in rows of one length ({error}).") from None
        if scores.ndim != 1 or boxes.shape != (*scores.shape, 4):
            raise UsageError(f"expected (n, 4) boxes and n confidences, got {boxes.shape} and {scores.shape}")
        if ids is not None and ids.shape != scores.shape:
            raise UsageError(f"expected {len(scores)} tracker ids, got {ids.shape}")
        self.__dict__.update(xyxy=boxes, confidence=scores, tracker_id=ids)

    @property
    def xywh(self) -> Boxes:
        """Rows of left, top, width, height."""
        return np.hstack([self.xyxy[:, :2], self.xyxy[:, 2:] - self.xyxy[:, :2]])

    def widened(self, factor: float) -> Detections:
        """The same people in an image that is `factor` times as wide, and as tall."""
        return (
            self if factor == 1 else Detections(widened(self.xyxy, factor), self.confidence, self.tracker_id)
        )

    def __len__(self) -> int:
        return len(self.confidence)

    def __getitem__(self, index: int | slice | Sequence[int] | Integers | Mask) -> Detections:
        rows: Any = [index] if isinstance(index, int | np.integer) else index
        ids = None if self.tracker_id is None else self.tracker_id[rows]
        return Detections(self.xyxy[rows], self.confidence[rows], ids)


def checked_detections(given: Any, origin: str) -> Detections:
    """From anything with `xyxy` and `confidence`. `origin` starts each message, such as "f returned"."""
    if getattr(given, "xyxy", None) is None or getattr(given, "confidence", None) is None:
        raise UsageError(f"{origin} {type(given).__name__}. Use passerby.Detections(boxes, confidences).")
    people = Detections(given.xyxy, given.confidence)
    if not (abs(people.xyxy) <= _FARTHEST).all() or (people.xyxy[:, 2:] < people.xyxy[:, :2]).any():
        raise UsageError(f"{origin} a box that is reversed or not finite. Give x1, y1, x2, y2 in pixels.")
    if not ((people.confidence >= 0) & (people.confidence <= 1)).all():
        raise UsageError(f"{origin} a confidence outside 0 to 1. Scale the scores to that range.")
    return people
