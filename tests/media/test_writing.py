import av
import numpy as np
import pytest

from passerby import Detections
from passerby.media.drawing import BOX_COLOUR, draw
from passerby.media.video import read_video
from passerby.media.writing import VideoWriter
from tests.media.making import difference


def write(path, frames, times):
    with VideoWriter(path) as video:
        for pixels, time in zip(frames, times, strict=True):
            video.write(pixels, time)
    return list(read_video(path))


def test_video_of_an_odd_size_is_what_browsers_play(tmp_path, street):
    path, odd = tmp_path / "new" / "a.mp4", street[201:380, 501:700]
    read = write(path, [odd] * 3, [0, 0.1, 0.2])
    assert read[0].pixels.shape == (180, 200, 3) and difference(read[0].pixels[:-1, :-1], odd) < 3
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, container.duration) == ("h264", "yuv420p", 300_000)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".m4v", ".mkv"])
@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([0], [0]),
        ([0, 0.033, 0.1, 2.5], [0, 0.033, 0.1, 2.5]),
        ([0, 0.1, 0.1, 0.2], [0, 0.1, 0.1, 0.2]),
        ([None] * 3, [0, 0.04, 0.08]),
    ],
)
def test_frames_keep_their_times(tmp_path, street, suffix, times, expected):
    read = write(tmp_path / f"a{suffix}", [street[:32, :32]] * len(times), times)
    assert [frame.time for frame in read] == pytest.approx(expected, abs=0.0011)


def test_colours_survive_and_a_change_of_size_is_scaled(tmp_path):
    frames = [np.full((side, side, 3), (200, 40, 90), np.uint8) for side in (32, 51)]
    assert all(difference(frame.pixels, frames[0]) < 3 for frame in write(tmp_path / "a.mp4", frames, [0, 1]))


def test_a_box_is_drawn_around_the_person_and_nowhere_else(street):
    drawn = draw(street, Detections(np.array([[350.0, 390, 410, 540]]), np.array([0.97])))
    assert tuple(drawn[460, 350]) == tuple(drawn[540, 380]) == BOX_COLOUR
    assert np.array_equal(drawn[395:535, 355:405], street[395:535, 355:405])
    rows, columns = np.nonzero((drawn != street).any(axis=2))
    assert 370 < rows.min() < 385 and rows.max() < 543 and 347 < columns.min() < columns.max() < 413


@pytest.mark.parametrize("side", [1, 60])
def test_boxes_at_the_edges_of_a_small_picture_are_drawn(street, side):
    people = Detections(np.array([[0.0, 0, side, side], [side, side, side, side]]), np.array([0.9, 0.6]))
    assert draw(street[:side, :side], people).shape == (side, side, 3)
