"""Trained arrays as they come out of a model file, where nothing can be taken on trust."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from passerby.arrays import Array

LARGEST = 1e9
"""Far above any trained value, and low enough that a score's sums of products stay finite in float32."""


@dataclass(frozen=True)
class Stored:
    """The arrays whose dotted names start with `prefix`. A missing or malformed one is a ValueError."""

    arrays: Mapping[str, Array]
    prefix: str = ""

    def under(self, name: str | int) -> Stored:
        return Stored(self.arrays, f"{self.prefix}{name}.")

    def get(self, name: str, dtype: DTypeLike, *shape: int | None, largest: float = LARGEST) -> Array:
        """An array of this type and shape, where None stands for any length but 0.

        Its real numbers are finite, and no further than `largest` from 0.
        """
        key = self.prefix + name
        if key not in self.arrays:
            raise ValueError(f"the array {key} is missing")
        array = self.arrays[key]
        fits = array.ndim == len(shape) and all(
            want in (None, have) for want, have in zip(shape, array.shape, strict=True)
        )
        if array.dtype != dtype or not fits or not array.size:
            raise ValueError(f"the array {key} has the wrong type or shape ({array.dtype}, {array.shape})")
        if not np.isfinite(array).all():
            raise ValueError(f"the array {key} holds values that are not finite")
        if array.dtype.kind == "f" and max(float(array.max()), -float(array.min())) > largest:
            raise ValueError(f"the array {key} holds values outside -{largest:g}..{largest:g}")
        return array

    def indices(self, name: str, limit: int, *shape: int | None) -> Array:
        """An int32 array of positions in something `limit` long."""
        array = self.get(name, np.int32, *shape)
        if array.min() < 0 or array.max() >= limit:
            raise ValueError(f"the array {self.prefix}{name} holds an index outside 0..{limit - 1}")
        return array


def under(name: str | int, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The same arrays, named so that `Stored.under(name)` finds them."""
    return {f"{name}.{key}": array for key, array in arrays.items()}


def checksum(arrays: Mapping[str, Array]) -> int:
    """A CRC-32 of the values. safetensors checks the file's structure, but not what the arrays hold."""
    total = 0
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].tobytes(), total)
    return total
