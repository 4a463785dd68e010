"""CSV results: one row a person."""

import csv
import io
import re
from collections import defaultdict
from pathlib import Path
from typing import TextIO

from passerby.errors import InputError
from passerby.labels.results.result import (
    Key,
    Result,
    Writer,
    as_saved,
    detection_row,
    parsing,
    result_from,
    saved_ids,
)
from passerby.labels.text import read_text

_CORNERS = ("x1", "y1", "x2", "y2")
_HEADING = ",".join(("source", "frame", "time", *_CORNERS, "confidence", "id"))

NOT_TEXT = re.compile(r"[=+\-@\s]|\d[\d.,:/eE%+\- ]*$")
"""What a spreadsheet takes for a formula, a number or a date."""


def source_cell(source: str) -> str:
    """With ./ in front, any path is text to a spreadsheet, and still the same path."""
    return f"./{source}" if NOT_TEXT.match(source) else source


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
    reader = csv.DictReader(io.StringIO(read_text(path), newline=""))
    try:
        for record in reader:
            with parsing(path, f"line {reader.line_num}", f"the columns {_HEADING}, with commas between"):
                source, time = record["source"], record.get("time")
                if source.startswith("./") and NOT_TEXT.match(source[2:]):
                    source = source[2:]
                key = Key(source, int(record.get("frame") or 0), float(time) if time else None)
                box = [record[name] for name in _CORNERS]
                rows[key].append(detection_row(box, record["confidence"], record.get("id")))
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV ({error}).") from error
    return [result_from(key, own) for key, own in rows.items()]
