"""Reading a video one frame at a time."""

import os
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from passerby.arrays import Pixels
from passerby.media.drawing import as_png

UNTIMED_RATE = 25
"""Frames a second, for a sequence that does not say. Tracking and counting must agree on it."""

_NEARLY_SQUARE = 1.1
_SUFFIXES = (
    ".mp4 .m4v .mov .qt .3gp .3g2 .mkv .webm .avi .divx .wmv .asf .flv .f4v .ogv .mxf .dv .nut .y4m .ivf "
    ".mpg .mpeg .m2v .vob .ts .mts .m2ts .h264 .264 .h265 .265 .hevc .mjpg .mjpeg .dav"
)
VIDEO_SUFFIXES = frozenset(_SUFFIXES.split())
"""In lower case. They pick videos out of a folder; `read_video` takes a file of any name."""


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    pixels: Pixels
    index: int
    """Counted from 0."""
    time: float | None
    """Seconds since the first frame, never decreasing. Every frame of a video has one; a photo has none."""
    pixel_aspect: float = field(default=1.0, kw_only=True)
    """A pixel's width over its height. Recorders often store half of the columns."""

    @property
    def seconds(self) -> float:
        return seconds_of(self.index, self.time)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def stretch(self) -> float:
        """How many times wider `squared` makes it."""
        if 1 / _NEARLY_SQUARE < self.pixel_aspect < _NEARLY_SQUARE:
            return 1.0
        return max(round(self.size[0] * self.pixel_aspect), 1) / self.size[0]

    def squared(self) -> "Frame":
        """With about square pixels, and so with people of their true shape. The height stays."""
        if self.stretch == 1:
            return self
        size = round(self.size[0] * self.stretch), self.size[1]
        pixels = np.asarray(Image.fromarray(self.pixels).resize(size, Image.Resampling.BILINEAR))
        return Frame(pixels, self.index, self.time)

    def __repr__(self) -> str:
        return f"<Frame {self.index}: {self.size[0]}x{self.size[1]}>"

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        return as_png(self.squared().pixels)


def seconds_of(index: int, time: float | None) -> float:
    return index / UNTIMED_RATE if time is None else time


T = TypeVar("T")


def thinned(frames: Iterable[T], fps: float | None) -> Iterator[T]:
    """The first frame of each 1 / fps seconds. What has no `seconds`, such as an error, is passed on."""
    last = None
    for frame in frames:
        seconds = getattr(frame, "seconds", None)
        if fps is None or seconds is None:
            yield frame
        elif (slot := (seconds * fps + 1e-3) // 1) != last:
            last = slot
            yield frame


def read_video(path: str | os.PathLike[str]) -> Generator[Frame, None, None]:
    """The upright frames, in constant memory.

    A file that is cut short or damaged yields every frame it has, and then raises InputError.
    """
    from passerby.media.decoding import decode  # PyAV is slow to import, and photos do without it

    for index, (pixels, time, aspect) in enumerate(decode(Path(path))):
        yield Frame(pixels, index, time, pixel_aspect=aspect)


def seek_video(path: Path, index: int) -> Generator[Frame, None, None]:
    """The frames from the key frame before about this one. Their numbers are estimated from their times."""
    from passerby.media.decoding import decode_from, stated_interval

    interval, number = stated_interval(path), None
    for pixels, time, aspect in decode_from(path, index * interval):
        number = max(round(time / interval), 0) if number is None else number + 1
        yield Frame(pixels, number, number * interval, pixel_aspect=aspect)


def count_frames(path: Path) -> int | None:
    """The number of frames by the header, which may be wrong: good for a progress bar."""
    from passerby.media.decoding import stated_frames

    return stated_frames(path)
