"""The eight ways in which a camera can store a picture, and turning it upright."""

from typing import NamedTuple

import numpy as np

from passerby.arrays import Pixels


class Orientation(NamedTuple):
    """What makes stored pixels upright, in the order it is done."""

    transpose: bool = False
    mirror: bool = False
    """Left and right change places."""
    flip: bool = False
    """Top and bottom change places."""

    def apply(self, pixels: Pixels) -> Pixels:
        """The upright pixels, C-contiguous."""
        pixels = np.ascontiguousarray(pixels)
        if not any(self):
            return pixels
        whole = pixels.view("V3")  # moving whole pixels is several times faster than moving bytes
        if self.transpose:
            whole = whole.swapaxes(0, 1)
        return whole[:: -1 if self.flip else 1, :: -1 if self.mirror else 1].copy().view(np.uint8)


_EXIF: dict[object, Orientation] = {
    2: Orientation(mirror=True),
    3: Orientation(mirror=True, flip=True),
    4: Orientation(flip=True),
    5: Orientation(transpose=True),
    6: Orientation(transpose=True, mirror=True),
    7: Orientation(transpose=True, mirror=True, flip=True),
    8: Orientation(transpose=True, flip=True),
}


def from_degrees(clockwise: int) -> Orientation:
    return from_exif({90: 6, 180: 3, 270: 8}.get(clockwise))


def from_exif(code: object) -> Orientation:
    return _EXIF.get(code, Orientation())


def from_display_matrix(matrix: bytes) -> Orientation:
    """From a video's 3x3 matrix, which moves (x, y) to (ax + cy, bx + dy), to the nearest quarter turn."""
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    if abs(b) > abs(a):
        return Orientation(transpose=True, mirror=c < 0, flip=b < 0)
    return Orientation(mirror=a < 0, flip=d < 0)
