"""Measuring how far a shaking camera has moved its picture, from the edges that it should always see."""

import math

import numpy as np

from passerby.arrays import Array, Pixels
from passerby.detection.pyramid import Pyramid
from passerby.jit import kernel

REACH, COARSE_REACH = 0.05, 8
"""The largest shift, as a share of the frame's shorter side; and in pixels of the halving searched whole."""
GRID, LEAST_EDGE = 16, 16
"""Each of so many cells each way gives its sharpest edge as a landmark, if it has this many grey levels."""
LEAST_LANDMARKS = GRID**2 // 4
"""With fewer, they could all be on one passer-by."""
HOLDS, FITS, LOST = 0.8, 0.6, 0.45
"""The share of landmarks in place for no search, for a new shift to be believed, and for a new view."""
RENEW_SECONDS, CENTRE_SECONDS = 2.0, 3.0
"""Landmarks are chosen afresh this often. A camera's usual position is its mean over about this long."""
_FINEST_SIDE = 1100


class Stabiliser:
    """For one camera's frames of one size, in order."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._reach = round(REACH * min(shape))
        finest = max(math.ceil(math.log2(min(shape) / _FINEST_SIDE)), 0)
        coarsest = max(math.ceil(math.log2(max(self._reach, 1) / COARSE_REACH)), finest)
        self._levels, self._landmarks = range(coarsest, finest - 1, -1), list[Array]()
        self._age = self._seconds = 0.0
        self._chosen_at = self.offset = (0, 0)
        """How far the picture is from where it first was, in x and y."""
        self._centre = (0.0, 0.0)
        self._canvas: Pixels | None = None

    @property
    def shift(self) -> tuple[float, float]:
        """How far the picture is from where it usually is."""
        return round(self.offset[0] - self._centre[0], 1) + 0.0, round(
            self.offset[1] - self._centre[1], 1
        ) + 0.0

    def update(self, pyramid: Pyramid, seconds: float) -> None:
        self._age += seconds
        if not (self._landmarks and self._follow(pyramid)) or self._age > RENEW_SECONDS:
            self._landmarks = [landmarks(pyramid.halving(level)) for level in self._levels]
            self._chosen_at, self._age = self.offset, 0
        (x, y), (usual_x, usual_y) = self.offset, self._centre
        self._seconds += seconds
        share = min(seconds / min(self._seconds, CENTRE_SECONDS), 1)
        self._centre = usual_x + share * (x - usual_x), usual_y + share * (y - usual_y)
        if max(abs(x), abs(y)) > 2 * self._reach:  # the camera has turned, and this is the new view
            self._centre = self._centre[0] - x, self._centre[1] - y
            self._chosen_at, self.offset = (self._chosen_at[0] - x, self._chosen_at[1] - y), (0, 0)

    def steadied(self, pyramid: Pyramid) -> Pyramid:
        """The picture moved back by `offset`. What is out of view stays as it last was."""
        if self._canvas is None:
            if self.offset == (0, 0):
                return pyramid
            self._canvas = pyramid.pixels.copy()
        (x, y), (height, width) = self.offset, pyramid.shape
        seen = pyramid.pixels[max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)]
        self._canvas[max(-y, 0) : height - max(y, 0), max(-x, 0) : width - max(x, 0)] = seen
        return pyramid if self.offset == (0, 0) else Pyramid(self._canvas)

    def _follow(self, pyramid: Pyramid) -> bool:
        """Update `offset`. Returns whether the landmarks still serve."""
        finest, fine = self._levels[-1], self._landmarks[-1]
        if len(fine) < LEAST_LANDMARKS:
            return True
        image, (from_x, from_y) = pyramid.halving(finest), self._chosen_at
        before = _in_place(
            image, fine, (self.offset[0] - from_x) >> finest, (self.offset[1] - from_y) >> finest
        )
        if before >= HOLDS:
            return True
        x, y, reach = 0, 0, -(-self._reach >> self._levels[0])
        for level, own in zip(self._levels, self._landmarks, strict=True):
            (x, y), reach = _best_shift(pyramid.halving(level), own, 2 * x, 2 * y, abs(reach)), 2
        if _in_place(image, fine, x, y) > max(FITS, before + 0.15):
            self.offset = from_x + (x << finest), from_y + (y << finest)
            return True
        return before > LOST


def landmarks(image: Array) -> Array:
    """Rows of x, y, the green there, and the strength of its edge."""
    rows = np.empty((GRID**2, 4), np.int64)
    return rows[: _sharpest(image, rows)]


@kernel
def _sharpest(image: Array, out: Array) -> int:
    """A row of out for each cell of image (h, w, 4) that has an edge. Returns how many."""
    height, width, count = (len(image) - 1) // GRID, (image.shape[1] - 1) // GRID, 0
    for cell in range(GRID**2):
        top, left, best = cell // GRID * height, cell % GRID * width, LEAST_EDGE - 1
        for y in range(top, top + height, 1 + height // 12):
            for x in range(left, left + width, 1 + width // 12):
                green = np.int64(image[y, x, 1])
                edge = abs(image[y, x + 1, 1] - green) + abs(image[y + 1, x, 1] - green)
                if edge > best:
                    out[count, 0], out[count, 1], out[count, 2], out[count, 3] = x, y, green, edge
                    best = edge
        count += best >= LEAST_EDGE
    return count


@kernel
def _miss(image: Array, landmark: Array, across: int, down: int) -> float:
    """How much a landmark's pixel has changed, as a share of its edge, up to 1."""
    x, y = landmark[0] + across, landmark[1] + down
    if not (0 <= x < image.shape[1] and 0 <= y < len(image)):
        return 0.5
    return float(min(abs(image[y, x, 1] - landmark[2]) / landmark[3], 1.0))


@kernel
def _in_place(image: Array, landmarks: Array, across: int, down: int) -> float:
    count = 0
    for landmark in landmarks:
        count += _miss(image, landmark, across, down) < 0.3
    return count / len(landmarks)


@kernel
def _best_shift(image: Array, landmarks: Array, x: int, y: int, reach: int) -> tuple[int, int]:
    least, best = np.inf, (x, y)
    for down in range(y - reach, y + reach + 1):
        for across in range(x - reach, x + reach + 1):
            total = 0.0
            for landmark in landmarks:
                total += _miss(image, landmark, across, down)
            if total < least:
                least, best = total, (across, down)
    return best
