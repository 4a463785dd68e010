from itertools import islice

import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.boxes import as_boxes, centres, heights, iou
from passerby.detection.convnet.octaves import cost
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.scanner import Scanner
from passerby.media.video import read_video
from passerby.sample import CLIP


@pytest.fixture(scope="module")
def frames():
    return [frame.pixels for frame in islice(read_video(CLIP), 40)]


@pytest.fixture(scope="module")
def empty(clip_frames):
    return np.median(clip_frames, axis=0).astype(np.uint8)


@pytest.fixture(params=["default", "upright"])
def detector(request):
    return passerby.load(request.param)


@pytest.fixture
def scanned(monkeypatch, detector):
    """The share of the whole frame's cost that each search has. Repeated frames are searched too."""
    monkeypatch.setattr("passerby.video.faults.REFRESH_SECONDS", 0)
    shares, search = [], type(detector).search

    def share(pyramid, low, high, regions):
        if isinstance(detector, Scanner):
            levels = detector.levels(pyramid.shape, low, high)
            return levels.share(levels.covering(regions))
        octaves = detector.octaves(pyramid.shape, low, high)
        return cost(octaves.sheets(octaves.covering(regions))) / octaves.whole_cost

    def spy(self, pyramid, low, high, regions=None, threshold=0):
        shares.append(1 if regions is None else share(pyramid, low, high, regions))
        return search(self, pyramid, low, high, regions, threshold)

    monkeypatch.setattr(type(detector), "search", spy)
    return shares


def margins(detector):
    """The network's regions need wider margins than windows do."""
    return 1 if isinstance(detector, Scanner) else 3


def play(detector, frames, rate=10, **settings):
    camera = passerby.VideoDetector(detector, **{"min_height": 55} | settings)
    return [camera.update(pixels, i / rate) for i, pixels in enumerate(frames)]


def share_found(expected, found):
    return np.mean(
        np.concatenate(
            [iou(e.xyxy, f.xyxy).max(axis=1, initial=0) > 0.5 for e, f in zip(expected, found, strict=True)]
        )
    )


@pytest.mark.parametrize("seed", range(4))
def test_regions_get_the_whole_frames_windows_and_scores_once_each(street, seed):
    detector, rng, pyramid = passerby.load("channels"), np.random.default_rng(seed), Pyramid(street)
    whole = np.column_stack(detector.candidates(pyramid, 70, 300))
    middles = centres(whole[rng.integers(len(whole), size=6), :4])
    regions = np.hstack([middles - rng.uniform(0, 60, (6, 2)), middles + 9, np.tile([75, 130], (6, 1))])
    areas = regions + np.array([-0.205, -0.5, 0.205, 0.5, 0, 0]) * 75
    part = [tuple(row) for row in np.column_stack(detector.candidates(pyramid, 70, 300, areas)).round(4)]
    place = np.column_stack([centres(whole[:, :4]), heights(whole[:, :4])])[:, None]
    inside = ((place >= regions[:, [0, 1, 4]]) & (place <= regions[:, [2, 3, 5]])).all(axis=2).any(axis=1)
    assert len(part) == len(set(part)) < len(whole)
    assert set(map(tuple, whole[inside].round(4))) <= set(part) <= set(map(tuple, whole.round(4)))


def test_gating_finds_the_same_people_in_a_fraction_of_the_frame(detector, frames, scanned):
    gated = play(detector, frames)
    assert np.mean(scanned) < 0.3 * margins(detector)
    whole = play(detector, frames, motion="off")
    assert share_found(whole, gated) > 0.98
    np.testing.assert_array_equal(whole[5].xyxy, detector.detect(frames[5], 55).xyxy)


def test_people_there_from_the_start_stay_detected_for_ten_minutes(detector, street, scanned):
    found = play(detector, [street] * 150, rate=0.25, motion="on") + play(detector, [street] * 80)
    assert {len(people) for people in found} == {len(found[0])} != {0}
    assert np.mean(scanned[-79:]) < 0.25 * margins(detector)


def test_the_sweep_finds_someone_whom_motion_and_memory_missed(detector, street, monkeypatch):
    camera, expected = passerby.VideoDetector(detector, 55), detector.detect(street, 55)
    with monkeypatch.context() as blind:
        blind.setattr(type(detector), "search", lambda *_: passerby.Detections())
        camera.update(street, 0)
    found = [camera.update(street, i / 10) for i in range(1, 35)]
    assert share_found([expected], found[-1:]) == 1


def test_what_is_scanned_does_not_depend_on_the_threshold(detector, frames, scanned):
    for threshold in (0, 0.999):
        play(detector, frames[:15], threshold=threshold)
    assert scanned[:15] == scanned[15:]


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: pixels // 2,
        lambda pixels: pixels[:, ::-1],
        lambda pixels: np.asarray(Image.fromarray(pixels).resize((960, 720))),
    ],
    ids=["lights", "cut", "resolution"],
)
def test_a_new_scene_is_scanned_whole_and_then_gated_again(detector, frames, scanned, change):
    changed = [change(pixels) for pixels in frames[10:30]]
    found = play(detector, frames[:10] + changed)
    assert scanned[9] < 1 == scanned[10]
    assert np.mean(scanned[20:]) < 0.4 * margins(detector)
    assert share_found([detector.detect(pixels, 55) for pixels in changed], found[10:]) > 0.97


def test_a_panning_camera_loses_nobody(detector, frames):
    panned = [pixels[:, 6 * i : 6 * i + 600] for i, pixels in enumerate(frames[:25])]
    assert share_found(play(detector, panned, motion="off"), play(detector, panned)) > 0.98


def test_motion_alone_is_nobody_and_noise_is_not_motion(detector, empty, scanned):
    rng, costs = np.random.default_rng(0), []
    for dimming in (1, 0.1):
        frames = [empty + rng.normal(0, 3, empty.shape) for _ in range(12)]
        for i, pixels in enumerate(frames):
            pixels[230:330, 60 + 8 * i : 160 + 8 * i] *= dimming
        for people in play(detector, [pixels.clip(0, 255).astype(np.uint8) for pixels in frames]):
            assert not iou(people.xyxy, as_boxes([60, 230, 250, 330])).any()
        costs.append(np.mean(scanned[-11:]))
    assert costs[0] < min(0.12 * margins(detector), costs[1])


@pytest.mark.parametrize("every", [1, 2])
def test_walkers_keep_their_ids(detector, frames, every):
    found = play(detector, frames[::every], rate=10 / every, track=True)
    assert len({int(i) for people in found for i in people.tracker_id}) <= max(map(len, found)) + 1
    assert len(set(found[3].tracker_id) & set(found[-1].tracker_id)) >= 4


def test_odd_frames_and_clocks_do_no_harm(detector, street):
    camera = passerby.VideoDetector(detector, track=True)
    for pixels, time in (
        (street, 5),
        (street, 5),
        (street, 1),
        (street[:1, :1], 2),
        (street[:60, :30], 3),
        *((np.roll(street, step, 1), 1e9 + step / 10) for step in range(3)),
    ):
        people = camera.update(pixels, time)
    assert len(people) >= 3
    assert len(camera.update(street[..., ::-1], bgr=True)) >= 3
    assert as_boxes(people.xyxy).min() >= 0
    with pytest.raises(passerby.UsageError):
        passerby.VideoDetector(detector, motion=True)


def test_blobs_keep_who_moves_and_drop_a_figure_that_does_not(frames):
    poster = np.s_[385:545, 335:425]
    scene = [pixels.copy() for pixels in frames]
    for pixels in scene:
        pixels[400:560, 20:110] = frames[0][poster]
    model = passerby.load("haar-cascade")
    tied, plain = (play(model, scene, motion=motion)[15:] for motion in ("blobs", "auto"))
    on_poster = [np.mean([(own.xyxy[:, 2] < 125).any() for own in run]) for run in (tied, plain)]
    walkers = [sum((own.xyxy[:, 2] > 125).sum() for own in run) for run in (tied, plain)]
    assert on_poster[0] == 0 and on_poster[1] > 0.8 and walkers[0] >= 0.95 * walkers[1] > 50
