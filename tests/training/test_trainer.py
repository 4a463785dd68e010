from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.boxes import as_boxes
from passerby.detection.recipes import parse_recipe
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.evaluation import curve, detect_dataset
from passerby.labels import Dataset, Sample, load_dataset
from passerby.training.calibrate import fit_calibration
from passerby.training.corpus import Corpus, hold_out
from passerby.training.mining import Miner, is_background
from passerby.training.positives import collect_positives

STAGE = {
    "window": {"width": 32, "height": 64, "person_height": 50},
    "features": {"kind": "channels"},
    "classifiers": [
        {"kind": "gentle-boost", "trees": [32, 64], "negatives": 600, "gate_trees": 0, "reject_below": -6}
    ],
    "cut": -8,
}


def quiet(*_):
    pass


@pytest.mark.parametrize("stages", [1, 2])
def test_learns_people_and_the_seed_alone_decides_the_model(labelled, tmp_path, stages):
    dataset, recipe = load_dataset(labelled), parse_recipe({"stages": [STAGE] * stages})
    seen, unseen = replace(dataset, samples=dataset.samples[:-3]), dataset.samples[-3:]
    files = []
    for seed, threads in ((1, 2), (0, 1), (0, 2)):
        passerby.save(passerby.train([seen], recipe, seed=seed, threads=threads), tmp_path / "m")
        files.append((tmp_path / "m").read_bytes())
    assert files[0] != files[1] == files[2]
    assert curve(unseen, detect_dataset(passerby.load(tmp_path / "m"), unseen, 60)).best_f1 > 0.7


def test_negatives_never_show_a_person_or_an_ignored_region(tmp_path):
    """The labelled person and the ignored region are white, and all else is black."""
    pixels = np.zeros((300, 500, 3), np.uint8)
    pixels[50:250, 20:102] = pixels[:, 380:] = 255
    Image.fromarray(pixels).save(tmp_path / "a.png")
    people = as_boxes([[20, 50, 102, 250]])
    sample = Sample(tmp_path / "a.png", "a.png", people=people, ignore=as_boxes([[380, 0, 500, 300]]))
    recipe = parse_recipe({"stages": [STAGE]})
    corpus, rng = Corpus([sample], 1, quiet), np.random.default_rng(0)
    negatives = Miner(
        corpus, WindowDetector(recipe, ()), recipe.stages[0], recipe.stages[0].descriptor(), rng
    )(500)
    positives, _ = collect_positives(corpus, recipe.stages[0], rng)
    inside = [
        each.reshape(-1, 10, 16, 8)[:, 0, 3:13, 3:5].mean(axis=(1, 2)) for each in (negatives, positives)
    ]
    assert len(negatives) == 500
    assert inside[0].max() < 160
    assert inside[1].min() > 230
    boxes = as_boxes([[22, 52, 104, 252], [400, 10, 441, 110], [200, 50, 282, 250]])
    assert is_background(boxes, sample).tolist() == [False, False, True]


def test_the_end_of_a_sequence_is_held_out():
    frames = [Sample(Path("v"), "v", frame, sequence=Path("v")) for frame in range(50)]
    kept, held = hold_out(frames, 0.1, np.random.default_rng(0))
    assert (kept, held) == (frames[:45], frames[45:])


def test_data_without_people_or_background_is_refused(labelled):
    samples = load_dataset(labelled).samples
    everything = as_boxes([[0, 0, 768, 576]])
    for changes, message in (
        ({"people": as_boxes()}, "labelled person"),
        ({"is_crop": True}, "only crops"),
        ({"ignore": everything}, "no background"),
    ):
        with pytest.raises(passerby.InputError, match=message):
            passerby.train(
                [Dataset("d", [replace(s, **changes) for s in samples])], parse_recipe({"stages": [STAGE]})
            )


def test_calibration_recovers_a_known_curve():
    rng = np.random.default_rng(0)
    scores = rng.normal(3, 4, 20_000)
    fitted = fit_calibration(scores, rng.random(len(scores)) < 1 / (1 + np.exp(-0.7 * (scores - 2))))
    assert (fitted.slope, fitted.midpoint) == pytest.approx((0.7, 2), rel=0.05)
    for hit in (True, False):
        assert (fit_calibration(scores[:5], np.full(5, hit))(scores[:5]).mean() > 0.5) == hit
