"""Choosing the windows that teach what this camera's people and its background look like."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from passerby.adapting.statics import is_background
from passerby.adapting.stills import Example, Still
from passerby.adapting.tuning import Vectors, examples, windows
from passerby.arrays import Boxes, Floats, Mask, Pixels
from passerby.boxes import areas, heights, intersections, iou, with_aspect
from passerby.detection.perspective import feet
from passerby.detection.pyramid import Pyramid
from passerby.detection.trained import TrainedDetector
from passerby.threads import ordered_map
from passerby.training.mining import random_boxes

ON_PERSON = 0.6
"""The IoU from which a window is an example of the person."""
MAX_SHARED = 0.1
"""Background shares at most this much of the smaller box with anything that may be a person."""
PER_STILL = 20
RANDOM_WINDOWS, KEPT_WINDOWS = 2400, 600
"""Of the median frame. Those most like a person are kept."""


class TrainingExamples(NamedTuple):
    """Each has the people first and the background second."""

    examples: tuple[list[Vectors], list[Vectors]]
    shown: tuple[list[Example], list[Example]]
    """The background that scored highest comes first."""


def gather(
    detector: TrainedDetector,
    stills: Sequence[Still],
    given: Sequence[Still],
    background: Pixels,
    held_back: Boxes,
    bounds: tuple[float, float],
    threads: int | None,
) -> TrainingExamples:
    """Background is only what looks as it does in the median frame, so a person whom nobody boxed is none."""
    median = Pyramid(background)

    def learn(still: Still) -> tuple[list[Vectors], Vectors, Boxes]:
        pyramid, people = Pyramid(still.pixels), with_aspect(still.people[:PER_STILL])
        boxes, scores = windows(detector, pyramid, *bounds)
        hits = np.flatnonzero((iou(boxes, people) > ON_PERSON).any(axis=1))[:PER_STILL]
        free = np.flatnonzero(_clear_of(boxes, np.vstack([held_back, still.people, still.others])))[
            :PER_STILL
        ]
        free = free[is_background(boxes[free], pyramid, median)]
        positives = [
            examples(detector, pyramid, people, bounds[0]),
            examples(detector, pyramid, boxes[hits], bounds[0], scores[hits]),
        ]
        return positives, examples(detector, pyramid, boxes[free], bounds[0], scores[free]), boxes[free]

    training, hard = TrainingExamples(([], []), ([], [])), []
    every = [*given, *stills]
    for still, (positives, negatives, boxes) in zip(every, ordered_map(learn, every, threads), strict=True):
        training.examples[0].extend(positives)
        training.examples[1].append(negatives)
        training.shown[0].extend(Example(still.pixels, still.where, box) for box in still.people[:PER_STILL])
        hard += [
            (odds, Example(still.pixels, still.where, box))
            for odds, box in zip(negatives.odds, boxes, strict=True)
        ]
    anywhere = _random_background(detector, median, held_back, bounds)
    training.examples[1].append(examples(detector, median, anywhere, bounds[0]))
    training.shown[1].extend(shown for _, shown in sorted(hard, key=lambda pair: -pair[0]))
    training.shown[1].extend(Example(background, "the median frame", box) for box in anywhere)
    return training


def _random_background(
    detector: TrainedDetector, median: Pyramid, held_back: Boxes, bounds: tuple[float, float]
) -> Boxes:
    boxes = random_boxes(median.shape[::-1], *bounds, 10 * RANDOM_WINDOWS, np.random.default_rng(0))
    if detector.site and detector.site.perspective:
        boxes = boxes[detector.site.perspective.admits(*feet(boxes), heights(boxes))]
    boxes = boxes[_clear_of(boxes, held_back)][:RANDOM_WINDOWS]
    scores = detector.last_scores(detector.describe(median, boxes, bounds[0])) if len(boxes) else np.empty(0)
    return boxes[np.argsort(-scores, kind="stable")[:KEPT_WINDOWS]]


def _clear_of(boxes: Boxes, others: Boxes) -> Mask:
    smaller: Floats = np.minimum(areas(boxes)[:, None], areas(others))
    return np.asarray((intersections(boxes, others) <= MAX_SHARED * smaller).all(axis=1))
