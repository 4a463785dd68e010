"""2-D and 3-D PCA, which treat each channel of a window as a matrix and not as a list of values."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from passerby.arrays import Array, Floats, as_real
from passerby.reduction.base import Reduction, Shape
from passerby.reduction.pca import UNIT, principal_axes
from passerby.reduction.projection import Projection
from passerby.stored import Stored


@dataclass(frozen=True, eq=False)
class MatrixAxes(Projection):
    """For each channel's centred matrix A: the Y-Z features A W, if there is a W, then the X-Y ones U'A V."""

    u: Array
    """(channels, rows, kept rows)"""
    v: Array
    """(channels, columns, kept columns)"""
    w: Array
    """(channels, columns, kept for each row); the last is 0 for 2-D PCA. Or with rows after the channels."""

    @property
    def sets(self) -> list[slice]:
        channels, rows, kept_rows = self.u.shape
        y_z = channels * rows * self.w.shape[-1]
        x_y = slice(y_z, y_z + channels * kept_rows * self.v.shape[2])
        return [slice(0, y_z), x_y] if y_z else [x_y]

    @property
    def size(self) -> int:
        return int(self.sets[-1].stop)

    @property
    def _w_of_rows(self) -> Array:
        return self.w if self.w.ndim == 4 else self.w[:, None]

    def apply(self, vectors: Array) -> Array:
        matrices = (as_real(vectors) - self.mean).reshape(len(vectors), *self.u.shape[:2], self.v.shape[1])
        blocks = matrices[..., None, :] @ self._w_of_rows, self.u.mT @ matrices @ self.v
        return np.hstack([block.reshape(len(block), np.prod(block.shape[1:])) for block in blocks])

    def pull_back(self, weights: Floats) -> Floats:
        channels, rows, kept_rows = self.u.shape
        y_z, x_y = np.split(weights, [self.sets[-1].start])
        total = self.u @ x_y.reshape(channels, kept_rows, -1) @ self.v.mT
        return np.ravel(
            total + (y_z.reshape(channels, rows, 1, self.w.shape[-1]) @ self._w_of_rows.mT)[:, :, 0]
        )

    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in ("mean", "u", "v", "w") if getattr(self, name).size}


class Pca2d(Reduction):
    """Two-directional 2-D PCA: U and V come from the covariances of the columns and of the rows."""

    widths: ClassVar[tuple[str, ...]] = ("columns",)

    kind: str = "pca-2d"
    rows: PositiveInt = 16
    columns: PositiveInt = 8

    def check(self, shape: Shape) -> None:
        grid = _grid(shape)
        if (
            np.prod(grid) != len(shape.layout)
            or (np.diff(np.ravel_multi_index(_places(shape), grid)) != 1).any()
        ):
            raise ValueError('kind: the features are not a full grid of cells; use "pca"')
        for key, limit in (("rows", grid[1]), *((key, grid[2]) for key in self.widths)):
            if getattr(self, key) > limit:
                raise ValueError(f"{key}: the window's maps have only {limit}")

    def fit(self, shape: Shape, positives: Array, negatives: Array, rng: np.random.Generator) -> MatrixAxes:
        vectors = as_real(np.concatenate([positives, negatives]))
        mean = vectors.mean(axis=0)
        stacks = vectors.reshape(len(vectors), *_grid(shape)).swapaxes(0, 1)
        u, v, w = [], [], []
        for stack in stacks:
            centred = stack - stack.mean(axis=0)
            u.append(principal_axes(np.concatenate(centred.mT), self.rows))
            v.append(principal_axes(np.concatenate(centred), self.columns))
            # A slice is one row of every window, so the mean slice holds each window's own mean row.
            slices = (stack - stack.mean(axis=1, keepdims=True)).swapaxes(0, 1)
            own = [
                principal_axes(each, self.per_row)
                for each in (slices if self.is_per_slice else [np.concatenate(slices)])
            ]
            w.append(np.stack(own) if self.is_per_slice else own[0])
        return MatrixAxes(shape, mean, np.stack(u), np.stack(v), np.stack(w))

    def restore(self, shape: Shape, stored: Stored) -> MatrixAxes:
        channels, rows, columns = _grid(shape)
        w_shape = channels, *[rows] * self.is_per_slice, columns, self.per_row
        return MatrixAxes(
            shape,
            stored.get("mean", np.float32, len(shape.layout)),
            stored.get("u", np.float32, channels, rows, self.rows, largest=UNIT),
            stored.get("v", np.float32, channels, columns, self.columns, largest=UNIT),
            stored.get("w", np.float32, *w_shape, largest=UNIT)
            if self.per_row
            else np.empty(w_shape, np.float32),
        )

    @property
    def per_row(self) -> int:
        return 0

    @property
    def is_per_slice(self) -> bool:
        return False


class Pca3d(Pca2d):
    """2-D PCA's X-Y features, after Y-Z features: each row of a window on the axes of the stack's slices."""

    widths = ("columns", "slice_components")

    kind: str = "pca-3d"
    slice_components: PositiveInt = 8
    slice_axes: Literal["shared", "own"] = "shared"
    """Whether one PCA serves all the slices, or each has its own."""

    @property
    def is_per_slice(self) -> bool:
        return self.slice_axes == "own"

    @property
    def per_row(self) -> int:
        return self.slice_components


def _places(shape: Shape) -> tuple[Array, ...]:
    """Each dimension's rank among the channels, the rows and the columns that the window reads."""
    return tuple(np.unique(axis, return_inverse=True)[1] for axis in shape.layout.T)


def _grid(shape: Shape) -> tuple[int, ...]:
    return tuple(int(axis.max()) + 1 for axis in _places(shape))
