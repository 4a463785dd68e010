import numpy as np
import pytest

from passerby.boxes import Detections, from_xywh, iou
from passerby.detection.pyramid import Pyramid
from passerby.video.appearance import SIZE, looks
from passerby.video.tracking import Tracker

CLOTHES = np.eye(2, SIZE)


def follow(rate, seconds, scene, seed=0):
    """For each person of `scene(time) -> {person: (x, confidence)}`, the ids that they were given."""
    tracker, rng, ids = Tracker(), np.random.default_rng(seed), {}
    for time in np.arange(0, seconds, 1 / rate):
        present = scene(time)
        boxes = from_xywh([(x, 100, 41, 100) for x, _ in present.values()]) + rng.normal(
            0, 2, (len(present), 4)
        )
        found = Detections(boxes, np.array([confidence for _, confidence in present.values()]))
        people = tracker.update(found, CLOTHES[list(present)], 1 / rate, (480, 640))
        for person, overlap in zip(present, iou(boxes, people.xyxy), strict=True):
            if (overlap > 0.5).sum() == 1:
                ids.setdefault(person, set()).add(int(people.tracker_id[overlap.argmax()]))
    return ids


@pytest.mark.parametrize("rate", [7, 30])
@pytest.mark.parametrize("seed", range(3))
def test_ids_survive_a_crossing_where_one_hides_the_other(rate, seed):
    def scene(time):
        first, second = 100 + 70 * time, 450 - 70 * time
        return {0: (first, 0.9)} | ({1: (second, 0.8)} if abs(first - second) > 45 else {})

    assert follow(rate, 5, scene, seed) == {0: {1}, 1: {2}}


@pytest.mark.parametrize("rate", [7, 30])
def test_clothes_tell_apart_two_who_meet_unseen_and_turn_back(rate):
    def scene(time):
        apart = 5 + 50 * abs(time - 3)
        return {} if 2.3 < time < 3.7 else {0: (300 - apart, 0.9), 1: (300 + apart, 0.8)}

    assert follow(rate, 6, scene) == {0: {1}, 1: {2}}


@pytest.mark.parametrize("rate", [7, 30])
def test_weak_boxes_continue_a_track_but_start_none_and_a_flash_is_nobody(rate):
    assert follow(rate, 8, lambda t: {0: (50 + 50 * t, 0.9 if t < 1 or t > 7 else 0.1), 1: (580, 0.3)}) == {
        0: {1}
    }
    assert follow(rate, 2, lambda t: {0: (50, 0.8)} if t == 0 else {}) == {}


def test_a_person_looks_most_like_themselves(detector, clip_frames):
    before, after = (detector.detect(pixels, 55)[:4] for pixels in clip_frames[:2])
    likeness = looks(Pyramid(clip_frames[0]), before.xyxy) @ looks(Pyramid(clip_frames[0]), before.xyxy + 2).T
    assert likeness.argmax(axis=1).tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(np.linalg.norm(looks(Pyramid(clip_frames[1]), after.xyxy), axis=1), 1)
