"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

Pixels: TypeAlias = NDArray[np.uint8]
"""An upright RGB image, shaped (height, width, 3)."""

Planes: TypeAlias = NDArray[np.uint8]
"""An RGB image with one plane a colour, shaped (3, height, width) and C-contiguous."""

Boxes: TypeAlias = NDArray[np.float64]
"""Rows of x1, y1, x2, y2 in pixels, shaped (n, 4). Pixel (0, 0) covers 0..1 on both axes."""

Regions: TypeAlias = NDArray[np.float64]
"""Where to look, shaped (n, 6). A row is x1, y1, x2, y2, low, high: for people who lie within that rectangle
and are from `low` to `high` pixels tall."""


def as_real(values: Array) -> Array:
    """float32, with bytes brought to 0..1: the range of the other features, and of classifiers' settings."""
    return values * np.float32(1 / 255) if values.dtype == np.uint8 else values.astype(np.float32, copy=False)
