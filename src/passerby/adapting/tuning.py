"""A small linear correction to the last stage, from one camera's people and background."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from passerby.arrays import Array, Boxes, Floats, as_real
from passerby.classifiers.linear import Linear
from passerby.detection.pyramid import Pyramid
from passerby.detection.suppression import Candidates, Suppression
from passerby.detection.trained import TrainedDetector

PENALTY = 0.01
"""On the squared weights, for vectors of unit spread. It keeps the correction to a few log-odds."""
SURE_ODDS = 3.0
"""No example counts as further than this many log-odds from the threshold, so easy ones still teach."""
RAISED_SHARE = 0.05
"""The most of the background that the correction may raise."""

_NEAR_COPIES = Suppression(max_iou=0.7, max_cover=1, vote_iou=1)


class Vectors(NamedTuple):
    vectors: Array
    odds: Floats
    """What the model already makes of each, in log-odds."""


def windows(detector: TrainedDetector, pyramid: Pyramid, low: float, high: float) -> Candidates:
    """What passes the last stage, where that stage saw it."""
    return Candidates(*_NEAR_COPIES.apply(*detector.examples(pyramid, low, high)))


def examples(
    detector: TrainedDetector, pyramid: Pyramid, boxes: Boxes, low: float, scores: Floats | None = None
) -> Vectors:
    """Boxes without scores count as being on the threshold."""
    curve = detector.calibration
    odds = np.zeros(len(boxes)) if scores is None else curve.slope * (scores - curve.midpoint)
    return Vectors(detector.describe(pyramid, boxes, low), odds.clip(-SURE_ODDS, SURE_ODDS))


def fit_tuning(detector: TrainedDetector, people: Sequence[Vectors], background: Sequence[Vectors]) -> Linear:
    """Logistic regression that starts from the model's own odds, so that without evidence nothing changes."""
    counts = [sum(len(each.odds) for each in side) for side in (people, background)]
    labels, shares = np.repeat([1.0, -1.0], counts), np.repeat(0.5 / np.array(counts), counts)
    vectors = as_real(np.concatenate([each.vectors for each in (*people, *background)]))
    odds = np.concatenate([each.odds for each in (*people, *background)])
    odds[labels < 0] = odds[labels < 0].clip(0)  # or what is safely rejected now could be raised for free
    mean = shares.astype(np.float32) @ vectors
    vectors -= mean
    spread = max(float(np.sqrt(vectors.var(axis=0).sum())), 1e-6)

    def loss(weights: Floats) -> tuple[float, Floats]:
        margins = labels * (vectors @ weights.astype(np.float32) / spread + odds)
        slope = -(shares * labels * expit(-margins)).astype(np.float32) @ vectors / spread
        return shares @ np.logaddexp(0, -margins) + PENALTY * weights @ weights / 2, slope + PENALTY * weights

    best = minimize(loss, np.zeros(len(mean)), jac=True, method="L-BFGS-B").x
    weights = (best / spread / detector.calibration.slope).astype(np.float32)
    raised = max(np.quantile(vectors[labels < 0] @ weights, 1 - RAISED_SHARE), 0)
    return Linear(weights, float(np.float32(-weights @ mean - raised)))
