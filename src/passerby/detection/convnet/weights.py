"""A trained network's weights, with its batch norms folded in, and the same in 8 bits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from passerby.arrays import Array, Floats
from passerby.detection.convnet.layers import Layer, unfolded
from passerby.stored import Stored, under

LARGEST_WEIGHT = 63
"""Without VNNI, x86 adds two products of a byte and a weight in 16 bits. With 7 bits that cannot saturate."""
_LEAST_STEP = 1e-9


class LayerWeights(NamedTuple):
    kernel: Array
    """(rows, columns, inputs, outputs) float16."""
    bias: Array
    steps: Array
    """What one unit of a byte is worth: after the ReLU, and after the addition."""


class Quantised(NamedTuple):
    kernel: Array
    """int8."""
    bias: Array
    """int32, in units of the input's step times `scales`."""
    scales: Array
    """For each output, what one unit of its kernel is worth."""


@dataclass(frozen=True, eq=False)
class Weights:
    layers: Sequence[Layer]
    values: Sequence[LayerWeights]

    @classmethod
    def restore(cls, layers: Sequence[Layer], stored: Stored) -> Self:
        values = [
            LayerWeights(
                stored.get(f"{each.name}.kernel", np.float16, *each.kernel, each.inputs, each.outputs),
                stored.get(f"{each.name}.bias", np.float32, each.outputs),
                stored.get(f"{each.name}.steps", np.float32, 2),
            )
            for each in layers
        ]
        if min(own.steps.min() for own in values) < _LEAST_STEP:
            raise ValueError("a layer's step is not above 0")
        return cls(layers, values)

    def arrays(self) -> dict[str, Array]:
        pairs = zip(self.layers, self.values, strict=True)
        return {
            name: array for layer, own in pairs for name, array in under(layer.name, own._asdict()).items()
        }

    @cached_property
    def input_steps(self) -> list[float]:
        """For each layer, what one unit of the bytes that it reads is worth."""
        return [1.0, *(float(own.steps[1]) for own in self.values[:-1])]

    @cached_property
    def quantised(self) -> list[Quantised]:
        return [_quantised(own, step) for own, step in zip(self.values, self.input_steps, strict=True)]

    @cached_property
    def rounded(self) -> list[tuple[Floats, Floats]]:
        """Each kernel and bias as 8 bits leave them, in real numbers."""
        pairs = zip(self.quantised, self.input_steps, strict=True)
        return [(own.kernel * own.scales, own.bias * own.scales * step) for own, step in pairs]


def forward(
    layers: Sequence[Layer], weights: Sequence[tuple[Array, Array]], inputs: Array
) -> Iterator[tuple[Floats, Floats]]:
    """For explaining and measuring ranges: each layer's sums and result, for inputs (rows, columns, n)."""
    results, values = dict[str, Floats](), inputs
    for layer, (kernel, bias) in zip(layers, weights, strict=True):
        windows = sliding_window_view(np.pad(values, (*layer.padding, (0, 0))), layer.kernel, axis=(0, 1))
        sums = np.tensordot(windows[:: layer.stride, :: layer.stride], kernel, ([3, 4, 2], [0, 1, 2])) + bias
        values = sums if layer is layers[-1] else np.maximum(sums, 0)
        values = unfolded(values) if layer.unfolds else values
        results[layer.name] = values = values + results[layer.adds] if layer.adds else values
        yield sums, values


def _quantised(own: LayerWeights, input_step: float) -> Quantised:
    kernel = own.kernel.astype(np.float64)
    least = np.maximum(abs(own.bias) / input_step / 2**30, _LEAST_STEP)  # so that the bias fits 32 bits
    scales = np.maximum(abs(kernel).max(axis=(0, 1, 2)) / LARGEST_WEIGHT, least).astype(np.float32)
    bias = np.rint(own.bias / (scales.astype(np.float64) * input_step)).astype(np.int32)
    return Quantised(np.rint(kernel / scales).astype(np.int8), bias, scales.astype(np.float64))
