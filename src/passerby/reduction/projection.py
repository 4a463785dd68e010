"""Reductions that mix a whole window, and so cannot be read from dense maps."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from passerby.arrays import Array, Floats, Integers
from passerby.reduction.base import Reducer
from passerby.windows import View, Windows


@dataclass(frozen=True, eq=False)
class Projection(Reducer, ABC):
    """A linear map of the vector's difference from a mean."""

    mean: Array

    @abstractmethod
    def pull_back(self, weights: Floats) -> Floats:
        """The weights on the centred, unreduced vector that give the same dot product."""

    def view(self, maps: Array, starts: Integers) -> View:
        return Projected(Windows.in_maps(maps, self.shape.layout, starts), self, self.mean)


@dataclass(frozen=True, eq=False)
class Projected:
    """A linear classifier folds into the projection. Any other has each window projected."""

    windows: Windows
    projection: Reducer
    mean: Array | np.float32
    """What the projection first subtracts."""

    def __len__(self) -> int:
        return len(self.windows)

    def take(self, rows: Integers) -> Array:
        return self.projection.apply(self.windows.take(rows))

    def dot(self, weights: Floats) -> Floats:
        unreduced = self.projection.pull_back(weights)
        return self.windows.dot(unreduced) - np.float32(
            unreduced @ np.broadcast_to(self.mean, unreduced.shape)
        )

    def map_vectors(self, score: Callable[[Array], Floats]) -> Floats:
        return self.windows.map_vectors(lambda vectors: score(self.projection.apply(vectors)))

    def map_in_place(self, score: Callable[[Windows], Floats]) -> Floats:
        return self.map_vectors(lambda vectors: score(Windows.of(vectors)))
