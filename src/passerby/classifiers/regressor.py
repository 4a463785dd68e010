"""Box regression: from a window's vector to where the person in it really is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array, Boxes, Floats, as_real
from passerby.boxes import centres, heights
from passerby.jit import exact_kernel, summing_kernel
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
    if offsets.shape != (len(windows), 3):
        raise ValueError("each window needs three offsets")
    boxes = np.empty(windows.shape)
    _move(windows, offsets, np.exp(offsets[:, 2]), boxes)
    return boxes


@dataclass(frozen=True, eq=False)
class Refiner:
    weights: Array
    biases: Array

    @cached_property
    def _rows(self) -> Array:
        return np.ascontiguousarray(self.weights.T)

    def refine(self, boxes: Boxes, vectors: Array) -> Boxes:
        offsets = np.empty((len(boxes), 3), np.float32)
        if vectors.shape != (len(boxes), len(self.weights)):
            raise ValueError(
                f"expected {len(boxes)} vectors of {len(self.weights)} values, got {vectors.shape}"
            )
        _project(vectors, self._rows, offsets)
        _finish(offsets, np.float32(1 / 255 if vectors.dtype == np.uint8 else 1), self.biases)
        return moved(boxes, offsets)

    def arrays(self) -> dict[str, Array]:
        return {"weights": self.weights, "biases": self.biases}


@exact_kernel
def _finish(offsets: Array, scale: np.float32, biases: Array) -> None:
    """Scale and shift offsets (n, 3), and bound them."""
    most = np.float32(MAX_OFFSET)
    for row in offsets:
        for k in range(3):
            row[k] = min(max(row[k] * scale + biases[k], -most), most)


@exact_kernel
def _move(windows: Array, offsets: Array, zooms: Array, out: Array) -> None:
    for i, box in enumerate(windows):
        for axis in range(2):
            centre = (box[axis] + box[axis + 2]) / 2 + offsets[i, axis] * (box[3] - box[1])
            half = (box[axis + 2] - box[axis]) * zooms[i] / 2
            out[i, axis], out[i, axis + 2] = centre - half, centre + half


@summing_kernel
def _project(vectors: Array, rows: Array, out: Array) -> None:
    """out (n, 3) from vectors (n, d) and rows (3, d). BLAS would need the bytes copied to floats first."""
    for i in range(len(vectors)):
        x = y = z = np.float32(0)
        for d in range(vectors.shape[1]):
            value = np.float32(vectors[i, d])
            x, y, z = x + value * rows[0, d], y + value * rows[1, d], z + value * rows[2, d]
        out[i, 0], out[i, 1], out[i, 2] = x, y, z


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
