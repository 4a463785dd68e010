"""Every example runs as it is written, but for addresses, which lead to servers of the test's own."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import passerby
from passerby.detection.bundled import RECIPES
from passerby.labels.results import read_results
from tests.manual.reading import PAGES, ROOT, blocks, commands
from tests.media.serving import RtspCamera, free_port, wait_until, web_server

WITH_SERVERS = "docs/live.md", "docs/archives.md"


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page) and page not in WITH_SERVERS])
def test_commands(page, shell):
    if page == "docs/evaluate.md":  # which follows on from training
        passerby.save(passerby.load("channels"), "mine.safetensors")
    Path("short.toml").write_text(RECIPES.find("default").read_text().replace("steps = 6000", "steps = 2"))
    for command in commands(page):
        if command.startswith("passerby train") and "--recipe" not in command:  # it would take minutes
            command += " --recipe short.toml"
        if command.startswith("passerby adapt"):  # likewise
            command += " --frames 0"
        assert "://" not in command
        if command.startswith("make "):  # these tests are what it runs
            shell.run(command.replace("make", f"make --dry-run --directory '{ROOT}'", 1))
        elif command in ("passerby app", "passerby watch --demo"):
            assert shell.start(command).stdout.readline().startswith("http://127.0.0.1:")
        else:
            shell.run(command)
            for name in re.findall(r"--(?:out|out-dir|draw|plot) (\S+)", command):
                assert Path(name).stat().st_size, command


@pytest.mark.parametrize(
    ("page", "number"), [(page, number) for page in PAGES for number in range(len(blocks(page, "python")))]
)
def test_python(page, number, home):
    Path("example.py").write_text(blocks(page, "python")[number])
    done = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("secure", [False, True])
def test_archives_and_clusters(secure, shell):
    alone, scheduler, worker, shared, keys = commands("docs/archives.md")
    address = f"127.0.0.1:{free_port()}"
    if secure:
        shell.run(keys)
        Path("dask.yaml").write_text(blocks("docs/archives.md", "yaml")[0])
        shell.environment["DASK_CONFIG"], address = "dask.yaml", f"tls://{address}"
    else:
        shell.run(alone)
        Path("results/gate/a.mp4.jsonl").unlink()
    for command in (scheduler, worker, shared):
        shell.run(command.replace("127.0.0.1:8786", address).replace(":8787", ":0"))
    assert len(read_results(Path("results/gate/a.mp4.jsonl"))) == 50


def test_live_sources(shell, home, street, monkeypatch):
    monkeypatch.setattr("tests.media.serving.picture", lambda _: street)
    rtsp, webcam, http = commands("docs/live.md")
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
    (tmp_path / "a.jsonl").write_text(blocks("docs/detect.md", "json")[0])
    (result,) = read_results(tmp_path / "a.jsonl")
    assert result.source == "walk.mp4" and len(result.people) == 1
