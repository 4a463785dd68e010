"""Fitting confidences, and measuring the model, on images that it has not trained on."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
from sklearn.linear_model import LogisticRegression

from passerby.arrays import Floats, Mask, Pixels
from passerby.boxes import HEIGHT_SLACK, Detections, heights
from passerby.detection.calibration import Calibration
from passerby.detection.card import Figures
from passerby.detection.convnet.layers import PERSON
from passerby.detection.detector import SMALLEST_DEFAULT_HEIGHT
from passerby.detection.pyramid import Pyramid
from passerby.detection.trained import TrainedDetector
from passerby.evaluation.matching import PEDESTRIAN, PLAIN_IOU, Protocol
from passerby.evaluation.metrics import Curve, curve
from passerby.labels.dataset import Sample
from passerby.training.corpus import Corpus

CANDIDATES_PER_PERSON = 3
"""The fit sees only this many of the best candidates, so that the mass of easy ones does not bend it."""
LEAST_PEOPLE = 200
"""With fewer held out, a fine-tuned network keeps the calibration that it started with."""

_ANY_HEIGHT = replace(PEDESTRIAN, min_person_height=0, min_detection_height=0)
Model = TypeVar("Model", bound=TrainedDetector)


def calibrate_network(
    detector: Model, held: Corpus, before: Calibration | None, rng: np.random.Generator
) -> Model:
    """Its boxes are matched as they are, for the people of the usual heights."""
    labelled = np.concatenate([heights(sample.people) for sample in held.samples])
    low = (
        float(np.clip(np.quantile(labelled, 0.25), PERSON / 2, SMALLEST_DEFAULT_HEIGHT))
        if len(labelled)
        else 0
    )
    protocol = replace(PLAIN_IOU, min_person_height=low, min_detection_height=low / HEIGHT_SLACK)
    fitted = calibrate(detector, held, low, rng, protocol)
    return replace(fitted, calibration=before) if before and len(labelled) < LEAST_PEOPLE else fitted


def calibrate(
    detector: Model, held: Corpus, smallest: float, rng: np.random.Generator, protocol: Protocol = _ANY_HEIGHT
) -> Model:
    """The detector with its calibration and figures. `smallest` is the least height that was labelled."""
    measured = raw_curve(detector, held, smallest or SMALLEST_DEFAULT_HEIGHT, rng, protocol)
    best = slice(CANDIDATES_PER_PERSON * max(measured.people, 10))
    figures = Figures(
        images=measured.frames,
        people=measured.people,
        lamr=round(100 * measured.lamr, 2),
        average_precision=round(100 * measured.average_precision, 2),
        best_f1=round(100 * measured.best_f1, 2),
    )
    card = detector.card.model_copy(update={"held_out": figures if measured.people else None})
    return replace(
        detector, calibration=fit_calibration(measured.confidence[best], measured.hit[best]), card=card
    )


def raw_curve(
    detector: TrainedDetector, held: Corpus, smallest: float, rng: np.random.Generator, protocol: Protocol
) -> Curve:
    def work(sample: Sample, pixels: Pixels, _: np.random.Generator) -> Detections:
        pyramid = Pyramid(pixels)
        own = 0.9 * heights(sample.people).min() if sample.is_crop else max(smallest, len(pixels) / 20)
        found = detector.candidates(pyramid, *detector.height_range(pyramid.shape, own))
        boxes, scores = detector.recipe.suppression.apply(*found)
        return Detections(boxes, scores.astype(np.float64))

    detections = []
    for found in held.visit(held.samples, work, rng):
        detections.append(found)
        held.report("Calibrating", len(detections), len(held.samples))
    return curve(held.samples, detections, protocol)


def fit_calibration(scores: Floats, hit: Mask) -> Calibration:
    """Platt's fit. One made-up sample at each end keeps it finite and rising when the data is scant."""
    if not len(scores):
        return Calibration()
    unit = max(float(scores.std()), 1.0)
    ends = [min(scores.min(), 0) - unit, max(scores.max(), 0) + unit]
    # Ten times the input is a hundredth of the penalty. scikit-learn's setting for that is changing its name.
    inputs = 10 * np.append(scores, ends)[:, None] / unit
    fit = LogisticRegression().fit(inputs, np.append(hit, [False, True]))
    slope, offset = 10 * float(fit.coef_[0, 0]), float(fit.intercept_[0])
    return Calibration(slope / unit, -offset / slope * unit) if slope > 0 else Calibration(1 / unit, ends[1])
