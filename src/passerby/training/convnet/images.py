"""The training images, decoded once into a temporary file, so that memory stays bounded."""

from collections.abc import Sequence
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from PIL import Image

from passerby.arrays import Boxes, Pixels
from passerby.detection.convnet.layers import LARGEST, sizes
from passerby.labels.dataset import Sample
from passerby.training.corpus import Corpus

LEAST_SIDE = 640
"""An image is shrunk until its longer side is this, or its smallest person is as large as is needed."""


class StoredImage(NamedTuple):
    pixels: Pixels
    people: Boxes
    ignore: Boxes


def store_images(corpus: Corpus) -> Sequence[StoredImage]:
    shapes, boxes, step = [], [], "Reading the images"
    with TemporaryFile() as file:
        for image in corpus.visit(corpus.samples, _shrunk, np.random.default_rng(0)):
            file.write(image.pixels.tobytes())
            shapes.append(image.pixels.shape)
            boxes.append(image[1:])
            corpus.report(step, len(shapes), len(corpus.samples))
        file.flush()
        every = np.asarray(np.memmap(file, np.uint8, "r"))
    parts = np.split(every, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    return [
        StoredImage(part.reshape(shape), *own) for part, shape, own in zip(parts, shapes, boxes, strict=True)
    ]


def _shrunk(sample: Sample, pixels: Pixels, _: np.random.Generator) -> StoredImage:
    height, width, _depth = pixels.shape
    scale = max(LEAST_SIDE / max(height, width), LARGEST / max(sizes(sample.people).min(initial=np.inf), 1))
    if scale > 0.8:  # not worth the blur
        return StoredImage(pixels, sample.people, sample.ignore)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small, zoom = (
        Image.fromarray(pixels).resize(size, Image.Resampling.HAMMING),
        np.divide(size * 2, (width, height) * 2),
    )
    return StoredImage(np.asarray(small), sample.people * zoom, sample.ignore * zoom)
