"""The two CSV files of a count, each written as it goes: every event, and the counts in each interval."""

import csv
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TextIO

from passerby.labels.results.table import NOT_TEXT, source_cell
from passerby.video.scene import Scene
from passerby.video.shape_counters import Event

_TRUTH_OR_DATE = re.compile(
    r"(true|false|[\d ./-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ./-]*\d[\d ,./-]*"
    r"|\d[\d:]* ?[ap]m|[$(.][\d.,]+\)?)$",
    re.IGNORECASE,
)


def name_cell(name: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run the name or convert it."""
    return f"'{name}" if NOT_TEXT.match(name) or _TRUTH_OR_DATE.match(name) else name


def rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


class _Log:
    def __init__(self, file: TextIO, heading: str) -> None:
        self._file = file
        self._put(*heading.split(","))

    def _put(self, *cells: object) -> None:
        csv.writer(self._file).writerow(cells)
        self._file.flush()


class EventLog(_Log):
    def __init__(self, file: TextIO, clock: Callable[[float], object] = rounded) -> None:
        """`clock` spells an event's time."""
        super().__init__(file, "source,time,kind,name,event,id,dwell")
        self._clock = clock

    def write(self, source: str, events: Sequence[Event]) -> None:
        for event in events:
            place = source_cell(source), self._clock(event.time), event.kind, name_cell(event.name)
            self._put(*place, event.action, event.tracker_id, rounded(event.dwell))


@dataclass
class Row:
    """What happened at one line or zone in one interval."""

    came: int = 0
    went: int = 0
    peak: int = 0
    dwell: float = 0.0

    def add(self, event: Event) -> None:
        self.came += event.action in ("in", "enter")
        self.went += event.action not in ("in", "enter")
        self.dwell += event.dwell or 0.0

    def cells(self, kind: str) -> tuple[object, ...]:
        """Under the headings in, out, peak_occupancy and mean_dwell."""
        dwell = rounded(self.dwell / self.went) if self.went else None
        return self.came, self.went, *((self.peak, dwell) if kind == "zone" else (None, None))


def shapes_of(scene: Scene) -> list[tuple[str, str]]:
    """The kind and name of all that is counted."""
    return [*(("line", line.name) for line in scene.lines), *(("zone", zone.name) for zone in scene.zones)]


class IntervalLog(_Log):
    """A row for each line and zone in each interval, even where nothing happened."""

    def __init__(self, file: TextIO, scene: Scene, seconds: float) -> None:
        super().__init__(file, "source,start,end,kind,name,in,out,peak_occupancy,mean_dwell")
        self._length = seconds
        self._zones = [("zone", zone.name) for zone in scene.zones]
        self._rows = {key: Row() for key in shapes_of(scene)}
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
            self._rows[event.kind, event.name].add(event)

    def _advance(self, source: str, time: float) -> None:
        index = math.floor(round(time / self._length, 9))
        if self._index is None:
            self._index = index
        while self._index < index:
            self._flush(source, self._index * self._length, (self._index + 1) * self._length)
            self._index += 1

    def _flush(self, source: str, start: float, end: float) -> None:
        rows, self._rows = self._rows, {key: Row() for key in self._rows}
        for (kind, name), row in rows.items():
            place = source_cell(source), rounded(start), rounded(end), kind, name_cell(name)
            self._put(*place, *row.cells(kind))
