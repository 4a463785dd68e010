import numpy as np
import pytest

import passerby
from passerby import Detections
from passerby.boxes import from_xywh
from passerby.labels.results import Result
from passerby.media.video import read_video
from passerby.sample import CLIP
from passerby.video import smoothing
from passerby.video.following import Follower
from passerby.video.observing import Observation
from passerby.video.settings import Settings


def tracked(scene, rate=10, seconds=6, looks_ahead=True):
    """`scene(time)` gives rows of left, top, width, height and confidence."""
    tables = [np.reshape(scene(frame / rate), (-1, 5)) for frame in range(seconds * rate)]
    results = (
        Result("", frame, frame / rate, Detections(from_xywh(own[:, :4]), own[:, 4]), size=(640, 480))
        for frame, own in enumerate(tables)
    )
    return list(Follower(Settings(), looks_ahead).follow(map(Observation, results)))


@pytest.mark.parametrize("rate", [4, 10, 30])
def test_a_recording_has_a_walker_from_their_first_box_and_through_a_second_behind_a_post(rate):
    results = tracked(lambda t: [] if 2 < t < 3 else [50 + 70 * t, 100, 40, 100, 0.9], rate)
    assert [result.frame for result in results] == list(range(6 * rate))
    assert [result.people.tracker_id.tolist() for result in results] == [[1]] * 6 * rate
    np.testing.assert_allclose([r.people.xyxy[0, 0] for r in results], [50 + 70 * r.time for r in results])


@pytest.mark.parametrize("looks_ahead", [True, False])
def test_one_certain_box_is_nobody(looks_ahead):
    results = tracked(lambda t: [50, 100, 40, 100, 1] if t == 2 else [], looks_ahead=looks_ahead)
    assert not any(len(result.people) for result in results)


@pytest.mark.parametrize("looks_ahead", [True, False])
@pytest.mark.parametrize("shown", [45, 70])
def test_feet_stay_where_they_are_while_the_legs_are_hidden(looks_ahead, shown):
    results = tracked(
        lambda t: [50 + 40 * t, 100, 40, shown if 1 < t < 5 else 100, 0.9], looks_ahead=looks_ahead
    )
    np.testing.assert_allclose([result.people.xyxy[0, 3] for result in results[3:]], 200, atol=2)


def test_somebody_who_sits_down_gets_a_shorter_box():
    results = tracked(lambda t: [50, 130, 50, 70, 0.9] if t > 2 else [50, 100, 40, 100, 0.9])
    assert results[-1].people.tracker_id.tolist() == [1]
    np.testing.assert_allclose(results[-1].people.xyxy, [[50, 130, 100, 200]], atol=1)


def test_real_feet_do_not_jump_behind_a_wall(detector):
    frames = list(read_video(CLIP))
    free = [frame.people for frame in passerby.stream(CLIP, detector, track=True)]
    walker = max(
        free[0].tracker_id,
        key=lambda track: (
            sum(track in people.tracker_id for people in free)
            + free[0].xywh[free[0].tracker_id == track, 3][0] / 1000
        ),
    )
    camera, errors = passerby.VideoDetector(detector, track=True), []
    for frame, people in zip(frames[:27], free, strict=False):
        pixels, (left, top, right, bottom) = frame.pixels.copy(), people.xyxy[people.tracker_id == walker][0]
        if frame.index >= 15:
            pixels[int(bottom - 0.4 * (bottom - top)) : int(bottom) + 9, int(left) - 15 : int(right) + 15] = (
                130,
                90,
                60,
            )
        found = camera.update(pixels, frame.time).xyxy
        if frame.index >= 15:
            errors.append(
                abs(found[abs(found[:, :2] - (left, top)).sum(axis=1).argmin(), 3] - bottom) / (bottom - top)
            )
    assert max(errors) < 0.15


def test_no_frame_waits_over_two_seconds_and_large_ones_less():
    for size, most in (((640, 480), 60), ((3840, 2160), 12)):
        follower = Follower(Settings(), looks_ahead=True)
        ready = [
            follower.push(Observation(Result("", i, i / 30, Detections(), size=size))) for i in range(100)
        ]
        assert len(follower.flush()) == most == 100 - sum(map(len, ready))


@pytest.mark.parametrize("seed", range(3))
def test_smoothing_matches_a_naive_version(seed):
    rng = np.random.default_rng(seed)
    rows = np.column_stack([np.sort(rng.uniform(0, 3, 12)), np.ones((12, 3)), rng.uniform(50, 90, (12, 4))])
    time, out = rng.uniform(rows[0, 0], rows[-1, 0]), np.empty((12, 6))

    def mean(values, reach):
        reach = min(time - rows[0, 0], rows[-1, 0] - time, reach)
        count = 5 + 2 * np.sum(abs(rows[:, 0] - time) < reach)
        samples = np.interp(time + reach * np.linspace(-1, 1, count), rows[:, 0], values)
        return np.average(samples, weights=np.bartlett(count + 2)[1:-1])

    x, y = (mean(own, smoothing.PLACE_SECONDS) for own in rows.T[4:6])
    height, width = (mean(own, smoothing.SIZE_SECONDS) for own in rows.T[6:])
    assert smoothing._people_at(rows, time, 0.5, out) == 1
    np.testing.assert_allclose(out[0], [x - width / 2, y - height / 2, x + width / 2, y + height / 2, 1, 1])


@pytest.mark.parametrize(("frames", "faults", "ids"), [(5, 0, {1}), (15, 15, {1, 2})])
def test_a_flash_ends_no_track_but_a_blank_second_does(frames, faults, ids):
    def observed(i):
        is_blank = 20 <= i < 20 + frames
        people = Detections([[50 + 5 * i, 100, 90 + 5 * i, 200]])[: not is_blank]
        return Observation(
            Result("", i, i / 10, people, size=(640, 480), fault="blank" if is_blank else None)
        )

    results = list(Follower(Settings(), looks_ahead=True).follow(map(observed, range(60))))
    assert sum(result.fault == "blank" for result in results) == faults
    assert {track for result in results for track in result.people.tracker_id} == ids


def test_a_track_that_began_on_two_people_does_not_stay_too_tall():
    results = tracked(lambda t: [50 + 20 * t, 100, 38, 135 if t < 1 else 100, 0.9])
    assert results[-1].people.xyxy[0, 3] == pytest.approx(200, abs=1)


@pytest.mark.parametrize("rate", [15, 25, 30])
def test_a_box_that_flickers_makes_a_straight_trail(rate):
    results = tracked(lambda t: [50 + 70 * t, 100 + 6 * (round(t * rate) % 2), 40, 100, 0.9], rate)
    assert np.ptp([result.people.xyxy[0, 3] for result in results[rate:-rate]]) < 0.5
