"""The training images, decoded once into a temporary file, so that memory stays bounded."""

from collections.abc import Sequence
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from PIL import Image

from passerby.arrays import Array, Boxes, Pixels
from passerby.detection.convnet.layers import LARGEST, sizes
from passerby.labels.dataset import Sample
from passerby.training.corpus import Corpus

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


def store_images(corpus: Corpus) -> Sequence[StoredImage]:
    records = []
    with TemporaryFile() as file:
        for levels, people, ignore in corpus.visit(corpus.samples, _prepared, np.random.default_rng(0)):
            places = []
            for pixels in levels:
                places.append((file.tell(), pixels.shape))
                file.write(pixels.tobytes() + b"\0")
            records.append((places, people, ignore))
            corpus.report("Reading the images", len(records), len(corpus.samples))
        file.flush()
        every = np.memmap(file, np.uint8, "r")
    return [StoredImage([words(every, *each) for each in places], *boxes) for places, *boxes in records]


def words(buffer: Array, start: int, shape: tuple[int, ...]) -> Array:
    """(rows, columns) of 0x??BBGGRR, over pixels of three bytes each, which one more byte must follow."""
    return np.ndarray(shape[:2], "<u4", buffer, start, (3 * shape[1], 3))


def halvings(image: Image.Image) -> list[Pixels]:
    return [np.asarray(image), *(halvings(image.reduce(2)) if max(image.size) > LARGEST / 2 else ())]


def _prepared(sample: Sample, pixels: Pixels, _: np.random.Generator) -> tuple[list[Pixels], Boxes, Boxes]:
    image, zoom = Image.fromarray(pixels), np.ones(4)
    scale = max(LEAST_SIDE / max(image.size), LARGEST / max(sizes(sample.people).min(initial=np.inf), 1))
    if scale < 0.8:  # worth the blur
        size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
        image, zoom = image.resize(size, Image.Resampling.HAMMING), np.divide(size * 2, image.size * 2)
    return halvings(image), sample.people * zoom, sample.ignore * zoom
