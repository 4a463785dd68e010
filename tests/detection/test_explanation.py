import json
from dataclasses import replace

import numpy as np
import pytest

import passerby
from passerby.boxes import iou
from passerby.classifiers.linear import Linear
from passerby.detection.bundled import MODELS
from passerby.detection.evidence.painting import spread
from passerby.detection.explanation import Verdict, explain
from passerby.detection.fixtures import Fixtures
from passerby.detection.model_picture import draw_model
from passerby.detection.perspective import Perspective
from passerby.detection.pyramid import Pyramid
from passerby.detection.site import Site
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.detection.sliding_window.stage import Stage

HEIGHTS = 75, 125
PERSON = np.array([96.0, 68, 134, 160])
GRASS = [10, 185, 47, 275]
WINDOW_MODELS = [name for name in MODELS.names() if isinstance(passerby.load(name), WindowDetector)]


@pytest.fixture(scope="module")
def detector(upright):
    """The network's verdicts are tested in test_convnet.py."""
    return upright


@pytest.fixture(scope="module")
def scene(street):
    """Two people, a tripod, road and grass."""
    return np.ascontiguousarray(street[200:480, 460:720])


def with_stage(detector, number, **settings):
    stages = list(detector.stages)
    stages[number] = replace(stages[number], recipe=stages[number].recipe.model_copy(update=settings))
    return replace(detector, stages=tuple(stages))


def raw_scores(detector, pixels):
    return detector.recipe.suppression.apply(*detector.candidates(Pyramid(pixels), *HEIGHTS))[1]


def assert_adds_up(explanation, raw):
    assert explanation.score == pytest.approx(raw, abs=1e-3)
    assert explanation.evidence.sum() + explanation.constant == pytest.approx(raw, abs=1e-3)
    assert sum(explanation.families.values()) + explanation.constant == pytest.approx(raw, abs=1e-3)


@pytest.mark.parametrize("model", MODELS.names())
def test_every_candidate_adds_up_to_the_score_that_the_search_gave_it(scene, model):
    detector = passerby.load(model)
    people = detector.detect(scene, *HEIGHTS, threshold=0)
    explained = explain(detector, scene, people.xyxy.round(1), *HEIGHTS)
    assert [each.confidence for each in explained] == people.confidence.tolist()
    assert [each.verdict is Verdict.DETECTED for each in explained] == (people.confidence >= 0.5).tolist()
    assert explained[0].verdict is Verdict.DETECTED
    for each, raw in zip(explained, raw_scores(detector, scene), strict=True):
        assert_adds_up(each, raw)


@pytest.mark.parametrize("model", WINDOW_MODELS)
def test_a_rejected_window_adds_up_too(scene, model):
    detector = passerby.load(model)
    stage = detector.stages[0]
    bare = Stage(stage.recipe.model_copy(update={"thin": None}), stage.descriptor, stage.scorers)
    windows, scores = replace(detector, stages=(bare,)).candidates(Pyramid(scene), *HEIGHTS)
    near = iou(PERSON[None], windows)[0] >= 0.6

    person, grass = explain(with_stage(detector, 0, cut=1000.0), scene, [PERSON, GRASS], *HEIGHTS)
    assert (person.verdict, person.rejected_by, person.confidence) == (Verdict.BELOW_CUT, 1, None)
    assert_adds_up(person, scores[near].max())
    assert grass.rejected_by == 1
    assert_adds_up(grass, grass.score)


def test_bare_grass_is_dropped_in_the_first_trees(detector, scene):
    grass = detector.explain(scene, GRASS, *HEIGHTS)
    assert (grass.verdict, len(grass.stages)) == (Verdict.DROPPED, 1)
    assert grass.stages[0].dropped in grass.reason


def test_a_later_stage_is_named_when_it_rejects(detector, scene):
    found = detector.explain(scene, PERSON, *HEIGHTS)
    missed = with_stage(detector, 2, cut=1000.0).explain(scene, PERSON, *HEIGHTS)
    assert (missed.verdict, missed.rejected_by) == (Verdict.BELOW_CUT, 3)
    assert missed.totals == pytest.approx(found.totals)


def test_the_cap_on_survivors_is_told_from_the_cut(scene):
    crowd = np.tile(scene[50:180, 80:150], (3, 10, 1))
    crowd[92:130, :70] = 200  # something hides the first one's shins
    box = PERSON - [80, 50, 80, 50]
    detector = passerby.load("channels")
    assert detector.explain(crowd, box, *HEIGHTS).confidence
    missed = with_stage(detector, 0, max_share=1e-9).explain(crowd, box, *HEIGHTS)
    assert missed.verdict is Verdict.CROWDED_OUT
    assert missed.score > missed.stages[0].cut


def test_a_box_that_suppression_swallows_names_its_neighbour(detector, street):
    behind, front = [112, 144, 136, 203], [122, 172, 148, 235]
    greedy = detector.recipe.suppression.model_copy(update={"max_iou": 0.05})
    merged = replace(detector, recipe=detector.recipe.model_copy(update={"suppression": greedy}))
    explanation = merged.explain(street, behind)
    assert (explanation.verdict, explanation.confidence) == (Verdict.MERGED, None)
    assert iou(explanation.detection[None], np.array([front]))[0, 0] > 0.8
    assert_adds_up(explanation, detector.explain(street, behind).score)


def test_a_box_a_little_off_is_the_same_detection(detector, scene):
    best = detector.detect(scene, *HEIGHTS)[0]
    off = best.xyxy[0] + [-9, 4, 12, 6]
    explanation = detector.explain(scene[..., ::-1], off, *HEIGHTS, bgr=True)
    assert explanation.confidence == best.confidence[0]
    np.testing.assert_array_equal(explanation.detection, best.xyxy[0])


def test_where_the_search_has_no_window_the_box_itself_is_scored(detector, scene):
    short = detector.explain(scene, PERSON, min_height=200)
    assert (short.verdict, short.confidence, len(short.stages)) == (Verdict.OUT_OF_RANGE, None, 3)
    assert short.score > detector.calibration.midpoint
    assert detector.explain(scene, [-30, -50, 10, 50], *HEIGHTS).verdict is Verdict.NOT_SEARCHED
    assert "too small" in detector.explain(scene[:20, :20], [2, 2, 8, 18]).reason


def test_tuning_and_fixtures_are_part_of_the_answer(detector, scene):
    last = detector.stages[-1]
    tuning = Linear(np.full(last.descriptor.reducer.size, 0.01, np.float32), -2.0)
    tuned = replace(detector, stages=(*detector.stages[:-1], replace(last, tuning=tuning)))
    assert_adds_up(explain(tuned, scene, None, *HEIGHTS)[0], raw_scores(tuned, scene)[0])
    told = replace(detector, fixtures=Fixtures().with_more(Pyramid(scene), PERSON[None]))
    assert told.explain(scene, PERSON, *HEIGHTS).verdict is Verdict.FIXTURE


def test_an_adapted_models_heights_are_part_of_the_answer(detector, scene):
    perspective = Perspective(plane=(95, 0, 0), doubt=((1, 0, 0), (0, 0, 0), (0, 0, 0)))
    adapted = replace(detector, site=Site(size=(260, 280), scale_step=1.12, perspective=perspective))
    person, giant = explain(adapted, scene, [PERSON, [80, 20, 170, 240]], 75)
    assert person.confidence == adapted.detect(scene, 75).confidence[0]
    assert adapted.calibration(np.array([person.score]))[0] == pytest.approx(person.confidence, abs=1e-8)
    assert person.adjustment != 0
    assert giant.verdict is Verdict.NOT_SEARCHED


def test_the_evidence_lies_on_the_person(detector, scene):
    explanation = detector.explain(scene, PERSON, *HEIGHTS)
    left, top, right, bottom = explanation.in_crop(PERSON).round().astype(int)
    assert explanation.evidence[top:bottom, left:right].sum() > 0.75 * explanation.evidence.sum()
    red, _, blue = explanation.overlay(1)[top : top + 16, left + 12 : right - 12].mean(axis=(0, 1))
    assert red > blue + 50  # the head is orange
    record = json.loads(json.dumps(explanation.as_dict(), allow_nan=False))
    assert np.sum(record["evidence"]) + record["constant"] == pytest.approx(record["score"], abs=1e-3)


def test_a_value_is_spread_by_the_area_that_it_covers():
    np.testing.assert_allclose(
        spread(np.array([6.0]), np.array([[0.5, 1, 2, 2]]), (2, 3)), [[0, 0, 0], [2, 4, 0]]
    )


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ([1, 2, np.nan, 4], "finite"),
        ([1, 2, 3], "four numbers"),
        ("left", "four numbers"),
        ([50, 10, 50, 90], "empty"),
        ([50, 90, 80, 10], "reversed"),
        ([900, 10, 940, 90], "outside"),
        ([-1e308, -1e308, 1e308, 1e308], "far larger"),
        ([0.1, 0.2, 0.3, 0.9], "not shares"),
    ],
)
def test_a_bad_box_is_refused(detector, scene, box, message):
    with pytest.raises(passerby.UsageError, match=message):
        detector.explain(scene, box)


@pytest.mark.parametrize("model", WINDOW_MODELS)
def test_a_person_has_more_of_what_the_model_looks_for_than_grass(scene, model):
    detector = passerby.load(model)
    for stage, leanings in zip(detector.stages, detector.leanings(), strict=True):
        whole = replace(stage.descriptor, reducer=stage.recipe.descriptor().reducer)
        person, grass = whole.describe(Pyramid(scene), np.array([PERSON, GRASS])).astype(float)
        more = leanings.values @ (person - grass)[stage.descriptor.reducer.reads]
        assert (
            more > 0 or model == "haar-cascade"
        )  # it bounds its values on both sides, and is drawn unsigned
    assert np.asarray(draw_model(detector))[150:].std() > 10
