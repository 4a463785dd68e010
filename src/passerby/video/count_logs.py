"""The two CSV files of a count, each written as it goes: every event, and the counts in each interval."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TextIO

from passerby.labels.results.table import NOT_TEXT, source_cell
from passerby.video.scene import Scene
from passerby.video.tallies import Event

_TRUTH_OR_DATE = re.compile(
    r"(true|false|[\d ./-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ./-]*\d[\d ,./-]*"
    r"|\d[\d:]* ?[ap]m|[$(.][\d.,]+\)?)$",
    re.IGNORECASE,
)


def _name_cell(name: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run the name or convert it."""
    return f"'{name}" if NOT_TEXT.match(name) or _TRUTH_OR_DATE.match(name) else name


def _seconds(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


class _Log:
    def __init__(self, file: TextIO, heading: str) -> None:
        self._file = file
        self._put(*heading.split(","))

    def _put(self, *cells: object) -> None:
        csv.writer(self._file).writerow(cells)
        self._file.flush()


class EventLog(_Log):
    def __init__(self, file: TextIO) -> None:
        super().__init__(file, "source,time,kind,name,event,id,dwell")

    def write(self, source: str, events: Sequence[Event]) -> None:
        for event in events:
            place = source_cell(source), _seconds(event.time), event.kind, _name_cell(event.name)
            self._put(*place, event.action, event.tracker_id, _seconds(event.dwell))


@dataclass
class _Row:
    came: int = 0
    went: int = 0
    peak: int = 0
    dwell: float = 0.0


class IntervalLog(_Log):
    """A row for each line and zone in each interval, even where nothing happened."""

    def __init__(self, file: TextIO, scene: Scene, seconds: float) -> None:
        super().__init__(file, "source,start,end,kind,name,in,out,peak_occupancy,mean_dwell")
        self._length = seconds
        self._zones = [("zone", zone.name) for zone in scene.zones]
        self._rows = {key: _Row() for key in [*(("line", line.name) for line in scene.lines), *self._zones]}
        self._index: int | None = None
        self._time = 0.0

    def write(self, source: str, time: float, events: Sequence[Event], occupancy: Sequence[int]) -> None:
        """Add one frame, with the number of people in each zone."""
        self._add(source, events)
        self._advance(source, time)
        self._time = time
        for key, people in zip(self._zones, occupancy, strict=True):
            self._rows[key].peak = max(self._rows[key].peak, people)

    def finish(self, source: str, events: Sequence[Event]) -> None:
        """Write the sequence's last interval, which ends at its last frame."""
        self._add(source, events)
        if self._index is not None:
            self._flush(source, self._index * self._length, self._time)
        self._index = None

    def _add(self, source: str, events: Sequence[Event]) -> None:
        for event in events:
            self._advance(source, event.time)
            row = self._rows[event.kind, event.name]
            row.came += event.action in ("in", "enter")
            row.went += event.action not in ("in", "enter")
            row.dwell += event.dwell or 0.0

    def _advance(self, source: str, time: float) -> None:
        index = math.floor(round(time / self._length, 9))
        if self._index is None:
            self._index = index
        while self._index < index:
            self._flush(source, self._index * self._length, (self._index + 1) * self._length)
            self._index += 1

    def _flush(self, source: str, start: float, end: float) -> None:
        rows, self._rows = self._rows, {key: _Row() for key in self._rows}
        for (kind, name), row in rows.items():
            dwell = _seconds(row.dwell / row.went) if row.went else None
            place = source_cell(source), _seconds(start), _seconds(end), kind, _name_cell(name)
            self._put(*place, row.came, row.went, *((row.peak, dwell) if kind == "zone" else (None, None)))
