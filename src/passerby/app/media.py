"""The photo, video or stream that is open, and its frames as JPEG, which any browser shows."""

import re
import secrets
import threading
import zlib
from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import chain, islice, takewhile
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from PIL import Image

from passerby.arrays import Array, Pixels
from passerby.boxes import widened
from passerby.errors import InputError
from passerby.media.decoding import decode_from
from passerby.media.orientation import from_degrees
from passerby.media.sources import LoadFrame, Source, loaded
from passerby.media.video import Frame

MAX_FRAMES, MAX_BYTES = 108_000, 8 * 10**9
"""An hour at 30 frames a second, and the most disk that its pictures may take."""
VIDEO_SIDE, PHOTO_SIDE = 1280, 2560
"""The longer side of what is shown. A stream is kept whole, since it cannot be read again."""
SEEK_SLACK = 1.0


class _Kept(NamedTuple):
    number: int
    time: float | None
    pixel_aspect: float
    checksum: int
    offset: int
    length: int


class Reel:
    """Frames in the order that they came, in a file that has no name and goes when nothing uses it."""

    def __init__(self, folder: Path, side: int | None) -> None:
        self.name = secrets.token_hex(4)
        self.kept: list[_Kept] = []
        self._file, self._side = TemporaryFile(dir=folder), side  # noqa: SIM115
        self._lock = threading.Lock()

    def __del__(self) -> None:
        self._file.close()

    def keep(self, position: int, frame: Frame) -> Frame:
        """A frame that an earlier pass kept is not encoded again."""
        if position == len(self.kept):
            image, jpeg = Image.fromarray(frame.pixels), BytesIO()
            if self._side:
                image.thumbnail((self._side, self._side), Image.Resampling.BILINEAR, reducing_gap=1)
            image.save(jpeg, "JPEG", quality=82 if self._side else 92)
            with self._lock:
                if position >= MAX_FRAMES or (end := self._file.seek(0, 2)) > MAX_BYTES:
                    raise InputError(
                        f"Stopped after {position:,} frames, which is all that the app holds. "
                        "Save the scene, and run `passerby count` for the rest."
                    )
                if position == len(self.kept):
                    length = self._file.write(jpeg.getbuffer())
                    self.kept.append(
                        _Kept(
                            frame.index, frame.time, frame.pixel_aspect, _checksum(frame.pixels), end, length
                        )
                    )
        return frame

    def position_of(self, number: int) -> int:
        """Of the frame with this number. A stream's numbers count the dropped frames too."""
        return bisect_left(self.kept, number, key=lambda own: own.number)

    def jpeg(self, position: int) -> bytes:
        with self._lock:
            self._file.seek(self.kept[position].offset)
            return self._file.read(self.kept[position].length)

    def frame(self, position: int) -> Frame:
        kept = self.kept[position]
        return Frame(
            np.asarray(Image.open(BytesIO(self.jpeg(position)))),
            kept.number,
            kept.time,
            pixel_aspect=kept.pixel_aspect,
        )


@dataclass(frozen=True, eq=False)
class _Replay(Source):
    reel: Reel

    def _stored_frames(self) -> Iterator[LoadFrame]:
        return (partial(self.reel.frame, position) for position in range(self.length()))

    def _stored_from(self, index: int) -> Iterator[LoadFrame]:
        return islice(self._stored_frames(), self.reel.position_of(index), None)

    def length(self) -> int:
        return len(self.reel.kept)


@dataclass(frozen=True, eq=False)
class _Named(Source):
    """An upload under the user's name for it, so that no message or result holds the server's path."""

    stored: Source

    def _stored_frames(self) -> Iterator[LoadFrame]:
        return self._stored_from(0)

    def _stored_from(self, index: int) -> Generator[LoadFrame, None, None]:
        with self._renaming():
            yield from map(loaded, self.stored.read(index))

    def length(self) -> int | None:
        return self.stored.length()

    @contextmanager
    def _renaming(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(str(error).replace(self.stored.name, self.name)) from None


class Media:
    def __init__(
        self, stored: Source, name: str, folder: Path, rotate: int = 0, source_fps: float | None = None
    ) -> None:
        """InputError if it gives no picture."""
        self.stored, self.name, self._folder = stored, name, folder
        self.kind = "stream" if stored.is_live else "video" if stored.is_sequence else "photo"
        named = stored if stored.is_live else _Named(Path(name), Path(name), stored)
        self._source = named.corrected(rotate, source_fps)
        with closing(self._source.read()) as frames:
            first = next(frames)
        self.size, self.pixel_aspect, self.stretch = first.size, first.pixel_aspect, first.stretch
        self.reel = Reel(folder, {"video": VIDEO_SIDE, "photo": PHOTO_SIDE}.get(self.kind))

    @property
    def stem(self) -> str:
        """For the names of downloads."""
        return re.sub(
            r"[^\w. -]", "_", Path(self.stored.short_path if self.kind == "stream" else self.name).stem
        )[:80]

    def corrected(self, rotate: int, source_fps: float | None) -> "Media":
        if (rotate, source_fps) == (self._source.rotate, self._source.source_fps):
            return self
        return Media(self.stored, self.name, self._folder, rotate, source_fps)

    def source(self, live: bool = False) -> Source:
        """Of a stream: what was seen of it, or with `live`, a new connection in place of that."""
        if not self.stored.is_live:
            return self._source
        if not live:
            return _Replay(self.stored.short_path, self.stored.short_path, self.reel)
        self.reel = Reel(self._folder, None)
        return self._source

    def squared(self, position: int, box: Array) -> tuple[Pixels, Array]:
        """A frame and a box in it, with square pixels."""
        frame = Frame(self.pixels(position), 0, None, pixel_aspect=self.pixel_aspect)
        return frame.squared().pixels, widened(box, self.stretch)

    def pixels(self, position: int) -> Pixels:
        """As the detector saw them. Seeking is inexact in some formats, so a checksum finds the frame."""
        if self.kind == "stream":
            return self.reel.frame(position).pixels
        kept = self.reel.kept[position]
        every = (frame.pixels for frame in self._source.read())
        time, turn = 0 if self._source.source_fps else kept.time or 0, from_degrees(self._source.rotate)
        sought = decode_from(self.stored.path, time - SEEK_SLACK) if time else ()
        near = (
            turn.apply(pixels) for pixels, *_ in takewhile(lambda own: own[1] <= time + SEEK_SLACK, sought)
        )
        return next(pixels for pixels in chain(near, every) if _checksum(pixels) == kept.checksum)


def _checksum(pixels: Pixels) -> int:
    return zlib.crc32(np.ascontiguousarray(pixels).data)
