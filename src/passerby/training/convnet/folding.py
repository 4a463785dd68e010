"""Between a network in training, with batch norms, and the weights that are stored."""

from collections.abc import Iterator, Sequence
from functools import partial

import jax
import numpy as np

from passerby.arrays import Array
from passerby.detection.convnet.layers import Layer
from passerby.detection.convnet.weights import LayerWeights, Weights, forward
from passerby.training.convnet import model
from passerby.training.convnet.model import EPSILON, INPUT_DEVIATION, INPUT_MEAN, Moments, Parameters

RANGE_QUANTILE, HEADROOM = 1 - 1e-5, 1.35
"""A byte's range ends this many times above that quantile of a layer's values. Clear people go further."""
_RANGE_CROPS = 160
_TRAINED_LENGTH = 1.6


def folded(layers: Sequence[Layer], parameters: Parameters, batches: Sequence[Array]) -> Weights:
    """With the batch norms' moments, and the ranges of the bytes, measured on these inputs."""
    measure = jax.jit(partial(model.forward, layers))
    measured = [measure(parameters, inputs)[1] for inputs in batches]
    moments = {name: np.mean([own[name] for own in measured], axis=0) for name in measured[0]}
    weights = list(_fold(layers, parameters, moments))
    tops = [
        [max(HEADROOM * np.quantile(each, RANGE_QUANTILE), 1e-3) / 255 for each in pair]
        for pair in _values(layers, weights, batches)
    ]
    return Weights(
        layers,
        [LayerWeights(*own, np.array(top, np.float32)) for own, top in zip(weights, tops, strict=True)],
    )


def refolded(start: Weights, frozen: Parameters) -> Weights:
    """From parameters with frozen batch norms. The ranges of the bytes stay, since they suit any scene."""
    moments = {name: np.asarray(own["moments"]) for name, own in frozen.items() if "moments" in own}
    pairs = zip(start.values, _fold(start.layers, frozen, moments), strict=True)
    return Weights(start.layers, [LayerWeights(*own, old.steps) for old, own in pairs])


def unfolded_weights(weights: Weights, batches: Sequence[Array], is_frozen: bool = False) -> Parameters:
    """The same network with batch norms that change nothing: on these inputs, or if frozen, on any."""
    layers, parameters = weights.layers, {}
    real = [(own.kernel, own.bias) for own in weights.values]
    for layer, (kernel, bias), (sums, _) in zip(layers, real, _values(layers, real, batches), strict=True):
        matrix = kernel.reshape(-1, layer.outputs).astype(np.float32)
        if layer is layers[-1]:
            parameters[layer.name] = {"kernel": matrix, "bias": bias}
            break
        if layer is layers[0]:
            matrix, bias = matrix * INPUT_DEVIATION[:, None], bias + INPUT_MEAN @ matrix
        # Columns of the length that training leaves them at, since the learning rate is relative to that.
        lengths = np.maximum(np.linalg.norm(matrix, axis=0), 1e-6) / _TRAINED_LENGTH
        gain = np.sqrt(sums.var(axis=0) + EPSILON * lengths**2)
        parameters[layer.name] = {"kernel": matrix / lengths, "bias": sums.mean(axis=0), "gain": gain}
        if is_frozen:
            moments = (sums.mean(axis=0) - bias) / lengths, sums.var(axis=0) / lengths**2
            parameters[layer.name]["moments"] = np.stack(moments)
    return parameters


def _fold(layers: Sequence[Layer], parameters: Parameters, moments: Moments) -> Iterator[tuple[Array, Array]]:
    """Each layer's kernel and bias."""
    for layer in layers:
        own = {name: np.asarray(value, np.float64) for name, value in parameters[layer.name].items()}
        kernel, bias = own["kernel"], own["bias"]
        if layer is not layers[-1]:
            mean, variance = moments[layer.name]
            scale = own["gain"] / np.sqrt(variance + EPSILON)
            kernel, bias = kernel * scale, bias - mean * scale
        if layer is layers[0]:
            kernel, bias = kernel / INPUT_DEVIATION[:, None], bias - (INPUT_MEAN / INPUT_DEVIATION) @ kernel
        yield kernel.reshape(*layer.kernel, layer.inputs, -1).astype(np.float16), bias.astype(np.float32)


def _values(
    layers: Sequence[Layer], weights: Sequence[tuple[Array, Array]], batches: Sequence[Array]
) -> list[tuple[Array, Array]]:
    """Each layer's sums and results, with a row for each place of some crops."""
    real = [(kernel.astype(np.float32), bias) for kernel, bias in weights]
    crops = np.concatenate(batches)[:_RANGE_CROPS]
    passes = [list(forward(layers, real, crop.astype(np.float32))) for crop in crops]
    return [
        (
            np.concatenate([sums.reshape(-1, sums.shape[-1]) for sums, _ in own]),
            np.concatenate([result.reshape(-1, result.shape[-1]) for _, result in own]),
        )
        for own in zip(*passes, strict=True)
    ]
