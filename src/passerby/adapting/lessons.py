"""What a network is to learn from each frame: who is a person, and where there may be one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from passerby.adapting.statics import Empty, is_background
from passerby.adapting.stills import Still
from passerby.arguments import spread
from passerby.arrays import Boxes
from passerby.boxes import as_boxes, centres, from_centres, iou
from passerby.detection.detector import Detector
from passerby.detection.pyramid import Pyramid
from passerby.video.background import Background
from passerby.video.blobs import blobs
from passerby.video.gating import grid_halvings

SAME_PERSON = 0.5
MOST_EMPTIES = 20
HALO = 1.3
"""A person accounts for the motion within this many times their box."""


def with_doubts(still: Still, boxes: Boxes) -> Still:
    """Those of the boxes that are none of its people become regions to ignore."""
    unknown = iou(boxes, still.people).max(axis=1, initial=0) < SAME_PERSON
    return replace(still, others=np.vstack([still.others, boxes[unknown]]))


def only_background_as_negatives(still: Still, background: Pyramid, low: float) -> Still:
    """For labels that may leave people out: whatever else differs from the background is ignored."""
    halvings = grid_halvings(low)
    changed, _ = Background(background.halving(halvings)).update(Pyramid(still.pixels).halving(halvings), 0)
    halos = from_centres(centres(still.people), HALO * (still.people[:, 2:] - still.people[:, :2]))
    for left, top, right, bottom in np.rint(halos / 2**halvings).astype(int).clip(0):
        changed[top:bottom, left:right] = False
    moving = blobs(changed, low / 2**halvings) * 2**halvings
    return replace(still, others=np.vstack([still.others, moving]))


def sparing_the_moving(
    still: Still, pupil: Detector, background: Pyramid, bounds: tuple[float, float], confidence: float
) -> Still:
    """Where the pupil is this sure of somebody who moves, it is not told that it is wrong."""
    pyramid = Pyramid(still.pixels)
    boxes = pupil.search(pyramid, *bounds, None, confidence).xyxy
    return with_doubts(still, boxes[~is_background(boxes, pyramid, background)])


def of_empties(empties: Sequence[Empty]) -> Iterator[Still]:
    """Frames of nobody are all background. Of one with a marked box, the rest is ignored."""
    for each in spread([own for own in empties if own.box is None], MOST_EMPTIES):
        yield Still(each.pixels, each.where)
    for each in empties:
        if each.box is not None:
            (left, top, right, bottom), (height, width) = each.box, each.pixels.shape[:2]
            around = (
                [0, 0, left, height],
                [right, 0, width, height],
                [0, 0, width, top],
                [0, bottom, width, height],
            )
            yield Still(each.pixels, each.where, others=as_boxes(around))
