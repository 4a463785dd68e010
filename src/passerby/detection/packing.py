"""Joining rectangles of an image, and laying them side by side on sheets."""

from collections.abc import Iterator

import numpy as np

from passerby.arrays import Array, Integers
from passerby.jit import small_kernel, subkernel


def merged(rectangles: Integers, rim_x: float, rim_y: float) -> Integers:
    """Rows of group, left, top, right, bottom, with those of one group joined where that pays.

    It pays if they overlap, or if they cost less as one. Each costs its area with this rim added to its
    width and height. Empty ones are left out.
    """
    joined = np.array(rectangles, np.int64, order="C").reshape(-1, 5)
    return joined[: _merge(joined, float(rim_x), float(rim_y))]


def pack(sizes: Integers, width: int, height: int) -> Iterator[tuple[Integers, Integers, int]]:
    """Put each patch in the first gap that takes it, or else on a new shelf, or else on the next sheet.

    `sizes` are rows of width and height, tallest first. For each sheet this gives the numbers of its
    patches, their places as x, y, width, height, and the height that they fill.
    """
    count, done = len(sizes), 0
    sizes = np.ascontiguousarray(sizes, np.int64)
    places, gaps, waiting = (
        np.empty((count, 5), np.int64),
        np.empty((count + 1, 4), np.int64),
        np.arange(count),
    )
    while done < count:
        placed, bottom = _fill_sheet(sizes, waiting[: count - done], width, height, gaps, places[done:])
        if not placed:
            raise ValueError("a patch is larger than its sheet")
        yield places[done : done + placed, 0], places[done : done + placed, 1:].copy(), bottom
        done += placed


def tightest_width(sizes: Integers, widths: range, height: int) -> int:
    """The width at which `pack` fills the least area."""
    count = len(sizes)
    work = np.empty(count, np.int64), np.empty((count + 1, 4), np.int64), np.empty((count, 5), np.int64)
    return _tightest(
        np.ascontiguousarray(sizes, np.int64), widths.start, widths.stop, widths.step, height, *work
    )


@small_kernel
def _tightest(
    sizes: Array,
    first: int,
    stop: int,
    step: int,
    height: int,
    waiting: Array,
    gaps: Array,
    out: Array,
) -> int:
    best, least = first, np.inf
    for width in range(first, stop, step):
        area, left = 0.0, len(sizes)
        for patch in range(left):
            waiting[patch] = patch
        while left and area < least:
            placed, bottom = _fill(sizes, waiting[:left], width, height, gaps, out)
            area, left = area + width * bottom if placed else np.inf, left - placed
        if area < least:
            best, least = width, area
    return best


@small_kernel
def _merge(rectangles: Array, rim_x: float, rim_y: float) -> int:
    """Join rectangles (n, 5) in place. Returns how many are left."""
    count = 0
    for a in rectangles:
        if a[3] > a[1] and a[4] > a[2]:
            _copy(a, rectangles[count])
            count += 1
    i = 0
    while i < count:
        a, joined = rectangles[i], False
        for j in range(count):
            b = rectangles[j]
            if j == i or a[0] != b[0]:
                continue
            left, top, right, bottom = min(a[1], b[1]), min(a[2], b[2]), max(a[3], b[3]), max(a[4], b[4])
            first = (a[3] - a[1] + rim_x) * (a[4] - a[2] + rim_y)
            second = (b[3] - b[1] + rim_x) * (b[4] - b[2] + rim_y)
            overlap = a[1] < b[3] and b[1] < a[3] and a[2] < b[4] and b[2] < a[4]
            if overlap or (right - left + rim_x) * (bottom - top + rim_y) <= first + second:
                i, gone, count, joined = min(i, j), max(i, j), count - 1, True
                rectangles[i, 1], rectangles[i, 2], rectangles[i, 3], rectangles[i, 4] = (
                    left,
                    top,
                    right,
                    bottom,
                )
                _copy(rectangles[count], rectangles[gone])
                break
        i += not joined
    return count


@subkernel
def _fill(sizes: Array, waiting: Array, width: int, height: int, gaps: Array, out: Array) -> tuple[int, int]:
    """Fill one sheet from the rows of sizes (n, 2) that are waiting, which keeps those left over.

    A row of out is a patch's number and place. Returns how many were placed, and their lowest edge.
    """
    least_width, least_height = width, sizes[waiting[-1], 1]
    for patch in waiting:
        least_width = min(least_width, sizes[patch, 0])
    placed = left_over = free = bottom = 0
    for patch in waiting:
        across, down, gap = sizes[patch, 0], sizes[patch, 1], 0
        while gap < free and (across > gaps[gap, 2] or down > gaps[gap, 3]):
            gap += 1
        if gap < free:
            x, y, room_across, room_down = gaps[gap, 0], gaps[gap, 1], gaps[gap, 2], gaps[gap, 3]
            free -= 1
            for later in range(gap, free):
                _copy(gaps[later + 1], gaps[later])
        elif across <= width and bottom + down <= height:
            x, y, room_across, room_down, bottom = 0, bottom, width, down, bottom + down
        else:
            waiting[left_over] = patch
            left_over += 1
            continue
        if room_across - across >= least_width:
            _copy((x + across, y, room_across - across, down), gaps[free])
            free += 1
        if room_down - down >= least_height:
            _copy((x, y + down, room_across, room_down - down), gaps[free])
            free += 1
        _copy((patch, x, y, across, down), out[placed])
        placed += 1
    return placed, bottom


_fill_sheet = small_kernel(_fill)


@subkernel
def _copy(source: Array | tuple[int, ...], target: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]
