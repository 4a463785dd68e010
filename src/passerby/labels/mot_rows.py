"""The rows of a MOT file, of labels or of results. Columns go by position, so each row's shape is checked."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from passerby.errors import InputError
from passerby.labels.rows import Row, read_rows
from passerby.labels.spreadsheet import TITLE_LINES, plain_heading
from passerby.text import limits

_LAYOUT = "Rows are frame, id, left, top, width, height"
_BOX_END = 6
_COLUMNS = 10
_SPELLINGS = (
    "frame frameid framenumber",
    "id trackid objectid",
    "left bbleft x x1 xmin",
    "top bbtop y y1 ymin",
    "width bbwidth w",
    "height bbheight h",
    "conf confidence score",
    "class classid x",
    "visibility y",
)
_PLACES = [set(names.split()) for names in _SPELLINGS]
_NEVER = {"x2", "y2", "xmax", "ymax", "right", "bottom", "cx", "cy", "xcenter", "ycenter"}
_KNOWN = _NEVER.union(*_PLACES)
_PADDED = re.compile(r"0\d+")


def read_mot_rows(path: Path) -> Iterator[tuple[int, int, list[float]]]:
    """Each row's line number, its frame counted from 0, and its numbers, with NaN for a damaged box."""
    first: Row | None = None
    title: Row | None = None
    names: list[str] = []
    for row in read_rows(path):
        if any(map(math.isnan, row.numbers)):
            if len(_KNOWN.intersection(heading := list(map(plain_heading, row.cells)))) >= 3:
                _check_heading(path, row.line, names := heading)
                continue
            if row.cells[0].startswith("#"):
                continue
            if first is None and row.line <= TITLE_LINES and sum(map(math.isfinite, row.numbers)) < 4:
                title = title or row
                continue
            row = _without_remarks(row)
        frame = row.numbers[0]
        if not (frame.is_integer() and 1 <= frame <= limits.FRAMES):
            raise InputError(
                f"{path}: line {row.line} starts with {row.cells[0][:40]!r}, not a frame number. Frames "
                f"count from 1, up to {limits.FRAMES:,}. {_LAYOUT}."
            )
        if len(row.numbers) >= _BOX_END:
            first = first or row
            _check_shape(path, row, first)
        # A tenth column would make the class pass for MOT15's position on the ground.
        yield row.line, int(frame) - 1, row.numbers[:9] if "visibility" in names else row.numbers
    if title and not first and not names:
        raise InputError(f"{path}: line {title.line} is not a row of numbers, nor is any other. {_LAYOUT}.")


def _check_heading(path: Path, line: int, names: list[str]) -> None:
    for index, name in enumerate(names):
        if name in _KNOWN and not (index < len(_PLACES) and name in _PLACES[index]):
            raise InputError(
                f"{path}: line {line} heads column {index + 1} {name!r}, which MOT does not have there. "
                f"{_LAYOUT}, confidence, class, visibility."
            )


def _without_remarks(row: Row) -> Row:
    end = len(row.cells)
    while end > _BOX_END + 1 and math.isnan(row.numbers[end - 1]) and not row.cells[end - 1][:1].isdigit():
        end -= 1
    return row._replace(cells=row.cells[:end], numbers=row.numbers[:end])


def _check_shape(path: Path, row: Row, first: Row) -> None:
    count = len(row.numbers)
    if count != len(first.numbers):
        raise InputError(
            f"{path}: line {row.line} has {count} columns, but line {first.line} has {len(first.numbers)}. "
            "Give every row the same columns, and write decimals with a point."
        )
    if row.may_be_split and (count > _COLUMNS or any(map(_PADDED.fullmatch, row.cells[3::2]))):
        raise InputError(
            f"{path}: line {row.line} seems to have commas both between numbers and within them. "
            "Write decimals with a point."
        )
    for index in range(_BOX_END, min(count, 9)):
        if math.isnan(row.numbers[index]):
            raise InputError(
                f"{path}: line {row.line} has {row.cells[index][:40]!r} in column {index + 1}. "
                "Write a number there, with a point for decimals."
            )
