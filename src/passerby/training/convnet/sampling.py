"""Choosing what a tile of a training crop shows, and at what size and angle."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from passerby.arrays import Array, Boxes, Floats
from passerby.detection.convnet.layers import LARGEST, SMALLEST, WIDTH_WEIGHT, sizes
from passerby.detection.convnet.recipe import Variation
from passerby.training.convnet.images import StoredImage
from passerby.training.convnet.targets import CROP
from passerby.training.convnet.warping import View

OF_A_PERSON, TOO_LARGE = 0.82, 0.06
"""The share of fresh tiles that are; and of those, the share in which that person is for a coarser octave."""
MOST_ZOOM, LEAST_SIZE = 1.6, 20
"""How far an image is enlarged, and so the smallest person worth a tile."""
WHOLE_ASPECT = 0.5
"""Boxes narrower than this are of whole, upright people."""
TRIES = 3
"""How many people are tried for one that fits the room."""


class Spot(NamedTuple):
    """A point of an image, and the zoom at which to see it."""

    image: int
    x: float
    y: float
    zoom: float


class Subject(NamedTuple):
    spot: Spot
    view: View
    """Not yet moved into place."""
    extent: tuple[float, float]
    """Its width and height in that view."""
    walker: int | None = None
    """Which of the image's people it is, if their legs are in view and they are seen from the side."""


class Sampler:
    def __init__(self, images: Sequence[StoredImage], sets: Sequence[int], variation: Variation) -> None:
        """`sets` numbers each image's data set. A set's share grows only slowly with its size."""
        self._images, self._variation, own = images, variation, np.array(sets)
        usable = [np.flatnonzero(sizes(image.people) >= LEAST_SIZE) for image in images]
        counts = np.array(list(map(len, usable)))
        shares = ((np.bincount(own, counts) + 1) * np.bincount(own))[own] ** 0.25
        # Somebody in a crowd is also in their neighbours' tiles.
        crowds = counts**0.7
        self._usable, self._anywhere = usable, np.cumsum(shares / np.bincount(own)[own])
        self._near = np.cumsum(shares * crowds / np.maximum(np.bincount(own, crowds), 1)[own])
        self._empty = [i for i, image in enumerate(images) if not len(image.people) and not len(image.ignore)]
        narrow = np.bincount(own, [_are_whole(image.people).sum() for image in images])
        self._of_pedestrians = (narrow > 0.6 * np.bincount(own, [len(image.people) for image in images]))[own]

    def subject(self, room: tuple[int, int], mined: Floats, rng: np.random.Generator) -> Subject:
        """A person who fits this width and height, one of the `mined` rows of `Spot`, or any spot."""
        if len(mined) and rng.random() < self._variation.mined_share:
            number, x, y, zoom = mined[rng.integers(len(mined))].tolist()
            return self._thing(Spot(int(number), x, y, zoom), rng)
        if not self._near[-1] or rng.random() > OF_A_PERSON:
            return self._thing(self._any_spot(_pick(self._anywhere, rng), rng), rng)
        return self._person(room, rng)

    def background(self, rng: np.random.Generator) -> Subject | None:
        """From an image of nobody, if there is one."""
        if not self._empty:
            return None
        return self._thing(self._any_spot(self._empty[rng.integers(len(self._empty))], rng), rng)

    def _person(self, room: tuple[int, int], rng: np.random.Generator) -> Subject:
        for _ in range(TRIES):
            number = _pick(self._near, rng)
            person = int(self._usable[number][int(rng.random() * len(self._usable[number]))])
            left, top, right, bottom = self._images[number].people[person].tolist()
            if (right - left) / (bottom - top) * SMALLEST * WIDTH_WEIGHT < room[0]:
                break
        # Legs are known to be in view only for whole people, and for all in a set of pedestrians.
        is_whole = right - left < WHOLE_ASPECT * (bottom - top) or self._of_pedestrians[number]
        is_overhead = is_whole and rng.random() < self._variation.overhead_share
        view = self._turned(is_overhead, rng)
        width, height = view.extent(right - left, bottom - top)
        own = max(height, WIDTH_WEIGHT * width)
        fitting = min(max(own * min(room[0] / width, room[1] / height), SMALLEST + 4), LARGEST + 6)
        limits = (LARGEST, 3 * LARGEST) if rng.random() < TOO_LARGE else (SMALLEST, fitting)
        zoom = min(rng.uniform(*limits) / own, MOST_ZOOM)
        spot = Spot(number, (left + right) / 2, (top + bottom) / 2, zoom)
        extent = min(zoom * width, LARGEST / WIDTH_WEIGHT), min(zoom * height, LARGEST)
        return Subject(spot, view.scaled(zoom), extent, person if is_whole and not is_overhead else None)

    def _thing(self, spot: Spot, rng: np.random.Generator) -> Subject:
        """It gets a tile like a person's, so that the seams give nothing away."""
        view, height = (
            self._turned(rng.random() < self._variation.overhead_share, rng),
            rng.uniform(SMALLEST, LARGEST),
        )
        return Subject(spot, view.scaled(spot.zoom), (height * rng.uniform(0.3, 0.8), height))

    def _any_spot(self, number: int, rng: np.random.Generator) -> Spot:
        width, height = self._images[number].size
        zoom = log_uniform(min(0.7 * CROP / min(height, width), 1.0), 1.2, rng)
        return Spot(number, rng.random() * width, rng.random() * height, zoom)

    def _turned(self, is_overhead: bool, rng: np.random.Generator) -> View:
        variation = self._variation
        stretch = variation.stretch ** (rng.random() - 0.5) * (rng.uniform(1, 1.3) if is_overhead else 1)
        degrees = (
            rng.normal(0, 45) if is_overhead else rng.uniform(-1, 1) * variation.tilt * (rng.random() < 0.5)
        )
        cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        across, down = stretch * (1 if rng.random() < 0.5 else -1), 1 / stretch
        return View(cosine * across, -sine * down, 0.0, sine * across, cosine * down, 0.0)


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(low * (high / low) ** rng.random())


def _are_whole(boxes: Boxes) -> Array:
    return np.asarray(boxes[:, 2] - boxes[:, 0] < WHOLE_ASPECT * (boxes[:, 3] - boxes[:, 1]))


def _pick(cumulative: Floats, rng: np.random.Generator) -> int:
    return int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))
