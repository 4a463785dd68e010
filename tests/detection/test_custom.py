import numpy as np
import pytest

import passerby
from passerby.detection.explanation import explain
from passerby.evaluation import curve, detect_dataset
from passerby.labels import load_dataset
from passerby.sample import CLIP

SCENE = passerby.Scene(lines=[passerby.Line((500, 0), (500, 576))])


class Plain:
    """It takes nothing but pixels, and answers in lists."""

    def __init__(self, detector):
        self.detector = detector

    def detect(self, pixels):
        people = self.detector.detect(pixels, 80, threshold=0.01)
        return passerby.Detections(people.xyxy.tolist()[::-1], people.confidence.tolist()[::-1])


class Gated(Plain):
    def detect(self, pixels, min_height, regions=None):
        self.regions = regions
        return self.detector.detect(pixels, min_height, threshold=0, regions=regions)


def test_it_counts_as_the_detector_that_it_wraps(detector):
    expected = passerby.count(CLIP, SCENE, detector, min_height=80, motion="off", fps=5)
    assert passerby.count(CLIP, SCENE, Plain(detector), fps=5)["lines"] == expected["lines"]
    assert expected["lines"][0]["in"] + expected["lines"][0]["out"]


def test_it_is_gated_if_it_takes_regions(detector):
    for frame in passerby.stream(CLIP, own := Gated(detector), min_height=55, fps=2):
        assert own.regions is frame.regions
    assert own.regions.shape[1] == 6 and len(frame.people) >= 4


def test_heights_and_the_threshold_that_it_ignores_are_applied_after_it(street):
    class Fixed:
        def detect(self, pixels):
            return passerby.Detections([[0, 0, 8, 20], [0, 0, 40, 100], [50, 0, 90, 100]], [0.8, 0.9, 0.3])

    def heights(**options):
        return passerby.VideoDetector(Fixed(), **options).update(street, 0).xywh[:, 3].tolist()

    assert (heights(), heights(min_height=50), heights(max_height=50, threshold=0)) == (
        [100, 20],
        [100],
        [20],
    )


def test_it_is_evaluated_and_explained(detector, labelled, street):
    samples = load_dataset(labelled).samples[:3]
    assert curve(samples, detect_dataset(Gated(detector), samples, 60)).best_f1 > 0.9
    (why,) = explain(Gated(detector), street, detector.detect(street, 80).xyxy[:1], 80)
    assert why.is_estimate and why.confidence > 0.5 and why.evidence.any()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "returned NoneType"),
        (passerby.Detections([[0, 0, np.nan, 9]]), "not finite"),
        (passerby.Detections([[0, 0, 9, 9]], [90]), "outside 0 to 1"),
    ],
)
def test_a_wrong_answer_names_the_object(street, answer, message):
    class Mine:
        def detect(self, pixels):
            return answer

    with pytest.raises(passerby.UsageError, match=rf"Mine\.detect .*{message}"):
        passerby.VideoDetector(Mine()).update(street)
