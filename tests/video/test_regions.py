import numpy as np
import pytest

from passerby.boxes import Detections, as_boxes, from_xywh, iou
from passerby.video.regions import SWEEP_SECONDS, WATCH_CONFIDENCE, WATCH_SECONDS, Sweep, Watch, around_blobs


def holds(regions, box):
    height = box[3] - box[1]
    inside = (regions[:, :2] <= box[:2]).all(axis=1) & (regions[:, 2:4] >= box[2:]).all(axis=1)
    return (inside & (regions[:, 4] <= height) & (regions[:, 5] >= height)).any()


@pytest.mark.parametrize("seed", range(10))
def test_the_sweep_holds_every_person_once_in_each_round(seed):
    rng = np.random.default_rng(seed)
    (height, width), rate = rng.integers(200, 2200, 2), rng.choice([0.2, 1, 7, 30])
    low = rng.uniform(20, height / 2)
    sweep = Sweep((height, width), low, height)
    sweep.advance(rng.uniform(0, 5))
    regions = np.vstack([sweep.advance(1 / rate) for _ in range(int(SWEEP_SECONDS * rate) + 1)])
    for tall in rng.uniform(low, height, 50):
        corner = rng.uniform(0, 1, 2) * [width - 0.41 * tall, height - tall]
        assert holds(regions, from_xywh([*corner, 0.41 * tall, tall])[0])


def test_a_blob_of_one_person_or_of_a_group_holds_them():
    person, group = as_boxes([100, 100, 141, 200]), as_boxes([[100, 100, 141, 200], [170, 110, 195, 170]])
    assert holds(around_blobs(person, 50.0, (480, 640)), person[0])
    assert all(holds(around_blobs(as_boxes([100, 100, 195, 200]), 50.0, (480, 640)), box) for box in group)


def test_a_blob_that_fills_much_of_the_frame_may_hide_the_smallest_person():
    assert holds(around_blobs(as_boxes([0, 0, 300, 400]), 50.0, (480, 640)), [100, 100, 120, 150])


def test_the_watch_matches_a_naive_version():
    rng, watch, watched, unseen = np.random.default_rng(0), Watch(), as_boxes(), np.empty(0)
    for _ in range(60):
        regions, unseen = watch.advance(0.3), unseen + 0.3
        assert len(regions) == len(watched) and all(holds(regions[[i]], box) for i, box in enumerate(watched))
        count = rng.integers(4)
        found = Detections(from_xywh(rng.uniform(30, 90, (count, 4))), rng.random(count))
        watch.note(found)
        boxes = found.xyxy[found.confidence >= WATCH_CONFIDENCE]
        kept = (unseen < WATCH_SECONDS) & (iou(watched, boxes).max(axis=1, initial=0) < 0.3)
        watched, unseen = np.vstack([boxes, watched[kept]]), np.append(np.zeros(len(boxes)), unseen[kept])
