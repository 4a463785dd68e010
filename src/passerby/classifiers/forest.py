"""A sum of decision trees that gives up on a window as soon as it falls behind: a soft cascade."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from passerby.arrays import Array, Floats
from passerby.attribution import Attribution
from passerby.classifiers.base import Scorer
from passerby.jit import aligned, kernel, scratch
from passerby.stored import LARGEST, Stored
from passerby.windows import View, Windows

SWEPT_DEPTH = 3
"""The least depth of a stored tree, to which shallower ones are padded, and the most that is swept."""
SWEPT_TREES, SWEPT_STUMPS = 32, 256
"""By here so few windows of a scan are left that following them one by one is the faster way."""
PRUNING_SLACK = 0.05
NO_CUT = float(np.finfo(np.float32).min)
BLOCK, GROUP = 512, 128
"""How many windows are swept together, and how many are followed together."""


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
        if splits & (splits + 1) or splits < 2**SWEPT_DEPTH - 1:
            raise ValueError(f"a tree cannot have {splits} splits")
        return cls(
            dimensions,
            stored.get("thresholds", np.float32, trees, splits, largest=np.inf),
            stored.get("votes", np.float32, trees, 2 * splits + 1),
            stored.get("cuts", np.float32, trees, largest=np.inf),
        )

    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in ("dimensions", "thresholds", "votes", "cuts")}

    def pruned(self, people: Array) -> Forest:
        """With a cut after each tree that spares all who pass the last (Zhang and Viola, NIPS 2007)."""
        sums, rows = np.zeros((len(self.cuts), len(people)), np.float32), np.arange(len(people))
        limits = self._byte_thresholds if people.dtype == np.uint8 else self.thresholds
        for tree, (dimensions, thresholds, votes) in enumerate(
            zip(self.dimensions, limits, self.votes, strict=True)
        ):
            nodes = np.zeros(len(people), int)
            for _ in range(self._depth):
                nodes = 2 * nodes + 1 + (people[rows, dimensions[nodes]] > thresholds[nodes])
            sums[tree] = sums[tree - 1] + votes[nodes]
        cuts = sums[:, sums[-1] >= self.cuts[-1]].min(axis=1, initial=LARGEST) - PRUNING_SLACK
        return replace(self, cuts=np.append(cuts[:-1], self.cuts[-1]).astype(np.float32))

    def then(self, other: Forest) -> Forest:
        """These trees followed by the other's, which must be as deep."""
        return Forest(*map(np.concatenate, zip(self.arrays().values(), other.arrays().values(), strict=True)))

    @cached_property
    def _byte_thresholds(self) -> Array:
        """Bytes compare sooner, and four times as many at once. Thresholds learned on bytes are whole."""
        return self.thresholds.clip(0, 255).astype(np.uint8)

    @cached_property
    def _depth(self) -> int:
        """Without the padding, which can change no vote."""
        depth = int(self.dimensions.shape[1]).bit_length()
        while depth > 1 and np.array_equal(
            self.votes[:, 2**depth - 1 : 2 ** (depth + 1) - 1],
            self.votes[:, 2 ** (depth - 1) - 1 : 2**depth - 1].repeat(2, axis=1),
        ):
            depth -= 1
        return depth

    @cached_property
    def _read(self) -> Array:
        return np.unique(self.dimensions[:, : 2**self._depth - 1])

    def score(self, windows: View) -> Floats:
        return windows.map_in_place(self._score)

    def attribute(self, vector: Array, baseline: Array) -> Attribution:
        """Each split on a tree's path is credited with the change in vote that it makes ."""
        larger, (trees, splits) = self._larger(vector), self.dimensions.shape
        rows, path = np.arange(trees), np.zeros((splits.bit_length() + 1, trees), int)
        for level, nodes in enumerate(path[:-1], 1):
            path[level] = 2 * nodes + 1 + larger[rows, nodes]
        # Summed in float32 and in order, as the kernels do, so that both stop at the same tree.
        fallen = np.flatnonzero(np.cumsum(self.votes[rows, path[-1]]) < self.cuts)
        count = fallen[0] + 1 if len(fallen) else trees
        rows, path = rows[:count], path[:, :count]
        votes = self.votes[rows, path].astype(np.float64)
        credits = np.bincount(
            self.dimensions[rows, path[:-1]].ravel(), np.diff(votes, axis=0).ravel(), len(vector)
        )
        return Attribution(
            credits.astype(np.float64), votes[0].sum(), f"tree {count} of {trees}" if len(fallen) else None
        )

    def measured_from(self, baseline: Array) -> Forest:
        """The same scores, but each inner node votes as the leaf that the baseline would go on to."""
        larger, votes = self._larger(baseline), self.votes.copy()
        for node in reversed(range(larger.shape[1])):
            votes[:, node] = np.where(larger[:, node], votes[:, 2 * node + 2], votes[:, 2 * node + 1])
        return replace(self, votes=votes)

    def leanings(self, baseline: Array) -> Floats:
        """What each split's second child votes over its first, halved for each level below the root."""
        levels = np.log2(np.arange(self.dimensions.shape[1]) + 1).astype(int)
        gains = (self.votes[:, 2::2] - self.votes[:, 1::2]) / 2.0**levels
        never_larger = self.thresholds >= (255 if baseline.dtype == np.uint8 else -NO_CUT)
        return np.bincount(
            self.dimensions.ravel(), np.where(never_larger, 0, gains).ravel(), len(baseline)
        ).astype(np.float64)

    def _larger(self, vector: Array) -> Array:
        """(trees, splits): whether each split would send this vector to its second child."""
        return np.asarray(
            vector[self.dimensions] > (self._byte_thresholds if vector.dtype == np.uint8 else self.thresholds)
        )

    def _score(self, windows: Windows) -> Floats:
        windows.need(self._read)
        values, starts, offsets = windows.values, windows.starts, windows.offsets.take(self.dimensions)
        thresholds = self._byte_thresholds if values.dtype == np.uint8 else self.thresholds
        scores = np.zeros(len(windows), np.float32)
        swept, (sums, group), depth = 0, _work_rows(), self._depth
        if windows.is_dense and depth <= SWEPT_DEPTH:
            swept = min(SWEPT_STUMPS if depth == 1 else SWEPT_TREES, len(offsets))
            _sweep(values, starts, offsets, thresholds[:swept], self.votes, self.cuts, depth, sums, scores)
        _follow(values, starts, offsets, thresholds, self.votes, self.cuts, depth, swept, group, sums, scores)
        return scores


@scratch
def _work_rows() -> tuple[Array, Array]:
    return aligned(BLOCK, np.float32), np.empty((2, GROUP), np.uint64)


@kernel
def _sweep(
    values: Array,
    starts: Array,
    offsets: Array,
    thresholds: Array,
    votes: Array,
    cuts: Array,
    depth: int,
    sums: Array,
    scores: Array,
) -> None:
    """Run the first len(thresholds) trees, of depth 3 at most, on all of each block that has a window."""
    i = 0
    while i < len(starts):
        first = starts[i]
        count = min(BLOCK, starts[-1] + 1 - first)
        sums.fill(0)
        for t in range(len(thresholds)):
            if depth == 1:
                _sweep_stump(
                    values[first + offsets[t, 0] :], count, thresholds[t, 0], votes[t], cuts[t], sums
                )
            else:
                _sweep_tree(values, first, count, offsets[t], thresholds[t], votes[t], cuts[t], sums)
        while i < len(starts) and starts[i] < first + count:
            scores[i] = sums[np.uint64(starts[i] - first)]
            i += 1


@kernel
def _sweep_stump(values: Array, count: int, limit: float, votes: Array, cut: float, sums: Array) -> None:
    low, high = votes[1], votes[2]
    for x in range(count):
        total = sums[x] + (high if values[x] > limit else low)
        sums[x] = total if total >= cut else np.float32(-np.inf)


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
    depth: int,
    first_tree: int,
    group: Array,
    sums: Array,
    scores: Array,
) -> None:
    """Add the trees from first_tree on to scores (n,), for the windows still alive.

    A group of windows takes each tree together, so that one's reads overlap another's.
    """
    alive, corners = group[0], group[1]
    splits = np.uint64(2**depth - 1)
    i = 0
    while i < len(starts):
        count = 0
        while i < len(starts) and count < GROUP:
            if scores[i] > -np.inf:
                alive[count], corners[count], sums[count] = i, starts[i], scores[i]
                scores[i] = -np.inf
                count += 1
            i += 1
        for t in range(first_tree, len(offsets)):
            at, limit, vote, cut = offsets[t], thresholds[t], votes[t], cuts[t]
            fallen = False
            for k in range(count if depth < SWEPT_DEPTH else 0):
                node = _child(np.uint64(0), values[corners[k] + np.uint64(at[0])] > limit[0])
                if depth == 2:
                    node = _child(node, values[corners[k] + np.uint64(at[node])] > limit[node])
                sums[k] += vote[node]
                fallen |= sums[k] < cut
            for k in range(count if depth >= SWEPT_DEPTH else 0):
                node = np.uint64(0)
                for _ in range(SWEPT_DEPTH):
                    node = _child(node, values[corners[k] + np.uint64(at[node])] > limit[node])
                while node < splits:
                    node = _child(node, values[corners[k] + np.uint64(at[node])] > limit[node])
                sums[k] += vote[node]
                fallen |= sums[k] < cut
            if fallen:
                kept = np.uint64(0)
                for k in range(count):
                    alive[kept], corners[kept], sums[kept] = alive[k], corners[k], sums[k]
                    kept += np.uint64(sums[k] >= cut)
                count = np.int64(kept)  # type: ignore[assignment]
                if count == 0:
                    break
        for k in range(count):
            scores[alive[k]] = sums[k]


@kernel
def _child(node: np.uint64, larger: bool) -> np.uint64:
    return node + node + np.uint64(1) + np.uint64(larger)
