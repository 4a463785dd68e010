"""Deciding, in one image, which detections found a person."""

from dataclasses import dataclass

import numpy as np

from passerby.arrays import Boxes, Integers, Mask
from passerby.boxes import PERSON_ASPECT, Detections, areas, heights, intersections, iou, with_aspect
from passerby.labels.dataset import Sample


@dataclass(frozen=True)
class Protocol:
    """The rules of matching. The defaults are the Caltech benchmark's (Dollar et al., PAMI 2012)."""

    min_iou: float = 0.5
    min_person_height: float = 50
    """Shorter people become ignore regions."""
    min_detection_height: float = 40
    """Shorter detections count neither way."""
    aspect: float | None = PERSON_ASPECT
    """The width over height that people and detections are given; None leaves them as they are."""
    min_ignored_share: float = 0.5
    """How much of an unmatched detection must lie in one ignore region for it to count neither way."""

    def standardised(self, boxes: Boxes) -> Boxes:
        return boxes if self.aspect is None else with_aspect(boxes, self.aspect)


PEDESTRIAN = Protocol()

PLAIN_IOU = Protocol(min_person_height=0, min_detection_height=0, aspect=None)
"""Boxes as they are, at any size. The labels' own ignore regions still hold."""


@dataclass(frozen=True, eq=False)
class Matches:
    """What became of each detection, in the order given."""

    person: Integers
    """The row of `sample.people` that each detection took, or -1."""
    ignored: Mask
    """The detections that count neither way."""
    counted: Mask
    """For each row of `sample.people`, whether the protocol wants that person found."""

    @property
    def hit(self) -> Mask:
        return self.person >= 0

    @property
    def false_alarm(self) -> Mask:
        return ~self.hit & ~self.ignored


def match(sample: Sample, detections: Detections, protocol: Protocol = PEDESTRIAN) -> Matches:
    """By falling confidence, each detection takes the free person whom it overlaps best."""
    counted = heights(sample.people) >= protocol.min_person_height
    too_short = heights(detections.xyxy) < protocol.min_detection_height
    boxes = protocol.standardised(detections.xyxy)

    overlap = iou(boxes, protocol.standardised(sample.people))
    overlap[too_short] = -1
    overlap[:, ~counted] = -1
    person = np.full(len(detections), -1)
    candidates = np.flatnonzero((overlap >= protocol.min_iou).any(axis=1))
    for row in candidates[np.argsort(-detections.confidence[candidates], kind="stable")]:
        best = overlap[row].argmax()
        if overlap[row, best] >= protocol.min_iou:
            person[row] = best
            overlap[:, best] = -1

    shared = intersections(boxes, np.vstack([sample.ignore, sample.people[~counted]]))
    inside = ((shared > 0) & (shared >= protocol.min_ignored_share * areas(boxes)[:, None])).any(axis=1)
    return Matches(person, too_short | (inside & (person < 0)), counted)
