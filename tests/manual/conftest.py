import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from PIL import Image

from passerby.sample import CLIP
from tests.detection.graphs import save_model
from tests.manual.reading import blocks


@pytest.fixture
def home(tmp_path, monkeypatch, street, labelled):
    """The current folder, holding each file that the manual takes a reader to have."""
    import pillow_heif

    monkeypatch.chdir(tmp_path)
    for name in (
        "src/passerby/sample/street.mp4",
        "walk.mp4",
        "shop.mp4",
        "footage/gate/a.mp4",
        "north-gate/20260329_080000.mp4",
    ):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CLIP, name)
    for name in ("my-data", "photos"):
        shutil.copytree(labelled, name)
    Image.fromarray(street).save("street.jpg", quality=95)
    Image.fromarray(street // 4).save("night.jpg")
    Path("trips/rome").mkdir(parents=True)
    pillow_heif.from_pillow(Image.fromarray(street[200:392, 500:692])).save("trips/rome/a.heic")
    truth = json.loads((labelled / "annotations.json").read_text())["annotations"]
    Path("other.json").write_text(json.dumps([label | {"score": 0.5} for label in truth]))
    Path("shop.toml").write_text(blocks("docs/reference/count.md", "toml")[0])
    Path("tallies.csv").write_text(blocks("docs/guides/survey-recordings.md", "csv")[0])
    save_model(tmp_path, "v8", None).rename("yolo11n.onnx")
    return tmp_path


class Shell(ExitStack):
    """A reader's terminal. What it started ends with it."""

    def __init__(self):
        super().__init__()
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | {"PATH": path, "BROWSER": "true"}

    def start(self, command, output=subprocess.PIPE):
        process = subprocess.Popen(
            ["bash", "-c", f"exec {command}"],
            env=self.environment,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.enter_context(process)
        self.callback(self._end, process)
        return process

    def run(self, command):
        if command.endswith("&"):
            self.start(command[:-1], subprocess.DEVNULL)
            return ""
        return self.finish(self.start(command))

    @staticmethod
    def finish(process, status=0):
        said = process.communicate(timeout=600)[0]
        assert process.returncode == status and "Traceback" not in said, f"{process.args[-1]}\n{said}"
        return said

    @staticmethod
    def _end(process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def shell(home):
    if sys.platform == "win32":
        pytest.skip("the manual's commands are for a POSIX shell")
    with Shell() as terminal:
        yield terminal
