"""The hand-overs that docs/reference/python.md shows, with the real libraries."""

from importlib.metadata import packages_distributions

import numpy as np
import pytest
import supervision as sv
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import passerby


def to_supervision(people):
    class_id = np.zeros(len(people), int)
    return sv.Detections(
        people.xyxy, confidence=people.confidence, class_id=class_id, tracker_id=people.tracker_id
    )


def average_precision(people, boxes):
    truth = COCO()
    labels = [
        {"id": number, "image_id": 1, "category_id": 1, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
        for number, box in enumerate(boxes, 1)
    ]
    truth.dataset = {"images": [{"id": 1}], "categories": [{"id": 1}], "annotations": labels}
    truth.createIndex()
    pairs = zip(people.xywh.tolist(), people.confidence.tolist(), strict=True)
    results = [{"image_id": 1, "category_id": 1, "bbox": box, "score": score} for box, score in pairs]
    scoring = COCOeval(truth, truth.loadRes(results) if results else COCO(), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    return scoring.stats[1]


def test_only_one_opencv_is_installed():
    """Its wheels overwrite each other, and supervision before 0.30 brought its own."""
    assert set(packages_distributions()["cv2"]) == {"opencv-python-headless"}


def test_supervision_draws_the_boxes(detector, street):
    people = detector.detect(street)
    drawn = sv.BoxAnnotator().annotate(street.copy(), to_supervision(people))
    left, top, right, bottom = people.xyxy.astype(int).T
    changed = (drawn != street).any(axis=2)
    assert (
        len(people) and changed[top, (left + right) // 2].all() and changed[(top + bottom) // 2, left].all()
    )
    assert changed.mean() < 0.03


def test_supervision_takes_tracks_and_empty_frames(detector, street):
    camera, trails, seen = passerby.VideoDetector(detector, track=True), sv.TraceAnnotator(), []
    for number, frame in enumerate([0 * street, street, street, street, street]):
        people = camera.update(frame, number / 10)
        tracked = to_supervision(people)
        sv.LabelAnnotator().annotate(trails.annotate(frame.copy(), tracked), tracked)
        seen.append(tracked.tracker_id.tolist())
    assert seen[0] == [] and len(seen[-1]) >= 3 and seen[-1] == people.tracker_id.tolist()


def test_supervision_draws_nothing_for_nobody(street):
    nobody = to_supervision(passerby.Detections())
    np.testing.assert_array_equal(sv.BoxAnnotator().annotate(street.copy(), nobody), street)


@pytest.mark.parametrize(("found", "expected"), [(slice(None), 1), (slice(1), 0.5), (slice(0), 0)])
def test_pycocotools_scores_the_boxes(upright, street, found, expected):
    two_people = [[555, 268, 40, 92], [350, 396, 56, 144]]  # model-labelled
    people = upright.detect(street)[found]
    assert average_precision(people, two_people) == pytest.approx(expected, abs=0.01)
