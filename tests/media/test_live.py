import logging
import threading
import time
import traceback
from contextlib import closing
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest

from passerby.cli import main
from passerby.errors import InputError, UsageError
from passerby.media import live
from passerby.media.addresses import for_ffmpeg, without_secrets
from passerby.media.connection import webcam_device
from passerby.media.frame_buffer import FrameBuffer
from passerby.media.live import Live
from passerby.media.receiving import Receiver, Timeline
from passerby.media.search import find_sources
from passerby.media.video import read_video
from tests.media.making import cut_short, make_video
from tests.media.serving import PASSWORD, RtspCamera, free_port, leaks, picture, wait_until, web_server


@pytest.fixture
def web():
    with web_server() as server:
        yield server


@pytest.fixture(autouse=True)
def logged(caplog):
    caplog.set_level(logging.INFO, "passerby")


def take(frames, number):
    return [load() for load in islice(frames, number)]


def failure(address, **settings):
    """The one line with which a source fails."""
    with pytest.raises(InputError) as raised:
        take(Live.at(address, **settings).frames(), 1)
    error = raised.value
    assert error.__cause__ is None and error.__context__ is None and "\n" not in str(error)
    assert not leaks("".join(traceback.format_exception_only(error)))
    return str(error)


def assert_one_sequence(frames):
    assert (frames[0].index, frames[0].time) == (0, 0)
    assert all(a.index < b.index and a.time <= b.time for a, b in pairwise(frames))


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("rtsp://cam/a?channel=1", "rtsp://cam/a?channel=1"),
        (f"rtsp://admin:{PASSWORD}@cam:554/a", "rtsp://cam:554/a"),
        ("rtsp://admin:123/4@cam/a", "rtsp://cam/a"),
        ("rtsp://admin:p@ss/a?b=c@cam/a", "rtsp://cam/a"),
        ("rtsp://me@home.test:pw@[::1]:554/a", "rtsp://[::1]:554/a"),
        ("https://token@cam/a", "https://cam/a"),
        ("http://cam/a@2x.mp4", "http://cam/a@2x.mp4"),
        ("http://127.0.0.1:81/a@2x.mp4", "http://127.0.0.1:81/a@2x.mp4"),
        ("http://cam:81/a?user=me&pwd=a@b&c#d&size=2", "http://cam:81/a?user=me&pwd=***&size=2"),
        ("http://u:p@cam.test/a?Access_Token=a@b", "http://cam.test/a?Access_Token=***"),
        ("rtsp://cam/user=admin&password=x&channel=1", "rtsp://cam/user=admin&password=***&channel=1"),
        ("photos/a@2x.jpg", "photos/a@2x.jpg"),
        ("C:/footage/5nPr7RCmueGTKMP7.mp4", "C:/footage/5nPr7RCmueGTKMP7.mp4"),
        ("rtsps://10.0.0.2:7441/5nPr7RCmueGTKMP7", "rtsps://10.0.0.2:7441/***"),
        ("https://cam/live/abcd-efgh-ijkl-mnop/index.m3u8", "https://cam/live/***/index.m3u8"),
        ("https://cam/token/abc/s3cr3t/onlyletters.mp4", "https://cam/token/***/***/***"),
        ("https://cam/a?t=dGhpcw==&9f86d081884c", "https://cam/a?t=***&***"),
        ("https://cam/YWJjZA==/b", "https://cam/***/b"),
        ("rtsps://cam/a#sha256=AB:cd", "rtsps://cam/a"),
        *[
            (f"rtsp://cam/{path}",) * 2
            for path in (
                "Streaming/Channels/101",
                "cam/realmonitor?channel=1&subtype=0",
                "h264Preview_01_main",
                "axis-media/media.amp",
                "front_door",
            )
        ],
    ],
)
def test_secrets_are_hidden_and_the_rest_is_kept(typed, shown):
    assert without_secrets(typed) == shown


def test_a_password_is_escaped_once():
    assert for_ffmpeg("RTSP://me:a@b/c%40@cam/Door") == "rtsp://me:a%40b%2Fc%40@cam/Door"


@pytest.mark.parametrize("start", ["rtps://", "rtsp:/", "rtsp//", "rtsp:", "rtsp;//", " rtsp://", "://", ""])
def test_a_mistyped_address_does_not_show_its_password(start):
    sources, (error,) = find_sources([f"{start}admin:{PASSWORD}@cam/a?token=Zq7"])
    assert not sources and "cam/a" in str(error) and not leaks(str(error))


@pytest.mark.parametrize("address", [f"rtsps://a:{PASSWORD}@cam/a", "HTTPS://cam", "webcam:0", "/dev/video2"])
def test_a_live_source_is_found_and_must_be_alone(address):
    (source,), errors = find_sources([address])
    assert source.is_live and source.is_sequence and not errors and not leaks(repr(source))
    with pytest.raises(UsageError, match="only input") as raised:
        find_sources(["a.mp4", address])
    assert not leaks(str(raised.value))


@pytest.mark.parametrize(
    ("address", "platform", "device"),
    [
        ("webcam:1", "linux", ("/dev/video1", "v4l2")),
        ("/dev/video2", "linux", ("/dev/video2", "v4l2")),
        ("webcam:0", "darwin", ("0:none", "avfoundation")),
        ("webcam:USB Camera", "win32", ("video=USB Camera", "dshow")),
    ],
)
def test_webcams_get_their_platforms_names(address, platform, device):
    assert webcam_device(address, platform)[:2] == device


def test_a_webcam_is_read_with_a_test_pattern_in_its_place(monkeypatch):
    pattern = "testsrc=size=64x48:rate=10,realtime", "lavfi", {}
    monkeypatch.setattr("passerby.media.connection.webcam_device", lambda *_: pattern)
    with closing(Live.at("webcam:0").frames()) as frames:
        seen = take(frames, 3)
    assert_one_sequence(seen)
    assert seen[0].pixels.shape == (48, 64, 3)


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="names a Linux device")
def test_a_missing_webcam():
    assert "no such camera" in failure("webcam:9876")


def test_the_timeline_follows_the_camera_unless_its_clock_jumps_or_the_connection_changes():
    timeline = Timeline()
    arrivals = [(7, 100), (8, 100.1), (5000, 101.1), (3, 102.1), (None, 102.6), (4, 103.1)]
    assert [timeline.advance(*arrival) for arrival in arrivals] == [0, 1, 2, 3, 3.5, 4]
    timeline.interrupt()
    assert timeline.advance(4.1, 123.1) == 24


def test_reconnection_backs_off_and_says_each_cause_once(monkeypatch, caplog):
    buffer, pauses = FrameBuffer(), []
    monkeypatch.setattr(buffer, "pause", lambda s: (pauses.append(s), len(pauses) < 8 or buffer.close()))
    receiver = Receiver(f"http://127.0.0.1:{free_port()}/", "camera", 10, buffer)
    receiver._keep_reconnecting(None)
    assert pauses == [0.5, 1, 2, 4, 8, 16, 30, 30] and len(caplog.messages) == 2


def test_rtsp_is_one_sequence_over_a_restart_of_the_server(tmp_path, caplog):
    camera = RtspCamera(tmp_path)
    with closing(Live.at(camera.url).frames()) as frames:
        with camera:
            seen = take(frames, 3)
        wait_until(lambda: "reconnecting" in caplog.text)
        time.sleep(1)
        with camera:
            wait_until(lambda: "is back" in caplog.text)
            seen += take(frames, 3)
    assert_one_sequence(seen)
    assert max(b.time - a.time for a, b in pairwise(seen)) >= 1
    assert seen[-1].pixels.shape == picture(0).shape and not leaks(caplog.text)


def test_rtsp_with_a_wrong_password_or_no_server_fails_at_once(tmp_path):
    with RtspCamera(tmp_path) as camera:
        assert "password was refused" in failure(f"rtsp://admin:{PASSWORD}@{camera.place}")
    assert failure(camera.url).startswith(f"rtsp://{camera.place}: the connection was refused")


def test_a_slow_reader_gets_the_newest_frame_and_hears_of_the_drops(web, caplog, monkeypatch):
    monkeypatch.setattr(live, "_REPORT_SECONDS", 0)
    before = set(threading.enumerate())
    with closing(Live.at(f"http://admin:{PASSWORD}@{web.place}/locked").frames()) as frames:
        seen = take(frames, 1)
        while seen[-1].index < len(seen):
            time.sleep(0.4)
            seen += take(frames, 1)
    assert_one_sequence(seen)
    assert all(abs(frame.pixels.mean() - picture(frame.index).mean()) < 2 for frame in seen)
    total = seen[-1].index + 1
    assert "so far" in caplog.messages[-2]
    assert caplog.messages[-1] == f"http://{web.place}/locked: dropped {total - len(seen)} of {total} frames."
    wait_until(lambda: set(threading.enumerate()) <= before)


def test_a_stream_that_freezes_times_out_and_comes_back(web, caplog):
    with closing(Live.at(f"http://{web.place}/camera", timeout=3).frames()) as frames:
        seen = take(frames, 2)
        web.frozen = True
        wait_until(lambda: "reconnecting" in caplog.text)
        web.frozen = False
        wait_until(lambda: "is back" in caplog.text)
        seen += take(frames, 2)
    assert_one_sequence(seen)
    assert seen[-1].time >= 3


@pytest.mark.parametrize(
    ("path", "cause"),
    [("locked", "password was refused"), ("none", "no stream there"), ("page", "video"), ("a.txt", "video")],
)
def test_http_that_never_worked_fails_with_one_line(web, path, cause):
    web.files = {"/page": b"<html>Log in</html>", "/a.txt": b"some text\n" * 500}
    assert cause in failure(f"http://admin:Zq7@{web.place}/{path}?token=Zq7")


def test_a_token_in_the_path_reaches_no_result_or_message(web, tmp_path, noise, capsys):
    web.files["/Zq7Xv0Kj1Wy2/a.ts"] = make_video(tmp_path / "a.ts", noise[:2]).read_bytes()
    for name in ("a.ts", "absent.ts"):
        with pytest.raises(SystemExit):
            main(["detect", f"http://{web.place}/Zq7Xv0Kj1Wy2/{name}", "--draw", str(tmp_path / "drawn")])
    said = "".join([*capsys.readouterr(), *map(str, tmp_path.rglob("*"))])
    assert (
        f'"source": "http://{web.place}/***/a.ts"' in said and "no stream there" in said and not leaks(said)
    )


def test_a_server_that_says_nothing_times_out(web):
    assert "no answer in time" in failure(f"http://{web.place}/silent", timeout=0.3)


@pytest.fixture(scope="module")
def noise():
    """Frames that make a file larger than FFmpeg's buffers."""
    return list(np.random.default_rng(0).integers(0, 256, (20, 128, 160, 3), np.uint8))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_file_over_http_drops_nothing_and_ends(web, tmp_path, noise, name):
    path = make_video(tmp_path / name, noise)
    web.files[f"/{name}"] = path.read_bytes()
    frames = Live.at(f"http://{web.place}/{name}").frames()
    seen = take(frames, 2)
    time.sleep(0.1)
    for got, wanted in zip(seen + take(frames, 99), read_video(path), strict=True):
        assert (got.index, got.time) == (wanted.index, wanted.time)
        assert np.array_equal(got.pixels, wanted.pixels)


def test_a_truncated_file_over_http_says_so(web, tmp_path, noise):
    web.files["/a.mkv"] = cut_short(make_video(tmp_path / "a.mkv", noise)).read_bytes()
    with pytest.raises(InputError, match="truncated"):
        take(Live.at(f"http://{web.place}/a.mkv").frames(), 99)


def test_a_playlist_may_name_files_on_its_server_but_not_on_this_machine(web, tmp_path, noise):
    path = make_video(tmp_path / "a.ts", noise)
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
    web.files = {
        "/a.ts": path.read_bytes(),
        "/served.m3u8": playlist.format("a.ts").encode(),
        "/local.m3u8": playlist.format(path.as_uri()).encode(),
        "/script.mp4": f"ffconcat version 1.0\nfile '{path.as_uri()}'\n".encode(),
    }
    assert len(take(Live.at(f"http://{web.place}/served.m3u8").frames(), 99)) == len(noise)
    assert failure(f"http://{web.place}/local.m3u8") and failure(f"http://{web.place}/script.mp4")
