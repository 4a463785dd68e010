"""The detections of one image or frame, and what all result formats share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TextIO, TypeAlias

import numpy as np

from passerby.boxes import Detections, as_boxes
from passerby.errors import InputError
from passerby.media.video import seconds_of
from passerby.text import limits

Fault: TypeAlias = Literal["blank", "frozen", "time-lapse"]

BOX_DECIMALS = 2
UNTRACKED = -1
"""MOT's id for a box that belongs to no track."""
_LARGEST_ID = 2**53
"""Ids pass through float64, which is exact up to here."""


@dataclass(frozen=True, eq=False)
class Result:
    source: str
    """The photo or sequence as the user named it; empty if read from a file that does not say."""
    frame: int
    time: float | None
    people: Detections
    image_id: int | None = None
    """The image's number in a COCO label file, where there is one."""
    size: tuple[int, int] | None = None
    """The frame's width and height, where known."""
    pixel_aspect: float = 1.0
    shift: tuple[float, float] = (0, 0)
    """How far the camera's shaking has moved the picture, and these boxes with it, in x and y."""
    fault: Fault | None = None
    """Why the frame does not count. Of a time-lapse, only the crossings do not."""
    checks: Mapping[str, float] = field(default_factory=dict)
    """What it adds to the sums that say whether a count can be trusted."""

    @property
    def seconds(self) -> float:
        return seconds_of(self.frame, self.time)


def as_saved(people: Detections) -> Detections:
    """Boxes to a hundredth of a pixel, as files hold them. Confidences keep every digit."""
    return Detections(as_boxes(people.xyxy).round(BOX_DECIMALS), people.confidence, people.tracker_id)


def saved_ids(people: Detections) -> list[int | None]:
    """Each person's tracker id, or None for each if they are not tracked."""
    return [None] * len(people) if people.tracker_id is None else list(people.tracker_id.tolist())


class Writer(ABC):
    def __init__(self, file: TextIO) -> None:
        self._file = file

    @abstractmethod
    def write(self, result: Result) -> None:
        """Add one image's or frame's detections."""

    def _put(self, text: str) -> None:
        """One write for one result, so that an interruption leaves all of it or none."""
        self._file.write(text)
        self._file.flush()


class Key(NamedTuple):
    """A result without its people."""

    source: str
    frame: int
    time: float | None = None
    image_id: int | None = None
    size: tuple[int, int] | None = None


def frame_and_time(frame: Any, time: Any) -> tuple[int, float | None]:
    """Both as checked numbers. A record may leave out either."""
    index = float(frame or 0)
    if not (index.is_integer() and 0 <= index <= limits.FRAMES):
        raise ValueError(f"a frame is a whole number from 0 to {limits.FRAMES:,}, not {index:g}")
    seconds = None if time in (None, "") else float(time)
    if seconds is not None and not math.isfinite(seconds):
        raise ValueError("a time is not finite")
    return int(index), seconds


def detection_row(box: Sequence[Any], confidence: Any, tracker_id: Any = None) -> list[float]:
    """x1, y1, x2, y2, the confidence and the tracker id as checked numbers."""
    left, top, right, bottom = map(float, box)
    track = float(UNTRACKED if tracker_id in (None, "") else tracker_id)
    row = [left, top, right, bottom, float(confidence), track]
    if not all(map(math.isfinite, row)):
        raise ValueError("a number is missing, misspelt or not finite")
    if max(-left, -top, right, bottom) > limits.PIXELS:
        raise ValueError(f"a box reaches beyond {limits.PIXELS:,.0f} pixels")
    if right < left or bottom < top:
        raise ValueError("a box has a negative width or height")
    if not track.is_integer() or abs(track) >= _LARGEST_ID:
        raise ValueError(f"an id is a whole number of at most 15 digits, not {tracker_id}")
    return row


def corners(left: float, top: float, width: float, height: float) -> list[float]:
    """A box's corners, without the error that adding decimals in binary leaves."""
    return [round(edge, 9) for edge in (left, top, left + width, top + height)]


def result_from(key: Key, rows: Sequence[Sequence[float]]) -> Result:
    table = np.array(rows, dtype=np.float64).reshape(-1, 6)
    table = table[np.argsort(-table[:, 4], kind="stable")]
    ids = table[:, 5].astype(np.int64)
    # With nobody in a frame, only its size tells that it was tracked.
    tracked = (ids > UNTRACKED).all() if len(ids) else key.size is not None
    people = Detections(table[:, :4], table[:, 4], ids if tracked else None)
    return Result(key.source, key.frame, key.time, people, key.image_id, key.size)


@contextmanager
def parsing(path: Path, place: str, expected: str) -> Iterator[None]:
    """Turn a failure to parse one record into a message that says where it is and what belongs there."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else cause[:200]
        raise InputError(f"{path}: {place} cannot be read ({cause}). Expected {expected}.") from error
