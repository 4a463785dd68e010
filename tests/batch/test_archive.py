import errno
import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from filelock import FileLock
from PIL import Image

from passerby.detection.bundled import MODELS
from tests.cli.calling import contents, run, start
from tests.media.making import cut_short, make_sequence, make_video
from tests.media.serving import wait_until

QUICK = "--min-height", 70


@pytest.fixture
def archive(tmp_path, monkeypatch, clip_frames):
    monkeypatch.chdir(tmp_path)
    for camera, frames in (("east", clip_frames[:3]), ("west", clip_frames[3:6])):
        (folder := Path("in", camera, "day 1")).mkdir(parents=True)
        Image.fromarray(frames[0]).save(folder / "a.jpg")
        Image.fromarray(frames[1]).save(folder / "a.png", compress_level=1)
        make_video(folder / "a.mp4", frames)
    make_sequence(Path("in/yard"), clip_frames[:2], rate=2)
    return [f"{camera}/day 1/a.{kind}" for camera in ("east", "west") for kind in ("jpg", "mp4", "png")] + [
        "yard"
    ]


def detect(*more, inputs=("in",)):
    return run("detect", *inputs, "--out-dir", "out", *QUICK, *more)


def redone(*more):
    """The exit status, and the results that were written anew."""
    before = {path: path.stat().st_ino for path in Path("out").rglob("*.jsonl")}
    status, files = detect(*more), Path("out").rglob("*.jsonl")
    return status, sorted(
        p.relative_to("out").as_posix()[:-6] for p in files if before.get(p) != p.stat().st_ino
    )


@pytest.mark.parametrize("form", ["jsonl", "csv", "txt"])
def test_each_input_gets_the_file_that_out_would_write(archive, form):
    assert detect("--format", form, "--track") == 0
    written = contents("out")
    assert sorted(written) == [f"{name}.{form}" for name in archive]
    for name in archive[1::5]:
        assert run("detect", f"in/{name}", "--out", f"one.{form}", "--track", *QUICK) == 0
        assert written[f"{name}.{form}"] == Path(f"one.{form}").read_bytes() != b""


def test_several_folders_or_files_keep_their_folders_apart(archive):
    assert detect(inputs=["in/east/day 1/a.jpg", Path("in/west").absolute()]) == 0
    assert sorted(contents("out")) == [f"{name}.jsonl" for name in archive[:1] + archive[3:6]]


def test_another_inputs_result_is_not_overwritten(archive, capsys):
    assert detect(inputs=["in/east"]) == 0
    before = contents("out")
    assert detect(inputs=["in/west"]) == 1
    assert "is the result of" in capsys.readouterr().err
    assert before.items() < contents("out").items()


def test_only_what_changed_is_done_again(archive, clip_frames):
    assert redone() == (0, archive)
    assert redone("--threads", 1) == (0, [])
    photo = Path("in", archive[0])
    status = photo.stat()
    photo.write_bytes(photo.read_bytes()[:-20] + bytes(18) + b"\xff\xd9")
    os.utime(photo, ns=(status.st_atime_ns, status.st_mtime_ns))
    Path(f"out/{archive[1]}.jsonl").unlink()
    Path(f"out/{archive[2]}.jsonl").write_text("{")
    Image.fromarray(clip_frames[7]).save("in/yard/img1/000002.bmp")
    assert redone() == (0, [*archive[:3], "yard"])
    assert redone("--threshold", 0.6) == (0, archive)
    shutil.copy(MODELS.find("default"), "m")
    assert redone("--threshold", 0.6, "--model", "m") == (0, [])
    shutil.copy(MODELS.find("channels"), "m")
    assert redone("--threshold", 0.6, "--model", "m") == (0, archive)


def test_failures_are_listed_and_leave_no_result_that_looks_current(archive, clip_frames, capsys):
    detect()
    good = Path("in", archive[0]).read_bytes()
    Path("in", archive[0]).write_bytes(b"")
    cut_short(make_video(Path("in/cut.avi"), clip_frames, codec="mpeg4"))
    Path("in", "n" * 251 + ".jpg").write_bytes(good)
    assert detect() == 1
    log, said = Path("out/failures.log").read_text().splitlines(), capsys.readouterr().err
    assert len(log) == 3 and all(line in said and line.startswith("in/") for line in log)
    assert all(cause in line for cause, line in zip(("truncated", "empty", "too long"), log, strict=True))
    assert sorted(name for name in contents("out") if name.endswith("jsonl")) == [
        f"{n}.jsonl" for n in archive[1:]
    ]
    Path("in", archive[0]).write_bytes(good)
    for path in Path("in").glob("*.*"):
        path.unlink()
    assert redone() == (0, archive[:1])
    assert sorted(contents("out")) == [f"{name}.jsonl" for name in archive]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_after_a_kill_every_result_is_whole_and_the_rest_is_done(how, tmp_path, monkeypatch, clip_frames):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    first = make_video(Path("in/0.mp4"), clip_frames)
    for number in range(1, 12):
        shutil.copy(first, f"in/{number}.mp4")
    with start("detect", "in", "--out-dir", "out", *QUICK) as process:
        wait_until(lambda: list(Path("out").glob("*.jsonl")))
        process.send_signal(how)
    whole = contents("out")
    assert all(
        [json.loads(line)["frame"] for line in text.splitlines()] == list(range(10))
        for text in whole.values()
    )
    status, rest = redone()
    assert status == 0 and 0 < len(rest) == 12 - len(whole)
    assert not list(Path("out").rglob("*.part"))


def test_a_full_disk_stops_the_run_and_harms_nothing(archive, monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    detect()
    before = contents("out", hidden=True)
    monkeypatch.setattr(os, "fsync", full)
    assert detect("--threshold", 0.9) == 1
    assert "out: the disk is full" in capsys.readouterr().err
    assert contents("out", hidden=True) == before


def test_two_runs_cannot_share_a_folder(archive, capsys):
    with FileLock("out/.passerby/lock"):
        assert detect() == 2
    assert "another run" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [
        ["in", "--out-dir", "o", "--out", "a.csv"],
        ["in", "--format", "csv"],
        ["in", "--scheduler", "127.0.0.1:1"],
        ["in", "--out-dir", "in/east/day 1/a.jpg/o"],
        ["/dev/video7", "--out-dir", "o"],
    ],
)
def test_wrong_calls(archive, arguments):
    assert run("detect", *arguments) == 2
    assert [path.name for path in Path().iterdir()] == ["in"]
