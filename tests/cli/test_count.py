import csv
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from passerby.boxes import Detections, as_boxes
from passerby.cli import main
from passerby.labels.results import Result, open_results, read_results
from passerby.media.drawing import text_tag
from passerby.media.video import read_video
from passerby.video.overlay import LINE_COLOUR
from tests.media.making import make_sequence

DOOR = ("--line", "door=0,100,200,100")
ROOM = ("--zone", "room=20,120,180,120,180,200,20,200")


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def count(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["count", *arguments])
        return Run(stop.value.code, *capsys.readouterr())

    return run


def walk(source="a.mp4", size=(200, 200), ids=True, frames=range(12), confidence=1):
    """Someone who walks down through the door and into the room, at two frames a second."""
    for frame in frames:
        y = 65 + 10 * frame
        people = Detections(as_boxes([90, y - 50, 110, y]), [confidence], np.array([4]) if ids else None)
        yield Result(source, frame, frame / 2, people, size=size)


def save(name, *walks):
    with open_results(Path(name)) as writer:
        for results in walks:
            for result in results:
                writer.write(result)
    return "--detections", name


def rows(name, *columns):
    with Path(name).open(newline="") as file:
        return [[row[column] for column in columns] for row in csv.DictReader(file)]


def test_a_video_is_counted_drawn_and_recounted(count, clip_frames):
    make_sequence(Path("street"), [pixels[150:402, 400:728] for pixels in clip_frames[:4]], rate=2)
    shapes = "--line", "150,252,150,0", "--zone", "0,0,328,0,328,252,0,252"
    saving = "--out", "t.jsonl", "--draw", "d.mp4", "--save-scene", "s.toml"
    first = count("street", *shapes, *saving, "--json", "--min-height", "70", "--threads", "1")
    assert first.status == 0
    people = {track for result in read_results(Path("t.jsonl")) for track in result.people.tracker_id}
    assert json.loads(first.out)["zones"][0]["visits"] == len(people) > 1
    assert count("--detections", "t.jsonl", "--scene", "s.toml", "--json").out == first.out
    drawn = [frame.pixels for frame in read_video(Path("d.mp4"))]
    assert len(drawn) == 4
    np.testing.assert_allclose(np.median(drawn[0][:, 150], axis=0), LINE_COLOUR, atol=60)


@pytest.mark.parametrize("name", ["t.jsonl", "t.csv", "t.json", "t.txt"])
def test_every_format_can_be_recounted(count, name):
    run = count(*save(name, walk()), *DOOR, "--line", "back=200,90,0,90", "--json")
    lines = [{"name": "door", "in": 1, "out": 0}, {"name": "back", "in": 0, "out": 1}]
    assert (run.status, json.loads(run.out)) == (0, {"lines": lines, "zones": []})
    assert ("no frame size" in run.err) == (name != "t.jsonl")


@pytest.mark.parametrize("name", ["t.jsonl", "t.csv", "t.json", "t.txt"])
@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize(
    ("options", "crossings"),
    [
        ([], 1),
        (["--threshold", "0.7"], 0),
        (["--min-height", "70"], 0),
        (["--max-height", "30"], 0),
        (["--min-height", "50"], 1),
    ],
)
def test_saved_boxes_are_selected_and_if_need_be_tracked(count, name, ids, options, crossings):
    saved = save(name, walk(ids=ids, confidence=0.6))
    run = count(*saved, *DOOR, *options, "--source-fps", "2", "--json")
    assert (run.status, json.loads(run.out)["lines"][0]["in"]) == (0, crossings)


def test_tracks_that_were_saved_at_a_low_threshold_recount_whole(count):
    assert (
        json.loads(count(*save("t.jsonl", walk(confidence=0.3)), *DOOR, "--json").out)["lines"][0]["in"] == 1
    )


def test_the_centre_can_stand_for_a_person_and_is_saved_with_the_scene(count):
    saved, low = save("t.jsonl", walk()), ("--line", "0,160,200,160", "--line", "0,50,200,50", "--json")
    runs = (
        count(*saved, *low),
        count(*saved, *low, "--anchor", "centre", "--save-scene", "s.toml"),
        count(*saved, "--scene", "s.toml", "--json"),
    )
    assert [[line["in"] for line in json.loads(run.out)["lines"]] for run in runs] == [[1, 0], [0, 1], [0, 1]]


def test_a_lost_visit_is_stamped_when_it_was_last_seen(count):
    nobody = (
        Result("a.mp4", frame, frame / 2, Detections(tracker_id=()), size=(200, 200))
        for frame in range(12, 40)
    )
    count(
        *save("t.jsonl", walk(), nobody),
        *ROOM,
        "--events",
        "e.csv",
        "--intervals",
        "i.csv",
        "--interval",
        "6",
    )
    assert rows("e.csv", "time", "event")[-1] == ["5.5", "lost"]
    assert rows("i.csv", "out") == [["1"], ["0"], ["0"], ["0"]]


@pytest.mark.parametrize("name", ["door", "Tür", "вход"])
def test_the_last_drawn_frame_has_the_totals_under_any_name(count, monkeypatch, name):
    texts = []
    monkeypatch.setattr(
        "passerby.video.overlay.text_tag", lambda text, *rest: texts.append(text) or text_tag(text, *rest)
    )
    make_sequence(Path("clip"), [np.zeros((200, 200, 3), np.uint8)] * 5, rate=2)
    count(
        "clip", *save("t.jsonl", walk(frames=range(5))), "--line", f"{name}=0,100,200,100", "--draw", "d.mp4"
    )
    assert [text for text in texts if text != "in"][-2:] == [f"{name}: 0 in, 0 out", f"{name}: 1 in, 0 out"]
    assert len({text_tag(letter, 20, LINE_COLOUR).tobytes() for letter in "üöвх"}) == 4


def test_a_recount_takes_times_size_and_pictures_from_the_video(count):
    make_sequence(Path("clip"), [np.zeros((200, 200, 3), np.uint8)] * 12, rate=2)
    run = count("clip", *save("t.txt", walk()), *ROOM, "--json", "--draw", "d.mp4", "--fps", "1")
    assert json.loads(run.out)["zones"][0]["mean_dwell"] == pytest.approx(2.25, abs=0.3)
    assert len(list(read_video(Path("d.mp4")))) == 6


def test_table_events_and_intervals(count):
    logs = "--events", "e.csv", "--intervals", "i.csv", "--interval", "2"
    run = count(*save("t.jsonl", walk(), walk("b.mp4")), *DOOR, *ROOM, *logs)
    assert ["door", "2", "0"] in [line.split() for line in run.out.splitlines()]
    events = [["2.5", "door", "in", "4"], ["3.5", "room", "enter", "4"], ["5.5", "room", "lost", "4"]]
    assert rows("e.csv", "time", "name", "event", "id") == events * 2
    intervals = rows("i.csv", "source", "start", "end", "in", "out", "peak_occupancy")
    assert [",".join(row) for row in intervals[6:]] == [
        *("b.mp4,0.0,2.0,0,0,", "b.mp4,0.0,2.0,0,0,0"),
        *("b.mp4,2.0,4.0,1,0,", "b.mp4,2.0,4.0,1,0,1"),
        *("b.mp4,4.0,5.5,0,0,", "b.mp4,4.0,5.5,0,1,1"),
    ]


@pytest.mark.parametrize("name", ["=1+1", "@door", "007", "3-4", "May 5", "TRUE"])
def test_names_stay_text_in_a_spreadsheet(count, name):
    logs = "--events", "e.csv", "--intervals", "i.csv"
    count(*save("t.jsonl", walk("=a.mp4")), "--line", f"{name}=0,100,200,100", *logs)
    assert rows("e.csv", "source", "name") == rows("i.csv", "source", "name") == [["./=a.mp4", f"'{name}"]]


def test_a_change_of_size_ends_that_input_only(count):
    grown = walk(size=(400, 400), frames=range(12, 14))
    run = count(*save("t.jsonl", walk(), grown, walk("b.mp4")), *DOOR, "--json")
    assert (run.status, json.loads(run.out)["lines"][0]["in"]) == (1, 2)
    assert "a.mp4, frame 12: the frame is 400x400" in run.err


def test_a_scene_of_another_size_counts_and_overwrites_nothing(count):
    count(*save("t.jsonl", walk()), *DOOR, "--save-scene", "s.toml", "--events", "e.csv")
    run = count(*save("t.jsonl", walk(size=(400, 400))), "--scene", "s.toml", "--events", "e.csv")
    assert (run.status, run.out, rows("e.csv", "event")) == (1, "", [["in"]])
    assert "200x200" in run.err


def test_an_interruption_finishes_the_files_and_prints_the_totals(count, monkeypatch):
    def interrupted():
        yield from walk(frames=range(9))
        raise KeyboardInterrupt

    def run(detector, sources, drawings, settings, on_result, *_, **__):
        for result in interrupted():
            on_result(result)

    monkeypatch.setattr("passerby.batch.running.run", run)
    make_sequence(Path("clip"), [np.zeros((200, 200, 3), np.uint8)])
    stopped = count("clip", *DOOR, *ROOM, "--json", "--events", "e.csv", "--intervals", "i.csv")
    assert (stopped.status, json.loads(stopped.out)["lines"][0]["in"]) == (130, 1)
    assert rows("e.csv", "event") == [["in"], ["enter"], ["lost"]]
    assert rows("i.csv", "end", "in") == [["4.0", "1"]] * 2


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--detections", "t.jsonl"], 2, "--line"),
        ([*DOOR], 2, "Name a video"),
        (["photo.png", *DOOR], 2, "passerby detect"),
        (["missing.mp4", *DOOR], 1, "no such file"),
        (["--detections", "mixed.jsonl", *DOOR], 1, "frame 6 has no id"),
        (["clip.mp4", *DOOR, "--rotate", "45"], 2, "90, 180 or 270"),
        (["--detections", "t.jsonl", "--line", "300,0,300,200"], 2, "outside the 200x200 frame"),
        (["--detections", "t.jsonl", *DOOR, "--events", "t.jsonl"], 2, "overwrite the input"),
        (["--detections", "t.jsonl", *DOOR, "--events", "e.csv", "--intervals", "e.csv"], 2, "same file"),
        (["--detections", "t.jsonl", *DOOR, "--draw", "d.mp4"], 2, "Name the video"),
        (["--detections", "t.jsonl", *DOOR, "--interval", "0"], 2, "--interval"),
    ],
)
def test_a_wrong_call_says_why(count, arguments, status, cause):
    save("t.jsonl", walk())
    save("mixed.jsonl", walk(frames=range(6)), walk(ids=False, frames=range(6, 12)))
    Path("clip.mp4").write_text("unread")
    Image.new("RGB", (200, 200)).save("photo.png")
    run = count(*arguments)
    assert (run.status, run.out) == (status, "")
    assert cause in run.err
