"""Many windows' feature vectors, left where they lie in the feature maps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from passerby.arrays import Array, Integers
from passerby.jit import kernel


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


@kernel
def _gather(values: Array, starts: Array, offsets: Array, out: Array) -> None:
    """out (n, d) from flat values, starts (n,) and offsets (d,)."""
    for i in range(len(starts)):
        window, row = values[starts[i] :], out[i]
        for d in range(len(offsets)):
            row[d] = window[np.uint64(offsets[d])]
