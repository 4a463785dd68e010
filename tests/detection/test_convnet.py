"""The default model: a network over the channel maps."""

import platform
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import correlate

import passerby
from passerby.boxes import areas, centres, heights, intersections, iou
from passerby.classifiers.linear import Linear
from passerby.detection.bundled import MODELS
from passerby.detection.convnet.graph import build_graph
from passerby.detection.convnet.layers import BLOCK, FEATURE, RIM, SCORE, network_input
from passerby.detection.convnet.octaves import MAX_WIDTH
from passerby.detection.convnet.weights import LARGEST_WEIGHT, forward
from passerby.detection.explanation import Verdict, explain
from passerby.detection.fixtures import Fixtures
from passerby.detection.model_picture import draw_model
from passerby.detection.perspective import Perspective
from passerby.detection.pyramid import Pyramid
from passerby.detection.runtime import Session
from passerby.detection.site import Site

PERSON, GRASS = np.array([556.0, 268, 594, 360]), np.array([150.0, 420, 187, 510])


def by_spot(places):
    return {
        tuple(spot): (*box, score)
        for box, score, spot in zip(*(each.tolist() for each in places), strict=True)
    }


def test_its_input_is_the_channel_maps_two_by_two(street):
    planes = np.ascontiguousarray(street[200:296, 500:612].transpose(2, 0, 1))
    maps = FEATURE.maps(planes)[:, RIM // 2 : -1, RIM // 2 : -1]
    expected = maps.reshape(10, 22, 2, 26, 2).transpose(1, 3, 0, 2, 4).reshape(22, 26, 40)
    np.testing.assert_array_equal(network_input(planes), np.pad(expected, ((0, 2), (0, 2), (0, 0))))


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user on x86"
)
def test_a_processor_with_only_avx2_gives_the_same_answers(detector, street, tmp_path):
    pyramid, (sheet,) = Pyramid(street), detector.octaves(street.shape[:2], 80, 576).whole_sheets
    maps = network_input(pyramid.cut(sheet.corners, sheet.steps, sheet.places, sheet.shape))[None]
    np.savez(
        tmp_path / "inputs", **(inputs := {"maps": maps, "mask8": sheet.fine_mask, "mask16": sheet.deep_mask})
    )
    (tmp_path / "graph").write_bytes(graph := build_graph(detector.weights))
    program = (
        "import numpy, onnxruntime; numpy.save('answers', "
        "onnxruntime.InferenceSession('graph').run(None, dict(numpy.load('inputs.npz')))[0])"
    )
    subprocess.run(
        ["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", program], cwd=tmp_path, check=True
    )
    np.testing.assert_array_equal(np.load(tmp_path / "answers.npy"), Session(graph).run(inputs)["answers"])


def test_the_forward_pass_matches_scipys_correlation(detector):
    layers, weights = detector.weights.layers[:3], detector.weights.rounded[:3]
    values = inputs = np.random.default_rng(0).integers(0, 256, (8, 12, 40)).astype(float)
    for layer, (kernel, bias), (sums, result) in zip(
        layers, weights, forward(layers, weights, inputs), strict=True
    ):
        expected = (
            correlate(np.pad(values, (*layer.padding, (0, 0))), kernel[..., 5], "valid")[..., 0] + bias[5]
        )
        np.testing.assert_allclose(sums[..., 5], expected[:: layer.stride, :: layer.stride], atol=1e-6)
        values = result


def test_eight_bits_give_nearly_the_scores_and_boxes_of_real_numbers(detector, street):
    pyramid = Pyramid(street[192:400, 480:672])
    (sheet,) = detector.octaves(pyramid.shape, 60, 60).whole_sheets
    inputs = network_input(pyramid.cut(*sheet[:4]))[: 1 - BLOCK // 4, : 1 - BLOCK // 4]
    real = [(own.kernel.astype(float), own.bias) for own in detector.weights.values]
    answers = list(forward(detector.weights.layers, real, inputs))[-1][0].reshape(-1, 5)
    places = detector.places(pyramid, [sheet])
    errors = np.abs(places.scores - answers[:, SCORE])
    assert errors.mean() < 0.2 and errors[places.scores > -1].mean() < 0.1
    best = places.scores.argmax()
    assert places.scores[best] > 0
    np.testing.assert_allclose(
        centres(places.boxes)[best], 60 / 36 * (places.spots[best, :2] + 8 * answers[best, 1:3]), atol=3
    )


def test_no_pair_of_products_can_saturate_without_vnni(detector):
    largest = max(abs(own.kernel.astype(int)).max() for own in detector.weights.quantised)
    assert largest == LARGEST_WEIGHT and 2 * 255 * largest < 2**15
    assert MODELS.find("default").stat().st_size < 2e6


@pytest.mark.parametrize("seed", range(5))
def test_a_place_gets_the_same_answer_in_a_region_as_in_the_whole_frame(detector, street, seed):
    rng = np.random.default_rng(seed)
    pyramid = Pyramid(street[: rng.integers(400, 577), : rng.integers(500, 769)])
    scales = detector.octaves(pyramid.shape, low := rng.uniform(45, 70), 400)
    corners, tall = rng.uniform(-40, 600, (5, 2)), low * rng.uniform(1, 4, (5, 1))
    regions = np.hstack([corners, corners + tall * rng.uniform(1, 1.5, (5, 2)), tall, 1.2 * tall])
    whole, part = (
        detector.places(pyramid, each)
        for each in (scales.whole_sheets, scales.sheets(scales.covering(regions)))
    )
    assert 0 < len(by_spot(part)) == len(part.scores) < len(whole.scores) * 0.6
    assert by_spot(part).items() <= by_spot(whole).items()


def test_regions_around_people_find_them_with_their_confidence(detector, street):
    people = detector.detect(street, threshold=0.99)
    regions = np.hstack([people.xyxy + np.array([-6, -8, 6, 8]), heights(people.xyxy)[:, None] * [0.9, 1.1]])
    np.testing.assert_allclose(
        detector.detect(street, regions=regions).confidence, people.confidence, atol=0.002
    )


def test_a_large_image_is_cut_into_small_sheets_with_the_same_answers(detector, street):
    pyramid = Pyramid(np.tile(street[100:420, 100:700], (4, 2, 1)))
    scales = detector.octaves(pyramid.shape, 40, 40)
    assert len(scales.whole_sheets) > 1
    assert all(max(sheet.shape) <= BLOCK * MAX_WIDTH for sheet in scales.whole_sheets)
    whole = detector.places(pyramid, scales.whole_sheets)
    assert len(by_spot(whole)) == len(whole.scores) == 4 * scales.counts.prod()
    across_seams = detector.places(pyramid, scales.sheets(np.array([[0, 30, 30, 50, 50]])))
    assert by_spot(across_seams).items() <= by_spot(whole).items()


@pytest.mark.parametrize(
    "change",
    [lambda p: (p * 0.25).astype(np.uint8), lambda p: p.mean(axis=2).astype(np.uint8)],
    ids=["dark", "grey"],
)
def test_it_sees_at_night(detector, street, change):
    sure = detector.detect(street, threshold=0.95).xyxy
    assert len(sure) >= 3 and (iou(sure, detector.detect(change(street)).xyxy).max(axis=1) > 0.6).all()


def test_no_box_lies_inside_another(detector, clip_frames):
    for pixels in clip_frames:
        boxes = detector.detect(pixels[200:, 300:], 30).xyxy
        shares = intersections(boxes, boxes) / areas(boxes)
        assert (shares - np.eye(len(boxes))).max() < 0.9


def test_the_evidence_lies_on_the_person_and_rounding_is_stated(detector, street):
    why = detector.explain(street, PERSON)
    left, top, right, bottom = why.in_crop(PERSON + np.array([-8, -8, 8, 8])).round().astype(int)
    assert why.evidence[top:bottom, left:right].sum() > 0.75 * why.evidence.sum() > 0
    assert set(why.families) == {"colour", "edge strength", "edge direction"}
    assert abs(why.rounding) < 0.3 and f"{why.rounding:+z.2f}" in why.reason
    # The rest of the constant is what a blank scores. Any fault of the backward pass would show as rounding.
    blank = detector.explain(np.full_like(street, 128), PERSON)
    assert not blank.evidence.any() and blank.score == pytest.approx(why.constant, abs=0.6)


def test_each_kind_of_miss_gets_its_verdict(detector, street):
    grass, short = detector.explain(street, GRASS), detector.explain(street, PERSON, min_height=200)
    assert (grass.verdict, grass.rejected_by, grass.confidence) == (Verdict.BELOW_CUT, 1, None)
    assert short.verdict is Verdict.OUT_OF_RANGE and short.score > detector.calibration.midpoint
    assert detector.explain(street, PERSON, threshold=1).verdict is Verdict.BELOW_THRESHOLD
    assert "too small" in detector.explain(street[:20, :20], [2, 2, 8, 18]).reason
    told = replace(detector, fixtures=Fixtures().with_more(Pyramid(street), PERSON[None]))
    assert told.explain(street, PERSON).verdict is Verdict.FIXTURE
    greedy = detector.recipe.suppression.model_copy(update={"max_iou": 0.02})
    merging = replace(detector, recipe=detector.recipe.model_copy(update={"suppression": greedy}))
    behind = merging.explain(street, [112, 144, 136, 203])
    assert behind.verdict is Verdict.MERGED and behind.detection in merging.detect(street).xyxy


def test_an_adapted_network_explains_its_heights_and_its_tuning(detector, street, tmp_path):
    ground = Perspective(plane=(125, 0, 0), doubt=((1, 0, 0), (0, 0, 0), (0, 0, 0)))
    tuning = Linear(np.full(detector.weights.layers[-1].inputs, 0.1, np.float32), -0.5)
    adapted = detector.adapted(Site(size=(768, 576), scale_step=2, perspective=ground), tuning)
    passerby.save(adapted, tmp_path / "m")
    person, giant = explain(tmp_path / "m", street, [PERSON, [300, 20, 470, 440]])
    assert person.confidence in adapted.detect(street).confidence and person.adjustment < 0
    assert adapted.calibration(np.array([person.score]))[0] == pytest.approx(person.confidence, abs=1e-8)
    assert abs(person.rounding) < 0.3 and giant.verdict is Verdict.NOT_SEARCHED
    vector = detector.describe(Pyramid(street), PERSON[None], 50)
    expected = detector.last_scores(vector) + vector / 255 @ tuning.weights + tuning.bias
    assert adapted.last_scores(vector) == pytest.approx(expected, abs=0.1)


def test_what_it_looks_for_is_drawn(detector):
    assert np.asarray(draw_model(detector))[150:].std() > 10
