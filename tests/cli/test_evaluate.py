import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from passerby.media.contact_sheet import TILE
from tests.labels.exports import SCENE, coco, put


def passerby(*arguments, cwd=None):
    command = [sys.executable, "-c", "from passerby.cli import main; main()", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def scores(*arguments, cwd=None):
    done = passerby("evaluate", *arguments, "--json", cwd=cwd)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def data(tmp_path):
    """Three people and one too short to count. found.jsonl has two hits and a false alarm between them."""
    coco(tmp_path / "set", SCENE | {"far": [("person", (5, 5, 20, 40))]})
    found = {
        "a 1": [([10, 20, 50, 120], 0.9)],
        "b": [([60, 8, 110, 140], 0.1)],
        "é": [([0, 0, 40, 100], 0.6)],
        "far": [],
    }
    lines = [
        {"source": f"set/images/{stem}.jpg", "detections": [{"box": box, "confidence": p} for box, p in own]}
        for stem, own in found.items()
    ]
    put(tmp_path / "found.jsonl", "\n".join(map(json.dumps, lines)))
    return tmp_path


def test_json_and_plain_iou(data):
    report = scores("set", "--detections", "found.jsonl", cwd=data)
    assert (report["frames"], report["people"], report["ignored_labels"]) == (4, 3, 1)
    (result,) = report["results"]
    expected = {"ap": 100 * 5 / 9, "best_f1": 100 * 2 / 3, "dr": 100 / 3, "fdr": 50, "fppi": 0.25}
    assert {key: result[key] for key in expected} == pytest.approx(expected)

    plain = scores("set", "--detections", "found.jsonl", "--plain-iou", "--threshold", 0.05, cwd=data)
    assert (plain["people"], plain["ignored_labels"], plain["results"][0]["dr"]) == (4, 0, 50)


def test_a_table_side_by_side_and_a_plot_that_can_be_redone(data):
    shutil.copy(data / "found.jsonl", data / "[b] $_^$.jsonl")
    for _ in range(2):
        files = ["--detections", "found.jsonl", "--detections", "[b] $_^$.jsonl"]
        done = passerby("evaluate", "set", *files, "--plot", "set/curves.png", cwd=data)
        assert done.returncode == 0, done.stderr
    rows = [line for line in done.stdout.splitlines() if "55.56" in line]
    assert len(rows) == 2 and "[b] $_^$.jsonl" in rows[1]
    assert "ignored 1 label (1 under 50 px tall)" in done.stderr
    with Image.open(data / "set/curves.png") as picture:
        assert picture.width > 600


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--plot", "set/images/b.jpg"], 2, "overwrite the input"),
        (["--plot", "set/unlabelled.jpg"], 2, "overwrite an input"),
        (["--plot", "curves.docx"], 2, ".png"),
        (["--class", "walker"], 2, "car, person"),
        (["--detections", "absent.csv"], 1, "absent.csv"),
        (["--detections", "other.jsonl"], 1, "none of its results"),
    ],
)
def test_mistakes(data, options, status, message):
    put(data / "other.jsonl", '{"source": "z.jpg", "detections": []}')
    shutil.copy(data / "set/images/b.jpg", data / "set/unlabelled.jpg")
    before = {path: path.read_bytes() for path in data.rglob("*.jpg")}
    done = passerby("evaluate", "set", "--detections", "found.jsonl", *options, cwd=data)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert before == {path: path.read_bytes() for path in before}


def test_labels_with_nobody_to_find(tmp_path):
    coco(tmp_path, {"far": [("person", (5, 5, 20, 40))]})
    done = passerby("evaluate", tmp_path)
    assert done.returncode == 1 and "--plain-iou" in done.stderr


def test_saved_detections_score_as_the_model_does(tmp_path, clip_frames):
    walk = tmp_path / "walk"
    (walk / "img1").mkdir(parents=True)
    for number, pixels in enumerate(clip_frames[:3], start=1):
        Image.fromarray(pixels).save(walk / "img1" / f"{number:06}.jpg")
    put(walk / "gt/gt.txt", "")
    files = []
    for extension in (".txt", ".jsonl", ".csv", ".json"):
        done = passerby("detect", "walk", "--threshold", 0, "--out", f"x{extension}", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        files += ["--detections", tmp_path / f"x{extension}"]
    # Every other candidate as a person, so that the curve has both hits and false alarms.
    rows = (tmp_path / "x.txt").read_text().splitlines()[::2]
    put(walk / "gt/gt.txt", "\n".join(",".join(row.split(",")[:6]) for row in rows))

    model, *saved = scores(".", "--model", "default", *files, cwd=walk)["results"]
    assert 0 < model["ap"] < 100
    assert [each | {"name": "default"} for each in saved] == [model] * 4
    assert scores(walk, "--threads", 1)["results"] == [model]


def test_the_contact_sheet_has_a_tile_for_each_mistake(data):
    for _ in range(2):
        done = passerby("evaluate", "set", "--detections", "found.jsonl", "--mistakes", "set/m.png", cwd=data)
        assert done.returncode == 0, done.stderr
    sheet = np.asarray(Image.open(data / "set/m.png"))
    for colour, tiles in (((255, 212, 0), {0, 1}), ((255, 59, 48), {0})):
        assert set(np.nonzero((sheet == colour).all(axis=2))[1] // TILE[0]) == tiles
    same = ("--mistakes", "x.png", "--plot", "x.png")
    assert passerby("evaluate", "set", "--detections", "found.jsonl", *same, cwd=data).returncode == 2
