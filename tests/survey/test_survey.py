import csv
import json
import tempfile
from itertools import islice
from pathlib import Path

import pytest
from PIL import Image

from passerby.media.video import read_video
from passerby.sample import CLIP
from tests.cli.calling import contents, run
from tests.media.making import cut_short, make_video

SHAPES = "--line", "=a$b$=200,0,200,300", "--zone", "yard=50,60,400,60,400,280,50,280"
QUICK = "--min-height", 65, "--max-height", 110, "--motion", "off"
NAMED = "--name-pattern", "%Y%m%d_%H%M%S", "--timezone", "Europe/London", "--interval", 2


@pytest.fixture(scope="module")
def frames():
    return [frame.pixels[100:400, 300:716] for frame in read_video(CLIP)]


@pytest.fixture
def film(frames, tmp_path, monkeypatch):
    """Writes the clip from one second to another, without loss."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    return lambda name, start, end: make_video(Path(name), frames[10 * start : 10 * end], codec="ffv1")


def count(*arguments):
    return run("count", *arguments, *SHAPES, *QUICK)


def table(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def record():
    return json.loads(Path("out/survey.json").read_text())


def line_rows():
    return [row for row in table("out/counts.csv") if row["kind"] == "line"]


@pytest.fixture
def whole(film, capsys):
    """The totals and events of the clip as one file, counted without a clock."""
    assert count(film("whole.mkv", 0, 5), "--json", "--events", "whole.csv") == 0
    totals = json.loads(capsys.readouterr().out)
    assert totals["lines"][0]["in"] + totals["lines"][0]["out"] >= 2 and totals["zones"][0]["max_dwell"] > 3
    return totals, table("whole.csv")


def test_files_that_overlap_across_the_change_to_summer_time_count_as_one_video(film, whole, capsys):
    for time, span in {"005957": (0, 2), "005958": (1, 3), "005959": (2, 3), "020000": (3, 5)}.items():
        film(f"in/cam_20260329_{time}.mkv", *span)
    assert count("in", *NAMED, "--out-dir", "out", "--json", "--events", "events.csv") == 0
    assert json.loads(capsys.readouterr().out) == record()["totals"] == whole[0]
    events = table("events.csv")
    assert [(e["event"], e["id"], e["dwell"]) for e in events] == [
        (e["event"], e["id"], e["dwell"]) for e in whole[1]
    ]
    assert events[-1]["time"] == "2026-03-29T02:00:01.900+01:00"
    rows = line_rows()
    assert [(row["start"][11:], row["end"][11:], row["seconds_observed"]) for row in rows] == [
        ("00:59:56+00:00", "00:59:58+00:00", "1"),
        ("00:59:58+00:00", "02:00:00+01:00", "2"),
        ("02:00:00+01:00", "02:00:02+01:00", "2"),
    ]
    for way in ("in", "out"):
        times = [float(event["time"]) for event in whole[1] if event["event"] == way]
        assert [int(row[way]) for row in rows] == [
            sum(low <= t < low + 2 for t in times) for low in (-1, 1, 3)
        ]
    assert rows[0]["name"] == "'=a$b$"
    assert [file["repeated"] for file in record()["files"]] == [0, 1, 1, 0]
    assert record()["settings"]["min_height"] == 65 and len(record()["model"]["sha256"]) == 64
    assert Image.open("out/chart.png").width > 1000


def test_a_start_puts_the_files_end_to_end_and_keeps_nothing_unasked(film, whole, monkeypatch, capsys):
    for number, span in ((1, (0, 1)), (2, (1, 3)), (10, (3, 5))):
        film(f"in/{number}.mkv", *span)
    (scratch := Path("scratch").absolute()).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert count("in", "--start", "2026-07-04 11:59:58-04:00", "--intervals", "rows.csv", "--json") == 0
    assert json.loads(capsys.readouterr().out) == whole[0]
    rows = [(row["start"], row["seconds_observed"]) for row in table("rows.csv")[::2]]
    assert rows == [("2026-07-04T11:45:00-04:00", "2"), ("2026-07-04T12:00:00-04:00", "3")]
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("name", ["t.jsonl", "t.csv", "t.json"])
def test_gated_pieces_count_as_the_whole_and_so_do_their_saved_tracks(film, name, capsys):
    def totals(*arguments):
        assert run("count", *arguments, *SHAPES, "--json") == 0
        found = json.loads(capsys.readouterr().out)
        return (
            found["lines"],
            found["zones"][0]["visits"],
            pytest.approx(found["zones"][0]["mean_dwell"], abs=0.1),
        )

    for second in range(5):
        film(f"in/20260101_12000{second}.mkv", second, second + 1)
    lines, visits, dwell = totals("in", *NAMED, "--out", name)
    for other in ([film("whole.mkv", 0, 5)], ["--detections", name], ["in", "--detections", name]):
        assert totals(*other) == (lines, visits, dwell.expected)


def test_missing_footage_is_blank_and_an_empty_street_is_zero(film, frames):
    film("in/20260101_120000.mkv", 0, 1)
    Path("in/20260101_120002.mkv").write_bytes(b"broken")
    cut_short(film("in/20260101_120004.avi", 0, 2), 0.52)
    make_video(
        Path("in/20260101_120006.mkv"), [pixels[::-1] for pixels in frames[:4]], times=[0, 0.5, 5, 5.5]
    )
    make_video(Path("in/20260101_120012.mkv"), [frames[0][:200]] * 2)
    film("in/notes.mkv", 0, 1)
    assert count("in", *NAMED, "--out-dir", "out") == 1
    rows = line_rows()
    assert [float(row["seconds_observed"]) for row in rows] == pytest.approx([1, 0, 1.05, 1, 0, 1], abs=0.11)
    assert [row["in"] for row in (rows[1], rows[3], rows[4])] == ["", "0", ""]
    assert len(record()["failures"]) == len(record()["observed"]) == 4


def test_nobody_crosses_during_a_gap(film):
    film("in/20260101_120000.mkv", 0, 1)
    film("in/20260101_120002.mkv", 2, 3)
    assert count("in", *NAMED, "--out", "tracks.jsonl") == 0
    lines = list(map(json.loads, Path("tracks.jsonl").read_text().splitlines()))
    before, after = (
        {box["id"] for line in part for box in line["detections"]} for part in (lines[:10], lines[10:])
    )
    assert before and after and not before & after


def test_with_a_start_nothing_is_placed_after_a_damaged_file(film, capsys):
    film("in/1.mkv", 0, 1), Path("in/2.mkv").write_bytes(b"broken"), film("in/3.mkv", 2, 3)
    assert count("in", "--start", "2026-01-01 12:00", "--timezone", "UTC", "--out-dir", "out") == 1
    assert "in/3.mkv: left out" in capsys.readouterr().err and record()["seconds_observed"] == 1


def test_running_again_watches_only_new_files_even_with_another_line(film, capsys):
    film("in/20260101_120000.mkv", 0, 2)
    assert (
        run("count", "in", *NAMED, *QUICK, "--out-dir", "out", "--line", "1,1,9,9", "--threshold", 0.9) == 0
    )
    film("in/20260101_120002.mkv", 2, 4)
    assert count("in", *NAMED, "--out-dir", "out") == 0
    assert "1 up to date" in capsys.readouterr().err
    assert count("in", *NAMED, "--out-dir", "afresh", "--threads", 1) == 0
    assert contents("out") == contents("afresh")


def test_another_days_folder_costs_only_itself_and_snapshots_are_no_fault(film, frames, capsys):
    Path("in/1").mkdir(), Path("in/2").mkdir()
    film("in/1/20260101_235959.mkv", 0, 1), film("in/2/20260102_000000.mkv", 1, 2)
    Image.fromarray(frames[0]).save("in/2/20260102_000000.jpg")
    assert count("in/1", *NAMED, "--out-dir", "in/out") == 0
    assert count("in", *NAMED, "--out-dir", "in/out") == 0
    assert "1 up to date" in capsys.readouterr().err and len(list(Path("in/out").rglob("*.gz"))) == 2
    assert not list(Path("in/out").glob("earlier*"))


def test_the_counts_of_deleted_footage_are_kept(film, capsys):
    oldest, _ = film("in/20260101_120000.mkv", 0, 2), film("in/20260101_120002.mkv", 2, 4)
    assert count("in", *NAMED, "--out-dir", "out") == 0
    before = {name: content for name, content in contents("out").items() if "/" not in name}
    oldest.unlink()
    for _ in range(2):
        assert count("in", *NAMED, "--out-dir", "out") == 0
    assert contents("out/earlier-1") == before and len(before) == 5 and len(line_rows()) == 1
    assert capsys.readouterr().err.count("is kept in") == 1


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("name", ["北門", "Süd", "\U00012000"])
def test_the_chart_draws_no_character_that_its_font_lacks(name, film):
    film("in/20260101_120000.mkv", 0, 1)
    assert count("in", *NAMED, "--chart", "chart.png", "--line", f"{name}=5,5,9,9") == 0


def test_thinned_frames_still_observe_the_whole_file(film):
    film("in/20260101_120000.mkv", 0, 3), film("in/20260101_120003.mkv", 3, 4)
    assert count("in", *NAMED, "--out-dir", "out", "--fps", 0.7) == 0
    assert [row["seconds_observed"] for row in line_rows()] == ["2", "2"]


def test_tallies_are_compared_where_there_is_footage(film, whole):
    film("in/20260201_120000.mkv", 0, 5)
    rows = ["01/02/2026;12:00:00;12:00:05;7;0", "01/02/2026;12:00:05;12:00:09;1;"]
    Path("t.csv").write_text("\r\n".join(["Survey of the gate", "Date;Start;End;In;Out", *rows]))
    assert count("in", *NAMED, "--out-dir", "out", "--tallies", "t.csv") == 0
    came, went = (whole[0]["lines"][0][way] for way in ("in", "out"))
    assert [(row["manual"], row["counted"], row["difference"]) for row in table("out/comparison.csv")] == [
        ("7", str(came), str(came - 7)),
        ("0", str(went), str(went)),
        ("1", "", ""),
    ]
    assert record()["comparison"]["absolute_error"] == round(100 * (7 - came + went) / 7, 1)


def test_two_cameras_in_one_count_are_refused(film, frames, capsys):
    film("in/a_20260101_120000.mkv", 0, 1)
    make_video(Path("in/b_20260101_120000.mkv"), [pixels[::-1] for pixels in frames[:10]])
    assert count("in", *NAMED, "--out-dir", "out") == 2
    assert "two views" in capsys.readouterr().err and not Path("out/counts.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--out-dir", "out"], 2, "--start or --name-pattern"),
        (["--start", "2026-01-01 12:00"], 2, "--timezone"),
        (["--start", "01/02/2026 12:00", "--timezone", "UTC"], 2, "year first"),
        (["--start", "2026-10-25 01:30", "--timezone", "Europe/London"], 2, "came twice"),
        ([*NAMED, "--interval", 7], 2, "divide a day"),
        ([*NAMED, "--draw", "a.mp4"], 2, "--draw"),
        ([*NAMED, "--tallies", "t.csv", "--intervals", "t.csv"], 2, "would overwrite"),
        ([*NAMED, "--tallies", "t.csv", "--out-dir", "out"], 1, 'no line is called "gate"'),
        ([*NAMED, "--tallies", "twice.csv", "--out-dir", "out"], 1, "line 3: overlaps"),
        ([*NAMED, "--tallies", "endless.csv", "--out-dir", "out"], 1, "Add a column headed end"),
        (["far_19990101_000000.mkv", *NAMED], 2, "wrong date"),
    ],
)
def test_a_wrong_call_stops_before_the_work(arguments, status, cause, film, capsys):
    Path("far_19990101_000000.mkv").hardlink_to(film("in/20260101_120000.mkv", 0, 1))
    Path("t.csv").write_text("start,name,in,out\n2026-01-01 12:00,gate,1,2\n")
    Path("twice.csv").write_text("start,end,in\n12:00,13:00,9\n12:15,12:30,2\n")
    Path("endless.csv").write_text("time,in\n12:00:00,9\n12:00:01,2\n")
    assert count("in", *arguments) == status
    assert cause in capsys.readouterr().err and not Path("out").exists()


def test_a_long_recording_counts_the_same_whole_in_pieces_and_without_gating(shared, tmp_path, capsys):
    def totals(*arguments):
        shapes = "--line", "350,0,350,576", "--line", "550,0,550,576"
        assert run("count", *arguments, *shapes, "--zone", "300,150,600,150,600,400,300,400", "--json") == 0
        found = json.loads(capsys.readouterr().out)
        return found["lines"], found["zones"][0]["visits"]

    video = shared / "data/pets-s2l1/video.avi"
    pixels, pieces = (frame.pixels for frame in read_video(video)), 0
    while piece := list(islice(pixels, 100)):
        make_video(tmp_path / f"{(pieces := pieces + 1)}.avi", piece, codec="utvideo")
    in_pieces = totals(tmp_path, "--start", "2026-01-01 12:00+00:00")
    assert in_pieces[1] > 20 and in_pieces == totals(video) == totals(video, "--motion", "off")
