"""Reading a video one frame at a time."""

import os
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from passerby.arrays import Pixels
from passerby.media.drawing import as_png

UNTIMED_RATE = 25
"""Frames a second, for a sequence that does not say. Tracking and counting must agree on it."""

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

    @property
    def seconds(self) -> float:
        return seconds_of(self.index, self.time)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    def __repr__(self) -> str:
        return f"<Frame {self.index}: {self.size[0]}x{self.size[1]}>"

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        return as_png(self.pixels)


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

    for index, (pixels, time) in enumerate(decode(Path(path))):
        yield Frame(pixels, index, time)


def count_frames(path: Path) -> int | None:
    """The number of frames by the header, which may be wrong: good for a progress bar."""
    from passerby.media.decoding import stated_frames

    return stated_frames(path)
