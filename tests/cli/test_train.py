import passerby
from tests.cli.calling import run

RECIPE = """
description = "tiny [b]one[/b]"
[[stages]]
window = { width = 32, height = 64, person_height = 50 }
features = { kind = "channels" }
classifiers = [{ kind = "gentle-boost", trees = [16, 48], negatives = 500 }]
"""


def test_trains_a_model_that_detects_and_describes_itself(labelled, street, tmp_path, capsys):
    (tmp_path / "r.toml").write_text(RECIPE)
    model = tmp_path / "new" / "m.safetensors"
    assert run("train", labelled, "--recipe", tmp_path / "r.toml", "--out", model, "--seed", 7) == 0
    assert "Mining negatives" in capsys.readouterr().err
    assert len(passerby.load(model).detect(street, min_height=60)) >= 3
    assert run("models", model, "--recipe") == 0
    shown = capsys.readouterr().out
    for fact in (
        "tiny [b]one[/b]",
        "format 1",
        "seed      7",
        f"{labelled.name}: 10 images",
        "LAMR",
        '"depth": 3',
    ):
        assert fact in shown


def test_mistakes_are_named_before_any_work(labelled, tmp_path, capsys):
    model = tmp_path / "m.safetensors"
    for arguments, status, message in (
        ((labelled, "--out", labelled / "0.jpg"), 2, ".safetensors"),
        ((labelled, "--out", labelled / "0.jpg" / "m.safetensors"), 2, "0.jpg"),
        ((labelled, "--out", model, "--recipe", "nothing"), 2, "channels"),
        ((labelled, "--out", model, "--class", "dog"), 2, "dog"),
        ((tmp_path, "--out", model), 1, "no labels"),
    ):
        assert run("train", *arguments) == status
        said = capsys.readouterr().err
        assert message in said
        assert "Cutting" not in said


def test_models_lists_the_bundled_ones(capsys):
    assert run("models") == 0
    assert "inria-train" in capsys.readouterr().out
