"""What users stored with the release opens whole."""

import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

import passerby
from passerby.detection.recipes import read_recipe
from passerby.labels.results import read_results
from passerby.sample import CLIP
from passerby.video.counting import count_results
from passerby.video.scene_file import read_scene, write_scene
from tests.cli.calling import run

FILES = Path(__file__).with_name("released")
PHOTO = json.loads((FILES / "photo.json").read_text())


@pytest.mark.parametrize("name", PHOTO)
def test_a_model_finds_the_same_people(name, street):
    stored = (FILES / name).with_suffix(".safetensors")
    people = passerby.load(stored if stored.exists() else name).detect(street, 80, threshold=0.8)
    expected = np.reshape(PHOTO[name], (-1, 5))
    assert len(people) == len(expected) > 0
    # Another kind of CPU rounds differently.
    np.testing.assert_allclose(people.xyxy, expected[:, :4], atol=0.5)
    np.testing.assert_allclose(people.confidence, expected[:, 4], atol=0.01)


def test_a_model_a_recipe_and_a_scene_lose_nothing(tmp_path):
    passerby.save(passerby.load(FILES / "adapted.safetensors"), tmp_path / "adapted.safetensors")
    write_scene(tmp_path / "scene.toml", read_scene(FILES / "scene.toml"))
    assert (tmp_path / "adapted.safetensors").read_bytes() == (FILES / "adapted.safetensors").read_bytes()
    assert (tmp_path / "scene.toml").read_text() == (FILES / "scene.toml").read_text()
    assert read_recipe(FILES / "recipe.toml") == passerby.load("upright").recipe


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "json", "txt"])
def test_results_hold_every_track(suffix):
    results = read_results(FILES / f"tracks.{suffix}")
    assert sum(len(result.people.tracker_id) for result in results) == 60
    if suffix != "txt":  # which has no timestamps
        assert count_results(results, read_scene(FILES / "scene.toml")) == json.loads(
            (FILES / "totals.json").read_text()
        )


def test_a_survey_resumes_from_its_sightings(tmp_path, capsys):
    footage, survey = Path(shutil.copy(CLIP, tmp_path / "20260302_080000.mp4")), tmp_path / "survey"
    os.utime(footage, (ended := datetime(2026, 3, 2, 8, 0, 5, tzinfo=UTC).timestamp(), ended))
    shutil.copytree(FILES / "survey", survey)
    clock = "--name-pattern", "%Y%m%d_%H%M%S", "--timezone", "UTC"
    assert (
        run(
            "count",
            footage,
            "--model",
            "upright",
            "--fps",
            2,
            "--scene",
            FILES / "scene.toml",
            *clock,
            "--out-dir",
            survey,
        )
        == 0
    )
    assert "0 files done, 1 up to date" in capsys.readouterr().err
    old, new = (json.loads((folder / "survey.json").read_text()) for folder in (FILES / "survey", survey))
    assert all(new[key] == old[key] for key in ("format", "settings", "clock", "scene", "observed"))
    assert new["totals"]["lines"] == old["totals"]["lines"]
