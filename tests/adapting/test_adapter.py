import json
import logging
import pickle

import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.adapting.statics import Empty
from passerby.boxes import heights, iou
from passerby.detection.adaptable import _warn_of_size
from passerby.detection.perspective import feet
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.scanner import Scanner
from passerby.labels.results import Result, open_results
from passerby.sample import CLIP
from passerby.windows import Windows
from tests.adapting.conftest import adapt

SPOT = 200, 480
"""On the grass, where nobody walks."""


def found(model, pixels, box):
    return (iou(model.detect(pixels).xyxy, box) > 0.5).any()


def usual_at(model, x, y):
    return float(model.site.perspective.usual(np.array(x), np.array(y))[0])


@pytest.fixture(scope="module")
def statue(walk, stand, adaptation, film):
    """Footage in which one figure never moves, and its box."""
    frames = [stand(pixels, *SPOT, usual_at(adaptation.detector, *SPOT)) for pixels in walk]
    return film([pixels for pixels, _ in frames]), *frames[0]


def test_it_finds_the_same_people_in_far_fewer_windows(adaptation, detector, clip_frames):
    model, kept = adaptation.detector, []
    for pixels in clip_frames:
        sure = detector.detect(pixels, threshold=0.95).xyxy
        kept += list(iou(sure, model.detect(pixels).xyxy).max(axis=1) > 0.5)
    assert np.mean(kept) > 0.95
    if isinstance(detector, Scanner):
        before, after = (each.levels((576, 768), 50, 576) for each in (detector, model))
        assert before.share(after.whole()) < 0.6
    else:
        before, after = (each.octaves((576, 768), 50, 576) for each in (detector, model))
        assert after.whole_cost < before.whole_cost


def test_the_heights_are_those_of_the_people(adaptation, detector, clip_frames):
    boxes = np.vstack([detector.detect(pixels, threshold=0.95).xyxy for pixels in clip_frames])
    usual, _ = adaptation.detector.site.perspective.usual(*feet(boxes))
    assert np.median(abs(heights(boxes) / usual - 1)) < 0.06


@pytest.mark.parametrize(("share", "expected"), [(1, True), (0.68, True), (1.22, True), (2.5, False)])
def test_a_child_is_found_and_a_giant_is_doubted(adaptation, detector, vacant, stand, share, expected):
    pixels, box = stand(vacant, 400, 330, share * usual_at(adaptation.detector, 400, 330))
    assert found(detector, pixels, box)
    # The network still sees a clear giant, but with lower odds.
    before, after = (each.explain(pixels, box[0]).confidence or 0 for each in (detector, adaptation.detector))
    assert found(adaptation.detector, pixels, box) if expected else 1 - after > 3 * (1 - before) or not after


def test_the_tuning_raises_people_and_lowers_background(adaptation):
    model = adaptation.detector

    def change(example):
        vector = model.describe(Pyramid(example.pixels), example.box[None], 50)
        tuning = model.stages[-1].tuning if isinstance(model, Scanner) else model.tuning
        return model.calibration.slope * tuning.score(Windows.of(vector))

    people, background = (list(map(change, side[::15])) for side in (adaptation.people, adaptation.negatives))
    assert np.median(people) > 0.25 and np.median(background) < -0.25
    assert np.mean(np.greater(background, 0)) < 0.15


def test_explanations_add_up_to_the_adapted_confidence(adaptation, street):
    model = adaptation.detector
    for person in model.detect(street)[:4].xyxy:
        why = model.explain(street, person)
        total = np.array([why.evidence.sum() + why.constant])
        assert total[0] == pytest.approx(why.score, abs=1e-3)
        assert 1 - model.calibration(total)[0] == pytest.approx(1 - why.confidence, rel=1e-3)


def test_somebody_who_never_moves_is_held_back_and_still_found(statue, detector):
    video, pixels, box = statue
    result = adapt(detector, [video])
    assert (iou(result.held_back.xyxy, box) > 0.5).any()
    assert iou(np.array([each.box for each in result.negatives]), box).max() < 0.1
    assert iou(np.array([each.box for each in result.people]), box).max() < 0.5
    assert result.detector.site.tuned
    assert found(result.detector, pixels, box)


def test_somebody_who_stands_off_the_ground_is_still_found(walk, stand, film, detector):
    frames = [stand(pixels, 560, 400, 190) for pixels in walk]
    model = adapt(detector, [film([pixels for pixels, _ in frames])]).detector
    assert usual_at(model, 560, 400) < 130
    assert found(model, *frames[0])


def test_a_declared_figure_goes_but_a_person_in_its_place_is_found(
    statue, detector, vacant, stand, tmp_path, street
):
    video, pixels, box = statue
    height = heights(box)[0]
    Image.fromarray(stand(vacant, *SPOT, height)[0]).save(tmp_path / "empty.jpg")
    result = adapt(detector, [video], empty=[tmp_path / "empty.jpg"])
    passerby.save(result.detector, tmp_path / "m.safetensors")
    model = passerby.load(tmp_path / "m.safetensors")
    assert not (iou(result.held_back.xyxy, box) > 0.5).any()
    for view in (pixels, (pixels * 0.6).astype(np.uint8), np.roll(pixels, 1, axis=1)):
        assert found(detector, view, box) and not found(model, view, box)
        assert len(model.detect(view)) >= len(detector.detect(view)) - 2
    left, top, right, bottom = detector.detect(street, 70).xyxy[1] + [-5, -7, 5, 7]
    other, covered = Image.fromarray(street).crop((left, top, right, bottom)), Image.fromarray(pixels)
    size = round(0.55 * height), round(1.2 * height)
    covered.paste(other.resize(size), (SPOT[0] - size[0] // 2, round(SPOT[1] - 1.1 * height)))
    assert found(model, covered, box)
    assert not found(adapt(model, [video]).detector, pixels, box), "adapting again forgot it"


def test_marking_one_box_leaves_the_other_people_in_that_frame(statue, detector):
    video, pixels, box = statue
    model = adapt(detector, [video], empty=[Empty(pixels, "marked", box[0])]).detector
    others = detector.detect(pixels, threshold=0.95).xyxy
    assert not found(model, pixels, box)
    # Adapting may part one box around two people.
    assert (iou(others[iou(others, box)[:, 0] < 0.1], model.detect(pixels).xyxy).max(axis=1) > 0.3).all()


@pytest.mark.parametrize(
    "move",
    [
        lambda i, pixels: pixels[:, i : i + 700],
        lambda i, pixels: pixels[:, 30 * (i > 30) :][:, :700],
        lambda i, pixels: np.asarray(
            Image.fromarray(pixels).resize((768, 576), box=(2 * i, i, 768 - 2 * i, 576 - i))
        ),
    ],
    ids=["pan", "bumped", "zoom"],
)
def test_a_moving_camera_is_refused(move, walk, film, detector):
    with pytest.raises(passerby.InputError, match="The camera moves"):
        adapt(detector, [film([move(i, pixels) for i, pixels in enumerate(walk)])], min_height=120)


def test_a_change_of_light_or_a_slight_sway_is_not_a_move(walk, film, detector):
    frames = [
        (np.roll(p, i % 3, axis=1) * (0.5 if i > 25 else 1)).astype(np.uint8) for i, p in enumerate(walk)
    ]
    assert adapt(detector, [film(frames)], min_height=120).detector.site


def test_little_footage_teaches_nothing_and_says_so(walk, film, detector):
    result = adapt(detector, [film(walk[:5])])
    assert ["heights were not learned" in result.notes[0], "not learned" in result.notes[1]] == [True, True]
    assert "learned nothing" in str(result.detector.site)
    np.testing.assert_array_equal(
        result.detector.detect(walk[9]).confidence, detector.detect(walk[9]).confidence
    )


@pytest.mark.parametrize("name", ["boxes.jsonl", "boxes.csv", "boxes.json", "boxes.txt", "gt.txt", "photos"])
def test_given_boxes_teach_what_the_footage_alone_does_not(name, walk, film, detector, labelled, tmp_path):
    video, path = film(walk[:5]), labelled if name == "photos" else tmp_path / name
    people = [detector.detect(pixels) for pixels in walk[:5]]
    if name != "photos":
        with open_results(path) as results:
            for index, own in enumerate(people):
                results.write(Result("elsewhere/camera.mp4", index, index / 10, own))
    site = adapt(detector, [video], labels=path).detector.site
    coco = json.loads((labelled / "annotations.json").read_text())
    assert site.given_boxes == (len(coco["annotations"]) if name == "photos" else sum(map(len, people)))
    assert site.perspective and site.tuned and site.tracks == 0


def test_boxes_for_other_footage_are_refused(walk, film, detector, tmp_path):
    (tmp_path / "big.txt").write_text("1,1,1500,900,80,200,1,-1,-1,-1\n")
    (tmp_path / "late.txt").write_text("900,1,150,90,30,70,1,-1,-1,-1\n")
    for name, cause in (("big.txt", "do not fit"), ("late.txt", "no person in any frame")):
        with pytest.raises(passerby.InputError, match=cause):
            adapt(detector, [film(walk[:2])], labels=tmp_path / name)


def test_an_empty_picture_of_another_view_or_size_is_refused(walk, film, detector, vacant):
    for pixels, cause in ((vacant[::-1], "another view"), (vacant[:500], "768x500")):
        with pytest.raises(passerby.InputError, match=cause):
            adapt(detector, [film(walk[:2])], empty=[Empty(pixels, "empty")])


def test_another_frame_size_is_said_and_gets_the_base_model(adaptation, detector, street, caplog):
    _warn_of_size.cache_clear()  # it is said once a process
    other = np.asarray(Image.fromarray(street).resize((644, 483)))
    with caplog.at_level(logging.WARNING, "passerby"):
        photo = adaptation.detector.detect(other)
        video = passerby.VideoDetector(adaptation.detector).update(other, 0)
    assert [
        r.getMessage() for r in caplog.records if "768x576" in r.getMessage() and "644x483" in r.getMessage()
    ]
    for people in (photo, video):
        np.testing.assert_array_equal(people.confidence, detector.detect(other).confidence)


def test_gating_keeps_to_the_learned_heights_and_finds_the_same(adaptation, walk):
    camera, same = passerby.VideoDetector(adaptation.detector, motion="on"), []
    for index, pixels in enumerate(walk):
        gated, whole = camera.update(pixels, index / 10), adaptation.detector.detect(pixels, threshold=0.9)
        same += list(iou(whole.xyxy, gated.xyxy).max(axis=1, initial=0) > 0.6)
    assert np.mean(same) > 0.95


def test_the_file_is_the_same_on_any_threads_and_holds_the_whole_model(
    adaptation, detector, street, tmp_path
):
    passerby.save(adaptation.detector, tmp_path / "a")
    passerby.save(adapt(detector, [CLIP], threads=1).detector, tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    loaded, expected = passerby.load(tmp_path / "a"), adaptation.detector.detect(street, threshold=0)
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        np.testing.assert_array_equal(model.detect(street, threshold=0).confidence, expected.confidence)
    passerby.save(loaded.unadapted, tmp_path / "base")
    passerby.save(detector, tmp_path / "bundled")
    assert (tmp_path / "base").read_bytes() == (tmp_path / "bundled").read_bytes()


@pytest.mark.parametrize("name", ["channels", "hog-pca-lbp"])
def test_other_models_adapt_too(name, walk, film):
    base = passerby.load(name)
    model = adapt(base, [film(walk[:30])], min_height=65).detector
    sure = base.detect(walk[40], 65, threshold=0.9).xyxy
    assert model.site.perspective and model.site.tuned
    assert (iou(sure, model.detect(walk[40], 65).xyxy).max(axis=1) > 0.5).all()
