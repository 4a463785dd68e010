"""`passerby report` as a page, and what goes into one: named directions, a scene's options, and blurring."""

import base64
import csv
import io
import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from html import escape
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.database.writing import Writer
from passerby.media.blurring import blurred, with_margin
from passerby.media.video import read_video
from passerby.sample import CLIP
from passerby.video.scene_file import read_scene, write_scene
from tests.cli.calling import run
from tests.media.making import make_video

MARKUP = "<script>alert(1)</script>"
SCENE = passerby.Scene(
    size=(768, 576),
    lines=[passerby.Line((500, 100), (500, 500), MARKUP, ("to the station", "=to town"))],
    zones=[passerby.Zone([(300, 150), (700, 150), (700, 400), (300, 400)], "yard")],
)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """The clip twice, with a gap between."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "in").mkdir()
    for name in ("20260302_080000", "20260302_080020"):
        shutil.copy(CLIP, folder / "in" / f"{name}.mp4")
    write_scene(folder / "scene.toml", SCENE)
    (folder / "tallies.csv").write_text("start,end,in,out\n2026-03-02 08:00:00,2026-03-02 08:00:05,7,1\n")
    clock = "--name-pattern", "%Y%m%d_%H%M%S", "--timezone", "Europe/Paris", "--interval", 5
    files = (
        "--scene",
        folder / "scene.toml",
        "--tallies",
        folder / "tallies.csv",
        "--events",
        folder / "events.csv",
    )
    assert run("count", folder / "in", *clock, *files, "--out-dir", folder / "gate") == 0
    return folder / "gate"


def report(source, folder, *options):
    assert run("report", source, "--out", folder / "report.html", *options) == 0
    return (folder / "report.html").read_text()


def thumbnails(text):
    found = re.findall(r'base64,([^"]*)" alt="Crossing', text)
    return [np.array(Image.open(io.BytesIO(base64.b64decode(own)))) for own in found]


def detail(pixels):
    return np.median(np.abs(np.diff(pixels.mean(axis=2), axis=1))) + 1e-3


def test_a_surveys_report_agrees_with_its_files_and_names_stay_text(survey, tmp_path):
    text, (line,) = (
        report(survey, tmp_path, "--title", "<b>"),
        json.loads((survey / "survey.json").read_text())["totals"]["lines"],
    )
    assert line["in"] > 0 and f"<b>{line['in']}</b> to the station, <b>{line['out']}</b> =to town" in text
    assert "<script" not in text and escape(MARKUP) in text and "<h1>&lt;b&gt;</h1>" in text
    assert "<td>Mon 02 Mar 2026, 08:00:05</td><td>Mon 02 Mar 2026, 08:00:20</td><td>15 s</td>" in text
    assert "Where the tallies have 8 people" in text and "no whole hour" in text
    assert not re.search(r'(src|href)="(?!data:)', text) and str(survey.parent) not in text
    for path in (survey / "counts.csv", survey / "comparison.csv", survey.parent / "events.csv"):
        rows = [row for row in csv.DictReader(path.read_text().splitlines()) if row["name"] == MARKUP]
        assert {(row["in_name"], row["out_name"]) for row in rows} == {("to the station", "'=to town")}


def test_the_view_shows_nobody_and_the_heat_lies_where_people_were(survey, detector, street):
    assert len(detector.detect(survey / "view.jpg", 40)) == 0 < len(detector.detect(street))
    heat = np.array(json.loads((survey / "movement.json").read_text())["heat"])
    boxes = np.vstack([frame.people.xyxy for frame in passerby.stream(CLIP, track=True)])
    assert heat.sum() == pytest.approx(2 * len(boxes) / 10, rel=0.05)
    assert heat.sum(axis=1) @ (np.arange(64) + 0.5) * 9 / heat.sum() == pytest.approx(
        boxes[:, 3].mean(), abs=5
    )


def test_an_audit_shows_people_unless_blurred_and_follows_moved_footage(survey, tmp_path, detector, capsys):
    plain = thumbnails(report(survey, tmp_path, "--audit", 2))
    (survey.parent / "in").rename(tmp_path / "moved")
    assert run("report", survey, "--out", tmp_path / "a.html", "--audit", 2) == 2
    assert "--footage" in capsys.readouterr().err
    hidden = thumbnails(report(survey, tmp_path, "--audit", 2, "--blur", "--footage", tmp_path / "moved"))
    middle = np.s_[55:135, 90:110]
    assert len(plain) == 2 and all(
        detail(a[middle]) > 1.5 * detail(b[middle]) for a, b in zip(plain, hidden, strict=True)
    )
    cleaned = shutil.copytree(survey, tmp_path / "cleaned")
    assert run("clean", cleaned) == 0 and not (cleaned / "sightings").exists()
    assert "Where people spent their time" in report(cleaned, tmp_path)


def test_a_survey_of_the_release_has_a_report(tmp_path):
    assert "No picture of the view was kept" in report(
        Path(__file__).with_name("released") / "survey", tmp_path
    )


def test_a_databases_peak_hour_weekdays_and_outage(tmp_path):
    start = int(datetime(2026, 3, 2, tzinfo=UTC).timestamp())
    Writer(tmp_path / "counts.db").close()
    with closing(sqlite3.connect(tmp_path / "counts.db")) as database, database:
        database.execute(
            "INSERT INTO setups VALUES (1, 'gate', ?, 'default', 'ab', '{}', '1')", [SCENE.model_dump_json()]
        )
        database.execute("INSERT INTO observed VALUES (1, 1, ?, ?, 1, NULL)", (start, start + 2 * 86_400))
        database.execute("INSERT INTO shapes VALUES (1, 'gate', 'line', ?)", [MARKUP])
        for quarter in (*range(100), *range(108, 192)):  # Tuesday lacks 01:00 to 03:00
            came = 50 if 33 <= quarter < 37 else 2
            database.execute(
                "INSERT INTO quarters VALUES (?, 1, 900000, ?, 1, 0, 0, 0)", (start + 900 * quarter, came)
            )
    text = re.sub(r">\s+<", "><", report(tmp_path / "counts.db", tmp_path, "--view", CLIP))
    assert "204 from Mon 02 Mar 2026, 08:15" in text and "<image" in text
    assert "<td>Tue 03 Mar 2026, 01:00</td><td>Tue 03 Mar 2026, 03:00</td><td>2 h</td>" in text
    assert "<td>Tuesday</td><td>22 h</td><td>176</td><td>88</td><td>12</td>" in text
    assert "<td>01:00</td><td>1 h</td><td>8</td><td>4</td><td>12</td>" in text
    assert run("report", tmp_path / "counts.db", "--out", tmp_path / "counts.csv") == 0
    assert (tmp_path / "counts.csv").read_text().splitlines()[1].endswith("gate,to the station,'=to town")


def test_a_scene_keeps_the_options_and_flags_override_them(tmp_path, capsys):
    def totals(*options):
        assert run("count", CLIP, "--json", *options) == 0
        return json.loads(capsys.readouterr().out)

    line, scene = ("--line", "500,100,500,500"), tmp_path / "scene.toml"
    model = shutil.copy(
        Path(passerby.__file__).parent / "models/default.safetensors", tmp_path / "mine.safetensors"
    )
    tall = totals(*line, "--min-height", 200, "--model", model, "--save-scene", scene)
    assert 'model = "mine.safetensors"' in scene.read_text() and read_scene(scene).detection.min_height == 200
    assert totals("--scene", scene) == tall == passerby.count(CLIP, scene) != totals(*line)
    assert totals("--scene", scene, "--min-height", 50)["lines"] == totals(*line)["lines"]


@pytest.mark.parametrize("command", ["detect", "count", "photo"])
def test_blur_hides_even_those_whom_the_settings_leave_out(command, clip_frames, detector, tmp_path):
    Image.fromarray(clip_frames[0]).save(photo := tmp_path / "street.png")
    video, out = (
        make_video(tmp_path / "street.mp4", clip_frames),
        tmp_path / f"out.{'png' if command == 'photo' else 'mp4'}",
    )
    given = {
        "detect": ("detect", video),
        "count": ("count", video, "--line", "5,5,5,50"),
        "photo": ("detect", photo),
    }
    assert run(*given[command], "--min-height", 300, "--draw", out, "--blur") == 0
    drawn = [frame.pixels for frame in read_video(out)]
    assert len(drawn) == (1 if command == "photo" else len(clip_frames))
    for left, top, right, bottom in detector.detect(clip_frames[0]).xyxy.astype(int):
        before, after = (
            np.abs(np.diff(own[top:bottom, left:right].mean(axis=2), 2)).mean()
            for own in (clip_frames[0], drawn[0])
        )
        assert after < before / 4


@pytest.mark.parametrize("size", [(120, 160), (577, 769), (1080, 1920)])
def test_blurring_leaves_no_detail_in_a_box_and_changes_nothing_around_it(size):
    noise = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    boxes = np.array([[30, 21, 61, 100], [size[1] - 23, size[0] - 50, size[1], size[0]]], float)
    shown, inside = blurred(noise, boxes), np.zeros(size, bool)
    for left, top, right, bottom in with_margin(boxes, size[::-1]):
        inside[top:bottom, left:right] = True
    assert np.array_equal(shown[~inside], noise[~inside])
    assert shown[inside].std() < noise.std() / 7
