"""What a fixed camera sees when nothing moves, on a coarse grid."""

import math

import numpy as np
from numpy import float32 as f32

from passerby.arrays import Array, Mask
from passerby.jit import kernel

LEARN_SECONDS = 2.0
"""The time in which a still pixel's background follows a slow change."""
ABSORB_SECONDS = 3.0
"""A pixel that differs for this long without flickering is the new background."""
MIN_CHANGE, SIGMAS = 12.0, 4.0
"""A change must exceed this many grey levels, and this many of the pixel's own deviations."""
SHADOW_DARKEST, SHADOW_TINT, SHADOW_TEXTURE = 0.5, 7.0, 10.0
"""A shadow dims a pixel to no less than this. Its colour and its edges stay within so many grey levels."""

_NOISE, _STILL = 3, 4
_SAMPLED = 8
"""The change of light is judged from every so many pixels, across and down."""


class Background:
    """A running mean and variance for each pixel, tested by colour and by texture."""

    def __init__(self, pixels: Array) -> None:
        """`pixels` is a small image, as `Pyramid.halving` gives it."""
        self._shape, count = pixels.shape[:2], pixels.size // 4
        self._last, self._image, self._model = (
            np.empty((3, count), f32),
            np.empty((3, count), f32),
            np.zeros((5, count), f32),
        )
        self._ratios = np.empty(pixels[::_SAMPLED, ::_SAMPLED, 0].size, f32)
        _to_planes(pixels.reshape(-1), self._last)
        self._model[:3] = self._last

    def update(self, pixels: Array, seconds: float) -> tuple[Mask, float]:
        """Which pixels are not background, and how much brighter than the background the whole image is."""
        if pixels.shape != (*self._shape, 4):
            raise ValueError(f"the background is of {self._shape} pixels, not {pixels.shape}")
        image, ratios, width = self._image, self._ratios, self._shape[1]
        _to_planes(pixels.reshape(-1), image)
        _sample_ratios(image[1], self._model[1], width, ratios)
        ratios.partition(middle := len(ratios) // 2)
        changed, gain = np.zeros(image.shape[1], np.bool_), ratios[middle]
        _classify(image, self._model, width, gain, changed)
        _learn(
            image, self._last, changed, f32(1 - math.exp(-seconds / LEARN_SECONDS)), f32(seconds), self._model
        )
        self._image, self._last = self._last, image
        return changed.reshape(self._shape), float(gain)


@kernel
def _to_planes(pixels: Array, out: Array) -> None:
    """out (3, n) from n pixels of four bytes."""
    words = pixels.view(np.uint32)
    for colour in range(3):
        plane, shift = out[colour], np.uint32(8 * colour)
        for i in range(len(plane)):
            plane[i] = np.int32(words[i] >> shift & np.uint32(255))


@kernel
def _sample_ratios(green: Array, was_green: Array, width: int, out: Array) -> None:
    count = 0
    for row in range(0, len(green), _SAMPLED * width):
        for i in range(row, row + width, _SAMPLED):
            out[count] = (green[i] + f32(8)) / (was_green[i] + f32(8))
            count += 1


@kernel
def _classify(image: Array, model: Array, width: int, gain: f32, changed: Array) -> None:
    """changed (n,) from image (3, n) and model (5, n), whose rows are `width` long. The last row stays."""
    red, green, blue, below = image[0], image[1], image[2], image[1, width:]
    was_red, was_green, was_blue, was_below, noise = (
        model[0],
        model[1],
        model[2],
        model[1, width:],
        model[_NOISE],
    )
    for i in range(len(changed) - width):
        r, g, b, p, q, s = red[i], green[i], blue[i], was_red[i], was_green[i], was_blue[i]
        change = max(abs(r - gain * p), abs(g - gain * q), abs(b - gain * s))
        light = (r + g + b + f32(1)) / (p + q + s + f32(1))
        tint = max(abs(r - light * p), abs(g - light * q), abs(b - light * s))
        across = abs(green[i + 1] - g - light * (was_green[i + 1] - q))
        down = abs(below[i] - g - light * (was_below[i] - q))
        dimmed = (light < gain) & (light > f32(SHADOW_DARKEST) * gain)
        shadow = dimmed & (tint < f32(SHADOW_TINT)) & (max(across, down) < f32(SHADOW_TEXTURE))
        changed[i] = (change > f32(MIN_CHANGE)) & (change * change > f32(SIGMAS**2) * noise[i]) & ~shadow


@kernel
def _learn(image: Array, last: Array, changed: Array, rate: f32, seconds: f32, model: Array) -> None:
    """Background follows the image. A changed pixel is taken over once it has held still for long enough."""
    noise, still, green, last_green, was_green = model[_NOISE], model[_STILL], image[1], last[1], model[1]
    for i in range(len(changed)):
        steady = abs(green[i] - last_green[i]) < f32(MIN_CHANGE)
        still[i] = still[i] + seconds if changed[i] & steady else f32(0)
    for i in range(len(changed)):
        # A flickering pixel raises its own threshold, but slowly, so that a passer-by does not.
        squared = min((green[i] - was_green[i]) ** 2, f32(400))
        noise[i] += (squared - noise[i]) * (rate * f32(0.03) if changed[i] else rate)
    for colour in range(3):
        now, mean = image[colour], model[colour]
        for i in range(len(changed)):
            share = f32(1) if still[i] > f32(ABSORB_SECONDS) else f32(0) if changed[i] else rate
            mean[i] += share * (now[i] - mean[i])
