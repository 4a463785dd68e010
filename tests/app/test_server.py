import asyncio
import base64
import io
import mimetypes
import re
import signal
import socket

import httpx
import numpy as np
import pytest
from fastapi import APIRouter
from PIL import Image

from passerby.app.hosting import page_app
from passerby.app.workspace import Choices
from passerby.detection.bundled import MODELS
from passerby.media.video import read_video
from passerby.sample import CLIP
from tests.app.running import command_line, running_app
from tests.media.making import cut_short, make_video
from tests.media.serving import PASSWORD, leaks, web_server

SCENE = {
    "lines": [{"name": "=door", "points": [[500, 100], [500, 500]]}],
    "zones": [{"name": "middle", "points": [[300, 150], [700, 150], [700, 400], [300, 400]]}],
    "ignore": [{"name": "left", "points": [[0, 0], [140, 0], [140, 576], [0, 576]]}],
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app")) as running:
        yield running


@pytest.fixture
def app(server):
    server.ask("PATCH", "choices", json=Choices(model="default").model_dump()).raise_for_status()
    return server


@pytest.mark.parametrize(
    ("path", "headers", "token"),
    [
        ("/", {}, None),
        ("/api/state", {}, None),
        ("/api/state", {}, "wröng"),
        ("/api/state", {"Host": "rebound.example"}, True),
        ("/static/main.js", {"Host": "rebound.example"}, True),
        ("/api/state", {"Origin": "http://127.0.0.1:1"}, True),
        ("/api/state", {"Origin": "null"}, True),
    ],
)
def test_a_stranger_is_refused(app, path, headers, token):
    params = {"token": app.token if token is True else token} if token else {}
    assert httpx.get(app.origin + path, params=params, headers=headers, trust_env=False).status_code == 403
    own = httpx.get(
        app.origin + path, params={"token": app.token}, headers={"Origin": app.origin}, trust_env=False
    )
    assert own.status_code == 200 and own.headers["cache-control"] == "no-store"


def test_no_request_names_a_file(app, tmp_path):
    for address in (str(CLIP), f"file://{CLIP}", f"concat:{CLIP}", f"webcam:{CLIP.name}", "/dev/video0"):
        assert "An address starts with" in app.ask("POST", "stream", json={"address": address}).text
    assert app.ask("PATCH", "choices", json={"model": str(MODELS.find("channels"))}).status_code == 400
    assert app.upload(CLIP, f"../../{tmp_path}/escaped.mp4").status_code == 200
    assert app.state()["media"]["name"] == "escaped.mp4"
    assert not list(app.folder.parent.rglob("escaped.mp4"))
    assert httpx.get(f"{app.origin}/static/%2e%2e/routes.py", trust_env=False).status_code == 404


def test_a_playlist_opens_no_other_file_or_address(app, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        remote = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        for target in (CLIP, remote):
            for name, text in (
                ("list.m3u8", f"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{target}\n#EXT-X-ENDLIST\n"),
                ("script.mp4", f"ffconcat version 1.0\nfile '{target}'\n"),
            ):
                (tmp_path / name).write_text(text)
                assert app.upload(tmp_path / name).status_code == 400
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_bad_file_is_named_and_what_was_open_stays(app, tmp_path):
    app.upload(CLIP, "good.mp4")
    for name, content in (("bad.mp4", b"nonsense" * 99), ("empty.jpg", b""), ("notes.txt", b"hello\n" * 500)):
        (tmp_path / name).write_bytes(content)
        message = app.upload(tmp_path / name).json()["detail"]
        assert message.startswith(f"{name}: ") and str(app.folder) not in message
    assert app.finished()["media"]["name"] == "good.mp4"
    assert len([path for path in app.folder.rglob("*") if path.is_file()]) == 1


def test_a_video_that_is_cut_short_keeps_its_frames_and_says_so(app, clip_frames, tmp_path):
    app.upload(cut_short(make_video(tmp_path / "cut.avi", clip_frames * 2, codec="mpeg4")))
    state = app.finished()
    assert state["analysis"]["error"].startswith("cut.avi: ") and len(state["counts"]["times"]) > 5
    assert "partial" in app.ask("GET", "downloads/detections.csv").headers["content-disposition"]


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(app):
    port = httpx.URL(app.origin).port
    with socket.create_connection(("127.0.0.1", port)) as connection:
        head = f"PUT /api/upload?name=a.mp4&token={app.token} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n"
        connection.sendall(f"{head}Content-Length: {5 * 10**9}\r\n\r\n".encode())
        assert b" 413 " in connection.recv(100)
    unmeasured = app.ask("PUT", "scene-file", {"name": "a.toml"}, content=iter([b"#" * 600_000] * 2))
    assert unmeasured.status_code == 413


@pytest.mark.parametrize(
    "choices", [{}, {"threshold": 0.99, "min_height": 70, "motion": "off", "model": "channels"}]
)
def test_the_files_are_those_of_the_command_line(app, choices, tmp_path, monkeypatch):
    app.upload(CLIP, "walk.mp4")
    app.ask("PUT", "scene", json=SCENE).raise_for_status()
    app.ask("PATCH", "choices", json={"model": "default", "compare": "default"} | choices).raise_for_status()
    shown = app.finished()["counts"]["totals"][0]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "walk.mp4").write_bytes(CLIP.read_bytes())
    (tmp_path / "scene.toml").write_bytes(app.ask("GET", "downloads/scene.toml").content)
    files = "--out", "detections.jsonl", "--events", "events.csv", "--intervals", "intervals.csv"
    expected = command_line("count", "walk.mp4", "--scene", "scene.toml", "--json", *files)
    assert shown == expected == app.ask("GET", "downloads/counts.json").json()
    assert expected["lines"][0]["in"] + expected["lines"][0]["out"] > 0
    for name in files[1::2]:
        assert app.ask("GET", f"downloads/{name}").content == (tmp_path / name).read_bytes()


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.ts", "a.h264"])
def test_an_explanation_is_of_the_very_frame_and_box(app, name, detector, tmp_path):
    video = make_video(tmp_path / name, [frame.pixels for frame in read_video(CLIP)][:30])
    app.upload(video)
    app.finished()
    people = detector.detect(list(read_video(video))[25].pixels)
    why = app.ask("POST", "explain", json={"position": 25, "box": people.xyxy[0].tolist()}).json()
    assert why["confidence"] == people.confidence[0]
    assert app.ask("POST", "explain", json={"position": 25, "box": [5, 5, 1, 1]}).status_code == 400
    assert app.ask("POST", "explain", json={"position": 30, "box": [1, 1, 50, 90]}).status_code == 404


def test_the_mask_and_the_regions_lie_on_the_people(app):
    app.ask("POST", "sample")
    app.finished()
    (look,) = app.ask("GET", "frames/25/looks").json()  # between two turns of the sweep
    mask = np.array(
        Image.open(io.BytesIO(base64.b64decode(look["foreground"].split(",")[1]))).resize((768, 576))
    )
    scanned = np.zeros_like(mask)
    for left, top, right, bottom in np.clip(look["scanned"], 0, None):
        scanned[top:bottom, left:right] = True
    inside = [np.s_[top:bottom, left:right] for left, top, right, bottom in np.array(look["boxes"], int)]
    assert min(scanned[box].mean() for box in inside) > 0.9 and scanned.mean() < 0.8
    assert np.median([mask[box].mean() for box in inside]) > 0.3 and mask.mean() < 0.1


def test_a_stream_runs_until_stopped_and_its_password_shows_nowhere(app):
    with web_server() as camera:
        address = f"http://admin:{PASSWORD}@127.0.0.1:{camera.server_port}/locked"
        refused = app.ask("POST", "stream", json={"address": address.replace("admin:", "admin:x")})
        assert "password was refused" in refused.text
        app.ask("POST", "stream", json={"address": address}).raise_for_status()
        app.until(lambda state: len(state["counts"]["times"]) > 5)
        assert app.ask("GET", "downloads/detections.csv").status_code == 400
        app.ask("POST", "cancel/analysis")
        seen = len(app.finished()["counts"]["times"])
    app.ask(
        "PATCH", "choices", json={"model": "channels"}
    )  # with the camera gone, on the frames that were kept
    assert len(app.finished()["counts"]["times"]) >= seen
    saved = app.ask("GET", "downloads/detections.jsonl")
    assert saved.status_code == 200
    assert not leaks(f"{refused.text}{saved.text}{saved.headers}{app.state()}")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_uploads_are_removed_on_exit(name, tmp_path):
    with running_app(tmp_path) as app:
        app.upload(CLIP)
        assert list(tmp_path.rglob("*.mp4"))
        app.process.send_signal(getattr(signal, name))
        assert app.process.wait(30) in (0, 130)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "change",
    [
        {"min_height": 0.001},
        {"min_height": 90, "max_height": 60},
        {"rotate": 45},
        {"source_fps": 0},
        {"self": 1},
    ],
)
def test_a_choice_that_cannot_work_is_refused_in_words_and_changes_nothing(app, change):
    before, answer = app.state()["choices"], app.ask("PATCH", "choices", json=change)
    assert answer.status_code == 400 and re.fullmatch(r"[A-Z][^_]*\.", answer.json()["detail"])
    assert app.state()["choices"] == before


def test_a_scene_brings_its_options_but_loads_no_model(app):
    app.ask("POST", "sample")
    text = f'format = 2\nsize = [576, 768]\n[detection]\nmodel = "{MODELS.find("channels")}"\n'
    text += "rotate = 90\nthreshold = 0.8\n"
    app.ask("PUT", "scene-file", {"name": "a.toml"}, content=text).raise_for_status()
    state = app.state()
    assert {"model": "default", "rotate": 90, "threshold": 0.8}.items() <= state["choices"].items()
    assert state["media"]["size"] == [576, 768] and "channels.safetensors" in state["notice"]
    message = app.ask("PUT", "model", {"name": "net.onnx"}, content=b"rubbish").json()["detail"]
    assert message.startswith("net.onnx: ")


def test_scripts_have_their_type_whatever_the_system_says(monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css", ".svg", ".html"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    client = httpx.AsyncClient(transport=httpx.ASGITransport(page_app("index.html", APIRouter())))

    async def fetch():
        return [await client.get(f"http://app/{path}") for path in ("", "static/main.js", "static/style.css")]

    types = [answer.headers["content-type"].partition(";")[0] for answer in asyncio.run(fetch())]
    assert types == ["text/html", "text/javascript", "text/css"]
