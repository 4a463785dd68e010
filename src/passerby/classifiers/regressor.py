"""Box regression: from a window's vector to where the person in it really is."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array, Boxes, Floats, as_real
from passerby.boxes import centres, from_centres, heights
from passerby.parts import Part, Registry
from passerby.stored import Stored

MAX_OFFSET = 0.3
"""Far beyond any in training. It bounds what a strange window can do to its box."""


def offsets_between(windows: Boxes, people: Boxes) -> Floats:
    """(n, 3): each person's shift in x and y, in window heights, and the logarithm of the height ratio."""
    size = heights(windows)[:, None]
    return np.hstack([(centres(people) - centres(windows)) / size, np.log(heights(people)[:, None] / size)])


def moved(windows: Boxes, offsets: Floats) -> Boxes:
    """The inverse of `offsets_between`."""
    centre = centres(windows) + offsets[:, :2] * heights(windows)[:, None]
    return from_centres(centre, (windows[:, 2:] - windows[:, :2]) * np.exp(offsets[:, 2:]))


@dataclass(frozen=True, eq=False)
class Refiner:
    weights: Array
    biases: Array

    def refine(self, boxes: Boxes, vectors: Array) -> Boxes:
        return moved(boxes, np.clip(as_real(vectors) @ self.weights + self.biases, -MAX_OFFSET, MAX_OFFSET))

    def arrays(self) -> dict[str, Array]:
        return {"weights": self.weights, "biases": self.biases}


class BoxRegressor(Part):
    """Ridge regression on the stage's own vector, learned from windows that are off their person."""

    kind: str = "ridge"
    penalty: float = Field(default=1.0, gt=0)
    """Relative to the number of samples times a dimension's mean variance."""
    copies: PositiveInt = 6
    shift: float = Field(default=0.06, gt=0, le=0.25)
    zoom: float = Field(default=0.15, gt=0, le=0.4)

    def fit(self, vectors: Array, offsets: Floats) -> Refiner:
        from sklearn.linear_model import Ridge

        real = as_real(vectors)
        ridge = Ridge(self.penalty * len(real) * max(real.var(axis=0).mean(), 1e-9)).fit(real, offsets)
        return Refiner(np.ascontiguousarray(ridge.coef_.T, np.float32), ridge.intercept_.astype(np.float32))

    def restore(self, stored: Stored, dimensions: int) -> Refiner:
        return Refiner(stored.get("weights", np.float32, dimensions, 3), stored.get("biases", np.float32, 3))


REGRESSORS = Registry("regressors", BoxRegressor, BoxRegressor)
