"""Many windows' feature vectors, left where they lie in the feature maps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy import float32 as f32

from passerby.arrays import Array, Floats, Integers, as_real
from passerby.jit import aligned, kernel

VALUES_PER_BATCH = 1 << 20
_RUN = 512


class View(Protocol):
    """The ways in which many windows can be read. Scoring gives one float32 a window."""

    def __len__(self) -> int: ...

    def take(self, rows: Integers) -> Array:
        """A copy of these windows' vectors. `rows` rise."""

    def dot(self, weights: Floats) -> Floats:
        """Each vector's dot product with `weights`, where bytes count as 0..1."""

    def map_vectors(self, score: Callable[[Array], Floats]) -> Floats:
        """`score` of copies of the vectors, a batch of rows at a time."""

    def map_in_place(self, score: Callable[[Windows], Floats]) -> Floats:
        """`score` of the windows where they lie."""


@dataclass(frozen=True, eq=False)
class Windows:
    """Dimension `d` of window `i` is `values[starts[i] + offsets[d]]`.

    Neighbouring windows of a scan share nearly all their values, so a classifier that reads them in
    place, many windows to one instruction, never pays for the copy that `vectors` makes.
    """

    values: Array
    starts: Integers
    """Rising."""
    offsets: Integers

    def __post_init__(self) -> None:
        if len(self) and (
            min(self.starts[0], self.offsets.min()) < 0
            or self.starts[-1] + self.offsets.max() >= len(self.values)
        ):
            raise ValueError("a window reaches outside its feature maps")

    @classmethod
    def in_maps(cls, maps: Array, layout: Integers, starts: Integers) -> Windows:
        """Windows of (channels, rows, columns) maps; `starts` are their corners as flat cell numbers."""
        _, rows, columns = maps.shape
        offsets = (layout[:, 0] * rows + layout[:, 1]) * columns + layout[:, 2]
        return cls(maps.reshape(-1), starts.astype(np.int64, copy=False), offsets.astype(np.int64))

    @classmethod
    def of(cls, vectors: Array) -> Windows:
        """One window for each row of a matrix."""
        count, size = vectors.shape
        return cls(np.ascontiguousarray(vectors).reshape(-1), np.arange(count) * size, np.arange(size))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def is_dense(self) -> bool:
        """Whether scoring every position beats picking out the windows, as it does in a scan."""
        return len(self) > 1 and bool(self.starts[-1] - self.starts[0] < 8 * len(self))

    def vectors(self) -> Array:
        """A copy with one row a window."""
        out = np.empty((len(self), len(self.offsets)), self.values.dtype)
        _gather(self.values, self.starts, self.offsets, out)
        return out

    def take(self, rows: Integers) -> Array:
        return replace(self, starts=self.starts[rows]).vectors()

    def dot(self, weights: Floats) -> Floats:
        if weights.shape != self.offsets.shape:
            raise ValueError(f"{len(weights)} weights cannot score {len(self.offsets)} dimensions")
        if not self.is_dense:
            return self.map_vectors(lambda vectors: as_real(vectors) @ weights)
        scaled = (weights * as_real(np.ones(1, self.values.dtype))).astype(np.float32)
        out = np.empty(len(self), np.float32)
        _correlate(self.values, self.starts, self.offsets, scaled, aligned(_RUN, np.float32), out)
        return out

    def map_vectors(self, score: Callable[[Array], Floats]) -> Floats:
        out, batch = np.empty(len(self), np.float32), max(VALUES_PER_BATCH // len(self.offsets), 1)
        for i in range(0, len(self), batch):
            out[i : i + batch] = score(replace(self, starts=self.starts[i : i + batch]).vectors())
        return out

    def map_in_place(self, score: Callable[[Windows], Floats]) -> Floats:
        return score(self)


@kernel
def _correlate(values: Array, starts: Array, offsets: Array, weights: Array, sums: Array, out: Array) -> None:
    """out (n,): dot products at every position of each run that has a window, four dimensions a pass."""
    i, whole = 0, len(offsets) - len(offsets) % 4
    while i < len(starts):
        first = starts[i]
        count = min(len(sums), starts[-1] + 1 - first)
        sums.fill(0)
        for d in range(0, whole, 4):
            a, b = values[first + offsets[d] :], values[first + offsets[d + 1] :]
            c, e = values[first + offsets[d + 2] :], values[first + offsets[d + 3] :]
            wa, wb, wc, we = weights[d], weights[d + 1], weights[d + 2], weights[d + 3]
            for x in range(count):
                sums[x] = sums[x] + wa * f32(a[x]) + wb * f32(b[x]) + wc * f32(c[x]) + we * f32(e[x])
        for d in range(whole, len(offsets)):
            a, wa = values[first + offsets[d] :], weights[d]
            for x in range(count):
                sums[x] += wa * f32(a[x])
        while i < len(starts) and starts[i] < first + count:
            out[i] = sums[starts[i] - first]
            i += 1


@kernel
def _gather(values: Array, starts: Array, offsets: Array, out: Array) -> None:
    """out (n, d) from flat values, starts (n,) and offsets (d,)."""
    for i in range(len(starts)):
        window, row = values[starts[i] :], out[i]
        for d in range(len(offsets)):
            row[d] = window[np.uint64(offsets[d])]
