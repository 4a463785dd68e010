"""The network in JAX, with batch norm."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from passerby.arrays import Array
from passerby.detection.convnet.layers import SCORE, SIZE, Layer, unfolded

Parameters: TypeAlias = dict[str, dict[str, Any]]
"""For each layer its `kernel` as a matrix, its `bias`, and for all but the last its batch norm's `gain`.
A frozen batch norm has its `moments` too."""
Moments: TypeAlias = dict[str, Any]
"""For each layer with a batch norm, the mean and the variance of its sums."""

INPUT_MEAN = np.repeat(np.array([100, 129, 125, 80, *[19] * 6], np.float32), 4)
INPUT_DEVIATION = np.repeat(np.array([60, 16, 16, 45, *[25] * 6], np.float32), 4)
"""About those of the channel maps of photos."""
EPSILON = 1e-4
_PRIOR = -4.0


def initial(layers: Sequence[Layer], rng: np.random.Generator) -> Parameters:
    parameters = {}
    for layer in layers:
        rows = layer.inputs * layer.kernel[0] * layer.kernel[1]
        own = {"kernel": rng.normal(0, rows**-0.5, (rows, layer.outputs)), "bias": np.zeros(layer.outputs)}
        if layer is layers[-1]:
            own["kernel"] *= 0.1
            own["bias"][[SCORE, SIZE, SIZE + 1]] = _PRIOR, -0.4, 0.3
        else:
            own["gain"] = np.full(layer.outputs, 0.5 if layer.adds else 1.0)
        parameters[layer.name] = {name: value.astype(np.float32) for name, value in own.items()}
    return parameters


def forward(layers: Sequence[Layer], parameters: Parameters, inputs: Array) -> tuple[Any, Moments]:
    """The answers for a batch of crops, which hold the extra place that their first strided layer reads."""
    values: Any = (jnp.asarray(inputs, jnp.float32) - INPUT_MEAN) / INPUT_DEVIATION
    results, moments = dict[str, Any](), {}
    for layer in layers:
        own = parameters[layer.name]
        if layer.kernel == (1, 1):
            sums = values.reshape(-1, layer.inputs) @ own["kernel"]
            shape = values.shape[:3]
        else:
            kernel, padding = (
                own["kernel"].reshape(*layer.kernel, layer.inputs, -1),
                "VALID" if layer.before == 0 else layer.padding,
            )
            sums = jax.lax.conv_general_dilated(
                values, kernel, (layer.stride,) * 2, padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
            shape, sums = sums.shape[:3], sums.reshape(-1, layer.outputs)
        if layer is layers[-1]:
            break
        if "moments" in own:
            mean, variance = jax.lax.stop_gradient(own["moments"])
        else:
            mean = sums.mean(axis=0)
            variance = jnp.maximum((sums * sums).mean(axis=0) - mean * mean, 0)
        moments[layer.name], scale = (
            jnp.stack([mean, variance]),
            own["gain"] * jax.lax.rsqrt(variance + EPSILON),
        )
        values = jax.nn.relu(sums * scale + (own["bias"] - mean * scale)).reshape(*shape, -1)
        values = unfolded(values) if layer.unfolds else values
        results[layer.name] = values = values + results[layer.adds] if layer.adds else values
    return (sums + own["bias"]).reshape(*shape, -1), moments
