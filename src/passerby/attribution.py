"""A score as a sum over the dimensions of its input."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from passerby.arrays import Array, Floats, as_real
from passerby.windows import VALUES_PER_BATCH


@dataclass(frozen=True, eq=False)
class Attribution:
    contributions: Floats
    """One for each dimension."""
    constant: float
    dropped: str | None = None
    """Where the classifier gave up, such as "tree 12 of 256". The sum is then the score up to there."""

    @property
    def total(self) -> float:
        return float(self.contributions.sum(dtype=np.float64) + self.constant)


def difference(vector: Array, baseline: Array) -> Floats:
    """In float64, with bytes counted as 0..1."""
    return as_real(vector).astype(np.float64) - as_real(baseline)


def mean_slopes(function: Callable[[Floats], Floats], start: Floats, end: Floats) -> Floats:
    """Of an elementwise function between two points: DeepLIFT's rescale rule.

    For one hidden layer, it gives the integrated gradients exactly.
    """
    run = np.where(abs(end - start) > 1e-9, end - start, 1e-9)
    return np.asarray((function(start + run) - function(start)) / run)


def walk(function: Callable[[Array], Floats], vector: Array, baseline: Array) -> Attribution:
    """Turn the baseline into the vector a dimension at a time, and credit each with the change it makes.

    It takes the mean of one seeded order and its reverse, which splits what two dimensions do together
    evenly between them. A step that `function` rejects with minus infinity changes nothing.
    """
    changed = np.random.default_rng(0).permutation(np.flatnonzero(vector != baseline))
    contributions, constant = np.zeros(len(vector)), 0.0
    steps = np.arange(len(changed) + 1)
    batches = np.array_split(steps, min(len(steps) * len(vector) // VALUES_PER_BATCH + 1, len(steps)))
    for order in (changed, changed[::-1]):
        turns = np.zeros(len(vector), int)
        turns[order] = steps[:-1]
        values = np.concatenate([function(np.where(turns < b[:, None], vector, baseline)) for b in batches])
        finite = np.flatnonzero(np.isfinite(values))
        if len(finite):
            contributions[order[finite[1:] - 1]] += np.diff(values[finite].astype(np.float64)) / 2
            constant += float(values[finite[0]]) / 2
    return Attribution(contributions, constant, None if np.isfinite(values[-1]) else "its own early test")
