"""Many windows' feature vectors, left where they lie in the feature maps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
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
    fill: Callable[[Integers, Integers], None] | None = None
    """If some values are computed only when they are needed: does that for these starts and offsets."""

    def __post_init__(self) -> None:
        if not _are_within(self.starts, self.offsets, self.values.size):
            raise ValueError("a window reaches outside its feature maps")

    @classmethod
    def in_maps(cls, maps: Array, layout: Integers, starts: Integers) -> Windows:
        """Windows of (channels, rows, columns) maps; `starts` are their corners as flat cell numbers."""
        offsets = np.empty(len(layout), np.int64)
        _flatten(layout, maps.shape[1], maps.shape[2], offsets)
        return cls(maps.ravel(), starts.astype(np.int64, copy=False), offsets)

    @classmethod
    def of(cls, vectors: Array) -> Windows:
        """One window for each row of a matrix."""
        count, size = vectors.shape
        return cls(vectors.ravel(), np.arange(count) * size, _counting(size))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def is_dense(self) -> bool:
        """Whether scoring every position beats picking out the windows, as it does in a scan."""
        return self.starts.size > 1 and bool(self.starts[-1] - self.starts[0] < 8 * self.starts.size)

    def need(self, dimensions: Integers | slice) -> None:
        """Call it before reading these dimensions from `values`."""
        if self.fill:
            self.fill(self.starts, self.offsets[dimensions])

    def vectors(self) -> Array:
        """A copy with one row a window."""
        return self._copied(self.starts)

    def _copied(self, starts: Integers) -> Array:
        if self.fill:
            self.fill(starts, self.offsets)
        out = np.empty((starts.size, self.offsets.size), self.values.dtype)
        _gather(self.values, starts, self.offsets, out)
        return out

    def take(self, rows: Integers) -> Array:
        return self._copied(self.starts[rows])

    def dot(self, weights: Floats) -> Floats:
        if weights.shape != self.offsets.shape:
            raise ValueError(f"{len(weights)} weights cannot score {len(self.offsets)} dimensions")
        if not self.is_dense:
            return self.map_vectors(lambda vectors: as_real(vectors) @ weights)
        self.need(slice(None))
        scaled = (weights * as_real(np.ones(1, self.values.dtype))).astype(np.float32)
        out = np.empty(len(self), np.float32)
        _correlate(self.values, self.starts, self.offsets, scaled, aligned(_RUN, np.float32), out)
        return out

    def map_vectors(self, score: Callable[[Array], Floats]) -> Floats:
        out, batch = np.empty(len(self), np.float32), max(VALUES_PER_BATCH // len(self.offsets), 1)
        for i in range(0, len(self), batch):
            out[i : i + batch] = score(self._copied(self.starts[i : i + batch]))
        return out

    def map_in_place(self, score: Callable[[Windows], Floats]) -> Floats:
        return score(self)


@lru_cache(maxsize=16)
def _counting(size: int) -> Integers:
    return np.arange(size)


@kernel
def _flatten(layout: Array, rows: int, columns: int, offsets: Array) -> None:
    for d in range(len(offsets)):
        offsets[d] = (layout[d, 0] * rows + layout[d, 1]) * columns + layout[d, 2]


@kernel
def _are_within(starts: Array, offsets: Array, size: int) -> bool:
    least = most = 0
    for d in range(len(offsets)):
        least, most = min(least, offsets[d]), max(most, offsets[d])
    return not len(starts) or bool(min(starts[0], least) >= 0 and starts[-1] + most < size)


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
