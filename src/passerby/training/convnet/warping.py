"""Painting a turned and scaled view of an image, and changing its light."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64

from passerby.arrays import Array, Boxes, Floats, Pixels, Planes
from passerby.detection.pyramid import Pyramid
from passerby.jit import kernel

_ONE = 1 << 24
"""Positions are fixed-point numbers."""
_COLOURS, _HALVES = 0x00FF00FF00FF, 0x008000800080


class View(NamedTuple):
    """A point of the image is at `matrix @ point + shift` in the view."""

    matrix: Floats
    shift: Floats

    def boxes(self, boxes: Boxes, are_round: bool) -> Boxes:
        """A person is nearer to the ellipse in their box than to the box, which matters once it is turned."""
        seen = np.empty(boxes.shape)
        _transform(boxes, self.matrix, self.shift, are_round, seen)
        return seen

    def inverse(self) -> "View":
        (a, b), (c, d) = self.matrix.tolist()
        matrix = np.array([[d, -b], [-c, a]]) / (a * d - b * c)
        return View(matrix, -matrix @ self.shift)


def paint(pixels: Pixels, view: View, area: tuple[int, int, int, int], out: Planes, blur: int = 0) -> None:
    """Within an area of `out`, and where the view has any image. It resamples as `Pyramid.cut` does.

    With a `blur` of 1 it reads from the next coarser halving.
    """
    back = view.inverse()
    (a, b), (c, d) = back.matrix.tolist()
    halvings = max(int(math.log2(abs(a * d - b * c)) / 2 + 1e-6), 0) + blur
    unit, area = (
        1 << halvings,
        (max(area[0], 0), max(area[1], 0), min(area[2], out.shape[2]), min(area[3], out.shape[1])),
    )
    left, top, right, bottom = (int(side // unit) for side in back.boxes(np.array([area], float), False)[0])
    left, top = max(left - 1, 0) * unit, max(top - 1, 0) * unit
    part = pixels[top : max(bottom + 2, 0) * unit, left : max(right + 2, 0) * unit]
    if part.size:
        x, y = (back.shift - (left, top)).tolist()
        mapping = a / unit, b / unit, x / unit, c / unit, d / unit, y / unit
        _paint(
            Pyramid(part).halving(halvings).view(np.uint32)[..., 0],
            mapping,
            (part.shape[1] / unit, part.shape[0] / unit),
            area,
            out,
        )


@kernel
def _transform(boxes: Array, matrix: Array, shift: Array, are_round: bool, out: Array) -> None:
    for i, box in enumerate(boxes):
        for axis, (of_x, of_y) in enumerate(((matrix[0, 0], matrix[0, 1]), (matrix[1, 0], matrix[1, 1]))):
            centre = (of_x * (box[0] + box[2]) + of_y * (box[1] + box[3])) / 2 + shift[axis]
            across, down = abs(of_x) * (box[2] - box[0]) / 2, abs(of_y) * (box[3] - box[1]) / 2
            half = math.hypot(across, down) if are_round else across + down
            out[i, axis], out[i, axis + 2] = centre - half, centre + half


@kernel
def _paint(
    source: Array, mapping: tuple[float, ...], size: tuple[float, float], area: tuple[int, ...], out: Array
) -> None:
    """out (3, h, w) from source (rows, columns) of 0x00BBGGRR, of which the image fills `size`."""
    last_row, last_column = source.shape[0] - 1, source.shape[1] - 1
    step_u, step_v, end_u, end_v = (
        int(mapping[0] * _ONE),
        int(mapping[3] * _ONE),
        int(size[0] * _ONE),
        int(size[1] * _ONE),
    )
    for y in range(area[1], area[3]):
        red, green, blue = out[0, y], out[1, y], out[2, y]
        first_u = int((mapping[0] / 2 + mapping[1] * (y + 0.5) + mapping[2]) * _ONE)
        first_v = int((mapping[3] / 2 + mapping[4] * (y + 0.5) + mapping[5]) * _ONE)
        for x in range(area[0], area[2]):
            u, v = first_u + x * step_u, first_v + x * step_v
            if 0 <= u < end_u and 0 <= v < end_v:
                across, down = max(u - _ONE // 2, 0) >> 16, max(v - _ONE // 2, 0) >> 16
                left, right = u64(across >> 8), u64(min((across >> 8) + 1, last_column))
                top, bottom = u64(down >> 8), u64(min((down >> 8) + 1, last_row))
                before = _blend(_spread(source[top, left]), _spread(source[bottom, left]), down & 255)
                after = _blend(_spread(source[top, right]), _spread(source[bottom, right]), down & 255)
                colours = _blend(before, after, across & 255)
                red[u64(x)], green[u64(x)], blue[u64(x)] = colours, colours >> 32, colours >> 16


@kernel
def _spread(word: int) -> int:
    """A pixel's colours 16 bits apart, so that one product serves all three."""
    return int((np.int64(word) | np.int64(word) << 24) & _COLOURS)


@kernel
def _blend(first: int, second: int, weight: int) -> int:
    return (first * (256 - weight) + second * weight + _HALVES) >> 8 & _COLOURS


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
