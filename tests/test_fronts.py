"""The command, Python, a survey and the app give the same results, for our model and for an ONNX one."""

import json

import pytest

import passerby
from passerby.evaluation import curve, detect_dataset
from passerby.labels import load_dataset
from passerby.labels.results import open_results, read_results
from passerby.media.writing import VideoWriter
from passerby.sample import CLIP
from passerby.video.scene_file import write_scene
from tests.app.running import command_line, running_app
from tests.detection.graphs import picture, save_model

SCENE = passerby.Scene(
    size=(768, 576),
    lines=[passerby.Line((500, 100), (500, 500), name="door")],
    zones=[passerby.Zone([(300, 150), (700, 150), (700, 400), (300, 400)])],
)


@pytest.fixture(params=["default", "onnx"])
def case(request, tmp_path):
    """A model, and a video in which it finds people."""
    if request.param == "default":
        return "default", CLIP
    with VideoWriter(tmp_path / "red.mp4") as video:
        for frame in range(50):
            boxes = [[x, y, x + 36, y + 90] for x, y in ((350 + 6 * frame, 150), (600 - 4 * frame, 400))]
            video.write(picture((576, 768), boxes), frame / 10)
    return save_model(tmp_path, "yolox"), tmp_path / "red.mp4"


def tracks(path):
    return [
        (r.frame, r.time, r.people.xyxy.tolist(), r.people.confidence.tolist(), list(r.people.tracker_id))
        for r in read_results(path)
    ]


def test_tracks_and_counts_are_identical(case, tmp_path):
    (model, video), own = (
        case,
        {name: tmp_path / f"{name}.jsonl" for name in ("command", "survey", "python", "app")},
    )
    write_scene(tmp_path / "scene.toml", SCENE)
    command = (
        "count",
        video,
        "--scene",
        tmp_path / "scene.toml",
        "--model",
        model,
        "--threshold",
        0.4,
        "--json",
    )
    totals = command_line(*command, "--out", own["command"], "--intervals", tmp_path / "intervals.csv")
    assert totals["lines"][0]["in"] + totals["lines"][0]["out"] and totals["zones"][0]["visits"]

    assert (
        command_line(*command, "--out", own["survey"], "--start", "2026-03-02 08:00", "--timezone", "UTC")
        == totals
    )

    assert passerby.count(str(video), SCENE, model, threshold=0.4) == totals
    with open_results(str(own["python"])) as file:
        for frame in passerby.stream(video, model, threshold=0.4, track=True):
            file.write(frame.result)

    with running_app(tmp_path, "--model", model) as app:
        app.upload(video).raise_for_status()
        app.ask("PUT", "scene", json=json.loads(SCENE.model_dump_json())).raise_for_status()
        app.ask("PATCH", "choices", json=app.finished()["choices"] | {"threshold": 0.4}).raise_for_status()
        assert app.finished()["counts"]["totals"] == [totals]
        own["app"].write_bytes(app.ask("GET", "downloads/detections.jsonl").content)
        intervals = app.ask("GET", "downloads/intervals.csv").text
    assert intervals == (tmp_path / "intervals.csv").read_bytes().decode().replace(str(video), video.name)
    assert tracks(own["command"]) == tracks(own["survey"]) == tracks(own["python"]) == tracks(own["app"])


@pytest.mark.parametrize("track", [False, True])
def test_evaluating_from_python_gives_the_commands_figures(shared, track):
    data = shared / "data/pets-s3mf1"
    (printed,) = command_line("evaluate", data, "--min-height", 80, "--json", *["--track"] * track)["results"]
    samples = load_dataset(str(data)).samples
    scored = curve(samples, detect_dataset(passerby.load(), samples, 80, track=track))
    assert (printed["hits"], printed["false_alarms"]) == (scored.at(0.5).hits, scored.at(0.5).false_alarms)
    assert printed["ap"] == pytest.approx(100 * scored.average_precision, abs=0.006)
