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
def test_compiles_once_into_the_users_cache_and_again_if_that_is_damaged(installed, tmp_path):
    assert "Compiling" in installed(tmp_path / "home", "demo").stderr
    assert (tmp_path / "passerby-demo.mp4").stat().st_size > 50_000
    whole = installed(tmp_path / "home", "detect", "photo.png")
    assert "Compiling" not in whole.stderr

    def zeroed(data):
        return data[: len(data) // 2] + bytes(64) + data[len(data) // 2 + 64 :]

    damage = {
        "_suppress*.nbi": lambda _: b"",
        "_interleave*.nbc": zeroed,
        "_build*.nbc": lambda data: data[:99],
    }
    for pattern, spoil in damage.items():
        (path,) = (tmp_path / "home").rglob(f"*.{pattern}")
        path.write_bytes(spoil(path.read_bytes()))
    for compiles in (True, False):
        again = installed(tmp_path / "home", "detect", "photo.png")
        assert (again.stdout, "Compiling" in again.stderr) == (whole.stdout, compiles)


def test_runs_with_nowhere_to_cache(installed, tmp_path):
    result = installed(tmp_path / "photo.png", "detect", "photo.png")
    assert len(json.loads(result.stdout)["detections"]) >= 4


def test_the_first_search_finds_what_later_ones_do_and_imports_no_slow_library(street, tmp_path):
    """The small kernels run as Python at first."""
    Image.fromarray(street).save(tmp_path / "photo.png")
    script = """
import sys, passerby
found = [passerby.load().detect("photo.png", min_height=50 + n % 2, threshold=0) for n in range(21)]
assert len(found[0]) > 4 and found[0].xyxy.tolist() == found[-1].xyxy.tolist()
assert not {"onnx", "sklearn", "matplotlib", "av", "scipy.optimize"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
