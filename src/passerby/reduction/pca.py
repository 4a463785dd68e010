"""Principal component analysis of whole windows, and of each block of a window."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import PositiveInt

from passerby.arrays import Array, Floats, Integers, as_real
from passerby.reduction.base import Reducer, Reduction, Shape
from passerby.reduction.projection import Projected, Projection
from passerby.stored import Stored
from passerby.windows import View, Windows

UNIT = 1.01
"""No value of an axis is larger, as its length is 1."""


def principal_axes(centred: Array, count: int) -> Array:
    """(columns, count) float32: the directions of most variance among the rows, the greatest first."""
    axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))[1][:, ::-1][:, :count]
    return np.ascontiguousarray(axes * np.sign(axes[abs(axes).argmax(axis=0), np.arange(count)]), np.float32)


@dataclass(frozen=True, eq=False)
class WindowAxes(Projection):
    axes: Array

    @property
    def size(self) -> int:
        return int(self.axes.shape[1])

    def apply(self, vectors: Array) -> Array:
        return np.asarray((as_real(vectors) - self.mean) @ self.axes)

    def pull_back(self, weights: Floats) -> Floats:
        return np.asarray(self.axes @ weights)

    def arrays(self) -> dict[str, Array]:
        return {"mean": self.mean, "axes": self.axes}


class Pca(Reduction):
    """PCA of the whole vector."""

    kind: str = "pca"
    components: PositiveInt = 100

    def check(self, shape: Shape) -> None:
        if self.components > len(shape.layout):
            raise ValueError(f"components: the features have only {len(shape.layout)} dimensions")

    def fit(self, shape: Shape, positives: Array, negatives: Array, rng: np.random.Generator) -> WindowAxes:
        from sklearn.utils.extmath import randomized_svd

        vectors = as_real(np.concatenate([positives, negatives]))
        mean = vectors.mean(axis=0)
        axes = np.zeros((len(mean), self.components), np.float32)
        found = randomized_svd(vectors - mean, self.components, random_state=int(rng.integers(2**31)))[2]
        axes[:, : len(found)] = found.T  # there are fewer if there are fewer samples than components
        return WindowAxes(shape, mean, axes)

    def restore(self, shape: Shape, stored: Stored) -> WindowAxes:
        size = len(shape.layout)
        mean, axes = (
            stored.get("mean", np.float32, size),
            stored.get("axes", np.float32, size, self.components, largest=UNIT),
        )
        return WindowAxes(shape, mean, axes)


@dataclass(frozen=True)
class _Span:
    """Where one feature lies among the channels and among the dimensions."""

    channels: slice
    dimensions: slice


@dataclass(frozen=True, eq=False)
class BlockAxes(Reducer):
    """One feature's channels replaced by their principal components, the same way at every cell.

    The mean is not subtracted: it would only shift each component by a constant.
    """

    span: _Span
    axes: Array

    @cached_property
    def _layout(self) -> Integers:
        (channels, components), dimensions = self.axes.shape, self.span.dimensions
        before, own, after = np.split(self.shape.layout, [dimensions.start, dimensions.stop])
        shift = np.array([channels - components, 0, 0])
        return np.concatenate([before, own[: len(own) // channels * components], after - shift])

    @property
    def size(self) -> int:
        return len(self._layout)

    def apply(self, vectors: Array) -> Array:
        dimensions = self.span.dimensions
        before, own, after = np.split(as_real(vectors), [dimensions.start, dimensions.stop], axis=1)
        blocks = own.shape[1] // len(self.axes)
        reduced = self.axes.T @ own.reshape(len(own), len(self.axes), blocks)
        return np.hstack([before, reduced.reshape(len(own), self.axes.shape[1] * blocks), after])

    def pull_back(self, weights: Floats) -> Floats:
        dimensions, (channels, components) = self.span.dimensions, self.axes.shape
        reduced = (dimensions.stop - dimensions.start) // channels * components
        before, own, after = np.split(weights, [dimensions.start, dimensions.start + reduced])
        return np.concatenate([before, np.ravel(self.axes @ own.reshape(components, -1)), after])

    def view(self, maps: Array, starts: Integers) -> View:
        return Projected(Windows.in_maps(maps, self.shape.layout, starts), self, np.float32(0))

    def arrays(self) -> dict[str, Array]:
        return {"axes": self.axes}


class BlockPca(Reduction):
    """PCA of the channels at one cell, such as a HOG block."""

    kind: str = "block-pca"
    components: PositiveInt = 16
    feature: str = ""
    """Which kind of feature of a concatenation to reduce; by default the first. The others pass whole."""

    def check(self, shape: Shape) -> None:
        span = self._span(shape)
        channels = span.channels.stop - span.channels.start
        if self.components > channels:
            raise ValueError(f"components: a block has only {channels} values")
        own = shape.layout[span.dimensions]
        cells = own[own[:, 0] == span.channels.start, 1:]
        if (np.diff(own[:, 0]) < 0).any() or not np.array_equal(own[:, 1:], np.tile(cells, (channels, 1))):
            raise ValueError('kind: this feature has no blocks with the same values at every cell; use "pca"')

    def fit(self, shape: Shape, positives: Array, negatives: Array, rng: np.random.Generator) -> BlockAxes:
        span = self._span(shape)
        own = as_real(np.concatenate([positives[:, span.dimensions], negatives[:, span.dimensions]]))
        channels = span.channels.stop - span.channels.start
        blocks = own.reshape(len(own), channels, -1).transpose(0, 2, 1).reshape(-1, channels)
        return BlockAxes(
            shape, span, principal_axes(blocks - blocks.mean(axis=0, dtype=np.float64), self.components)
        )

    def restore(self, shape: Shape, stored: Stored) -> BlockAxes:
        span = self._span(shape)
        channels = span.channels.stop - span.channels.start
        return BlockAxes(shape, span, stored.get("axes", np.float32, channels, self.components, largest=UNIT))

    def _span(self, shape: Shape) -> _Span:
        for kind, span in _spans(shape):
            if self.feature in ("", kind):
                return span
        raise ValueError(f"feature: the stage has no {self.feature!r} features")


def _spans(shape: Shape) -> Iterator[tuple[str, _Span]]:
    first = 0
    for kind, count in shape.groups:
        start, stop = (int((shape.layout[:, 0] < edge).sum()) for edge in (first, first + count))
        yield kind, _Span(slice(first, first + count), slice(start, stop))
        first += count
