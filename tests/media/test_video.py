import shutil
from pathlib import Path

import av
import numpy as np
import pytest

import passerby
from passerby import InputError
from passerby.media.decoding import Upright
from passerby.media.video import count_frames, read_video
from passerby.sample import CLIP
from tests.media.making import cut_short, difference, make_video


@pytest.fixture(scope="module")
def frames(clip_frames):
    return [pixels[200:296, 500:660] for pixels in clip_frames] * 3


def test_the_sample_clip():
    seen = [(frame.index, frame.time, frame.pixels.shape) for frame in read_video(CLIP)]
    assert seen == [(index, index / 10, (576, 768, 3)) for index in range(50)]
    assert count_frames(CLIP) == 50 and CLIP.stat().st_size < 1_000_000


@pytest.mark.parametrize("name", ["a.mp4", "a.MOV", "a.mkv", "a.avi", "a.ts", "a.flv", "a.h264"])
def test_frames_and_times_are_the_same_in_every_container(tmp_path, frames, name):
    read = list(read_video(make_video(tmp_path / name, frames)))
    assert [frame.time for frame in read] == pytest.approx(np.arange(30) / 10)
    assert all(difference(frame.pixels, pixels) < 6 for frame, pixels in zip(read, frames, strict=True))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_frame_rate_keeps_its_times(tmp_path, frames, name):
    times = [0, 0.033, 0.1, 0.12, 1.5, 1.54]
    video = make_video(tmp_path / name, frames[:6], times=times)
    assert [frame.time for frame in read_video(video)] == pytest.approx(times)


@pytest.mark.parametrize("name", ["a.h264", "a.ts"])
def test_time_runs_on_where_two_recordings_are_joined(tmp_path, frames, name):
    video = make_video(tmp_path / name, frames)
    video.write_bytes(video.read_bytes() * 2)
    assert [frame.time for frame in read_video(video)] == pytest.approx(np.arange(60) / 10)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_phone_video_is_turned_upright(tmp_path, frames, turns, mirror):
    stored = [np.rot90(pixels[:, ::-1] if mirror else pixels, -turns) for pixels in frames[:2]]
    video = make_video(tmp_path / "a.mp4", stored, rotation=90 * turns, mirror=mirror)
    for frame, pixels in zip(read_video(video), frames[:2], strict=True):
        assert difference(frame.pixels, pixels) < 6 and frame.pixels.flags.c_contiguous


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts"])
def test_a_truncated_video_yields_its_frames_and_then_says_so(tmp_path, frames, name):
    options = {"movflags": "+faststart"} if name == "a.mp4" else {}
    video, read = cut_short(make_video(tmp_path / name, frames, options=options)), []
    with pytest.raises(InputError, match=rf"{name}: .*truncated") as error:
        for frame in read_video(video):
            read.append(frame)
    assert 3 <= len(read) < 30 and f"read {len(read)} frames" in str(error.value)
    assert difference(read[0].pixels, frames[0]) < 6


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_that_outlasts_the_picture_is_not_truncation(tmp_path, frames, name):
    assert len(list(read_video(make_video(tmp_path / name, frames[:5], sound=3)))) == 5


def test_a_colon_in_a_name_is_not_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CLIP, "cam:12 é.mp4")
    assert next(read_video("cam:12 é.mp4")).index == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.ts\n#EXT-X-ENDLIST\n"),
        ("notes.txt", "Some notes about the footage.\n" * 200),
        ("empty.mp4", ""),
    ],
)
def test_playlists_and_text_are_refused(tmp_path, monkeypatch, frames, name, text):
    monkeypatch.chdir(tmp_path)
    make_video(Path("other.ts"), frames)
    Path(name).write_text(text)
    with pytest.raises(InputError, match=name):
        next(read_video(name))


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path, street):
    content = make_video(tmp_path / "a.avi", [street] * 2).read_bytes()
    assert b"Lavf" in content
    (tmp_path / "a.avi").write_bytes(content.replace(b"Lavf", "Café".encode("cp1252")))
    assert len(list(read_video(tmp_path / "a.avi"))) == 2


@pytest.mark.parametrize("matrix", [3, 8, 10, 14])
def test_an_unusual_colour_matrix_is_read(tmp_path, street, matrix):
    plain = make_video(tmp_path / "plain.mp4", [street[:96, :128]] * 2)
    with av.open(plain) as source, av.open(tmp_path / "odd.mp4", "w") as odd:
        stream = odd.add_stream_from_template(source.streams.video[0])
        tagging = av.BitStreamFilterContext(
            f"h264_metadata=matrix_coefficients={matrix}", source.streams.video[0], stream
        )
        for packet in source.demux():
            for tagged in tagging.filter(packet if packet.size else None):
                tagged.stream = stream
                odd.mux(tagged)
    with av.open(tmp_path / "odd.mp4") as odd:
        assert next(odd.decode()).colorspace == matrix or matrix == 3  # which is reserved
    for got, wanted in zip(read_video(tmp_path / "odd.mp4"), read_video(plain), strict=True):
        assert np.array_equal(got.pixels, wanted.pixels)


def test_whatever_a_decoder_raises_stops_only_its_own_file(tmp_path, street, monkeypatch):
    videos = [make_video(tmp_path / f"{width}.mp4", [street[:96, :width]] * 2) for width in (64, 128)]
    pixels = Upright.pixels
    monkeypatch.setattr(
        Upright, "pixels", lambda own, frame: pixels(own, frame) if frame.width > 64 else {}[0]
    )
    errors = []
    assert [frame.size for frame in passerby.stream(videos, on_error=errors.append)] == [(128, 96)] * 2
    assert len(errors) == 1 and "64.mp4: cannot be decoded" in str(errors[0])
