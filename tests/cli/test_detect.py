import csv
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import ExifTags, Image

import passerby
from passerby.boxes import as_boxes, iou
from passerby.cli import main
from passerby.media.drawing import BOX_COLOUR
from passerby.media.images import read_image
from passerby.media.video import read_video
from tests.media.making import cut_short, make_sequence, make_video

WALKERS = as_boxes([[48, 58, 96, 150], [114, 24, 160, 126]])
"""The two men in the first of `frames`."""


class Run(NamedTuple):
    status: int
    results: list
    messages: list


@pytest.fixture(scope="module")
def frames(clip_frames):
    return [pixels[210:402, 504:728].copy() for pixels in clip_frames[:4]]


@pytest.fixture
def detect(tmp_path, monkeypatch, capsys, frames):
    """Runs the command in a folder that holds photo.png."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(frames[0]).save("photo.png")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["detect", *arguments])
        out, err = capsys.readouterr()
        messages = [line for line in err.splitlines() if not line.startswith("Compiling")]
        return Run(stop.value.code, [json.loads(line) for line in out.splitlines()], messages)

    return run


def boxes(result):
    return as_boxes([person["box"] for person in result["detections"]])


def has_boxes_drawn(pixels):
    return (np.abs(pixels.astype(int) - BOX_COLOUR).max(axis=2) < 70).sum() > 100


def test_a_photo_gives_one_line_that_agrees_with_the_library(detect):
    status, (result,), (summary,) = detect("photo.png", "--min-height", "60", "--max-height", "150")
    people = passerby.load().detect("photo.png", min_height=60, max_height=150)
    assert (status, result["source"], result["frame"], result["time"]) == (0, "photo.png", 0, None)
    assert boxes(result) == pytest.approx(people.xyxy, abs=0.01)
    assert (iou(WALKERS, boxes(result)).max(axis=1) > 0.5).all()
    assert summary.startswith(f"1 frame, {len(people)} people, ")
    assert summary.endswith("frames a second, searched heights 60 to 150 px.")


def test_the_threshold_chooses_among_the_same_boxes(detect):
    everything, sure = (detect("photo.png", "--threshold", p).results[0]["detections"] for p in ("0", "0.6"))
    assert sure and sure == [person for person in everything if person["confidence"] >= 0.6]


def test_files_as_people_have_them_give_the_same_boxes(detect, frames):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(frames[0])).save("Straße [bold]1.PNG", exif=exif)
    Image.fromarray(frames[0]).convert("CMYK").save("print.tiff")
    make_video(Path("phone.mp4"), [np.rot90(frames[0])], codec="ffv1", rotation=-90)
    Path("._photo.png").write_bytes(b"junk")
    status, results, _ = detect(".")
    assert (status, len(results)) == (0, 4)
    assert all(result["detections"] == results[0]["detections"] for result in results)


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000)])
def test_an_image_smaller_than_a_person_has_nobody(detect, size):
    Image.new("RGB", size).save("tiny.png")
    status, (result,), (summary,) = detect("tiny.png", "--draw", "drawn.png")
    assert (status, result["detections"]) == (0, []) and "no height searched" in summary


@pytest.mark.parametrize("threads", ["1", "2"])
def test_each_bad_input_gets_one_line_and_the_others_still_run(detect, threads):
    Path("[red]bad.jpg").write_text("not a photo")
    Path("bad.mp4").write_text("not a video")
    status, results, messages = detect(
        "gone.png", "[red]bad.jpg", "bad.mp4", "photo.png", "--threads", threads
    )
    assert (status, [result["source"] for result in results]) == (1, ["photo.png"])
    assert [line.split(":")[0] for line in messages[:-1]] == ["gone.png", "[red]bad.jpg", "bad.mp4"]
    assert messages[-1].endswith("3 failures.")


def test_a_truncated_video_keeps_its_results_and_its_drawing(detect, frames):
    cut_short(make_video(Path("cut.mkv"), frames * 3, codec="ffv1"))
    status, results, messages = detect("cut.mkv", "--draw", "drawn.mp4")
    assert status == 1 and "truncated" in messages[0]
    assert 4 < len(results) == len(list(read_video("drawn.mp4"))) < 12


def test_a_search_that_is_too_large_is_refused_once_a_video(detect, frames):
    make_video(Path("walk.mp4"), frames * 3)
    status, results, (refusal, _) = detect("walk.mp4", "--min-height", "0.5", "--threads", "2")
    assert (status, results) == (1, []) and refusal.startswith("walk.mp4: ") and "megapixels" in refusal


def test_threads_do_not_change_the_results(detect, frames):
    make_video(Path("walk.mp4"), frames * 3)
    one, three = (detect("walk.mp4", "photo.png", "--threshold", "0", "--threads", n).results for n in "13")
    assert one == three and [result["frame"] for result in one] == [*range(12), 0]


def test_every_format_holds_the_same_people(detect, frames):
    make_sequence(Path("walk"), frames, rate=2)
    results = detect("walk").results
    assert [result["time"] for result in results] == [0, 0.5, 1, 1.5]
    for name in ("out.jsonl", "out.csv", "out.json", "out.txt"):
        assert detect("walk", "--out", name)[:2] == (0, [])
    left = [box[0] for result in results for box in boxes(result)]
    assert [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()] == results
    assert [float(row["x1"]) for row in csv.DictReader(Path("out.csv").read_text().splitlines())] == left
    assert [entry["bbox"][0] for entry in json.loads(Path("out.json").read_text())] == left
    assert np.loadtxt("out.txt", delimiter=",")[:, 2] - 1 == pytest.approx(left)


def test_drawings_keep_names_apart_and_video_keeps_its_timing(detect, frames):
    times = [0, 0.04, 0.5, 0.6]
    make_video(Path("a:b.mkv"), [pixels[:191, :223] for pixels in frames], codec="ffv1", times=times)
    Path("other").mkdir()
    Image.new("RGB", (30, 20)).save("other/photo.png")
    assert detect("photo.png", "other/photo.png", "a:b.mkv", "--draw", "drawn").status == 0
    assert has_boxes_drawn(read_image("drawn/photo.png")) and not has_boxes_drawn(frames[0])
    assert read_image("drawn/photo-2.png").shape == (20, 30, 3)
    video = list(read_video("drawn/a:b.mp4"))
    assert [frame.time for frame in video] == pytest.approx(times) and has_boxes_drawn(video[0].pixels)


def test_a_drawing_that_cannot_be_saved_costs_no_results(detect, frames):
    make_video(Path("walk.mp4"), frames)
    Path("drawn").mkdir()
    for name in ("walk.mp4", "photo.png"):
        Path("drawn", name).symlink_to(Path("gone", name))
    status, results, messages = detect("walk.mp4", "photo.png", "--draw", "drawn")
    assert (status, len(results), len(messages)) == (1, 5, 3)
    assert all("cannot be written" in line for line in messages[:2])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--draw", "."], "overwrite the input"),
        (["--out", "people.xlsx"], "no result format"),
        (["--min-height", "200", "--max-height", "100"], "above --max-height"),
        (["--min-height", "nan"], "--min-height"),
        (["--threshold", "50"], "from 0 to 1"),
        (["--threads", "0"], "--threads"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(detect, frames, options, cause):
    status, _, messages = detect("photo.png", "--out", "people.csv", *options)
    assert status == 2 and cause in messages[-1]
    assert list(Path().iterdir()) == [Path("photo.png")] and np.array_equal(
        read_image("photo.png"), frames[0]
    )


def test_a_damaged_model_leaves_earlier_results_alone(detect):
    Path("model.safetensors").write_text("not a model")
    Path("people.csv").write_text("earlier")
    status, _, (message,) = detect("photo.png", "--model", "model.safetensors", "--out", "people.csv")
    assert status == 1 and "model.safetensors" in message and Path("people.csv").read_text() == "earlier"
