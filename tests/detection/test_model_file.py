import json
import os
import pickle

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import passerby
from passerby.detection.bundled import MODELS
from passerby.detection.recipes import read_recipe
from passerby.stored import checksum

BUNDLED = MODELS.find("channels")


def edited(path, edit):
    """A copy of a bundled model, changed by `edit(arrays, header)`, with a checksum that fits."""
    arrays = load_file(BUNDLED)
    with safe_open(BUNDLED, "numpy") as file:
        header = json.loads(file.metadata()["passerby"])
    edit(arrays, header)
    save_file(arrays, path, {"passerby": json.dumps(header | {"checksum": checksum(arrays)})})
    return path


@pytest.mark.parametrize("name", MODELS.names())
def test_bundled_models_come_from_bundled_recipes_and_survive_saving(name, tmp_path):
    detector = passerby.load(name)
    assert detector.recipe == read_recipe("scratch" if name == "default" else name)
    passerby.save(detector, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == MODELS.find(name).read_bytes()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda a, h: h.update(format=99), "newer"),
        (lambda a, h: h.pop("recipe"), "damaged"),
        (
            lambda a, h: h["recipe"]["stages"][0]["features"].update(kind="os.system"),
            "'os.system' is not one of",
        ),
        (lambda a, h: a["0.0.dimensions"].fill(10**6), "index outside"),
        (lambda a, h: a["0.0.dimensions"].fill(-1), "index outside"),
        (lambda a, h: a["0.0.votes"].fill(np.nan), "not finite"),
        (lambda a, h: a.update({"0.0.cuts": a["0.0.cuts"][:5]}), "shape"),
        (lambda a, h: a.pop("0.0.thresholds"), "missing"),
        (lambda a, h: a["calibration"].fill(-1), "rise"),
    ],
)
def test_a_wrong_model_is_refused(tmp_path, edit, message):
    with pytest.raises(passerby.InputError, match=message):
        passerby.load(edited(tmp_path / "m", edit))


def test_damaged_and_foreign_files_are_refused(tmp_path):
    whole = BUNDLED.read_bytes()
    flipped = whole[:-4] + bytes([whole[-4] ^ 1]) + whole[-3:]
    for content in (b"", whole[:100], whole[:-1], flipped, pickle.dumps({})):
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(passerby.InputError, match="damaged"):
            passerby.load(tmp_path / "m")
    save_file({"weights": np.ones(3)}, tmp_path / "m")
    with pytest.raises(passerby.InputError, match="not a passerby model"):
        passerby.load(tmp_path / "m")
    with pytest.raises(passerby.UsageError, match="channels"):
        passerby.load("chanels")


def test_a_failed_save_leaves_the_old_file(detector, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("no space")

    (tmp_path / "m").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        passerby.save(detector, tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
