"""The kinds of input: a photo, a video, and a folder of numbered frames."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import ClassVar, Self, TypeAlias

from passerby.errors import InputError, UsageError
from passerby.media.images import read_image
from passerby.media.orientation import from_degrees
from passerby.media.video import Frame, count_frames, read_video, seek_video

LoadFrame: TypeAlias = Callable[[], Frame]
"""Gives one frame, or raises InputError. It may be called later, on any thread."""


@dataclass(frozen=True, eq=False)
class Source(ABC):
    path: Path
    short_path: Path
    """The path below the folder or pattern that led here. Drawings are named after it."""
    rotate: int = field(default=0, kw_only=True)
    """Degrees clockwise that make its frames upright."""
    source_fps: float | None = field(default=None, kw_only=True)
    """Its true frames a second, where its timestamps are wrong."""

    is_sequence: ClassVar[bool] = True
    is_live: ClassVar[bool] = False
    """A live source has no end, and drops the frames that nobody asks for in time."""

    @property
    def name(self) -> str:
        return str(self.path)

    @property
    def is_endless(self) -> bool:
        """Whether reading it again gives new footage. It is known from the first frame on."""
        return False

    def files(self) -> Sequence[Path]:
        """Every file that belongs to this input."""
        return [self.path]

    def absolute(self) -> Self:
        """The same input, for a process with another working folder."""
        return replace(self, path=self.path.absolute())

    def corrected(self, rotate: int = 0, source_fps: float | None = None) -> Self:
        """The same input, from a camera that is turned or that states a wrong frame rate."""
        if rotate not in (0, 90, 180, 270):
            raise UsageError(f"The rotation is 90, 180 or 270 degrees clockwise, not {rotate!r}.")
        if source_fps is not None and not 0 < source_fps < math.inf:
            raise UsageError(f"The source's frame rate is a number above 0, not {source_fps}.")
        if source_fps and self.is_live:
            raise UsageError(f"{self.name}: a live source is timed by the clock, so it takes no frame rate.")
        return replace(self, rotate=rotate, source_fps=source_fps) if rotate or source_fps else self

    def frames(self, start: int = 0) -> Iterator[LoadFrame]:
        """The frames in order, with as much of the reading as possible left for later.

        With `start`, they begin at that frame, or in a video at the key frame before it. A video that cannot
        be searched then gives none.
        """
        for load in self._stored_from(start) if start else self._stored_frames():
            yield partial(self._correct, load) if self.rotate or self.source_fps else load

    def read(self, start: int = 0) -> Generator[Frame, None, None]:
        """The frames themselves."""
        for load in self.frames(start):
            yield load()

    @abstractmethod
    def length(self) -> int | None:
        """About how many frames there are, if that can be told cheaply."""

    @abstractmethod
    def _stored_frames(self) -> Iterator[LoadFrame]:
        """`frames`, before any correction."""

    def _stored_from(self, index: int) -> Iterator[LoadFrame]:
        return islice(self._stored_frames(), index, None)

    def _correct(self, load: LoadFrame) -> Frame:
        frame, turn = load(), from_degrees(self.rotate)
        time = round(frame.index / self.source_fps, 6) if self.source_fps and self.is_sequence else frame.time
        aspect = 1 / frame.pixel_aspect if turn.transpose else frame.pixel_aspect
        return Frame(turn.apply(frame.pixels), frame.index, time, pixel_aspect=aspect)


class Photo(Source):
    is_sequence = False

    def _stored_frames(self) -> Iterator[LoadFrame]:
        yield partial(_load, self.path, 0, None)

    def length(self) -> int:
        return 1


class Video(Source):
    def _stored_frames(self) -> Iterator[LoadFrame]:
        return map(loaded, read_video(self.path))

    def _stored_from(self, index: int) -> Iterator[LoadFrame]:
        return map(loaded, seek_video(self.path, index))

    def length(self) -> int | None:
        try:
            return count_frames(self.path)
        except InputError:  # reported when its turn comes
            return 0


@dataclass(frozen=True, eq=False)
class FrameFolder(Source):
    """A MOTChallenge sequence."""

    images: Sequence[Path]
    indices: Sequence[int]
    rate: float | None
    """Frames a second, if the sequence says."""

    def files(self) -> Sequence[Path]:
        return [*self.images, self.path / "seqinfo.ini", self.path / "gt" / "gt.txt"]

    def absolute(self) -> Self:
        return replace(super().absolute(), images=[image.absolute() for image in self.images])

    def _stored_frames(self) -> Iterator[LoadFrame]:
        for index, image in zip(self.indices, self.images, strict=True):
            yield partial(_load, image, index, round(index / self.rate, 6) if self.rate else None)

    def length(self) -> int:
        return len(self.images)


@dataclass(frozen=True, eq=False)
class Relay(Source):
    """Frames that the caller reads itself, under a name. It can be gone through once."""

    given: Iterable[Frame]
    own_name: str
    """A path would respell an address."""

    @classmethod
    def of(cls, name: str, frames: Iterable[Frame]) -> Self:
        return cls(Path(name), Path(name), frames, name)

    @property
    def name(self) -> str:
        return self.own_name

    def _stored_frames(self) -> Iterator[LoadFrame]:
        return map(loaded, self.given)

    def length(self) -> None:
        return None


class RelayedPhoto(Relay):
    is_sequence = False


def loaded(frame: Frame) -> LoadFrame:
    return lambda: frame


def _load(path: Path, index: int, time: float | None) -> Frame:
    return Frame(read_image(path), index, time)
