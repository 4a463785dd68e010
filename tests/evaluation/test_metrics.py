import re
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn.metrics import precision_recall_curve

from passerby.boxes import Detections, as_boxes, from_xywh
from passerby.evaluation import PLAIN_IOU, Curve, curve
from passerby.evaluation.pairing import pair_results
from passerby.labels import Sample, load_dataset
from passerby.labels.results import Result, as_saved, open_results, read_results
from tests.labels.exports import coco, edit_json


def test_a_curve_worked_by_hand():
    hit = np.array([True, False, True, True, False])
    worked = Curve(np.array([9.0, 4, 0, -1, -5]), hit, people=4, frames=10)
    assert worked.lamr == pytest.approx(0.75 ** (4 / 9) * 0.25 ** (5 / 9))
    assert worked.average_precision == pytest.approx((1 + 0.75 + 0.75) / 4)
    assert worked.best_f1 == 0.75
    assert [worked.detection_rate_at(fppi) for fppi in (0, 0.09, 0.1)] == [0.25, 0.25, 0.75]
    point = worked.at(0)
    assert (point.detection_rate, point.false_detection_rate, point.fppi, point.f1) == (
        0.5,
        1 / 3,
        0.1,
        4 / 7,
    )


def test_tied_confidences_cannot_be_split():
    for hit in ([True, False], [False, True]):
        tied = Curve(np.ones(2), np.array(hit), people=1, frames=1)
        assert (tied.detection_rate_at(0.5), tied.average_precision) == (0, 0.5)


def test_nothing_found_and_everything_found():
    people = as_boxes([(0, 0, 41, 100), (90, 0, 100, 30)])
    samples = [Sample(Path("a"), "a", people=people, ignore=as_boxes([200, 0, 300, 100]))]
    nothing = curve(samples, [Detections()])
    assert (nothing.people, nothing.frames, nothing.ignored_labels) == (1, 1, 2)
    assert (nothing.lamr, nothing.average_precision, nothing.best_f1, nothing.at(0.5).f1) == (1, 0, 0, 0)
    perfect = curve(samples, [Detections(people, np.array([2.0, 1.0]))])
    assert (perfect.lamr, perfect.average_precision, perfect.best_f1) == pytest.approx((0, 1, 1), abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_best_f1_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    confidence = np.sort(rng.normal(size=200).round(1))[::-1]
    hit = confidence + rng.normal(size=200) > 0
    precision, recall, _ = precision_recall_curve(hit, confidence)
    expected = (2 * precision * recall / np.maximum(precision + recall, 1e-12)).max()
    assert Curve(confidence, hit, int(hit.sum()), 50).best_f1 == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_plain_iou_agrees_with_pycocotools_on_our_own_result_file(tmp_path, seed):
    rng = np.random.default_rng(seed)
    truth = [from_xywh(rng.uniform((0, 0, 20, 30), (150, 80, 50, 80), (6, 4))) for _ in range(20)]
    labels = coco(
        tmp_path, {f"{n}": [("person", box) for box in own.tolist()] for n, own in enumerate(truth)}
    )
    edit_json(labels, lambda content: [each.update(iscrowd=1) for each in content["annotations"][::7]])
    samples = load_dataset(tmp_path).samples
    found = [
        as_saved(Detections(np.vstack([boxes, boxes]) + rng.uniform(-9, 9, (12, 4)), rng.random(12)))
        for boxes in truth
    ]
    with open_results(tmp_path / "found.json") as writer:
        for sample, people in zip(samples, found, strict=True):
            writer.write(Result(sample.source, 0, None, people, sample.image_id))

    reference = COCO(str(labels))
    reference.dataset["info"] = {}
    oracle = COCOeval(reference, reference.loadRes(str(tmp_path / "found.json")), "bbox")
    oracle.params.iouThrs, oracle.params.recThrs = np.array([0.5]), np.linspace(0, 1, 20001)
    oracle.evaluate()
    oracle.accumulate()
    ours = curve(samples, found, PLAIN_IOU)
    assert ours.recall[-1] == pytest.approx(oracle.eval["recall"][0, 0, 0, -1])
    assert ours.average_precision == pytest.approx(oracle.eval["precision"][0, :, 0, 0, -1].mean(), abs=2e-4)


@pytest.mark.parametrize(
    "name", ["inria-test", "usc-a", "pets-s2l1", "pets-s3mf1", "tud-stadtmitte", "mot16-11"]
)
def test_the_reference_table(shared, name):
    table = (shared / "reference" / "README.md").read_text()
    expected = [float(cell) for cell in re.search(rf"^\| {name} \|(.*)\|", table, re.MULTILINE)[1].split("|")]
    samples = load_dataset(shared / "data" / name, split="test").samples
    measured = []
    for detector in ("opencv-hog", "yolox-nano"):
        path = shared / "reference" / f"{detector}.{name}.jsonl"
        detections, notes = pair_results(samples, read_results(path), path)
        scored = curve(samples, detections)
        assert not notes
        measured += [100 * scored.lamr, 100 * scored.average_precision, 100 * scored.best_f1]
    assert measured == pytest.approx(expected[1:], abs=0.3)
