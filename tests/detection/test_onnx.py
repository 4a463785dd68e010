import pickle

import numpy as np
import pytest

import passerby
from passerby.boxes import as_boxes, from_xywh, iou
from passerby.detection.explanation import Verdict
from passerby.detection.onnx.network import Network
from passerby.evaluation import curve, detect_dataset
from passerby.labels import load_dataset
from tests.detection.graphs import FAMILIES, SCORE, picture, save_model

PEOPLE = as_boxes([[25, 40, 65, 110], [200, 150, 240, 240]])


def load(folder, family, *arguments, **options):
    return passerby.load(save_model(folder, family, *arguments, **options), 0 if family == "rt-detr" else ())


def assert_found_once(people, boxes, least=0.85):
    overlaps = iou(as_boxes(boxes), people.xyxy)
    assert len(people) == len(boxes) and (overlaps.max(axis=1, initial=0) > least).all(), people.xyxy


@pytest.fixture
def inputs(monkeypatch):
    """The height and width of each input that a network is given."""
    shapes, run = [], Network.run
    monkeypatch.setattr(
        Network, "run", lambda self, values: shapes.append(values.shape[1:]) or run(self, values)
    )
    return shapes


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gets_its_own_pixels_and_gives_its_boxes(tmp_path, family):
    detector = load(tmp_path, family)
    people = detector.detect(picture((256, 320), PEOPLE, [[130, 20, 160, 90]]), 64)
    assert_found_once(people, PEOPLE)
    np.testing.assert_allclose(people.confidence, SCORE, atol=1e-3)
    assert_found_once(pickle.loads(pickle.dumps(detector)).detect(picture((256, 320), PEOPLE), 64), PEOPLE)


def test_a_fixed_batch_is_filled(tmp_path):
    assert_found_once(load(tmp_path, "v8", batch=2).detect(picture((256, 320), PEOPLE)), PEOPLE)


@pytest.mark.parametrize(("family", "size"), [("yolox", (416, 416)), ("v8", None), ("end-to-end", None)])
def test_the_input_is_resized_to_the_least_height(tmp_path, inputs, family, size):
    detector = load(tmp_path, family, size)
    inputs.clear()
    assert_found_once(detector.detect(picture((768, 1280), PEOPLE * 2), 80), PEOPLE * 2)
    assert inputs == [(384, 640)]


@pytest.mark.parametrize("size", [None, (256, 320)])
def test_heights_bound_what_is_reported(tmp_path, size):
    boxes = [[20, 20, 40, 70], [200, 100, 245, 210]]
    detector, pixels = load(tmp_path, "v8", size), picture((256, 320), boxes)
    assert_found_once(detector.detect(pixels, 50), boxes)
    assert_found_once(detector.detect(pixels, 90), boxes[1:])
    assert_found_once(detector.detect(pixels, 40, 70), boxes[:1])
    assert len(detector.detect(pixels, 300)) == 0


@pytest.mark.parametrize("family", ["v8", "end-to-end"])
@pytest.mark.parametrize("seed", range(4))
def test_people_on_the_seams_of_tiles_are_found_once(tmp_path, inputs, family, seed):
    rng = np.random.default_rng(seed)
    corners = np.indices((6, 3)).reshape(2, -1).T * [230, 280] + rng.integers(0, 50, (18, 2))
    boxes = from_xywh(np.hstack([corners, rng.integers([18, 44], [40, 100], (18, 2))]))
    detector = load(tmp_path, family)
    inputs.clear()
    assert_found_once(detector.detect(picture((800, 1400), boxes), 40, 110), boxes, 0.75)
    assert len(inputs) > 20 and set(inputs) == {(256, 320)}


@pytest.mark.parametrize(("family", "size"), [("v8", None), ("end-to-end", None), ("v8", (256, 320))])
def test_regions_are_packed_on_one_canvas(tmp_path, inputs, family, size):
    detector, boxes = (
        load(tmp_path, family, size),
        from_xywh([[0, 0, 30, 60], [1200, 650, 30, 70], [600, 300, 20, 50]]),
    )
    inputs.clear()
    people = detector.detect(
        picture((800, 1400), boxes), 40, regions=boxes[:2] + np.array([-60, -60, 60, 60])
    )
    assert_found_once(people, boxes[:2])
    assert len(inputs) == 1 and np.prod(inputs[0]) <= 256 * 320
    assert len(detector.detect(picture((800, 1400), boxes), regions=[])) == 0 and len(inputs) == 1


def test_somebody_cut_by_a_region_is_not_reported_as_half_a_person(tmp_path):
    pixels = picture((800, 1400), [[600, 300, 640, 400]])
    assert len(load(tmp_path, "v8", None).detect(pixels, 40, regions=[[560, 260, 680, 350]])) == 0


def test_a_walker_is_gated_tracked_and_counted(tmp_path, inputs):
    camera = passerby.VideoDetector(save_model(tmp_path, "yolox"), 40, track=True)
    counter = passerby.Counter(passerby.Scene(lines=[passerby.Line((300, 480), (300, 0))]))
    inputs.clear()
    for frame in range(50):
        pixels = picture((480, 640), from_xywh([150 + 6 * frame, 200, 40, 60]))
        counter.update(people := camera.update(pixels, frame / 10), frame / 10)
    assert people.tracker_id.tolist() == [1] and people.xywh[0, 2] == pytest.approx(40, abs=2)
    assert counter.totals()["lines"] == [{"name": "line 1", "in": 1, "out": 0}]
    assert np.prod(inputs, axis=1).mean() < 0.3 * 480 * 640


def test_an_explanation_is_an_estimate_from_hiding_parts(tmp_path):
    detector, pixels = load(tmp_path, "v8", None), picture((256, 320), PEOPLE)
    found, missed = (detector.explain(pixels, box) for box in (PEOPLE[0], [130, 20, 160, 90]))
    assert found.verdict == Verdict.DETECTED and "estimate" in found.reason and found.as_dict()["estimate"]
    assert found.score == pytest.approx(SCORE, abs=1e-3)
    # This network's score comes from the middle of a rectangle alone.
    stage = found.stages[0]
    assert stage.contributions.max() > 0.01 and np.median(stage.contributions) == 0
    assert iou(stage.footprints[[stage.contributions.argmax()]], as_boxes([40, 65, 50, 85])) > 0
    assert missed.verdict == Verdict.NOT_FOUND


def test_what_needs_a_models_own_parameters_says_so(tmp_path):
    detector = load(tmp_path, "v8")
    with pytest.raises(passerby.UsageError, match=r"v8\.onnx.*cannot be saved"):
        passerby.save(detector, tmp_path / "copy.safetensors")


def test_yolox_nano_has_its_accuracy(shared):
    samples = load_dataset(shared / "data/mot16-04").samples
    assert curve(samples, detect_dataset(shared / "reference/yolox-nano.onnx", samples, 55)).best_f1 > 0.94
