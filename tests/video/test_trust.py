"""Counts on the real clips, and the warnings where they cannot be trusted."""

import numpy as np
import pytest

import passerby
from passerby import Scene
from passerby.media.video import read_video
from passerby.sample import CLIP
from tests.media.making import make_video

CLIPS = {"concourse.mp4": ("480,0,480,540", 31, 40), "overhead.avi": ("0,240,640,240", 7, 8)}
DOOR = Scene().with_flags("door=400,150,400,500")


@pytest.mark.parametrize("name", CLIPS)
def test_the_default_counts_a_view_from_above_and_upright_says_that_it_cannot(shared, name):
    line, least, most = CLIPS[name]
    good, poor = (
        passerby.count(shared / "data/clips" / name, Scene().with_flags(line), own)
        for own in ("default", "upright")
    )
    assert least <= good["lines"][0]["in"] + good["lines"][0]["out"] <= most and "warnings" not in good
    assert "No detection accounts for" in poor["warnings"][0]


def test_pets_has_its_labelled_count_and_no_warning(shared):
    totals = passerby.count(shared / "data/pets-s2l1/video.avi", DOOR)
    assert totals == {"lines": [pytest.approx({"name": "door", "in": 16, "out": 13}, abs=1)], "zones": []}


@pytest.mark.parametrize(
    ("low", "cause"), [(75, "at the least height"), (130, "shorter than the least height")]
)
def test_a_least_height_that_cuts_into_the_people_is_noticed(low, cause, tmp_path):
    video = make_video(tmp_path / "twice.mp4", [frame.pixels for frame in read_video(CLIP)] * 2)
    assert cause in " ".join(passerby.count(video, DOOR, min_height=low)["warnings"])


@pytest.mark.parametrize("model", ["default", "upright"])
def test_traffic_is_no_reason_for_a_warning(clip_frames, tmp_path, model):
    road, van = (
        np.median(clip_frames, axis=0).astype(np.uint8),
        next(read_video(CLIP)).pixels[40:108, 650:735],
    )
    frames = [road.copy() for _ in range(150)]
    for number, pixels in enumerate(frames):
        for top, speed in ((230, 17), (330, -23)):
            pixels[top : top + 68, number * speed % 680 :][:, :85] = van
    totals = passerby.count(make_video(tmp_path / "road.mp4", frames), DOOR, model)
    assert totals == {"lines": [{"name": "door", "in": 0, "out": 0}], "zones": []}
