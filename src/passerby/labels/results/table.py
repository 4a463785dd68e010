"""CSV results: one row a person."""

import csv
import io
import re
from collections import defaultdict
from pathlib import Path
from typing import TextIO

from passerby.labels.results.result import (
    Key,
    Result,
    Writer,
    as_saved,
    detection_row,
    frame_and_time,
    parsing,
    result_from,
    saved_ids,
)
from passerby.labels.spreadsheet import SUMMARY, Table

_CORNERS = ("x1", "y1", "x2", "y2")
_HEADINGS = {
    "source": ("source",),
    "frame": ("frame", "frameid", "framenumber", "frameno"),
    "time": ("time", "seconds"),
    **{corner: (corner,) for corner in _CORNERS},
    "confidence": ("confidence", "conf", "score"),
    "id": ("id", "trackid", "trackerid"),
}
_HEADING = ",".join(_HEADINGS)

NOT_TEXT = re.compile(r"[=+\-@\s]|\d[\d.,:/eE%+\- ]*$")
"""What a spreadsheet takes for a formula, a number or a date."""


def source_cell(source: str) -> str:
    """With ./ in front, any path is text to a spreadsheet, and still the same path."""
    return f"./{source}" if _needs_prefix(source) else source


def _needs_prefix(source: str) -> bool:
    """A folder of frames may be called Total, like the row that a user adds at the foot."""
    return bool(NOT_TEXT.match(source) or SUMMARY.fullmatch(source))


class CsvWriter(Writer):
    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._put(_HEADING + "\r\n")

    def write(self, result: Result) -> None:
        source = source_cell(result.source)
        people = as_saved(result.people)
        text = io.StringIO()
        csv.writer(text).writerows(
            [source, result.frame, result.time, *box, confidence, tracker_id]
            for box, confidence, tracker_id in zip(
                people.xyxy.tolist(), people.confidence.tolist(), saved_ids(people), strict=True
            )
        )
        self._put(text.getvalue())


def read_csv(path: Path) -> list[Result]:
    rows = defaultdict(list)
    table = Table(path, _HEADINGS, [(name,) for name in ("source", *_CORNERS, "confidence")])
    for line, cells in table:
        if SUMMARY.fullmatch(cells["source"]):
            continue
        with parsing(path, f"line {line}", f"the columns {_HEADING}"):
            source = cells["source"]
            if source.startswith("./") and _needs_prefix(source[2:]):
                source = source[2:]
            numbers = {
                name: table.notation.number(cell) for name, cell in cells.items() if cell and name != "source"
            }
            key = Key(source, *frame_and_time(numbers.get("frame"), numbers.get("time")))
            box = [numbers[name] for name in _CORNERS]
            rows[key].append(detection_row(box, numbers["confidence"], numbers.get("id")))
    return [result_from(key, own) for key, own in rows.items()]
