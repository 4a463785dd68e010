import io
from itertools import islice

import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.sample import CLIP


def test_frames_come_with_their_pixels_times_and_people(detector, clip_frames):
    frames = list(islice(passerby.stream(str(CLIP), fps=2, motion="off"), 3))
    assert [(frame.index, frame.time, frame.source) for frame in frames] == [
        (5 * i, i / 2, str(CLIP)) for i in range(3)
    ]
    np.testing.assert_array_equal(frames[1].pixels, clip_frames[1])
    np.testing.assert_array_equal(frames[1].people.xyxy, detector.detect(clip_frames[1]).xyxy)


def test_a_failure_is_raised_after_what_came_before_it_or_handed_over(tmp_path, street):
    Image.fromarray(street).save(tmp_path / "a.png")
    (tmp_path / "b.jpg").write_text("no photo")
    Image.fromarray(street).save(tmp_path / "c.png")
    frames, errors = passerby.stream(tmp_path), []
    assert next(frames).source.endswith("a.png")
    with pytest.raises(passerby.InputError, match=r"b\.jpg"):
        next(frames)
    assert len(list(passerby.stream([tmp_path, "missing.mp4"], on_error=errors.append))) == len(errors) == 2


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"source": "missing.mp4"}, passerby.InputError),
        ({"source": np.zeros((9, 9, 3), np.uint8)}, passerby.UsageError),
        ({"detector": 7}, passerby.UsageError),
        ({"fps": 0}, passerby.UsageError),
        ({"threads": 0}, passerby.UsageError),
        ({"motion": True}, passerby.UsageError),
        ({"min_height": 90, "max_height": 50}, passerby.UsageError),
    ],
)
def test_a_wrong_call_fails_at_once(options, error):
    with pytest.raises(error):
        passerby.stream(**{"source": CLIP} | options)


def test_a_frame_and_an_explanation_show_themselves_in_a_notebook(detector):
    frame = next(passerby.stream(CLIP))
    shown = np.asarray(Image.open(io.BytesIO(frame._repr_png_())))
    assert shown.shape == frame.pixels.shape and 0 < (shown != frame.pixels).mean() < 0.1
    why = detector.explain(frame.pixels, frame.people.xyxy[0])
    assert Image.open(io.BytesIO(why._repr_png_())).height == 2 * len(why.crop)
    assert len(repr(frame)) < 200


def test_dir_shows_the_api():
    assert {"count", "stream", "Scene", "Line", "Zone", "Tracker", "Counter", "load"} <= set(dir(passerby))
    assert all(getattr(passerby, name) for name in dir(passerby))
