from pathlib import Path

import numpy as np
import pytest

from passerby.boxes import Detections, as_boxes
from passerby.evaluation import PLAIN_IOU, Protocol, match
from passerby.labels import Sample

PERSON = (0, 0, 41, 100)


def outcome(people, boxes, ignore=(), protocol=None, confidence=None):
    sample = Sample(Path("a.jpg"), "a.jpg", people=as_boxes(people), ignore=as_boxes(ignore))
    scores = np.array(confidence or range(len(boxes), 0, -1), dtype=float)
    matches = match(sample, Detections(as_boxes(boxes), scores), protocol or Protocol())
    assert (matches.hit.astype(int) + matches.false_alarm + matches.ignored == 1).all()
    return [
        "ignored" if ignored else "false" if person < 0 else person
        for person, ignored in zip(matches.person, matches.ignored, strict=True)
    ]


@pytest.mark.parametrize(
    ("people", "ignore", "boxes", "pedestrian", "plain"),
    [
        ([], [], [], [], []),
        ([], [], [PERSON], ["false"], ["false"]),
        ([PERSON], [], [PERSON, PERSON], [0, "false"], [0, "false"]),
        ([PERSON, (8, 0, 49, 100)], [], [(7, 0, 48, 100)] * 2, [1, 0], [1, 0]),
        ([(-40, 0, 81, 100)], [], [PERSON], [0], ["false"]),  # arms spread wide
        ([(0, 0, 20, 49), PERSON], [], [(0, 0, 20, 49), PERSON], ["ignored", 1], [0, 1]),
        ([], [], [(0, 0, 16, 39), (0, 0, 16, 40)], ["ignored", "false"], ["false", "false"]),
        ([PERSON], [(0, 0, 500, 500)], [PERSON] * 3, [0, "ignored", "ignored"], [0, "ignored", "ignored"]),
        ([], [(0, 0, 99, 51)], [PERSON], ["ignored"], ["ignored"]),
        ([], [(0, 0, 99, 40), (0, 60, 99, 100)], [PERSON], ["false"], ["false"]),  # regions do not add up
    ],
)
def test_rules(people, ignore, boxes, pedestrian, plain):
    assert outcome(people, boxes, ignore) == pedestrian
    assert outcome(people, boxes, ignore, PLAIN_IOU) == plain


def test_confidence_decides_who_goes_first_and_the_order_given_is_kept():
    assert outcome([PERSON], [PERSON, (5, 0, 46, 100)], confidence=[-3, -1]) == ["false", 0]
