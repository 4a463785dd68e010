"""Frames of a camera that are kept to learn from, in bounded memory."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from passerby.arrays import Array, Boxes, Pixels
from passerby.boxes import as_boxes
from passerby.errors import InputError
from passerby.media.sources import Source
from passerby.media.video import Frame

MAX_STILLS, MIN_STILLS, BYTES_A_STILL = 320, 16, 1.4e6
"""Larger frames make a sample shorter in proportion."""

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Still:
    pixels: Pixels
    where: str
    """The input and the frame, for the user."""
    people: Boxes = field(default_factory=as_boxes)
    """To learn from."""
    others: Boxes = field(default_factory=as_boxes)
    """Perhaps people: neither to learn from, nor background."""


class Example(NamedTuple):
    """A box in a frame, for the user to see."""

    pixels: Pixels
    where: str
    box: Array
    kind: str = ""


class EvenSample(Generic[T]):
    """Frames of one size, evenly spread over however many are added."""

    def __init__(self, shape: tuple[int, ...] | None = None, most: int = MAX_STILLS // 2) -> None:
        self.items: list[tuple[Pixels, T]] = []
        self._shape, self._most, self._added, self._pitch = shape, most, 0, 1

    def add(self, pixels: Pixels, name: str, item: T) -> None:
        self._shape = self._shape or pixels.shape[:2]
        check_shape(name, pixels, self._shape)
        if self._added % self._pitch == 0:
            self.items.append((pixels, item))
        self._added += 1
        if len(self.items) > np.clip(self._most * BYTES_A_STILL / pixels.size, MIN_STILLS, self._most):
            self.items, self._pitch = self.items[::2], 2 * self._pitch


def check_shape(name: str, pixels: Pixels, shape: tuple[int, ...]) -> None:
    if pixels.shape[:2] != shape:
        raise InputError(
            f"{name}: is {pixels.shape[1]}x{pixels.shape[0]}, but the footage before it is "
            f"{shape[1]}x{shape[0]}. A model adapts to one camera, at one size."
        )


def where(source: Source, frame: Frame) -> str:
    return f"{source.path.name} frame {frame.index}" if source.is_sequence else source.path.name


def frames_of(source: Source, notes: list[str], start: int = 0) -> Generator[Frame, None, None]:
    """A recording that was cut short still gives what it has."""
    started = start > 0
    try:
        for frame in source.read(start):
            yield frame
            started = True
    except InputError as error:
        if not started:
            raise
        notes.extend({str(error)} - {*notes})
