"""Training crops: mosaics of varied views of the images, as the network's inputs with their targets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Planes
from passerby.detection.convnet.layers import BLOCK, INPUT_STRIDE, INPUTS, RIM, STRIDE, network_input
from passerby.detection.convnet.recipe import Variation
from passerby.training.convnet.images import StoredImage
from passerby.training.convnet.lighting import relit, scrambled
from passerby.training.convnet.sampling import Sampler, Spot, Subject
from passerby.training.convnet.targets import CROP, Targets, add_targets, blank_targets
from passerby.training.convnet.warping import Area, View, paint

SIDE = CROP + BLOCK
"""With its rim."""
MARGINS = 10, 50
"""How much wider and taller than its subject a tile is, at least and at most."""
LEAST_TILE = 36, 42
"""What is left of a crop becomes another tile if it is this wide, or this tall."""


class Tile(NamedTuple):
    image: int
    view: View
    area: Area


class Batch(NamedTuple):
    inputs: Array
    targets: Targets
    tiles: list[list[Tile]]

    def spot(self, crop: int, row: int, column: int) -> Spot:
        """What a place of a crop shows."""
        x, y = (column + 0.5) * STRIDE + RIM, (row + 0.5) * STRIDE + RIM
        image, view, _ = next(
            tile
            for tile in self.tiles[crop]
            if tile.area[0] <= x < tile.area[2] and tile.area[1] <= y < tile.area[3]
        )
        return Spot(image, *view.inverse().point(x, y), view.zoom)


class Cropper:
    def __init__(
        self,
        images: Sequence[StoredImage],
        sets: Sequence[int],
        variation: Variation,
        scrambles: bool = False,
    ) -> None:
        """`sets` numbers each image's data set. With `scrambles`, crops have false colours."""
        self._scrambles = scrambles
        self._images, self._variation, self._sampler = images, variation, Sampler(images, sets, variation)

    def batch(self, count: int, mined: Floats, rng: np.random.Generator, mosaics: bool = True) -> Batch:
        """`mined` are rows of `Spot`."""
        targets = blank_targets(count)
        crops, tiles = zip(
            *(self.crop(*own, mined, rng, mosaics) for own in zip(*targets, strict=True)), strict=True
        )
        places = CROP // INPUT_STRIDE + 1  # the first strided layer reads one more
        inputs = network_input(np.concatenate(crops, axis=1)).reshape(count, -1, SIDE // INPUT_STRIDE, INPUTS)
        return Batch(np.ascontiguousarray(inputs[:, :places, :places]), targets, list(tiles))

    def crop(
        self, kept: Array, counted: Array, mined: Floats, rng: np.random.Generator, mosaics: bool = True
    ) -> tuple[Planes, list[Tile]]:
        """It fills in its own row of each of the targets."""
        variation, planes, tiles = self._variation, np.empty((3, SIDE, SIDE), np.uint8), []
        for subject, area in self._layout(mined, rng, mosaics):
            image, view = self._images[subject.spot.image], self._view(subject, area, rng)
            self._paint_plain(planes, area, rng)
            paint(image, view, area, planes, int(rng.random() < variation.blur_share))
            people, ignore = view.boxes(image.people, True), view.boxes(image.ignore, False)
            if subject.walker is not None and rng.random() < variation.hidden_share:
                people, ignore = self._hide_legs(planes, area, subject.walker, people, ignore, rng)
            add_targets(people - RIM, ignore - RIM, tuple([side - RIM for side in area]), kept, counted)
            tiles.append(Tile(subject.spot.image, view, area))
        return relit(scrambled(planes, rng) if self._scrambles else planes, variation, rng), tiles

    def _layout(
        self, mined: Floats, rng: np.random.Generator, mosaics: bool
    ) -> Iterator[tuple[Subject, Area]]:
        """Each subject takes a corner of the room that is left, with a margin, until the crop is full."""
        rooms, is_mosaic = [[0, 0, SIDE, SIDE]], mosaics and rng.random() < self._variation.mosaic_share
        while rooms:
            room = rooms.pop()
            left, top, right, bottom = _inner(room)
            subject = self._sampler.subject((right - left, bottom - top), mined, rng)
            for axis in range(2 * is_mosaic):
                first, last = _inner(room)[axis::2]
                length = round(subject.extent[axis] + rng.uniform(*MARGINS))
                if last - first - length >= LEAST_TILE[axis]:
                    rooms.append(room.copy())
                    if rng.random() < 0.5:
                        room[axis + 2] = rooms[-1][axis] = first + length
                    else:
                        room[axis] = rooms[-1][axis + 2] = last - length
            yield subject, (room[0], room[1], room[2], room[3])

    def _view(self, subject: Subject, area: Area, rng: np.random.Generator) -> View:
        """With the subject somewhere in the area, and with as little as may be from beyond the image."""
        width, height = self._images[subject.spot.image].size
        view, inner, shift = subject.view, _inner(area), []
        extent = view.around((0, 0, width, height))
        for axis, at in enumerate(view.point(subject.spot.x, subject.spot.y)):
            first, last = inner[axis::2]
            play = max(last - first - 0.7 * subject.extent[axis], 4) / 2
            wanted = (first + last) / 2 + rng.uniform(-play, play) - at
            low, high = sorted((first - extent[axis], last - extent[axis + 2]))
            shift.append(min(max(wanted, low), high))
        return view.moved(*shift)

    @staticmethod
    def _paint_plain(planes: Planes, area: Area, rng: np.random.Generator) -> None:
        left, top, right, bottom = area
        level = rng.uniform(30, 200)
        for plane in planes:
            plane[top:bottom, left:right] = level + 30 * rng.random()

    def _hide_legs(
        self, planes: Planes, area: Area, person: int, people: Boxes, ignore: Boxes, rng: np.random.Generator
    ) -> tuple[Boxes, Boxes]:
        """Behind something like a desk. Boxes keep what is left in view."""
        left, top, right, bottom = people[person].tolist()
        wider, lower = rng.uniform(0.05, 1, 2) * (bottom - top), rng.uniform(0.05, 0.4) * (bottom - top)
        desk = (
            max(int(left - wider[0]), area[0]),
            max(int(bottom - rng.uniform(0.15, 0.55) * (bottom - top)), area[1]),
            min(int(right + wider[1]), area[2]),
            min(int(bottom + lower), area[3]),
        )
        if desk[0] >= desk[2] or desk[1] >= desk[3]:
            return people, ignore
        self._paint_plain(planes, desk, rng)
        if thing := self._sampler.background(rng):
            paint(self._images[thing.spot.image], self._view(thing, desk, rng), desk, planes)
        shown = people.clip(area[:2] * 2, area[2:] * 2)
        shared = (np.minimum(shown[:, 2:], desk[2:]) - np.maximum(shown[:, :2], desk[:2])).clip(0)
        shares = shared / np.maximum(shown[:, 2:] - shown[:, :2], 1e-6)
        is_behind = (
            (shares[:, 0] > 0.8) & (shares[:, 1] > 0) & (shown[:, 3] <= desk[3]) & (shown[:, 1] < desk[1])
        )
        is_lost = shares.prod(axis=1) > 0.6
        people[is_behind, 3] = desk[1]
        return people[~is_lost], np.vstack([ignore, people[is_lost]])


def _inner(area: Sequence[int]) -> Area:
    """Without the crop's rim."""
    return max(area[0], RIM), max(area[1], RIM), min(area[2], RIM + CROP), min(area[3], RIM + CROP)
