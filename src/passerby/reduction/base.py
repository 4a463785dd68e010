"""What every reduction provides."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.arrays import Array, Floats, Integers
from passerby.attribution import difference, walk
from passerby.parts import Part
from passerby.stored import Stored
from passerby.windows import View, Windows


@dataclass(frozen=True, eq=False)
class Shape:
    """What the dimensions of a vector are."""

    layout: Integers
    """Each one's channel, row and column."""
    groups: Sequence[tuple[str, int]]
    """The kind and the number of channels of each feature, in the order of the channels."""


@dataclass(frozen=True, eq=False)
class Reducer:
    """A trained reduction. This base class reduces nothing."""

    shape: Shape

    @property
    def size(self) -> int:
        """The length of a reduced vector."""
        return len(self.shape.layout[self.reads])

    @property
    def reads(self) -> Integers | slice:
        """The dimensions that `apply` takes. The others need not be computed."""
        return slice(None)

    @property
    def sets(self) -> list[slice]:
        """The runs of a reduced vector that are of one kind."""
        return [slice(0, self.size)]

    def apply(self, vectors: Array) -> Array:
        return vectors

    def view(self, maps: Array, starts: Integers) -> View:
        """The reduced windows of a scan, with as little copying as the reduction allows."""
        return Windows.in_maps(maps, self.shape.layout[self.reads], starts)

    def pull_back(self, weights: Floats) -> Floats:
        """The weights on what `apply` takes that change a dot product as these do on what it gives.

        This default finds them by trying `apply` on each dimension.
        """
        if self.only_selects:
            return weights
        ones = np.ones(len(self.shape.layout[self.reads]), np.float32)
        return walk(lambda vectors: self.apply(vectors) @ weights, ones, 0 * ones).contributions

    def attribute(self, contributions: Floats, vector: Array, baseline: Array) -> Floats:
        """Contributions of the reduced dimensions, handed back to those of `vector`, with the same sum.

        Each is shared among the inputs by how far they moved it from the baseline. What that leaves over
        is spread evenly: nothing, if the reduction is linear and all that contributed have moved.
        """
        if self.only_selects:
            return contributions
        moved = difference(*self.apply(np.stack([vector, baseline])))
        slopes = np.divide(contributions, moved, out=np.zeros(len(moved)), where=abs(moved) > 1e-6)
        shares = self.pull_back(slopes) * difference(vector, baseline)
        return np.asarray(shares + (contributions.sum() - shares.sum()) / len(shares))

    @property
    def only_selects(self) -> bool:
        return type(self).apply is Reducer.apply

    def arrays(self) -> dict[str, Array]:
        """All that was learned, for `Reduction.restore`."""
        return {}


class Reduction(Part):
    """How to learn a shorter vector."""

    @abstractmethod
    def check(self, shape: Shape) -> None:
        """Raise a ValueError that names the key, if vectors of this shape cannot be reduced so."""

    @abstractmethod
    def fit(self, shape: Shape, positives: Array, negatives: Array, rng: np.random.Generator) -> Reducer: ...

    @abstractmethod
    def restore(self, shape: Shape, stored: Stored) -> Reducer: ...
