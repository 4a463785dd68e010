"""Boxes, their geometry, and the one type that holds detections."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from passerby.arrays import Boxes, Floats, Integers, Mask

PERSON_ASPECT = 0.41
"""Mean width over height of a walking person (Dollar et al., PAMI 2012)."""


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


@dataclass(frozen=True, eq=False)
class Detections:
    """People in one image as parallel arrays, best first. `Detections()` is nobody.

    Index it as you would an array: `people[people.confidence > 0.9]`, `people[:3]`, `people[0]`.
    """

    xyxy: Boxes = field(default_factory=as_boxes)
    confidence: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    tracker_id: Integers | None = None
    """From 1, if the people are tracked."""

    def __post_init__(self) -> None:
        if self.confidence.ndim != 1 or self.xyxy.shape != (len(self.confidence), 4):
            raise ValueError(
                f"expected (n, 4) boxes and n confidences, got {self.xyxy.shape} and {self.confidence.shape}"
            )
        if self.tracker_id is not None and self.tracker_id.shape != self.confidence.shape:
            raise ValueError(f"expected {len(self)} tracker ids, got {self.tracker_id.shape}")

    @property
    def xywh(self) -> Boxes:
        """Rows of left, top, width, height."""
        return np.hstack([self.xyxy[:, :2], self.xyxy[:, 2:] - self.xyxy[:, :2]])

    def __len__(self) -> int:
        return len(self.confidence)

    def __getitem__(self, index: int | slice | Integers | Mask) -> Detections:
        rows = np.atleast_1d(np.arange(len(self))[index])
        ids = None if self.tracker_id is None else self.tracker_id[rows]
        return Detections(self.xyxy[rows], self.confidence[rows], ids)
