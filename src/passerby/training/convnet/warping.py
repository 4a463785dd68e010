"""Painting a turned and scaled view of an image."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy import uint64 as u64

from passerby.arrays import Array, Boxes, Planes
from passerby.jit import kernel
from passerby.training.convnet.images import StoredImage

_ONE = 1 << 24
"""Positions are fixed-point numbers."""
_COLOURS, _HALVES = 0x00FF00FF00FF, 0x008000800080


Area: TypeAlias = tuple[int, int, int, int]


class View(NamedTuple):
    """A point x, y of the image is at `a x + b y + across`, `c x + d y + down` in the view."""

    a: float
    b: float
    across: float
    c: float
    d: float
    down: float

    @property
    def zoom(self) -> float:
        return math.sqrt(abs(self.a * self.d - self.b * self.c))

    def point(self, x: float, y: float) -> tuple[float, float]:
        return self.a * x + self.b * y + self.across, self.c * x + self.d * y + self.down

    def extent(self, width: float, height: float) -> tuple[float, float]:
        """A person's. They are nearer to the ellipse in their box than to the box, once it is turned."""
        return math.hypot(self.a * width, self.b * height), math.hypot(self.c * width, self.d * height)

    def around(self, area: Area) -> tuple[float, float, float, float]:
        left, top, right, bottom = self.boxes(np.array([area], float), False)[0].tolist()
        return left, top, right, bottom

    def boxes(self, boxes: Boxes, are_people: bool) -> Boxes:
        seen = np.empty(boxes.shape)
        _transform(boxes, tuple(self), are_people, seen)
        return seen

    def scaled(self, zoom: float) -> "View":
        return View(*[each * zoom for each in self])

    def moved(self, across: float, down: float) -> "View":
        return View(self.a, self.b, self.across + across, self.c, self.d, self.down + down)

    def inverse(self) -> "View":
        turn = View(self.d, -self.b, 0.0, -self.c, self.a, 0.0).scaled(
            1 / (self.a * self.d - self.b * self.c)
        )
        return turn.moved(*turn.point(-self.across, -self.down))


def paint(image: StoredImage, view: View, area: Area, out: Planes, blur: int = 0) -> None:
    """Within an area of `out`, and where the view has any image. It resamples as `Pyramid.cut` does.

    With a `blur` of 1 it reads from the next coarser halving.
    """
    back, (width, height) = view.inverse(), image.size
    level = min(max(int(math.log2(back.zoom) + 1e-6), 0) + blur, len(image.halvings) - 1)
    area = max(area[0], 0), max(area[1], 0), min(area[2], out.shape[2]), min(area[3], out.shape[1])
    share = 0.5**level
    _paint(image.halvings[level], tuple(back.scaled(share)), (width * share, height * share), area, out)


@kernel
def _transform(boxes: Array, view: tuple[float, ...], are_round: bool, out: Array) -> None:
    for i, box in enumerate(boxes):
        for axis in range(2):
            of_x, of_y, shift = view[3 * axis], view[3 * axis + 1], view[3 * axis + 2]
            centre = (of_x * (box[0] + box[2]) + of_y * (box[1] + box[3])) / 2 + shift
            across, down = abs(of_x) * (box[2] - box[0]) / 2, abs(of_y) * (box[3] - box[1]) / 2
            half = math.hypot(across, down) if are_round else across + down
            out[i, axis], out[i, axis + 2] = centre - half, centre + half


@kernel
def _paint(
    source: Array, mapping: tuple[float, ...], size: tuple[float, float], area: tuple[int, ...], out: Array
) -> None:
    """out (3, h, w) from source (rows, columns) of 0x??BBGGRR, of which the image fills `size`."""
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
