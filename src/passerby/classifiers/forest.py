"""A sum of decision trees that gives up on a window as soon as it falls behind: a soft cascade."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from passerby.arrays import Array, Floats
from passerby.classifiers.base import Scorer
from passerby.jit import kernel
from passerby.stored import Stored
from passerby.windows import Windows

SWEPT_DEPTH = 3
"""Trees of this depth can be swept along a row of windows. Shallower ones are padded to it."""
SWEPT_TREES = 32
"""By here so few windows of a scan are left that following them one by one is the faster way."""
BLOCK = 256
NEVER = np.finfo(np.float32).min
"""A cut that rejects nothing."""


@dataclass(frozen=True, eq=False)
class Forest(Scorer):
    """Complete binary trees, one a row. The children of node `n` are `2n + 1` and `2n + 2`."""

    dimensions: Array
    """(trees, splits) int32: what each split looks at."""
    thresholds: Array
    """(trees, splits) float32: a larger value goes to the second child."""
    votes: Array
    """(trees, 2 * splits + 1) float32: what each node would add to the score as a leaf. Leaves come last."""
    cuts: Array
    """(trees,) float32: a window whose sum is below this after a tree is rejected."""

    @classmethod
    def restore(cls, stored: Stored, size: int) -> Forest:
        dimensions = stored.indices("dimensions", size, None, None)
        trees, splits = dimensions.shape
        if splits & (splits + 1):
            raise ValueError(f"a complete tree cannot have {splits} splits")
        return cls(
            dimensions,
            stored.get("thresholds", np.float32, trees, splits),
            stored.get("votes", np.float32, trees, 2 * splits + 1),
            stored.get("cuts", np.float32, trees),
        )

    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in ("dimensions", "thresholds", "votes", "cuts")}

    def score(self, windows: Windows) -> Floats:
        offsets = windows.offsets.take(self.dimensions)
        scores = np.zeros(len(windows), np.float32)
        swept = 0
        if windows.is_dense and offsets.shape[1] == 2**SWEPT_DEPTH - 1:
            swept = min(SWEPT_TREES, len(offsets))
            thresholds = _in_type_of(windows.values, self.thresholds[:swept])
            _sweep(windows.values, windows.starts, offsets, thresholds, self.votes, self.cuts, scores)
        _follow(
            windows.values, windows.starts, offsets, self.thresholds, self.votes, self.cuts, swept, scores
        )
        return scores


def _in_type_of(values: Array, thresholds: Array) -> Array:
    """Bytes compare four times as many to an instruction. Thresholds learned on bytes are whole."""
    return thresholds.clip(0, 255).astype(np.uint8) if values.dtype == np.uint8 else thresholds


@kernel
def _sweep(
    values: Array, starts: Array, offsets: Array, thresholds: Array, votes: Array, cuts: Array, scores: Array
) -> None:
    """Run the first len(thresholds) trees, of depth 3, on every position of each block that has a window."""
    sums = np.empty(BLOCK, np.float32)
    i = 0
    while i < len(starts):
        first = starts[i]
        count = min(BLOCK, starts[-1] + 1 - first)
        sums.fill(0)
        for t in range(len(thresholds)):
            _sweep_tree(values, first, count, offsets[t], thresholds[t], votes[t], cuts[t], sums)
        while i < len(starts) and starts[i] < first + count:
            scores[i] = sums[np.uint64(starts[i] - first)]
            i += 1


@kernel
def _sweep_tree(
    values: Array, first: int, count: int, at: Array, limit: Array, votes: Array, cut: float, sums: Array
) -> None:
    """All seven splits are tested for all windows, and selects stand in for branches."""
    a0, a1, a2 = np.uint64(first + at[0]), np.uint64(first + at[1]), np.uint64(first + at[2])
    a3, a4 = np.uint64(first + at[3]), np.uint64(first + at[4])
    a5, a6 = np.uint64(first + at[5]), np.uint64(first + at[6])
    t0, t1, t2, t3, t4, t5, t6 = limit[0], limit[1], limit[2], limit[3], limit[4], limit[5], limit[6]
    v0, v1, v2, v3 = votes[7], votes[8], votes[9], votes[10]
    v4, v5, v6, v7 = votes[11], votes[12], votes[13], votes[14]
    for x in range(np.uint64(count)):
        n3 = v1 if values[a3 + x] > t3 else v0
        n4 = v3 if values[a4 + x] > t4 else v2
        n5 = v5 if values[a5 + x] > t5 else v4
        n6 = v7 if values[a6 + x] > t6 else v6
        n1 = n4 if values[a1 + x] > t1 else n3
        n2 = n6 if values[a2 + x] > t2 else n5
        total = sums[x] + (n2 if values[a0 + x] > t0 else n1)
        sums[x] = total if total >= cut else np.float32(-np.inf)


@kernel
def _follow(
    values: Array,
    starts: Array,
    offsets: Array,
    thresholds: Array,
    votes: Array,
    cuts: Array,
    first_tree: int,
    scores: Array,
) -> None:
    """Add the trees from first_tree on to scores (n,), for the windows still alive.

    A block of windows takes each level of a tree together, so that one's reads overlap another's.
    """
    splits = offsets.shape[1]
    alive = np.empty(BLOCK, np.uint64)
    corner = np.empty(BLOCK, np.uint64)
    node = np.empty(BLOCK, np.uint64)
    sums = np.empty(BLOCK, np.float32)
    one, two = np.uint64(1), np.uint64(2)
    i = 0
    while i < len(starts):
        count = np.uint64(0)
        while i < len(starts) and count < BLOCK:
            if scores[i] > -np.inf:
                alive[count], corner[count], sums[count] = i, starts[i], scores[i]
                scores[i] = -np.inf
                count += one
            i += 1
        for t in range(first_tree, len(offsets)):
            root, limit = np.uint64(offsets[t, 0]), thresholds[t, 0]
            for k in range(count):
                node[k] = one + np.uint64(values[corner[k] + root] > limit)
            level = 3
            while level <= splits:
                level = 2 * level + 1
                for k in range(count):
                    n = node[k]
                    larger = values[corner[k] + np.uint64(offsets[t, n])] > thresholds[t, n]
                    node[k] = two * n + one + np.uint64(larger)
            kept, cut = np.uint64(0), cuts[t]
            for k in range(count):
                total = sums[k] + votes[t, node[k]]
                alive[kept], corner[kept], sums[kept] = alive[k], corner[k], total
                kept += np.uint64(total >= cut)
            count = kept
            if count == 0:
                break
        for k in range(count):
            scores[alive[k]] = sums[k]
