"""Changing the light of a training crop: its colour, brightness, haze and noise."""

from functools import cache

import numpy as np
from numpy import float32 as f32

from passerby.arrays import Array, Planes
from passerby.detection.convnet.recipe import Variation
from passerby.jit import kernel
from passerby.training.convnet.sampling import log_uniform

_GREY = np.tile([0.3, 0.59, 0.11], (3, 1))
_LEVELS = np.arange(256, dtype=np.float32) / 255


def relit(planes: Planes, variation: Variation, rng: np.random.Generator) -> Planes:
    is_dark, is_grey = rng.random() < variation.dark_share, rng.random() < variation.grey_share
    colour = 0 if is_grey else rng.uniform(0.5, 1.3)
    tint = np.exp(rng.normal(0, 0 if is_grey else 0.14 if is_dark else 0.05, (3, 1)))
    mixing = tint * (colour * np.eye(3) + (1 - colour) * _GREY)
    gain = log_uniform(0.25, 0.65, rng) if is_dark else log_uniform(0.7, 1.3, rng)
    haze = rng.uniform(0, 60) * (rng.random() < 0.25)
    curve = np.float32(haze) + np.float32((255 - haze) * gain) * _LEVELS ** np.float32(
        log_uniform(0.65, 1.45, rng)
    )
    deviation = rng.uniform(0, 4 if is_dark else 7) * (is_dark or rng.random() < 0.25)
    noise = _noise(planes.size // 3)[rng.integers(planes.size) :]
    out, table = np.empty_like(planes), curve.round().clip(0, 255).astype(np.uint8)
    relight(
        planes.reshape(3, -1),
        mixing.astype(np.float32),
        table,
        noise,
        np.float32(deviation),
        out.reshape(3, -1),
    )
    return out


def scrambled(planes: Planes, rng: np.random.Generator) -> Planes:
    """With its colours swapped about, and half of the time as a negative."""
    swapped = planes[rng.permutation(3)]
    return 255 - swapped if rng.random() < 0.5 else swapped


@cache
def _noise(pixels: int) -> Array:
    """Drawing it afresh for each crop would take as long as all the rest."""
    return np.random.default_rng(0).standard_normal(4 * pixels, np.float32)


@kernel
def relight(planes: Array, mixing: Array, curve: Array, noise: Array, deviation: f32, out: Array) -> None:
    """out (3, n): planes (3, n) mixed by a 3x3 matrix, looked up in curve (256,), plus noise (n,)."""
    red, green, blue = planes[0], planes[1], planes[2]
    for colour in range(3):
        own, of_red, of_green, of_blue = out[colour], mixing[colour, 0], mixing[colour, 1], mixing[colour, 2]
        for i in range(len(own)):
            own[i] = _byte(of_red * f32(red[i]) + of_green * f32(green[i]) + of_blue * f32(blue[i]))
        for i in range(len(own)):
            own[i] = curve[own[i]]
        for i in range(len(own) if deviation else 0):
            own[i] = _byte(f32(own[i]) + deviation * noise[i])


@kernel
def _byte(value: f32) -> np.int32:
    return np.int32(min(max(value + f32(0.5), f32(0)), f32(255)))
