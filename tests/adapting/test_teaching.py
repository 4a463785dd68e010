import logging
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.adapting import adapter, learning, teaching
from passerby.adapting.careful import Careful
from passerby.adapting.contact_sheet import save_contact_sheet
from passerby.adapting.statics import Empty
from passerby.boxes import iou
from passerby.detection.convnet.weights import LayerWeights, Weights
from passerby.detection.pyramid import Pyramid
from passerby.sample import CLIP

TRIPOD = np.array([[476.0, 340, 530, 484]])


def has(people, box):
    return (iou(people.xyxy, box) > 0.5).any()


@pytest.fixture(scope="module")
def default():
    return passerby.load()


@pytest.fixture(scope="module")
def taught(default, vacant):
    class Teacher:
        """It takes the tripod for a person, which the default model does not."""

        def detect(self, pixels, min_height):
            found = default.detect(pixels, min_height, threshold=0.1)
            straight, mirrored = (
                abs(pixels[::8, ::8] - own[::8, ::8].astype(int)).mean() for own in (vacant, vacant[:, ::-1])
            )
            box = (
                TRIPOD if straight < mirrored else TRIPOD[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [768, 0, 768, 0]
            )
            return passerby.Detections(np.vstack([found.xyxy, box]), [*found.confidence, 0.95])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(teaching, "MOST_STEPS", 100)
        return passerby.adapt(default, CLIP, teacher=Teacher(), frames=25, min_height=60)


def test_the_network_learns_the_teachers_view_and_proves_it(taught, default, walk, tmp_path):
    assert not has(default.detect(walk[-1], 60), TRIPOD) and has(taught.detector.detect(walk[-1], 60), TRIPOD)
    record = taught.detector.site.teaching
    assert record.teacher == "Teacher" and 15 < record.frames <= 20 and record.after > record.before + 3
    assert sum(iou(each.box[None], TRIPOD)[0, 0] > 0.5 for each in taught.proof.gained) >= 5
    assert "before" in taught.summary()[-2] and min(taught.milliseconds) > 0
    save_contact_sheet(tmp_path / "sheet.png", taught)
    assert Image.open(tmp_path / "sheet.png").height > 1000


def test_it_still_finds_a_child_and_people_at_night(taught, default, walk, vacant, stand):
    pixels, child = stand(vacant, 300, 400, 70)
    assert has(taught.detector.detect(pixels), child)
    night = (walk[-1] / 5 + np.random.default_rng(0).normal(0, 2, vacant.shape)).clip(0).astype(np.uint8)
    assert taught.detector.for_view(Pyramid(night)) is taught.detector
    sure = default.detect(night, 60, threshold=0.9).xyxy
    assert len(sure) > 3 and (iou(sure, taught.detector.detect(night, 60).xyxy).max(axis=1) > 0.5).all()


def test_the_file_holds_both_networks_and_explains_with_the_taught_one(taught, default, walk, tmp_path):
    passerby.save(taught.detector, tmp_path / "m.safetensors")
    model = passerby.load(tmp_path / "m.safetensors")
    for own, expected in ((model, taught.detector), (model.unadapted, default)):
        np.testing.assert_array_equal(own.detect(walk[3]).confidence, expected.detect(walk[3]).confidence)
    why = model.explain(walk[-1], TRIPOD[0], 60)
    assert why.confidence > 0.5 and why.evidence.sum() + why.constant == pytest.approx(why.score, abs=1e-3)


@pytest.mark.parametrize(
    "change", [lambda p: p[:, ::-1], lambda p: np.roll(p, 70, axis=1)], ids=["other", "turned"]
)
def test_another_view_gets_the_base_model_and_is_told(change, taught, default, walk, film, caplog):
    model, frames = replace(taught.detector), [np.ascontiguousarray(change(pixels)) for pixels in walk[:12]]
    with caplog.at_level(logging.WARNING, "passerby"):
        np.testing.assert_array_equal(
            model.detect(frames[0]).confidence, default.detect(frames[0]).confidence
        )
    assert "another view" in caplog.text
    scene, video = passerby.Scene(lines=[passerby.Line((300, 0), (300, 576))]), film(frames)
    totals = passerby.count(video, scene, model)
    assert (
        totals["lines"] == passerby.count(video, scene)["lines"] and "another view" in totals["warnings"][0]
    )


def test_a_camera_that_is_turned_is_noticed_but_a_passing_lorry_is_not(taught, walk):
    def sees_the_tripod(hidden_seconds):
        camera, other = passerby.VideoDetector(taught.detector, 60, motion="off"), walk[0][::-1].copy()
        for second, pixels in enumerate([walk[0], *[other] * hidden_seconds]):
            camera.update(pixels + np.uint8(second % 2), second * 2)
        return has(camera.update(walk[-1], 99), TRIPOD)

    assert sees_the_tripod(3) and not sees_the_tripod(6)


def test_weights_that_are_no_better_are_not_kept(default, monkeypatch, walk):
    def blinded(base, *_):
        *hidden, (kernel, bias, steps) = base.weights.values
        return Weights(base.weights.layers, [*hidden, LayerWeights(kernel, bias - np.float32(1), steps)])

    monkeypatch.setattr(learning, "teach", blinded)
    result = passerby.adapt(default, CLIP, frames=25, min_height=60)
    assert result.detector.taught is None and result.detector.site.perspective and result.proof.lost
    assert any("keeps its old weights" in note for note in result.notes)


def test_alone_it_learns_nothing_from_a_still_figure_and_a_mark_is_background(
    default, monkeypatch, walk, stand, film
):
    lessons = []
    monkeypatch.setattr(learning, "teach", lambda base, own, *_: lessons.append(own) or base.weights)
    frames = [stand(pixels, 200, 480, 120) for pixels in walk]
    video, (pixels, box) = film([each for each, _ in frames]), frames[0]
    passerby.adapt(default, video, frames=25, min_height=60)
    assert sum(len(still.people) for still in lessons[0]) > 50
    assert all(
        (iou(own.others, box) > 0.5).any() and not (iou(own.people, box) > 0.3).any() for own in lessons[0]
    )
    passerby.adapt(default, video, teacher="thorough", frames=25, min_height=60)
    assert all((iou(own.people, box) > 0.5).any() for own in lessons[1])
    passerby.adapt(
        default, video, teacher="thorough", frames=25, min_height=60, empty=Empty(pixels, "", box[0])
    )
    assert not any((iou(np.vstack([own.people, own.others]), box) > 0.5).any() for own in lessons[2])


def test_without_the_extra_it_does_the_rest_and_says_so(default, monkeypatch):
    monkeypatch.setattr(adapter, "can_train_networks", lambda: False)
    result = passerby.adapt(default, CLIP, teacher="thorough", frames=25, min_height=60)
    assert (
        "`train` extra" in result.notes[0] and result.detector.site.perspective and result.detector.site.tuned
    )


def test_a_careful_search_puts_mirrored_boxes_back(default, street):
    plain, careful = default.detect(street, threshold=0.95), Careful(default, 2).detect(street)
    assert len(plain) >= 3 and (iou(plain.xyxy, careful.xyxy).max(axis=1) > 0.75).all()


def test_an_onnx_model_learns_heights_and_fixtures_and_keeps_them_in_its_file(
    shared, walk, stand, vacant, film, tmp_path
):
    yolox, frames = (
        passerby.load(shared / "reference/yolox-nano.onnx"),
        [stand(own, 200, 480, 120) for own in walk],
    )
    empty, (pixels, box) = Empty(stand(vacant, 200, 480, 120)[0], "empty"), frames[0]
    result = passerby.adapt(yolox, film([own for own, _ in frames]), empty=empty, min_height=60)
    passerby.save(result.detector, tmp_path / "m.safetensors")
    model = passerby.load(tmp_path / "m.safetensors")
    before, after = yolox.detect(pixels, 60), model.detect(pixels, 60)
    assert has(before, box) and not has(after, box) and len(after) >= 3
    giant, box = stand(vacant, 400, 330, 230)
    assert (
        model.site.perspective
        and model.detect(giant, 60, threshold=0.1).confidence[0] < 0.6 < yolox.detect(giant, 60).confidence[0]
    )


def test_a_users_own_detector_adapts_but_cannot_be_saved(default, vacant, tmp_path):
    class Own:
        def detect(self, pixels):
            found = default.detect(pixels)
            return passerby.Detections(np.vstack([found.xyxy, TRIPOD]), [*found.confidence, 0.9])

    model = passerby.adapt(Own(), CLIP, empty=Empty(vacant, "empty")).detector
    assert model.site.perspective and not has(model.detect(vacant), TRIPOD)
    with pytest.raises(passerby.UsageError, match="cannot be saved"):
        passerby.save(model, tmp_path / "m.safetensors")
