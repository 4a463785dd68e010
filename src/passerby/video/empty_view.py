"""A picture of a fixed camera's view with nobody in it."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice

import numpy as np
from PIL import Image

from passerby.arguments import spread
from passerby.arrays import Pixels
from passerby.errors import InputError
from passerby.media.blurring import blurred, with_margin
from passerby.media.sources import Source
from passerby.media.video import Frame
from passerby.video.anonymising import possible_people, without_people

SAMPLES, SIDE = 15, 960
SEEK_FROM = 250
"""Frames between samples from which seeking finds a key frame for each."""
DAYLIGHT = 0.7
"""Only frames with this share of the brightest one's light are used."""
_COVERED = 256


def empty_view(sources: Sequence[Source]) -> Pixels | None:
    """Each pixel's median over the frames in which nobody covers it. Whoever never moves is blurred."""
    frames, chosen = list[Frame](), spread(sources, SAMPLES)
    for source in chosen:
        with suppress(InputError):  # the count reports it
            frames += map(_reduced, _samples(source, -(-SAMPLES // len(chosen))))
    if not frames:
        return None
    frames = [own for own in frames if own.size == frames[0].size]
    light = [own.pixels[::8, ::8].mean() for own in frames]
    frames = [own for own, mean in zip(frames, light, strict=True) if mean >= DAYLIGHT * max(light)]
    stack, people = (
        np.stack([own.pixels for own in frames]).astype(np.uint16),
        list(map(possible_people, frames)),
    )
    for layer, boxes in zip(stack, people, strict=True):
        for left, top, right, bottom in with_margin(boxes, frames[0].size):
            layer[top:bottom, left:right] = _COVERED
    stack.sort(axis=0)
    median = np.take_along_axis(stack, (stack < _COVERED).sum(axis=0, keepdims=True) // 2, axis=0)[0]
    view = np.where(median < _COVERED, median, blurred(frames[0].pixels, people[0])).astype(np.uint8)
    return without_people(Frame(view, 0, None), np.empty((0, 4)))


def _samples(source: Source, count: int) -> Iterator[Frame]:
    step = max((source.length() or 0) // count, 1)
    if step < SEEK_FROM:
        with closing(source.read()) as frames:
            yield from islice(frames, 0, step * (count - 1) + 1, step)
        return
    for place in range(count):
        with closing(source.read(place * step + step // 2)) as near, closing(source.read()) as first:
            yield from islice(chain(near, first), 1)


def _reduced(frame: Frame) -> Frame:
    image = Image.fromarray(frame.squared().pixels)
    image.thumbnail((SIDE, SIDE))
    return Frame(np.asarray(image), 0, None)
