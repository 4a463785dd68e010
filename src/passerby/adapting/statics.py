"""What looks like a person and does not move: held back if it may be one, a fixture if the user says not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.adapting.stills import Still
from passerby.arguments import spread
from passerby.arrays import Array, Boxes, Mask, Pixels
from passerby.boxes import Detections, as_boxes, iou
from passerby.detection.adaptable import Adaptable
from passerby.detection.detector import Detector
from passerby.detection.fixtures import NEAR, Fixtures
from passerby.detection.pyramid import Pyramid
from passerby.threads import ordered_map

FAINT = 0.02
"""The least confidence that is looked at. What is faint now may be strong in another light."""
DOUBTFUL, DOUBTFUL_SHARE = 0.2, 0.2
"""A place may hold a person if it is this confident in the background, or in this share of the frames."""
LOOKED_AT = 60
"""Frames."""
MAX_FIXTURES = 500
PASSES = 5
"""With one box gone, a weaker one that it had swallowed can show."""


@dataclass(frozen=True, eq=False)
class Empty:
    """A frame with nobody in it, or with nobody in one box of it."""

    pixels: Pixels
    where: str
    box: Array | None = None


def is_background(boxes: Boxes, frame: Pyramid, background: Pyramid) -> Mask:
    """Which boxes show the same in the frame as in the background."""
    return Fixtures().with_more(background, boxes).cover(frame, boxes)


def declared(boxes: Boxes, empty: Empty, background: Pyramid) -> Mask:
    """Which boxes of the background this frame says are not people."""
    same = is_background(boxes, Pyramid(empty.pixels), background)
    return same if empty.box is None else same & (iou(boxes, empty.box[None])[:, 0] > 0.5)


def held_back(
    detector: Detector,
    stills: Sequence[Still],
    background: Pyramid,
    bounds: tuple[float, float],
    threads: int | None,
) -> Detections:
    """What fires on the background itself, or on it in many of the frames."""

    def unmoved(still: Still) -> Detections:
        found = detector.search(pyramid := Pyramid(still.pixels), *bounds, None, DOUBTFUL)
        return found[is_background(found.xyxy, pyramid, background)]

    strong = list(ordered_map(unmoved, spread(stills, LOOKED_AT), threads if detector.is_thread_safe else 1))
    boxes = np.vstack([as_boxes(), *(found.xyxy for found in strong)])
    confidence = np.concatenate([[], *(found.confidence for found in strong)])
    held = detector.search(background, *bounds, None, DOUBTFUL)
    support = np.sum([(iou(boxes, found.xyxy) > 0.5).any(axis=1) for found in strong], axis=0, dtype=int)
    for row in np.argsort(-support, kind="stable"):
        if support[row] >= DOUBTFUL_SHARE * len(strong) and not (iou(boxes[[row]], held.xyxy) > 0.5).any():
            held = Detections(np.vstack([held.xyxy, boxes[row]]), np.append(held.confidence, confidence[row]))
    return held


def find_fixtures(
    detector: Adaptable, empties: Sequence[Empty], low: float, high: float
) -> tuple[Fixtures, list[tuple[Empty, Array]]]:
    """The detector's fixtures, with enough more that nothing fires where nobody is; and the new ones."""
    fixtures, new = detector.fixtures, []
    for empty in empties:
        pyramid = Pyramid(empty.pixels)
        boxes = as_boxes(() if empty.box is None else empty.box)
        for _ in range(PASSES):
            known, fixtures = (
                len(fixtures),
                fixtures.with_more(pyramid, boxes[: MAX_FIXTURES - len(fixtures)]),
            )
            new += [(empty, box) for box in fixtures.boxes[known:]]
            found = detector.with_fixtures(fixtures).search(pyramid, low, high)
            boxes = found.xyxy[(found.confidence >= FAINT) & (found.xywh[:, 2:] >= 1).all(axis=1)]
            if empty.box is not None:
                boxes = boxes[iou(boxes, empty.box[None])[:, 0] > NEAR]
            if not len(boxes):
                break
    return fixtures, new
