"""The built wheel, run from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from PIL import Image


@pytest.fixture
def installed(tmp_path, street):
    """Runs the unpacked wheel where its own folders can hold no cache, as in a read-only install."""
    wheel = next(
        WheelBuilder(str(Path(__file__).parents[1])).build(directory=str(tmp_path), versions=["standard"])
    )
    site = tmp_path / "site"
    shutil.unpack_archive(wheel, site, "zip")
    assert (site / "passerby/py.typed").exists()
    for package in list(site.rglob("__init__.py")):
        package.with_name("__pycache__").touch()  # a file in the way stops root too, unlike permissions
    Image.fromarray(street).save(tmp_path / "photo.png")

    def run(home, *arguments):
        env = {key: value for key, value in os.environ.items() if not key.startswith(("NUMBA", "XDG"))}
        env |= {"PYTHONPATH": str(site), "HOME": str(home)}
        command = [sys.executable, "-m", "passerby", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=True)

    return run


@pytest.mark.skipif(sys.platform == "win32", reason="moves the cache by setting HOME")
def test_compiles_once_into_the_users_cache(installed, tmp_path):
    assert "Compiling" in installed(tmp_path / "home", "demo").stderr
    assert (tmp_path / "passerby-demo.mp4").stat().st_size > 50_000
    assert "Compiling" not in installed(tmp_path / "home", "detect", "photo.png").stderr


def test_runs_with_nowhere_to_cache(installed, tmp_path):
    result = installed(tmp_path / "photo.png", "detect", "photo.png")
    assert len(json.loads(result.stdout)["detections"]) >= 4
