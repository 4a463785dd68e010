"""Frames that show nothing new: repeated ones, frozen video, and a blinded camera."""

import numpy as np

from passerby.arrays import Array
from passerby.jit import kernel
from passerby.labels.results.result import Fault

SAME, MOVED, FLAT = 6, 25, 8
"""Grey levels: what encoding a frame again can change, a clear change, and the noise of a blank picture."""
REFRESH_SECONDS = 1.5
"""A picture is searched again after this long, even if it is the same."""
FROZEN_SECONDS = 1.3
"""Video is frozen if moving people stop dead for this long,"""
IDENTICAL_SECONDS = 15.0
"""or if not even its noise changes for this long. A camera's key frames come more often."""
BLANK_SHARE = 0.01
"""A picture is blank if less than this stands out, which allows for a clock or a notice on it."""


class FaultFinder:
    """For one camera's frames in order, each as a small image from `Pyramid.halving`."""

    def __init__(self) -> None:
        self._searched: Array | None = None
        self._previous = np.empty(0, np.uint8)
        self._waited = self._unchanged = self._identical = 0.0
        self._change = 0
        self._had_motion = self._is_flat = self._is_frozen = False

    def is_repeat(self, small: Array, seconds: float) -> bool:
        """Whether a frame that is `seconds` after the last can go unsearched."""
        pixels = small.reshape(-1)
        if self._searched is None:
            changed, moved, noisy = len(pixels), 0, len(pixels)
        else:
            changed, moved, noisy = _compare(pixels, self._searched, self._previous)
        self._previous = pixels.copy()
        self._identical = self._identical + seconds if noisy <= len(pixels) / 1000 else 0
        self._waited, self._unchanged = self._waited + seconds, self._unchanged + seconds
        # After a large change an encoder goes on refining the picture, even if it stays the same.
        if moved or changed > 2 + min(self._change / 20, len(pixels) / 2000):
            self._change = changed
            self._unchanged, self._had_motion, self._is_frozen = 0, moved > 10, False
            self._is_flat = _count_contrast(pixels) < BLANK_SHARE * len(pixels) / 4
        elif self._waited < REFRESH_SECONDS:
            return True
        else:
            self._change = 0
        self._searched, self._waited = self._previous, 0
        return False

    def fault(self, has_people: bool) -> Fault | None:
        """What is wrong with the last frame."""
        if self._is_flat and not has_people:
            return "blank"
        stopped_dead = has_people and self._had_motion and self._unchanged > FROZEN_SECONDS
        self._is_frozen |= stopped_dead or self._identical > IDENTICAL_SECONDS
        return "frozen" if self._is_frozen else None


@kernel
def _compare(pixels: Array, searched: Array, previous: Array) -> tuple[int, int, int]:
    """How many bytes differ from `searched` by over SAME and over MOVED, and from `previous` at all."""
    changed = moved = noisy = np.uint32(0)
    for i in range(len(pixels)):
        difference = np.uint8(max(pixels[i], searched[i]) - min(pixels[i], searched[i]))
        changed = np.uint32(changed + (difference > np.uint8(SAME)))
        moved = np.uint32(moved + (difference > np.uint8(MOVED)))
        noisy = np.uint32(noisy + (pixels[i] != previous[i]))
    return int(changed), int(moved), int(noisy)


@kernel
def _count_contrast(pixels: Array) -> int:
    """How many pixels of four bytes have a green that is over FLAT from the mean."""
    words, total, count = pixels.view(np.uint32), 0, 0
    for i in range(len(words)):
        total += words[i] >> 8 & 255
    mean = total // len(words)
    for i in range(len(words)):
        count += int(abs(np.int64(words[i] >> 8 & 255) - mean) > FLAT)
    return count
