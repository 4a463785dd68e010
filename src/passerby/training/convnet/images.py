"""The training images, decoded once into a temporary file, so that memory stays bounded."""

from collections.abc import Iterable, Sequence
from tempfile import TemporaryFile
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from passerby.arrays import Array, Boxes, Pixels
from passerby.detection.convnet.layers import LARGEST, sizes
from passerby.training.corpus import Report

LEAST_SIDE = 640
"""An image is shrunk until its longer side is this, or its smallest person is as large as is needed."""


class StoredImage(NamedTuple):
    halvings: Sequence[Array]
    """The pixels, and then those halved again and again, as `paint` reads them."""
    people: Boxes
    ignore: Boxes

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.halvings[0].shape
        return width, height


Prepared: TypeAlias = tuple[list[Pixels], Boxes, Boxes]
"""An image's halvings, its people, and its regions to ignore."""


def store_images(images: Iterable[Prepared], count: int, report: Report) -> Sequence[StoredImage]:
    records = []
    with TemporaryFile() as file:
        for levels, people, ignore in images:
            places = []
            for pixels in levels:
                places.append((file.tell(), pixels.shape))
                file.write(pixels.tobytes() + b"\0")
            records.append((places, people, ignore))
            report("Reading the images", len(records), count)
        file.flush()
        every = np.memmap(file, np.uint8, "r")
    return [StoredImage([words(every, *each) for each in places], *boxes) for places, *boxes in records]


def words(buffer: Array, start: int, shape: tuple[int, ...]) -> Array:
    """(rows, columns) of 0x??BBGGRR, over pixels of three bytes each, which one more byte must follow."""
    return np.ndarray(shape[:2], "<u4", buffer, start, (3 * shape[1], 3))


def halvings(image: Image.Image) -> list[Pixels]:
    return [np.asarray(image), *(halvings(image.reduce(2)) if max(image.size) > LARGEST / 2 else ())]


def prepared(pixels: Pixels, people: Boxes, ignore: Boxes) -> Prepared:
    image, zoom = Image.fromarray(pixels), np.ones(4)
    scale = max(LEAST_SIDE / max(image.size), LARGEST / max(sizes(people).min(initial=np.inf), 1))
    if scale < 0.8:  # worth the blur
        size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
        image, zoom = image.resize(size, Image.Resampling.HAMMING), np.divide(size * 2, image.size * 2)
    return halvings(image), people * zoom, ignore * zoom
