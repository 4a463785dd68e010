import json
from pathlib import Path

import pytest
from PIL import Image

from tests.cli.calling import run
from tests.detection.graphs import picture, save_model


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A labelled photo, and a model, that both call people workers."""
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Image.fromarray(picture((256, 320), [[25, 40, 65, 130]])).save("data/a.png")
    labels = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "annotations": [{"image_id": 1, "category_id": 2, "bbox": [25, 40, 40, 90]}],
        "categories": [{"id": 1, "name": "car"}, {"id": 2, "name": "worker"}],
    }
    Path("data/annotations.json").write_text(json.dumps(labels))
    save_model(tmp_path, "v8", names=["car", "worker"], person=1)


def test_detect_asks_for_the_class_and_an_archive_notices_another(capsys):
    assert run("detect", "data/a.png", "--model", "v8.onnx") == 2
    assert "Give --class one of: car, worker" in capsys.readouterr().err
    for name, people in (("worker", 1), ("car", 0)):
        assert run("detect", "data/a.png", "--model", "v8.onnx", "--class", name, "--out-dir", "out") == 0
        assert len(json.loads(Path("out/a.png.jsonl").read_text())["detections"]) == people


@pytest.mark.parametrize(("more", "hits"), [((), 1), (("--model-class", "car"), 0)])
def test_evaluate_takes_the_labels_class_unless_the_model_gets_its_own(capsys, more, hits):
    assert (
        run(
            "evaluate",
            "data",
            "--model",
            "v8.onnx",
            "--model",
            "default",
            "--class",
            "worker",
            "--json",
            *more,
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["results"][0]["hits"] == hits


def test_explain_and_models_say_what_they_can(capsys):
    model = "--model", "v8.onnx", "--class", 1
    assert run("explain", "data/a.png", *model, "--out", "why.png") == run("models", *model[1:]) == 0
    said = capsys.readouterr().out
    assert "The map is an estimate" in said and "fixed at 320x256" in said and Path("why.png").exists()
    assert run("explain", *model) == run("detect", "data/a.png", "--class", "person") == 2
