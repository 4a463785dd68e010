from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.boxes import as_boxes
from passerby.detection.convnet.layers import OUTPUTS, PERSON, STRIDE
from passerby.detection.convnet.recipe import Variation
from passerby.detection.convnet.weights import forward
from passerby.detection.pyramid import Pyramid
from passerby.detection.recipes import read_recipe
from passerby.evaluation import PLAIN_IOU, curve, detect_dataset
from passerby.labels import load_dataset
from passerby.training.convnet import model, targets
from passerby.training.convnet.crops import Cropper
from passerby.training.convnet.folding import folded, unfolded_weights
from passerby.training.convnet.images import StoredImage, halvings, words
from passerby.training.convnet.lighting import relight
from passerby.training.convnet.loss import cost
from passerby.training.convnet.warping import View, paint
from tests.cli.calling import run

TINY = """
network = { widths = [8, 16, 16], mixers = 0 }
training = { steps = 12 }
"""
NO_MINED = np.empty((0, 4))


def stored(pixels, people=()):
    levels = [
        words(np.append(each, np.uint8(0)), 0, each.shape) for each in halvings(Image.fromarray(pixels))
    ]
    return StoredImage(levels, as_boxes(people), as_boxes())


@pytest.mark.parametrize("step", [0.7, 1.0, 1.6, 2.9])
def test_an_upright_view_has_the_pixels_that_a_search_sees(street, step):
    corner, planes = np.array([61.0, 40]), np.zeros((3, 96, 112), np.uint8)
    paint(stored(street), View(1 / step, 0.0, -61.0, 0.0, 1 / step, -40.0), (0, 0, 112, 96), planes)
    expected = Pyramid(street).cut(corner[None], np.array([step]), np.array([[0, 0, 112, 96]]), (96, 112))
    assert abs(planes.astype(int) - expected).max() <= 2


def test_relighting_matches_a_naive_version():
    rng = np.random.default_rng(0)
    planes, curve_ = rng.integers(0, 256, (3, 500), np.uint8), np.arange(256, dtype=np.uint8) // 2
    mixing, noise = rng.random((3, 3), np.float32), rng.standard_normal(500, np.float32)
    relight(planes, mixing, curve_, noise, np.float32(3), out := np.empty_like(planes))
    expected = (curve_[(mixing @ planes).round().clip(0, 255).astype(int)] + 3 * noise).clip(0, 255)
    assert abs(out - expected).max() <= 1.5


def test_people_are_cut_to_their_tile_and_what_is_unsure_counts_neither_way():
    people = as_boxes([[20, 30, 44, 90], [80, 10, 110, 70], [92, 60, 132, 120], [-100, -100, 300, 300]])
    (kept,), (counted,) = targets.blank_targets(1)
    targets.add_targets(people, as_boxes([0, 104, 32, 128]), (0, 0, 96, 128), kept, counted)
    np.testing.assert_array_equal(kept[:3], [people[0], [80, 10, 96, 70], [0] * 4])
    assert not (counted[11, 11] or counted[14, 2]) and counted[8, 8] and counted[:, 13:].all()


def test_the_right_answers_cost_least_and_a_stray_one_is_a_false_alarm():
    wanted, box = targets.blank_targets(1), np.array([20, 30, 44, 90])
    wanted.people[0, 0], middle, sides = box, (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    away, answers = (
        middle - (np.moveaxis(np.indices((16, 16))[::-1], 0, 2) + 0.5) * STRIDE,
        np.empty((1, 16, 16, OUTPUTS)),
    )
    is_central = (abs(away) <= np.maximum(targets.CENTRAL * sides, STRIDE)).all(axis=2)
    answers[0] = np.dstack(
        [np.where(is_central, 9, -9), away / STRIDE, np.tile(np.log(sides / PERSON), (16, 16, 1))]
    )
    assert abs(cost(answers, wanted)[0]) < 0.01
    for place, change in (((7, 3, 0), -12), ((7, 3, 1), 1), ((7, 3, 4), 0.3), ((12, 12, 0), 12)):
        wrong = answers.copy()
        wrong[0][place] += change
        assert cost(wrong, wanted)[0] > 0.1
    wrong[0, 12, 12, 1:3] = 0
    assert np.argwhere(np.asarray(cost(wrong, wanted)[1]) > 0).tolist() == [[0, 12, 12]]


def test_boxes_stay_on_their_people_through_every_variation():
    pixels = np.zeros((900, 900, 3), np.uint8)
    down, across = np.indices((900, 900))
    pixels[((across - 450) / 20) ** 2 + ((down - 450) / 50) ** 2 < 1] = 255
    variation = Variation(overhead_share=0.5, hidden_share=0, dark_share=0)
    cropper = Cropper([stored(pixels, [430, 400, 470, 500])], [0], variation)
    rng, errors, tiles = np.random.default_rng(0), [], 0
    for kept, counted in zip(*targets.blank_targets(60), strict=True):
        planes, own = cropper.crop(kept, counted, NO_MINED, rng)
        green, tiles = planes[1, 6:134, 6:134].astype(int), tiles + len(own)
        for box in kept[kept[:, 2] > 0]:
            left, top, right, bottom = np.round(box + np.array([-3, -3, 3, 3])).astype(int).clip(0)
            ys, xs = np.nonzero(green[top:bottom, left:right] > (green.max() + green.min()) / 2)
            errors.append(
                abs([xs.min() + left, ys.min() + top, xs.max() + left + 1, ys.max() + top + 1] - box).max()
            )
    assert tiles > 100 and len(errors) > 60 and np.median(errors) < 1.5


def test_batch_norms_are_put_in_and_folded_away_without_changing_the_answers(detector, street):
    cropper = Cropper([stored(street, detector.detect(street).xyxy)], [0], Variation())
    inputs, layers = cropper.batch(8, NO_MINED, np.random.default_rng(0)).inputs, detector.weights.layers

    def answers(weights):
        real = [(own.kernel.astype(float), own.bias) for own in weights.values]
        return np.array([list(forward(layers, real, crop.astype(float)))[-1][0] for crop in inputs])

    parameters = unfolded_weights(detector.weights, [inputs])
    in_training = model.forward(layers, parameters, inputs)[0]
    assert abs(in_training - answers(detector.weights)).mean() < 0.03
    assert abs(in_training - answers(folded(layers, parameters, [inputs]))).mean() < 0.003


def test_a_stopped_run_goes_on_to_the_same_model_on_any_threads(labelled, tmp_path, monkeypatch, capsys):
    (tmp_path / "tiny.toml").write_text(TINY)
    monkeypatch.setattr("passerby.training.convnet.descent.CHECKPOINT_SECONDS", 0)
    checkpoint, command = (
        tmp_path / "m.checkpoint",
        ("train", labelled, "--recipe", tmp_path / "tiny.toml", "--out", tmp_path / "m.safetensors"),
    )

    def stop(step, done, total):
        if step == "Training the network" and done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        passerby.train(labelled, tmp_path / "tiny.toml", threads=1, checkpoint=str(checkpoint), report=stop)
    assert run(*command, "--seed", 1) == 2 and "Delete it to start afresh" in capsys.readouterr().err
    assert run(*command) == 0 and "Going on from" in capsys.readouterr().err and not checkpoint.exists()
    passerby.save(passerby.train(labelled, tmp_path / "tiny.toml", threads=2), tmp_path / "whole")
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "m.safetensors").read_bytes()


def test_fine_tuning_learns_the_users_own_boxes(labelled, detector):
    """These labels end at the knees, so the bundled network's boxes do not fit them."""
    dataset, recipe = load_dataset(labelled), read_recipe("default")
    samples = [
        replace(each, people=each.people - np.diff(each.people[:, 1::2]) * [0, 0, 0, 0.55])
        for each in dataset.samples
    ]
    recipe = recipe.model_copy(
        update={
            "training": recipe.training.model_copy(
                update={"steps": 80, "crops_per_image": 1000, "learning_rate": 0.003}
            )
        }
    )
    tuned = passerby.train(replace(dataset, samples=samples[:-3]), recipe)
    before, after = (
        curve(samples[-3:], detect_dataset(each, samples[-3:], 30), PLAIN_IOU).best_f1
        for each in (detector, tuned)
    )
    assert before < 0.5 < 0.6 < after
    assert tuned.card.data[:-1] == detector.card.data


def test_without_the_extra_it_says_what_to_do(labelled, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("passerby.training.trainer.find_spec", lambda name: None)
    assert run("train", labelled, "--out", tmp_path / "m.safetensors") == 2
    said = capsys.readouterr().err
    assert "pip install jax optax" in said and "--recipe upright" in said
