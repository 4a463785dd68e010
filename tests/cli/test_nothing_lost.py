"""Files that a run must not harm, and files that a crash has harmed."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from passerby.labels.results import read_results
from passerby.media.video import read_video
from passerby.sample import CLIP
from passerby.text.outputs import open_outputs
from tests.cli.calling import contents, run, start
from tests.cli.test_count import DOOR, save, walk
from tests.media.making import make_video

CLOCK = "--name-pattern", "%Y%m%d_%H%M%S", "--timezone", "UTC"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wait_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    "command", [["detect"], ["count", *DOOR, "--events", "e.csv", "--intervals", "new.csv"]]
)
def test_a_broken_input_touches_no_output(command):
    for name in ("broken.mp4", "t.jsonl", "e.csv", "d.mp4"):
        Path(name).write_text("good")
    before = contents(".")
    assert run(*command, "broken.mp4", "--out", "t.jsonl", "--draw", "d.mp4") == 1
    assert contents(".") == before


def test_an_output_that_cannot_be_opened_spares_the_others(capsys):
    Path("old.jsonl").write_text("good")
    saved, outputs = (
        save("t.jsonl", walk()),
        ("--out", "old.jsonl", "--events", "new.csv", "--intervals", "i.csv"),
    )
    Path("i.csv").symlink_to("nowhere/i.csv")
    before = contents(".")
    assert run("count", *saved, *DOOR, *outputs) == 2
    assert contents(".") == before and "i.csv: cannot be written" in capsys.readouterr().err


def test_kept_logs_go_on_after_a_torn_row_and_others_are_set_aside():
    (
        Path("e.csv").write_bytes(b"a,b\r\n1,"),
        Path("i.csv").write_bytes(b"a\r\n1\r\n"),
        Path("i-1.csv").write_bytes(b"older"),
    )
    with open_outputs({Path("e.csv"): "a,b", Path("i.csv"): "a,b"}, keep=True) as files:
        for file in files.values():
            file.write("new")
    assert contents(".") == {
        "e.csv": b"a,b\r\n1,\r\nnew",
        "i.csv": b"new",
        "i-1.csv": b"older",
        "i-2.csv": b"a\r\n1\r\n",
    }


@pytest.mark.parametrize("name", ["t.jsonl", "t.csv", "t.json", "t.txt"])
@pytest.mark.parametrize("padding", [b"", b"\0" * 50])
def test_a_torn_last_line_costs_only_itself(name, padding, caplog):
    save(name, walk())
    assert len(read_results(name)) == 12 and not caplog.text
    Path(name).write_bytes(Path(name).read_bytes()[:-22] + padding)
    assert [result.frame for result in read_results(name)] == list(range(11))
    assert f"{name}: its last line is cut short" in caplog.text


def test_a_kill_while_drawing_leaves_the_old_video_and_a_new_one_that_plays():
    Path("d.mp4").write_text("old")
    make_video(Path("long.mp4"), [frame.pixels[150:400, 400:720] for frame in read_video(CLIP)] * 40)
    with start(
        "detect", "long.mp4", "--draw", "d.mp4", "--out", "t.csv", "--motion", "off", "--min-height", 20
    ) as process:
        wait_until(lambda: Path("d.partial.mp4").exists() and Path("d.partial.mp4").stat().st_size > 100_000)
        process.kill()
    assert Path("d.mp4").read_text() == "old" and next(read_video("d.partial.mp4")).size == (320, 250)


def test_a_killed_survey_leaves_no_sightings():
    (scratch := Path("scratch").absolute()).mkdir()
    make_video(
        Path("20260101_120000.mp4"), [frame.pixels[150:400, 400:720] for frame in read_video(CLIP)] * 40
    )
    options = {"env": os.environ | {"TMPDIR": str(scratch)}, "start_new_session": True}
    with start("count", "20260101_120000.mp4", *DOOR, *CLOCK, "--min-height", 20, **options) as process:
        wait_until(lambda: list(scratch.rglob("*.part")))
        os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not list(scratch.glob("passerby-*")))


@pytest.mark.parametrize("cleaned", [False, True])
def test_a_second_camera_is_refused_but_the_same_one_at_night_is_not(clip_frames, cleaned, capsys):
    day, night = (
        clip_frames[:2],
        [(255 * (pixels / 400) ** 2).astype(np.uint8) for pixels in clip_frames[5:7]],
    )
    for folder, frames in (("day", day), ("other", [pixels[::-1] for pixels in day]), ("night", night)):
        Path(folder).mkdir()
        make_video(Path(folder, "20260101_120000.mp4"), frames)
    assert run("count", "day", *DOOR, *CLOCK, "--out-dir", "out") == 0
    counts = {name: content for name, content in contents("out").items() if "/" not in name}
    if cleaned:
        assert run("clean", "out") == 0 and contents("out", hidden=True) == counts
    before = contents("out")
    assert run("count", "other", *DOOR, *CLOCK, "--out-dir", "out") == 2
    assert "its own --out-dir" in capsys.readouterr().err and contents("out") == before
    assert run("count", "night", *DOOR, *CLOCK, "--out-dir", "out") == 0


def test_only_a_survey_is_cleaned():
    Path("sightings").mkdir(), Path("sightings/birds.sightings.gz").touch()
    assert run("clean", ".") == 2 and Path("sightings/birds.sightings.gz").exists()
