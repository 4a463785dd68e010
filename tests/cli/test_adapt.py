import shutil

import pytest
from PIL import Image

import passerby
from passerby.detection.bundled import MODELS
from passerby.sample import CLIP
from tests.cli.calling import run


def test_writes_a_model_and_a_sheet_and_leaves_the_base_alone(street, tmp_path, capsys):
    base, out = tmp_path / "base.safetensors", tmp_path / "new" / "door.safetensors"
    shutil.copy(MODELS.find("default"), base)
    assert run("adapt", CLIP, "--model", base, "--out", out, "--min-height", 60, "--frames", 0) == 0
    assert "door.sheet.png" in capsys.readouterr().err
    assert base.read_bytes() == MODELS.find("default").read_bytes()
    assert Image.open(out.with_name("door.sheet.png")).height > 1000
    assert len(passerby.load(out).detect(street)) >= 5
    assert run("models", out) == 0
    assert "model-labelled tracks" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["photo.png"], 2, "needs video"),
        (["gone.mp4"], 1, "no such file"),
        (["bad.mp4"], 1, "not a video"),
        (["/dev/video7"], 2, "needs a recording"),
        ([CLIP, "--model", "m.safetensors"], 2, "would overwrite"),
        ([CLIP, "--empty", "photo.png", "--sheet", "photo.png"], 2, "would overwrite"),
        ([CLIP, "--teacher", "m.safetensors"], 2, "would overwrite"),
        ([CLIP, "--teacher", "gone.onnx"], 2, "gone.onnx"),
        ([CLIP, "--teacher", "thorough", "--frames", 0], 2, "needs some frames"),
        ([CLIP, "--sheet", "sheet.gif"], 2, ".png"),
        ([CLIP, "--labels", "gone.csv"], 1, "no such file"),
    ],
)
def test_a_wrong_call_names_its_cause_and_writes_nothing(
    arguments, status, cause, street, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(street).save("photo.png")
    (tmp_path / "bad.mp4").write_bytes(b"not a film")
    shutil.copy(MODELS.find("channels"), "m.safetensors")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run("adapt", *arguments, "--out", "m.safetensors") == status
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
