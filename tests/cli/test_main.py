import json
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

from passerby.media.video import read_video
from passerby.sample import CLIP


def start(*arguments, python=()):
    command = [sys.executable, *python, "-m", "passerby", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_help_lists_the_commands_without_importing_anything_heavy():
    out, err = start("--help", python=["-X", "importtime"]).communicate()
    assert all(
        f"\n  {command} " in out for command in ("demo", "detect", "count", "evaluate", "train", "models")
    )
    imported = {line.split("|")[-1].strip() for line in err.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "numba", "PIL", "av", "pydantic", "sklearn", "matplotlib"})


def test_version():
    assert start("--version").communicate()[0] == f"passerby {version('passerby')}\n"


def test_a_closed_pipe_ends_the_run_quietly():
    with start("detect", CLIP) as process:
        assert json.loads(process.stdout.readline())["frame"] == 0
        process.stdout.close()
        assert [line for line in process.stderr if not line.startswith("Compiling")] == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_a_video_that_plays_and_no_traceback(tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.mp4").symlink_to(CLIP)
    # A test run in the background ignores Ctrl-C, and its children would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = start("detect", tmp_path, "--draw", tmp_path / "drawn", "--threads", 2)
    signal.signal(signal.SIGINT, inherited)
    for _ in range(5):
        process.stdout.readline()
    process.send_signal(signal.SIGINT)
    _, err = process.communicate()
    assert process.returncode == 130 and "Traceback" not in err
    assert len(list(read_video(tmp_path / "drawn" / "0.mp4"))) >= 3
