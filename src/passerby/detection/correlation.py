"""Whether two grey pictures show the same thing, whatever the light."""

import numpy as np

from passerby.arrays import Array, Floats

NEIGHBOURHOOD = 5
NOISE = 4.0
"""Grey levels. Where neither picture varies by more than this, there is nothing to compare."""


def local_correlation(first: Array, second: Array) -> tuple[Floats, Floats]:
    """Around each pixel: the pictures' correlation, and from 0 to 1 how much there is to see.

    The last two axes are rows and columns, and any others broadcast.
    """
    from scipy.ndimage import uniform_filter  # slow to import, and few models need it

    a, b = np.broadcast_arrays(first.astype(np.float32), second.astype(np.float32))
    a, b, aa, bb, ab = uniform_filter(np.stack([a, b, a * a, b * b, a * b]), NEIGHBOURHOOD, axes=(-2, -1))
    variances = np.maximum([aa - a * a, bb - b * b], 0)
    correlation = (ab - a * b) / np.sqrt((variances + 1).prod(axis=0))
    return correlation, 1 - NOISE**2 / np.maximum(variances.max(axis=0), NOISE**2)
