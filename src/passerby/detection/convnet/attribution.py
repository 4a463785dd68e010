"""One place's score, handed back through the layers to the channel maps."""

from collections.abc import Sequence

import numpy as np

from passerby.arrays import Array, Floats
from passerby.attribution import mean_slopes
from passerby.detection.convnet.layers import BLOCK, FEATURE, INPUT_STRIDE, REACH, SCORE, Layer, network_input
from passerby.detection.convnet.weights import Weights, forward
from passerby.detection.evidence.leanings import Leanings
from passerby.features.base import grid_layout
from passerby.features.channels import CHANNELS

BLANK = 128
"""Contributions are measured from a picture of this grey."""
_DREAM_STEPS, _DREAM_SIZE, _DREAM_PERSON = 60, (48, 72), 48


def attribute(weights: Weights, inputs: Array, row: int, column: int) -> tuple[Floats, float]:
    """What each cell of the maps adds to a place's score, as (channels, rows, columns); and a blank's score.

    The two sum to the score, before any value is rounded to a byte. The rule is DeepLIFT's (Shrikumar et al.,
    ICML 2017): each ReLU counts with its mean slope between the blank and the input.
    """
    blank = np.broadcast_to(_blank_input(), inputs.shape)
    before, after = (_sums(weights, each) for each in (blank, inputs))
    slopes = [
        mean_slopes(lambda sums: np.maximum(sums, 0), *pair) for pair in zip(before, after, strict=True)
    ]
    multipliers = _backward(weights, slopes, inputs.shape, row, column)
    return _as_maps(multipliers * (inputs.astype(float) - blank)), float(before[-1][row, column, SCORE])


def leanings(weights: Weights, title: str) -> Leanings:
    """The mean slope of a score along a climb from noisy maps to ones that it takes for a person."""
    rng, (across, down) = (
        np.random.default_rng(0),
        ((2 * reach + 1) * BLOCK // INPUT_STRIDE for reach in REACH),
    )
    row, column = 2 * REACH[1], 2 * REACH[0]
    spread = np.repeat([30.0, 8, 8, 30, *[20] * (CHANNELS - 4)], 4)
    usual = np.where(_blank_input() > 0, _blank_input(), spread)
    climbed, total = np.zeros((down, across, len(usual))), 0.0
    for _ in range(_DREAM_STEPS):
        inputs = (usual + spread * (climbed + rng.normal(0, 0.5, climbed.shape))).clip(0, 255)
        slopes = [np.asarray(sums > 0, float) for sums in _sums(weights, inputs)]
        gradient = _backward(weights, slopes, inputs.shape, row, column) * spread
        gradient /= max(np.linalg.norm(gradient), 1e-12)
        climbed, total = climbed + gradient, total + gradient
    maps = _as_maps(np.asarray(total))
    # Cells of 4 pixels, about the place.
    maps = maps.reshape(CHANNELS, down, 2, across, 2).sum(axis=(2, 4))
    half_across, half_down = (side // INPUT_STRIDE // 2 for side in _DREAM_SIZE)
    maps = maps[
        :,
        2 * row + 1 - half_down : 2 * row + 1 + half_down,
        2 * column + 1 - half_across : 2 * column + 1 + half_across,
    ]
    feature = FEATURE.model_copy(update={"cell": INPUT_STRIDE})
    return Leanings(title, feature, _DREAM_SIZE, _DREAM_PERSON, grid_layout(*maps.shape), maps.ravel())


def _blank_input() -> Array:
    return np.asarray(network_input(np.full((3, BLOCK, BLOCK), BLANK, np.uint8))[0, 0])


def _sums(weights: Weights, inputs: Array) -> list[Floats]:
    return [sums for sums, _ in forward(weights.layers, weights.rounded, inputs.astype(float))]


def _backward(
    weights: Weights, slopes: Sequence[Floats], shape: tuple[int, ...], row: int, column: int
) -> Floats:
    """The slope of one score in the inputs, given that of each ReLU."""
    layers, skipped = weights.layers, dict[str, Floats]()
    shapes = [
        shape[:2],
        *(np.multiply(own.shape[:2], 1 + layer.unfolds) for layer, own in zip(layers, slopes, strict=True)),
    ]
    slope: Floats = np.zeros(slopes[-1].shape)
    slope[row, column, SCORE] = 1
    for number, layer in reversed(list(enumerate(layers))):
        slope = slope + skipped.get(layer.name, 0)
        if layer.adds:
            skipped[layer.adds] = slope
        if layer.unfolds:
            rows, columns, _ = slopes[number].shape
            slope = slope.reshape(rows, 2, columns, -1).swapaxes(1, 2).reshape(rows, columns, -1)
        slope = slope if layer is layers[-1] else slope * slopes[number]
        slope = _through_kernel(layer, weights.rounded[number][0], slope, tuple(shapes[number]))
    return slope


def _through_kernel(layer: Layer, kernel: Floats, slope: Floats, shape: Sequence[int]) -> Floats:
    (above, below), (left, right) = layer.padding
    padded, step = np.zeros((above + shape[0] + below, left + shape[1] + right, layer.inputs)), layer.stride
    for y, x in np.ndindex(*layer.kernel):
        padded[y : y + step * len(slope) : step, x : x + step * slope.shape[1] : step] += (
            slope @ kernel[y, x].T
        )
    return padded[above : above + shape[0], left : left + shape[1]]


def _as_maps(values: Floats) -> Floats:
    rows, columns, _ = values.shape
    return (
        values.reshape(rows, columns, CHANNELS, 2, 2)
        .transpose(2, 0, 3, 1, 4)
        .reshape(CHANNELS, 2 * rows, 2 * columns)
    )
