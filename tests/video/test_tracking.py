import numpy as np
import pytest

from passerby import Tracker, UsageError
from passerby.boxes import Detections, from_xywh, iou
from passerby.detection.pyramid import Pyramid
from passerby.video import tracks
from passerby.video.appearance import SIZE, histograms, looks

CLOTHES = (120 * np.eye(2, SIZE)).astype(np.uint8)


def follow(rate, seconds, scene, seed=0, threshold=0.5):
    """For each person of `scene(time) -> {person: (x, confidence)}`, the ids that they were given."""
    tracker, rng, ids = Tracker(threshold), np.random.default_rng(seed), {}
    for time in np.arange(0, seconds, 1 / rate):
        present = scene(time)
        boxes = from_xywh([(x, 100, 41, 100) for x, _ in present.values()]) + rng.normal(
            0, 2, (len(present), 4)
        )
        found = Detections(boxes, np.array([confidence for _, confidence in present.values()]))
        tracker.step(found, 1 / rate, (640, 480), CLOTHES[list(present)])
        people = tracker.in_view()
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
    assert follow(rate, 8, lambda t: {0: (50 + 50 * t, 0.9 if t < 1 or t > 7 else 0.1), 1: (580, 0.4)}) == {
        0: {1}
    }
    assert follow(rate, 2, lambda t: {0: (50, 1.0)} if t == 0 else {}) == {}


@pytest.mark.parametrize("rate", [2, 10, 30])
@pytest.mark.parametrize("gone", [0.1, 1, 2.5])
def test_an_id_does_not_jump_to_a_double_across_the_frame(rate, gone):
    def scene(time):
        return {0: (20 + 20 * time, 0.9)} if time < 2 else {0: (560, 0.9)} if time > 2 + gone else {}

    assert follow(rate, 7, scene) == {0: {1, 2}}


@pytest.mark.parametrize(("threshold", "ids"), [(0.25, {0: {1}}), (0.35, {})])
def test_the_users_threshold_decides_who_starts_a_track(threshold, ids):
    assert follow(10, 2, lambda t: {0: (50 + 50 * t, 0.3)}, threshold=threshold) == ids


@pytest.mark.parametrize("size", [(41, 100), (80, 80), (120, 50)])
def test_plain_lists_of_any_shape_are_followed(size):
    tracker = Tracker()
    for frame in range(30):
        boxes = [[x + 5 * frame, 90, x + 5 * frame + size[0], 90 + size[1]] for x in (0, 300)]
        people = tracker.update(Detections(boxes, [0.7, 0.6]), frame / 10)
    assert people.tracker_id.tolist() == [1, 2]
    np.testing.assert_allclose(people.xyxy, boxes, atol=1)


@pytest.mark.parametrize(
    "people", [[[0, 0, 9, 9]], Detections([[9, 0, 0, 9]]), Detections([[0, 0, 9, 9]], [7])]
)
def test_wrong_boxes_are_refused(people):
    with pytest.raises(UsageError, match=r"Tracker\.update was given"):
        Tracker().update(people, 0)


def test_the_filter_matches_a_kalman_filter_in_matrices():
    rng, tracker, step = np.random.default_rng(0), Tracker(), 0.1
    error, wander, start = map(np.array, (tracks.BOX_ERROR, tracks.WANDER, tracks.START_SPEED))
    motion, spread = np.array([[1, step], [0, 1]]), np.array([[step**2 / 3, step / 2], [step / 2, 1]]) * step
    for frame in range(40):
        x, y, height, width = seen = np.array([100 + 6 * frame, 200, 100, 45]) + rng.normal(0, 2, 4)
        tracker.update(
            Detections([[x - width / 2, y - height / 2, x + width / 2, y + height / 2]]), frame * step
        )
        if frame == 0:
            state = np.column_stack([seen, np.zeros(4)])
            covariance = np.array([np.diag(pair) for pair in (np.column_stack([error, start]) * height) ** 2])
        else:
            covariance = motion @ covariance @ motion.T + spread * (wander * state[2, 0])[:, None, None] ** 2
            state = state @ motion.T
            gain = covariance[:, :, 0] / (covariance[:, 0, 0] + (error * state[2, 0]) ** 2)[:, None]
            state += gain * (seen - state[:, 0])[:, None]
            covariance -= gain[:, :, None] * covariance[:, None, 0]
        np.testing.assert_allclose(tracker.table["place"], [state[:, 0]])


def test_histograms_match_a_naive_version_and_tell_people_apart(detector, street):
    boxes, pyramid = detector.detect(street, 55)[:4].xyxy, Pyramid(street)
    for box, counts in zip(boxes, histograms(pyramid, boxes), strict=True):
        step = np.array([(box[3] - box[1]) / 26])
        corner = (box[None, :2] + box[None, 2:]) / 2 / step - [3, 10]
        halves = (
            pyramid.cut(corner, step, np.array([[0, 0, 6, 20]]), (20, 6)).reshape(3, 2, -1).transpose(1, 2, 0)
        )
        expected = [np.histogramdd(half, [[0, 32, 64, 112, 176, 256]] * 3)[0] for half in halves]
        np.testing.assert_array_equal(counts, np.ravel(expected))
    here, beside = (looks(histograms(pyramid, boxes + shift)) for shift in (0, 2))
    assert (here @ beside.T).argmax(axis=1).tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(np.linalg.norm(here, axis=1), 1)
