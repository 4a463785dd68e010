"""The feature from docs/contributing.md, installed as another package would install it."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import passerby
from passerby.boxes import iou
from passerby.detection.recipes import parse_recipe, read_recipe
from passerby.labels import load_dataset
from tests.manual.reading import blocks

MANUAL = (Path(__file__).parents[1] / "docs/contributing.md").read_text()
RECIPE = """
[[stages]]
window = { width = 32, height = 64, person_height = 50 }
features = [{ kind = "roughness", cell = 4 }, { kind = "hog" }]
classifiers = [{ kind = "linear-svm", rounds = 2, negatives = 1000 }]
"""


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "site"
    (folder / "mine-1.0.dist-info").mkdir(parents=True)
    (folder / "mine-1.0.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    entries = "[passerby.features]\nroughness = my_features:Roughness\nbroken = not_there:Nothing\n"
    (folder / "mine-1.0.dist-info/entry_points.txt").write_text(entries)
    (folder / "my_features.py").write_text(re.search(r"```python\n(# my_features.*?)```", MANUAL, re.S)[1])
    return folder


def run(site, *arguments):
    command = [sys.executable, "-m", "passerby", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True, text=True)


def test_trains_loads_and_evaluates_only_while_installed(site, labelled, tmp_path):
    (tmp_path / "r.toml").write_text(RECIPE)
    model = tmp_path / "m.safetensors"
    trained = run(site, "train", labelled, "--recipe", tmp_path / "r.toml", "--out", model)
    assert trained.returncode == 0, trained.stderr
    assert "not_there:Nothing was left out" in trained.stderr
    scored = run(site, "evaluate", labelled, "--model", model, "--min-height", 60, "--json")
    assert json.loads(scored.stdout)["results"][0]["best_f1"] > 70

    # The module can still be imported, but nothing declares it.
    (site / "mine-1.0.dist-info/entry_points.txt").unlink()
    (site / "my_features.py").write_text("raise SystemExit('imported')")
    refused = run(site, "models", model)
    assert refused.returncode == 1
    assert "'roughness' is not one of the features" in refused.stderr


def test_the_manuals_recipe_and_classifier_work(labelled, street, tmp_path):
    for code in re.findall(r"```python\n(.*?)```", MANUAL, re.S):
        exec(code, {"__name__": __name__})
    (tmp_path / "r.toml").write_text(blocks("docs/reference/recipes.md", "toml")[0])
    assert len(read_recipe(tmp_path / "r.toml").stages) == 2
    stage = tomllib.loads(RECIPE)["stages"][0]
    stage |= {
        "features": {"kind": "hog"},
        "classifiers": [{"kind": "mean-difference", "rounds": 1, "negatives": 300}],
    }
    passerby.save(passerby.train([load_dataset(labelled)], parse_recipe({"stages": [stage]})), tmp_path / "m")
    best = passerby.load(tmp_path / "m").detect(street, 60, threshold=0)[0]
    assert iou(best.xyxy, passerby.load().detect(street).xyxy).max() > 0.5
