"""The detections of one image or frame, and what all result formats share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from passerby.boxes import Detections, as_boxes
from passerby.errors import InputError

BOX_DECIMALS = 2


@dataclass(frozen=True, eq=False)
class Result:
    source: str
    """The photo or sequence as the user named it; empty if read from a file that does not say."""
    frame: int
    time: float | None
    people: Detections
    image_id: int | None = None
    """The image's number in a COCO label file, where there is one."""


def as_saved(people: Detections) -> Detections:
    """Boxes to a hundredth of a pixel, as files hold them. Confidences keep every digit."""
    return Detections(as_boxes(people.xyxy).round(BOX_DECIMALS), people.confidence)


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


def detection_row(box: Sequence[Any], confidence: Any) -> list[float]:
    """x1, y1, x2, y2 and the confidence as checked numbers."""
    left, top, right, bottom = map(float, box)
    row = [left, top, right, bottom, float(confidence)]
    if not np.isfinite(row).all():
        raise ValueError("a number is not finite")
    if right < left or bottom < top:
        raise ValueError("a box has a negative width or height")
    return row


def corners(left: float, top: float, width: float, height: float) -> list[float]:
    """A box's corners, without the error that adding decimals in binary leaves."""
    return [round(edge, 9) for edge in (left, top, left + width, top + height)]


def result_from(key: Key, rows: Sequence[Sequence[float]]) -> Result:
    table = np.array(rows, dtype=np.float64).reshape(-1, 5)
    table = table[np.argsort(-table[:, 4], kind="stable")]
    return Result(key.source, key.frame, key.time, Detections(table[:, :4], table[:, 4]), key.image_id)


@contextmanager
def parsing(path: Path, place: str, expected: str) -> Iterator[None]:
    """Turn a failure to parse one record into a message that says where it is and what belongs there."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path}: {place} cannot be read ({cause}). Expected {expected}.") from error
