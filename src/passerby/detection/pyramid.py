"""Resampling any part of an image at any scale. Scans, crops and training all use this one path."""

from functools import lru_cache

import numpy as np
from numpy import uint32 as u32

from passerby.arrays import Array, Boxes, Floats, Integers, Pixels, Planes
from passerby.jit import aligned, exact_kernel, kernel, scratch, small_kernel, subkernel

_EVEN_BYTES = 0x00FF00FF
_LEAST_HEIGHT = 1e-3
_RUN = 64
"""Rows are blended in whole runs of this many pixels. What lies past a row's end gets no weight."""

# glibc hands freed megabytes back to the system, and each frame would pay to fault them in again. Once it
# has seen a block this large freed, it keeps them (mallopt(3), the dynamic mmap threshold).
np.empty(30 << 20, np.uint8)


@lru_cache(maxsize=16)
def _octaves(height: int, width: int) -> tuple[Integers, int]:
    """The start, height and width of each halving, and the pixels of them all."""
    halvings = 2 ** np.arange(max(height, width).bit_length())
    heights, widths = -(-height // halvings), -(-width // halvings)
    ends = np.cumsum(heights * widths)
    return np.column_stack([ends - heights * widths, heights, widths]), int(ends[-1])


class Pyramid:
    """An image and its repeated halvings, from which patches are cut by bilinear interpolation.

    A patch is read from the halving that is at most twice its own resolution, so no pixel is skipped.
    Beyond the image, its edge is repeated.
    """

    def __init__(self, pixels: Pixels) -> None:
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
            raise ValueError(f"expected (height, width, 3) uint8 pixels, got {pixels.shape} {pixels.dtype}")
        height, width, _ = pixels.shape
        self.pixels, self.shape = pixels, (height, width)
        self._octaves, words = _octaves(height, width)
        self._bytes = np.empty(4 * (words + _RUN), np.uint8)
        readable = pixels.ravel()
        readable.flags.writeable = False  # one compiled version, whatever the caller's array allows
        _build(readable, readable[: len(readable) // 12 * 12].view(u32), self._octaves, self._bytes.view(u32))

    def halving(self, times: int) -> Array:
        """(height, width, 4) bytes of red, green, blue and nothing: the image halved so often, at most."""
        start, height, width = self._octaves[: times + 1][-1].tolist()
        return self._bytes[4 * start : 4 * (start + height * width)].reshape(height, width, 4)

    def cut(
        self, corners: Floats, steps: Floats, places: Integers, shape: tuple[int, int], fill: int = 0
    ) -> Planes:
        """A sheet of `shape` holding many patches, and the grey level `fill` between them.

        Patch `i` has `steps[i]` image pixels to one of its own. Its top left corner is at `corners[i]`,
        an x and y counted in its own pixels, and it fills `places[i]`: x, y, width, height on the sheet.
        """
        places = np.ascontiguousarray(places, np.int64)
        corners, steps = np.ascontiguousarray(corners, np.float64), np.ascontiguousarray(steps, np.float64)
        if (corners.shape, places.shape) != ((len(steps), 2), (len(steps), 4)):
            raise ValueError("each patch needs one corner, one scale and one place")
        if not _can_cut(corners, steps, places, *shape):
            raise ValueError("a patch needs a finite position, a positive scale and a place within its sheet")
        sheet = aligned((3, *shape), np.uint8)
        sheet.fill(fill)
        _cut(
            self._bytes,
            self._octaves,
            corners,
            steps,
            places,
            _work_rows(self.shape[1], shape[1]),
            sheet,
        )
        return sheet


def around(
    boxes: Boxes, person: float, width: int, height: int, across: int = 1
) -> tuple[Floats, Floats, Integers]:
    """The corners, steps and places for `cut` of equal patches, row by row, each with a box in its middle.

    Each box is scaled to be `person` pixels tall.
    """
    count = len(boxes)
    patches = np.empty((count, 2)), np.empty(count), np.empty((count, 4), np.int64)
    _lay_out(boxes, float(person), width, height, across, *patches)
    return patches


@scratch
def _work_rows(image_width: int, sheet_width: int) -> tuple[Array, ...]:
    line, taps = aligned(image_width + 2 * _RUN, u32), aligned((2, sheet_width), u32)
    # Each pixel of the line together with the next, for one read in place of two.
    neighbours = np.ndarray(len(line) - 1, np.uint64, line, strides=line.strides)
    return line.view(np.uint8), neighbours, taps[0], taps[1], aligned(sheet_width, np.uint64)


@exact_kernel
def _lay_out(
    boxes: Array,
    person: float,
    width: int,
    height: int,
    across: int,
    corners: Array,
    steps: Array,
    places: Array,
) -> None:
    for i, box in enumerate(boxes):
        steps[i] = max(box[3] - box[1], _LEAST_HEIGHT) / person
        corners[i, 0] = (box[0] + box[2]) / 2 / steps[i] - width / 2
        corners[i, 1] = (box[1] + box[3]) / 2 / steps[i] - height / 2
        places[i, 0], places[i, 1], places[i, 2], places[i, 3] = (
            i % across * width,
            i // across * height,
            width,
            height,
        )


@small_kernel
def _can_cut(corners: Array, steps: Array, places: Array, height: int, width: int) -> bool:
    for i, place in enumerate(places):
        if not (np.isfinite(corners[i, 0]) and np.isfinite(corners[i, 1]) and 0 < steps[i] < np.inf):
            return False
        if (
            min(place[0], place[1], place[2], place[3]) < 0
            or place[2] > width - place[0]
            or place[3] > height - place[1]
        ):
            return False
    return True


@kernel
def _build(rgb: Array, whole: Array, octaves: Array, words: Array) -> None:
    """One word of 0x00BBGGRR a pixel, for each (start, height, width) row of octaves. whole views rgb."""
    count = len(rgb) // 3
    for i in range(count // 4):  # four pixels from three words
        a, b, c = whole[3 * i], whole[3 * i + 1], whole[3 * i + 2]
        words[4 * i], words[4 * i + 1] = a & 0xFFFFFF, (a >> 24 | b << 8) & 0xFFFFFF
        words[4 * i + 2], words[4 * i + 3] = (b >> 16 | c << 16) & 0xFFFFFF, c >> 8
    for i in range(count - count % 4, count):
        words[i] = u32(rgb[3 * i]) | u32(rgb[3 * i + 1]) << 8 | u32(rgb[3 * i + 2]) << 16
    for k in range(1, len(octaves)):
        start, height, width = octaves[k - 1, 0], octaves[k - 1, 1], octaves[k - 1, 2]
        for y in range(octaves[k, 1]):
            upper = words[start + 2 * y * width :]
            lower = words[start + min(2 * y + 1, height - 1) * width :]
            out = words[octaves[k, 0] + y * octaves[k, 2] :]
            _halve(upper, lower, width // 2, out)
            if width % 2:
                out[width // 2] = _mean(
                    upper[width - 1], upper[width - 1], lower[width - 1], lower[width - 1]
                )


@subkernel
def _halve(upper: Array, lower: Array, count: int, out: Array) -> None:
    for x in range(count):
        out[x] = _mean(upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1])


@subkernel
def _mean(a: u32, b: u32, c: u32, d: u32) -> u32:
    """The rounded mean of four pixels. Red and blue share one word, with room to carry."""
    outer = u32((a & _EVEN_BYTES) + (b & _EVEN_BYTES) + (c & _EVEN_BYTES) + (d & _EVEN_BYTES) + 0x00020002)
    green = u32((a & 0xFF00) + (b & 0xFF00) + (c & 0xFF00) + (d & 0xFF00) + 0x0200)
    return u32((outer >> 2 & _EVEN_BYTES) | (green >> 2 & 0xFF00))


@subkernel
def _tap(position: float, step: float, size: int) -> tuple[int, int]:
    """The source pixel before a patch's pixel, and the weight in 256ths of the one after."""
    fixed = int(min(max((position + 0.5) * step - 0.5, 0.0), size - 1.0) * 256 + 0.5)
    return fixed >> 8, fixed & 255


@kernel
def _cut(
    source: Array,
    octaves: Array,
    corners: Array,
    steps: Array,
    places: Array,
    work: tuple[Array, ...],
    sheet: Array,
) -> None:
    """Draw on sheet (3, h, w) the patches given by corners (n, 2), steps (n,) and places (n, 4)."""
    blended, neighbours, taps, weights, pairs = work
    for i in range(len(steps)):
        k = min(max(int(np.log2(steps[i]) + 1e-6), 0), len(octaves) - 1)
        start, height, width = octaves[k, 0], octaves[k, 1], octaves[k, 2]
        step = steps[i] / (1 << k)
        left, top, columns, rows = places[i, 0], places[i, 1], places[i, 2], places[i, 3]
        first = _tap(corners[i, 0], step, width)[0]
        span = min(_tap(corners[i, 0] + columns, step, width)[0] + 2, width) - first
        span += -span % _RUN
        for x in range(columns):
            tap, weights[x] = _tap(corners[i, 0] + x, step, width)
            taps[x] = tap - first
        for y in range(rows):
            above, weight = _tap(corners[i, 1] + y, step, height)
            upper = source[4 * (start + above * width + first) :]
            lower = source[4 * (start + min(above + 1, height - 1) * width + first) :]
            _blend_rows(upper, lower, np.uint16(weight), 4 * span, blended)
            _pick_pairs(neighbours, taps, columns, pairs)
            red, green, blue = sheet[0, top + y, left:], sheet[1, top + y, left:], sheet[2, top + y, left:]
            _blend_pairs(pairs, weights, columns, red, green, blue)


@subkernel
def _blend_rows(upper: Array, lower: Array, weight: np.uint16, count: int, out: Array) -> None:
    rest = np.uint16(256 - weight)
    for i in range(count):
        out[i] = np.uint16(upper[i] * rest + lower[i] * weight + np.uint16(128)) >> np.uint16(8)


@subkernel
def _pick_pairs(neighbours: Array, taps: Array, count: int, out: Array) -> None:
    """The only scattered reads, apart so that the arithmetic around them is vectorised."""
    for x in range(count):
        out[x] = neighbours[taps[x]]


@subkernel
def _blend_pairs(pairs: Array, weights: Array, count: int, red: Array, green: Array, blue: Array) -> None:
    for x in range(count):
        before, after = u32(pairs[x]), u32(pairs[x] >> np.uint64(32))
        weight, rest = weights[x], u32(256 - weights[x])
        outer = u32(u32(before & _EVEN_BYTES) * rest + u32(after & _EVEN_BYTES) * weight + u32(0x00800080))
        inner = u32(u32(before & 0xFF00) * rest + u32(after & 0xFF00) * weight + u32(0x8000))
        red[x], green[x], blue[x] = outer >> u32(8), inner >> u32(16), outer >> u32(24)
