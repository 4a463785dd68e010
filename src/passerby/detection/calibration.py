"""From raw scores to the chance that a box is a person."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from passerby.arrays import Floats

_BEND = 8.0
"""Beyond about this many log-odds the curve flattens, so that no score rounds to exactly 0 or 1."""
_MOST_ODDS = 1e12
"""Further out, rounding would swamp the flattened curve."""
_LEAST_SLOPE = 1e-12


@dataclass(frozen=True)
class Calibration:
    """A logistic curve (Platt, 1999)."""

    slope: float = 1.0
    midpoint: float = 0.0
    """The score whose confidence is one half."""

    def __post_init__(self) -> None:
        if not self.slope >= _LEAST_SLOPE:
            raise ValueError("confidence must rise with the score")

    def __call__(self, scores: Floats) -> NDArray[np.float64]:
        odds = (self.slope * (scores.astype(np.float64) - self.midpoint)).clip(-_MOST_ODDS, _MOST_ODDS)
        beyond = np.maximum(np.abs(odds) - _BEND, 0)
        confidence: NDArray[np.float64] = 1 / (1 + np.exp(np.sign(odds) * (beyond - np.log1p(beyond)) - odds))
        return confidence
