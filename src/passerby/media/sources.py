"""The kinds of input: a photo, a video, and a folder of numbered frames."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar, Self, TypeAlias

from passerby.errors import InputError
from passerby.media.images import read_image
from passerby.media.video import Frame, count_frames, read_video

LoadFrame: TypeAlias = Callable[[], Frame]
"""Gives one frame, or raises InputError. It may be called later, on any thread."""


@dataclass(frozen=True, eq=False)
class Source(ABC):
    path: Path
    short_path: Path
    """The path below the folder or pattern that led here. Drawings are named after it."""

    is_sequence: ClassVar[bool] = True
    is_live: ClassVar[bool] = False
    """A live source has no end, and drops the frames that nobody asks for in time."""

    @property
    def name(self) -> str:
        return str(self.path)

    def files(self) -> Sequence[Path]:
        """Every file that belongs to this input."""
        return [self.path]

    def absolute(self) -> Self:
        """The same input, for a process with another working folder."""
        return replace(self, path=self.path.absolute())

    @abstractmethod
    def frames(self) -> Iterator[LoadFrame]:
        """The frames in order, with as much of the reading as possible left for later."""

    def read(self) -> Generator[Frame, None, None]:
        """The frames themselves."""
        for load in self.frames():
            yield load()

    @abstractmethod
    def length(self) -> int | None:
        """About how many frames there are, if that can be told cheaply."""


class Photo(Source):
    is_sequence = False

    def frames(self) -> Iterator[LoadFrame]:
        yield partial(_load, self.path, 0, None)

    def length(self) -> int:
        return 1


class Video(Source):
    def frames(self) -> Iterator[LoadFrame]:
        for frame in read_video(self.path):
            yield partial(Frame, frame.pixels, frame.index, frame.time)

    def length(self) -> int | None:
        try:
            return count_frames(self.path)
        except InputError:  # reported when its turn comes
            return 0


@dataclass(frozen=True, eq=False)
class FrameFolder(Source):
    """A MOTChallenge sequence."""

    images: Sequence[Path]
    rate: float | None
    """Frames a second, if the sequence says."""

    def files(self) -> Sequence[Path]:
        return [*self.images, self.path / "seqinfo.ini", self.path / "gt" / "gt.txt"]

    def absolute(self) -> Self:
        return replace(super().absolute(), images=[image.absolute() for image in self.images])

    def frames(self) -> Iterator[LoadFrame]:
        for index, image in zip(self._indices(), self.images, strict=True):
            yield partial(_load, image, index, round(index / self.rate, 6) if self.rate else None)

    def length(self) -> int:
        return len(self.images)

    def _indices(self) -> Sequence[int]:
        """By the files' numbers, so that a missing file does not shift the frames after it."""
        numbers = sorted({int(image.stem) for image in self.images if image.stem.isdecimal()})
        if len(numbers) < len(self.images):
            return range(len(self.images))
        return [number - numbers[0] for number in numbers]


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

    def frames(self) -> Iterator[LoadFrame]:
        for frame in self.given:
            yield partial(Frame, frame.pixels, frame.index, frame.time)

    def length(self) -> None:
        return None


def _load(path: Path, index: int, time: float | None) -> Frame:
    return Frame(read_image(path), index, time)
