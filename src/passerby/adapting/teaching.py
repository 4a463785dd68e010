"""Fine-tuning a network on one camera, and proving on held-out footage that it is the better for it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from passerby.adapting.stills import Example, Still
from passerby.boxes import Detections, iou
from passerby.detection.convnet.detector import NetworkDetector
from passerby.detection.convnet.recipe import Schedule, Variation
from passerby.detection.convnet.weights import Weights
from passerby.detection.detector import Detector
from passerby.detection.pyramid import Pyramid
from passerby.evaluation import PLAIN_IOU, curve, match
from passerby.labels.dataset import Sample
from passerby.threads import ordered_map
from passerby.training.corpus import Report

HELD_OUT = 0.2
"""The share of the people, and of the frames, that the last part of the footage must hold."""
LEAST_PEOPLE = 20
"""Boxes. With fewer before that part, there is too little to learn from."""
MOST_STEPS, CROPS_PER_PERSON, STEP = 600, 100, 64
DISTANCE, MOST_RATE = 0.05, 0.005
"""The learning rate is the first over the root of the steps, so that a short run gets as far."""
VARIATION = Variation(tilt=6, overhead_share=0.05, dark_share=0.2, grey_share=0.2, hidden_share=0.05)
"""Darkness, grey and mosaics of every size stand in for the night, the children and the crowds to come."""


@dataclass(frozen=True)
class Proof:
    """Two models on the held-out frames, against the labels."""

    before: float
    after: float
    """F1, in per cent."""
    gained: Sequence[Example]
    """People who are now found, and false alarms that are gone."""
    lost: Sequence[Example]
    """The reverse."""


def split(stills: Sequence[Still]) -> tuple[Sequence[Still], Sequence[Still]]:
    """The frames to learn from, and the last part."""
    people = np.array([len(still.people) for still in stills])
    cut = min(
        int(people.cumsum().searchsorted((1 - HELD_OUT) * people.sum(), "right")),
        int((1 - HELD_OUT) * len(stills)),
    )
    return stills[:cut], stills[cut:]


def teach(base: NetworkDetector, lessons: Sequence[Still], threads: int | None, report: Report) -> Weights:
    from passerby.training.convnet.images import prepared, store_images
    from passerby.training.convnet.trainer import fine_tuned  # it needs the extra

    people = sum(len(still.people) for still in lessons)
    steps = min(math.ceil(people * CROPS_PER_PERSON / STEP), MOST_STEPS)
    schedule = Schedule(steps=steps, learning_rate=min(DISTANCE / math.sqrt(steps), MOST_RATE), decay=0)
    recipe = base.recipe.model_copy(update={"training": schedule, "augment": VARIATION})
    read = ordered_map(lambda own: prepared(own.pixels, own.people, own.others), lessons, threads)
    return fine_tuned(recipe, base.weights, store_images(read, len(lessons), report), threads, report)


def prove(
    models: tuple[Detector, Detector],
    stills: Sequence[Still],
    bounds: tuple[float, float],
    threads: int | None,
) -> Proof:
    samples = [Sample(Path(), still.where, 0, still.people, still.others) for still in stills]

    def detect(still: Still) -> list[Detections]:
        pyramid = Pyramid(still.pixels)
        return [model.search(pyramid, *bounds, None, 0.5) for model in models]

    found = list(ordered_map(detect, stills, threads))
    before, after = (100 * curve(samples, own, PLAIN_IOU).at(0.5).f1 for own in zip(*found, strict=True))
    gained, lost = list[Example](), list[Example]()
    for still, sample, (old, new) in zip(stills, samples, found, strict=True):
        gained += _better(still, sample, new, old)
        lost += _better(still, sample, old, new)
    return Proof(round(before, 1), round(after, 1), gained, lost)


def _better(still: Still, sample: Sample, own: Detections, other: Detections) -> Iterator[Example]:
    ours, theirs = match(sample, own, PLAIN_IOU), match(sample, other, PLAIN_IOU)
    for person in sorted({*ours.person} - {*theirs.person, -1}):
        yield Example(still.pixels, still.where, still.people[person], "person")
    alarms = other.xyxy[theirs.false_alarm]
    for box in alarms[iou(alarms, own.xyxy).max(axis=1, initial=0) < PLAIN_IOU.min_iou]:
        yield Example(still.pixels, still.where, box, "false alarm")
