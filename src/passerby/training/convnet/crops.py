"""Varied crops of the training images, as the network's inputs with their targets."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Planes
from passerby.detection.convnet.layers import (
    BLOCK,
    INPUT_STRIDE,
    INPUTS,
    LARGEST,
    RIM,
    SMALLEST,
    network_input,
    sizes,
)
from passerby.detection.convnet.recipe import Variation
from passerby.training.convnet.images import StoredImage
from passerby.training.convnet.targets import CROP, targets
from passerby.training.convnet.warping import View, paint, relight

SIDE = CROP + BLOCK
"""With its rim."""
NEAR_A_PERSON, TOO_LARGE = 0.76, 0.1
"""The share of crops that are; and of those, the share in which that person is for a coarser octave."""
MOST_ZOOM, LEAST_SIZE = 1.7, 20
"""How far an image is enlarged, and so the smallest person worth a crop."""
WHOLE_ASPECT = 0.5
"""Boxes narrower than this are of whole, upright people."""

_ALL = 0, 0, SIDE, SIDE
_GREY = np.tile([0.3, 0.59, 0.11], (3, 1))
_LEVELS = np.arange(256, dtype=np.float32) / 255


class Spot(NamedTuple):
    """A point of an image, and the zoom at which to see it."""

    image: int
    x: float
    y: float
    zoom: float


class Batch(NamedTuple):
    inputs: Array
    targets: Array
    empties: list[tuple[int, View] | None]
    """For each crop that is of an image of nobody: which, and how it was seen."""


class Cropper:
    def __init__(self, images: Sequence[StoredImage], sets: Sequence[int], variation: Variation) -> None:
        """`sets` numbers each image's data set. A set's share grows only slowly with its size."""
        self._images, self._variation, own = images, variation, np.array(sets)
        usable = [np.flatnonzero(sizes(image.people) >= LEAST_SIZE) for image in images]
        counts = np.array(list(map(len, usable)))
        shares = ((np.bincount(own, counts) + 1) * np.bincount(own))[own] ** 0.25
        # Somebody in a crowd is also in their neighbours' crops.
        crowds = np.sqrt(counts)
        self._usable, self._anywhere = usable, np.cumsum(shares / np.bincount(own)[own])
        self._near = np.cumsum(shares * crowds / np.maximum(np.bincount(own, crowds), 1)[own])
        self._empty = [i for i, image in enumerate(images) if not len(image.people) and not len(image.ignore)]
        narrow = np.bincount(own, [_are_whole(image.people).sum() for image in images])
        self._of_pedestrians = (narrow > 0.6 * np.bincount(own, [len(image.people) for image in images]))[own]
        self._noise = np.random.default_rng(0).standard_normal(4 * SIDE**2, np.float32)

    def batch(self, count: int, mined: Floats, rng: np.random.Generator) -> Batch:
        """`mined` are rows of `Spot`."""
        crops, answers, empties = zip(*(self.crop(mined, rng) for _ in range(count)), strict=True)
        places = CROP // INPUT_STRIDE + 1  # the first strided layer reads one more
        inputs = network_input(np.concatenate(crops, axis=1)).reshape(count, -1, SIDE // INPUT_STRIDE, INPUTS)
        return Batch(np.ascontiguousarray(inputs[:, :places, :places]), np.stack(answers), list(empties))

    def crop(self, mined: Floats, rng: np.random.Generator) -> tuple[Planes, Array, tuple[int, View] | None]:
        variation, planes = self._variation, np.empty((3, SIDE, SIDE), np.uint8)
        if len(mined) and rng.random() < variation.mined_share:
            number, x, y, zoom = mined[rng.integers(len(mined))].tolist()
            spot, person = Spot(int(number), x, y, zoom), None
        else:
            spot, person = (
                self._near_a_person(rng)
                if self._near[-1] and rng.random() < NEAR_A_PERSON
                else (self._any_spot(rng), None)
            )
        image, is_overhead = self._images[spot.image], rng.random() < variation.overhead_share
        view = self._view(spot, is_overhead, rng)
        seen = view.inverse().boxes(np.array([_ALL], float), False)[0]
        covered = (np.minimum(seen[2:], image.pixels.shape[1::-1]) - seen[:2].clip(0)) / (seen[2:] - seen[:2])
        self._paint_background(planes, _ALL, rng, is_plain=covered.prod() > 0.65)
        paint(image.pixels, view, _ALL, planes, int(rng.random() < variation.blur_share))
        people, ignore = view.boxes(image.people, True), view.boxes(image.ignore, False)
        # Legs are known to be in view only for whole people, and for all in a set of pedestrians.
        is_known = _are_whole(image.people) | self._of_pedestrians[spot.image]
        if (
            person is not None
            and is_known[person]
            and not is_overhead
            and rng.random() < variation.hidden_share / NEAR_A_PERSON
        ):
            people, ignore = self._hide_legs(planes, person, people, ignore, rng)
        empty = None if len(image.people) or len(image.ignore) else (spot.image, view)
        return self._relit(planes, rng), targets(people - RIM, ignore - RIM), empty

    def _near_a_person(self, rng: np.random.Generator) -> tuple[Spot, int]:
        number = _pick(self._near, rng)
        person = int(self._usable[number][rng.integers(len(self._usable[number]))])
        left, top, right, bottom = box = self._images[number].people[person]
        size = (
            _log_uniform(LARGEST, 3 * LARGEST, rng)
            if rng.random() < TOO_LARGE
            else _log_uniform(SMALLEST + 1, LARGEST - 2, rng)
        )
        zoom = min(size / sizes(box[None])[0], MOST_ZOOM)
        return Spot(number, (left + right) / 2, (top + bottom) / 2, zoom), person

    def _any_spot(self, rng: np.random.Generator, number: int | None = None) -> Spot:
        number = _pick(self._anywhere, rng) if number is None else number
        height, width, _ = self._images[number].pixels.shape
        zoom = _log_uniform(min(SIDE / min(height, width), 1.0), 1.3, rng)
        return Spot(number, rng.random() * width, rng.random() * height, zoom)

    def _view(self, spot: Spot, is_overhead: bool, rng: np.random.Generator) -> View:
        """With the spot somewhere in the crop, and with as little as may be from beyond the image."""
        variation = self._variation
        stretch = variation.stretch ** rng.uniform(-0.5, 0.5) * (rng.uniform(1, 1.3) if is_overhead else 1)
        degrees = (
            rng.normal(0, 45) if is_overhead else rng.uniform(-1, 1) * variation.tilt * (rng.random() < 0.5)
        )
        cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        across, down = spot.zoom * stretch * (1 if rng.random() < 0.5 else -1), spot.zoom / stretch
        matrix = np.array([[cosine * across, -sine * down], [sine * across, cosine * down]])
        shift = SIDE / 2 + rng.triangular(-0.48, 0, 0.48, 2) * CROP - matrix @ (spot.x, spot.y)
        height, width, _ = self._images[spot.image].pixels.shape
        extent = View(matrix, shift).boxes(np.array([[0.0, 0, width, height]]), False)[0]
        first, last = RIM - extent[:2], RIM + CROP - extent[2:]
        return View(
            matrix, shift + np.minimum(np.maximum(np.minimum(first, last), 0), np.maximum(first, last))
        )

    def _paint_background(
        self,
        planes: Planes,
        area: tuple[int, int, int, int],
        rng: np.random.Generator,
        is_plain: bool = False,
    ) -> None:
        left, top, right, bottom = (max(side, 0) for side in area)
        planes[:, top:bottom, left:right] = rng.integers(30, 200) + rng.integers(0, 30, (3, 1, 1))
        if self._empty and not is_plain and rng.random() < 0.9:
            spot = self._any_spot(rng, self._empty[rng.integers(len(self._empty))])
            paint(self._images[spot.image].pixels, self._view(spot, False, rng), area, planes)

    def _hide_legs(
        self,
        planes: Planes,
        person: int,
        people: Boxes,
        ignore: Boxes,
        rng: np.random.Generator,
    ) -> tuple[Boxes, Boxes]:
        """Behind something like a desk. Boxes keep what is left in view."""
        left, top, right, bottom = people[person].tolist()
        wider, lower = rng.uniform(0.05, 1, 2) * (bottom - top), rng.uniform(0.05, 0.4) * (bottom - top)
        desk = (
            int(left - wider[0]),
            int(bottom - rng.uniform(0.15, 0.55) * (bottom - top)),
            int(right + wider[1]),
            int(bottom + lower),
        )
        self._paint_background(planes, desk, rng)
        shared = (np.minimum(people[:, 2:], desk[2:]) - np.maximum(people[:, :2], desk[:2])).clip(0)
        shares = shared / np.maximum(people[:, 2:] - people[:, :2], 1e-6)
        is_behind = (
            (shares[:, 0] > 0.8) & (shares[:, 1] > 0) & (people[:, 3] <= desk[3]) & (people[:, 1] < desk[1])
        )
        is_lost = shares.prod(axis=1) > 0.6
        people[is_behind, 3] = desk[1]
        return people[~is_lost], np.vstack([ignore, people[is_lost]])

    def _relit(self, planes: Planes, rng: np.random.Generator) -> Planes:
        variation = self._variation
        is_dark, is_grey = rng.random() < variation.dark_share, rng.random() < variation.grey_share
        colour = 0 if is_grey else rng.uniform(0.5, 1.3)
        tint = np.exp(rng.normal(0, 0 if is_grey else 0.14 if is_dark else 0.05, (3, 1)))
        mixing = tint * (colour * np.eye(3) + (1 - colour) * _GREY)
        gain = _log_uniform(0.25, 0.65, rng) if is_dark else _log_uniform(0.7, 1.3, rng)
        haze = rng.uniform(0, 60) * (rng.random() < 0.25)
        curve = np.float32(haze) + np.float32((255 - haze) * gain) * _LEVELS ** np.float32(
            _log_uniform(0.65, 1.45, rng)
        )
        deviation = rng.uniform(0, 4 if is_dark else 7) * (is_dark or rng.random() < 0.25)
        noise = self._noise[rng.integers(3 * SIDE**2) :]
        relit, table = np.empty_like(planes), curve.round().clip(0, 255).astype(np.uint8)
        relight(
            planes.reshape(3, -1),
            mixing.astype(np.float32),
            table,
            noise,
            np.float32(deviation),
            relit.reshape(3, -1),
        )
        return relit


def _are_whole(boxes: Boxes) -> Array:
    return np.asarray(boxes[:, 2] - boxes[:, 0] < WHOLE_ASPECT * (boxes[:, 3] - boxes[:, 1]))


def _pick(cumulative: Floats, rng: np.random.Generator) -> int:
    return int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(low * (high / low) ** rng.random())
