"""Growing one decision tree on weighted samples, from histograms of byte-sized values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from passerby.arrays import Array, Floats, Integers
from passerby.jit import kernel

LEVELS = 256


@dataclass(frozen=True, eq=False)
class Table:
    """Training vectors as bytes, one row a dimension, the positives first."""

    levels: Array
    edges: Array
    """(dimensions, 256) float32: level `k` holds the values above edge `k - 1`, up to edge `k`."""
    positives: int

    @classmethod
    def of(cls, positives: Array, negatives: Array) -> Table:
        size = positives.shape[1]
        levels = np.empty((size, len(positives) + len(negatives)), np.uint8)
        edges = np.tile(np.arange(LEVELS, dtype=np.float32), (size, 1))
        for start in range(0, size, 64):  # in slabs, which transpose within the cache
            slab = slice(start, start + 64)
            values = np.concatenate([positives[:, slab], negatives[:, slab]]).T
            if values.dtype == np.uint8:
                levels[slab] = values
                continue
            shares = np.linspace(0, 1, LEVELS + 1)[1:]
            edges[slab] = np.quantile(values[:, :: max(values.shape[1] // 4096, 1)], shares, axis=1).T
            edges[slab, -1] = np.finfo(np.float32).max
            for d, row in enumerate(np.ascontiguousarray(values), start):
                _quantise(row, edges[d], levels[d])
        return cls(levels, edges, len(positives))


@dataclass(frozen=True, eq=False)
class Tree:
    """A complete tree in the order of `Forest`. A node that is not split sends everything left."""

    dimensions: Array
    levels: Array

    def leaves(self, table: Table) -> Integers:
        """The node where each sample of the table ends."""
        out = np.zeros(table.levels.shape[1], np.uint8)
        _descend(table.levels, self.dimensions, self.levels, out)
        return out


def grow(
    table: Table, weights: Floats, samples: Integers, depth: int, choose: Callable[[], Integers]
) -> Tree:
    """Split `samples` (rising) to least Gini impurity, trying the dimensions from `choose` at each node."""
    splits = 2**depth - 1
    dimensions, levels = np.zeros(splits, np.int32), np.full(splits, LEVELS - 1, np.uint8)
    work = np.empty((3, LEVELS), np.float32)
    members = {0: samples.astype(np.uint32)}
    for node in range(splits):
        rows = members.pop(node)
        positives = int(np.searchsorted(rows, table.positives))
        if 0 < positives < len(rows):
            tried = choose()
            own = weights[rows].astype(np.float32)
            dimensions[node], levels[node] = _best_split(table.levels, tried, rows, own, positives, work)
        larger = table.levels[dimensions[node], rows] > levels[node]
        members[2 * node + 1], members[2 * node + 2] = rows[~larger], rows[larger]
    return Tree(dimensions, levels)


@kernel
def _best_split(
    levels: Array, tried: Array, rows: Array, weights: Array, positives: int, work: Array
) -> tuple[int, int]:
    """The dimension and level that best part rows (n,) of levels (d, samples); weights is (n,)."""
    people, background, impurity = work[0], work[1], work[2]
    tiny = np.float32(1e-12)
    best, best_dimension, best_level = np.float32(np.inf), 0, LEVELS - 1
    for d in tried:
        _cumulate(levels[d], rows[:positives], weights[:positives], people)
        _cumulate(levels[d], rows[positives:], weights[positives:], background)
        all_people, all_background = people[-1], background[-1]
        for k in range(LEVELS):
            p, b = people[k], background[k]
            q, c = all_people - p, all_background - b
            impurity[k] = p * b / (p + b + tiny) + q * c / (q + c + tiny)
        for k in range(LEVELS - 1):
            if impurity[k] < best:
                last = k  # the middle of an empty gap leaves most room on both sides
                while last < LEVELS - 2 and impurity[last + 1] == impurity[k]:
                    last += 1
                best, best_dimension, best_level = impurity[k], d, (k + last) // 2
    return best_dimension, best_level


@kernel
def _cumulate(levels: Array, rows: Array, weights: Array, out: Array) -> None:
    """out[k] is the weight of the rows whose level is at most k."""
    out.fill(0)
    for i in range(len(rows)):
        out[levels[rows[i]]] += weights[i]
    total = np.float32(0)
    for k in range(LEVELS):
        total += out[k]
        out[k] = total


@kernel
def _descend(levels: Array, dimensions: Array, limits: Array, nodes: Array) -> None:
    """Move nodes (samples,) from the root to the leaves. A child's number is above its parent's."""
    for node in range(len(dimensions)):
        row, limit, here = levels[dimensions[node]], limits[node], np.uint8(node)
        for i in range(len(nodes)):
            child = np.uint8(2 * here + 1 + (row[i] > limit))
            nodes[i] = child if nodes[i] == here else nodes[i]


@kernel
def _quantise(values: Array, edges: Array, out: Array) -> None:
    """out[i] is how many of the 256 rising edges lie below values[i]."""
    for i in range(len(values)):
        level = np.uint64(0)
        for bit in range(7, -1, -1):
            step = np.uint64(1 << bit)
            level += step * np.uint64(edges[level + step - np.uint64(1)] < values[i])
        out[i] = level
