"""Varied views of people and of background."""

import math
from dataclasses import replace

import numpy as np
from PIL import Image

from passerby.arrays import Array, Boxes, Floats, Pixels
from passerby.boxes import PERSON_ASPECT, from_centres
from passerby.classifiers.regressor import offsets_between
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.descriptor import Descriptor
from passerby.detection.sliding_window.recipe import Augmentation

SMALLEST_PERSON = 45
"""The height in pixels to which a distant copy may shrink."""


def spread(rng: np.random.Generator, low: float, high: float) -> float:
    """A random factor from `low` to `high`, evenly in its logarithm."""
    return float(low * (high / low) ** rng.random())


def relight(image: Image.Image, augment: Augmentation, rng: np.random.Generator) -> Image.Image:
    """The same scene through another camera: lighter or darker, and perhaps grey."""
    tones = 255 * np.linspace(0, 1, 256) ** spread(rng, 1 / augment.gamma, augment.gamma)
    image = image.point(np.rint(tones).astype(int).tolist() * 3)
    return image.convert("L").convert("RGB") if rng.random() < augment.grey_share else image


def person_vectors(
    pixels: Pixels,
    box: Array,
    copies: int,
    descriptor: Descriptor,
    augment: Augmentation,
    rng: np.random.Generator,
) -> tuple[Array, Floats]:
    """One row for each varied copy of the person in `box`, and the person's offsets in those windows."""
    window = descriptor.window
    surroundings, person = _surroundings(pixels, box, descriptor, augment)
    crops, offsets, first = [], [], rng.integers(2)
    for copy in range(copies):
        is_small = rng.random() < augment.small_share and window.person_height > SMALLEST_PERSON
        low, high = (SMALLEST_PERSON / window.person_height, 1) if is_small else (1, 2)
        scale = min(spread(rng, low, high) * window.person_height / person[2], 1)
        wide = scale * spread(rng, 1 / (1 + augment.stretch), 1 + augment.stretch)
        size = max(round(surroundings.width * wide), 1), max(round(surroundings.height * scale), 1)
        factors = np.divide(size, surroundings.size)
        centre, height = person[:2] * factors, person[2] * factors[1]
        view = surroundings.resize(size, Image.Resampling.HAMMING)
        if augment.tilt and rng.random() < 0.5:
            view = view.rotate(
                rng.uniform(-1, 1) * augment.tilt, Image.Resampling.BICUBIC, center=tuple(centre)
            )
        seen = np.asarray(relight(view, augment, rng))
        if augment.truncated_share and rng.random() < augment.truncated_share:
            seen = _truncated(seen, centre, height, rng)
        if (copy + first) % 2:
            seen, centre[0] = seen[:, ::-1], seen.shape[1] - centre[0]
        exact = _person_box(centre, height)
        centre += rng.uniform(-1, 1, 2) * augment.shift * height
        height *= spread(rng, 1 / (1 + augment.zoom), 1 + augment.zoom)
        crops.append(descriptor.crops(Pyramid(seen), _person_box(centre, height)))
        offsets.append(offsets_between(_person_box(centre, height), exact))
    sheet = np.concatenate([crop.sheet for crop in crops], axis=2)
    return descriptor.vectors(replace(crops[0], sheet=sheet, count=copies)), np.concatenate(offsets)


def _truncated(pixels: Pixels, centre: Array, height: float, rng: np.random.Generator) -> Pixels:
    """Without the right or the bottom. Mirroring gives the left."""
    if rng.random() < 0.7:
        return pixels[:, : math.ceil(centre[0] + rng.uniform(0.06, 0.2) * height)]
    return pixels[: math.ceil(centre[1] + rng.uniform(0.38, 0.5) * height)]


def _person_box(centre: Array, height: float) -> Boxes:
    return from_centres(centre[None], np.array([[PERSON_ASPECT * height, height]]))


def _surroundings(
    pixels: Pixels, box: Array, descriptor: Descriptor, augment: Augmentation
) -> tuple[Image.Image, Array]:
    """All that a copy can see, at up to twice the window's scale, and the person's x, y, height in it."""
    window = descriptor.window
    centre, height = (box[:2] + box[2:]) / 2, box[3] - box[1]
    reach = (window.size / 2 + descriptor.margin) / window.person_height * (1 + augment.zoom) + augment.shift
    reach += reach[::-1] * math.sin(math.radians(augment.tilt))
    reach[0] *= 1 + augment.stretch
    low, high = np.floor(centre - reach * height).astype(int), np.ceil(centre + reach * height).astype(int)
    rows, columns = np.arange(low[1], high[1]), np.arange(low[0], high[0])
    cut = Image.fromarray(pixels.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip"))
    scale = min(2 * window.person_height / height, 1)
    small = cut.resize(
        (math.ceil(cut.width * scale), math.ceil(cut.height * scale)), Image.Resampling.HAMMING
    )
    factors = np.divide(small.size, cut.size)
    return small, np.append((centre - low) * factors, height * factors[1])
