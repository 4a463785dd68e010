"""Every example runs as it is written, but for addresses, which lead to servers of the test's own."""

import re
import subprocess
import sys
from importlib.metadata import metadata
from pathlib import Path

import numpy as np
import pytest

from passerby.detection.bundled import RECIPES
from passerby.labels.results import read_results
from tests.manual.conftest import Shell
from tests.manual.reading import PAGES, ROOT, blocks, commands
from tests.media.serving import RtspCamera, free_port, wait_until, web_server
from tests.watch.conftest import Broker, query

STREAMS, BATCHES, CAMERAS = (
    "docs/reference/streams.md",
    "docs/reference/batches.md",
    "docs/guides/run-cameras.md",
)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) and page not in (STREAMS, BATCHES, CAMERAS)]
)
def test_commands(page, shell):
    Path("short.toml").write_text(RECIPES.find("default").read_text().replace("steps = 6000", "steps = 2"))
    said = ""
    for command in commands(page):
        if command.startswith("passerby train"):  # it would take minutes
            command += " --recipe short.toml"
        if command.startswith("passerby adapt"):  # likewise
            command += " --frames 0"
        assert "://" not in command
        if command.startswith("make "):  # these tests are what it runs
            shell.run(command.replace("make", f"make --dry-run --directory '{ROOT}'", 1))
        elif extras := re.match(
            r"pip install '\.\[(.*)\]'", command
        ):  # tests/test_install.py builds the wheel
            assert set(extras[1].split(",")) <= set(metadata("passerby").get_all("Provides-Extra"))
        elif command.startswith("passerby app"):
            assert shell.start(command).stdout.readline().startswith("http://127.0.0.1:")
        else:
            said += shell.run(command)
            for name in re.findall(r"--(?:out|out-dir|draw|plot) (\S+)", command):
                assert Path(name).stat().st_size, command
    if page == "README.md":  # the count that it shows
        assert " ".join(blocks(page, "text")[0].split()) in " ".join(said.split())


def test_running_cameras(shell, home, street, monkeypatch):
    monkeypatch.setattr("tests.media.serving.picture", lambda number: np.roll(street, number, axis=1))
    demo, check, watch, *reports = commands(CAMERAS)
    with Shell() as other:
        assert other.start(demo).stdout.readline().startswith("http://127.0.0.1:")
    shell.run("passerby count shop.mp4 --line entrance=100,300,500,300 --save-scene door.toml")  # as if drawn
    with RtspCamera(home) as camera, Broker(home) as broker:
        site = (
            "\n".join(blocks(CAMERAS, "toml"))
            .replace("192.168.1.20/stream2", camera.place)
            .replace("8765", "0")
        )
        secure = f'"127.0.0.1"\nport = {broker.port}\nca_file = "broker.pem"'
        Path("site.toml").write_text(site.replace('"192.168.1.10"', secure))
        shell.environment |= {"DOOR_PASSWORD": camera.password, "MQTT_PASSWORD": broker.password}
        shell.run(check)
        process = shell.start(watch)
        wait_until(
            lambda: (
                process.poll() is not None or broker.latest.get("passerby/cameras/door/status") == "online"
            )
        )
        wait_until(lambda: process.poll() is not None or query(home, "SELECT * FROM counts"))
        for command in reports:
            shell.run(command)
        assert any("entrance in today" in message for message in broker.latest.values())
    assert "entrance" in Path("counts.csv").read_text() and "The shop" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("page", "number"), [(page, number) for page in PAGES for number in range(len(blocks(page, "python")))]
)
def test_python(page, number, home):
    Path("example.py").write_text(blocks(page, "python")[number])
    done = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("secure", [False, True])
def test_archives_and_clusters(secure, shell):
    alone, scheduler, worker, shared, keys = commands(BATCHES)
    address = f"127.0.0.1:{free_port()}"
    if secure:
        shell.run(keys)
        Path("dask.yaml").write_text(blocks(BATCHES, "yaml")[0])
        shell.environment["DASK_CONFIG"], address = "dask.yaml", f"tls://{address}"
    else:
        shell.run(alone)
        Path("results/gate/a.mp4.jsonl").unlink()
    for command in (scheduler, worker, shared):
        shell.run(command.replace("127.0.0.1:8786", address).replace(":8787", ":0"))
    assert len(read_results(Path("results/gate/a.mp4.jsonl"))) == 50


def test_live_sources(shell, home, street, monkeypatch):
    monkeypatch.setattr("tests.media.serving.picture", lambda _: street)
    rtsp, webcam, http = commands(STREAMS)
    assert "webcam:0" in webcam  # not run: it would film whoever runs the tests

    with web_server() as web:
        process = shell.start(re.sub(r"http://\S+", f"http://{web.place}/camera", http))
        wait_until(lambda: process.poll() is not None or web.sent > 30)
        process.terminate()
        shell.finish(process, 130)

    with RtspCamera(home) as camera:
        out = Path("people.jsonl")
        process = shell.start(re.sub(r"rtsp://[^']+", camera.url, rtsp))
        wait_until(lambda: process.poll() is not None or (out.exists() and out.stat().st_size))
        process.terminate()
        shell.finish(process, 130)


def test_the_sample_result_is_read(tmp_path):
    (tmp_path / "a.jsonl").write_text(blocks("docs/reference/formats.md", "json")[0])
    (result,) = read_results(tmp_path / "a.jsonl")
    assert result.source == "walk.mp4" and len(result.people) == 1
