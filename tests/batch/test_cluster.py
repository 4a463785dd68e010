"""A real scheduler and real workers on loopback, which work in another folder than the command."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client
from PIL import Image

from tests.cli.calling import contents, run, start
from tests.detection.graphs import picture, save_model
from tests.media.making import make_video
from tests.media.serving import free_port, wait_until

SURVEY = "--name-pattern", "%Y%m%d_%H%M%S", "--timezone", "UTC", "--interval", 5, "--line", "500,100,500,500"


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.address = folder, f"tcp://127.0.0.1:{free_port()}"
        self.scheduler = self.dask("scheduler", "--host", self.address, "--dashboard-address", "127.0.0.1:0")

    def dask(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--no-dashboard"]
        process = self.enter_context(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        self.callback(process.kill)
        return process

    def worker(self, name):
        return self.dask(
            "worker", self.address, "--nthreads=1", "--no-nanny", "--host=127.0.0.1", f"--name={name}"
        )


@pytest.fixture
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask")) as running:
        yield running


@pytest.fixture
def archive(tmp_path, monkeypatch, clip_frames):
    monkeypatch.chdir(tmp_path)
    Path("in/videos").mkdir(parents=True)
    first = make_video(Path("first.mp4"), clip_frames, times=[n / 2 for n in range(10)])
    for number in range(10):
        shutil.copy(first, f"in/videos/20260101_1200{5 * number:02}.mp4")
        Image.fromarray(clip_frames[number]).save(f"in/{number}.jpg")
    Path("in/videos/20260101_130000.mp4").write_bytes(b"broken")


def test_an_onnx_model_reaches_workers_that_cannot_read_its_file(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(picture((256, 320), [[25, 40, 65, 110]])).save("a.png")
    cluster.worker("only")
    model = save_model(Path(), "yolox")  # a path that the workers' own folder lacks
    assert run("detect", "a.png", "--model", model, "--out-dir", "out", "--scheduler", cluster.address) == 0
    assert len(json.loads(Path("out/a.png.jsonl").read_text())["detections"]) == 1


@pytest.mark.parametrize(
    "command", [("detect", "in", "--track"), ("count", "in/videos", *SURVEY)], ids=["detect", "count"]
)
def test_with_a_worker_killed_the_results_are_a_local_runs(command, cluster, archive):
    doomed, _ = cluster.worker("doomed"), cluster.worker("spared")
    assert run(*command, "--out-dir", "local") == 1
    with Client(cluster.address, timeout=60) as client:
        client.wait_for_workers(2, timeout=60)
        workers = client.scheduler_info()["workers"]
        address = next(address for address, facts in workers.items() if facts["name"] == "doomed")
        with start(*command, "--out-dir", "shared", "--scheduler", cluster.address) as process:
            wait_until(lambda: list(Path("shared").rglob("2026*")) and client.processing()[address])
            assert sum(map(len, client.processing().values())) <= 4
            doomed.kill()
            said = process.communicate()[1]
        assert process.returncode == 1 and "1 failed" in said and "Traceback" not in said
        assert not any(
            "passerby" in name
            for own in client.run(lambda dask_worker: list(dask_worker.plugins)).values()
            for name in own
        )
    assert contents("shared", hidden=True) == contents("local", hidden=True)
    if command[0] == "count":
        assert json.loads(Path("shared/survey.json").read_text())["totals"]["lines"][0]["in"] > 5


def test_it_waits_for_workers_and_says_when_the_scheduler_is_lost(cluster, archive):
    with start("detect", "in", "--out-dir", "out", "--scheduler", cluster.address) as process:
        assert "no workers" in process.stderr.readline()
        cluster.worker("late")
        wait_until(lambda: list(Path("out").glob("*.jsonl")))
        cluster.scheduler.kill()
        said = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and "cannot be used" in said and "Traceback" not in said
