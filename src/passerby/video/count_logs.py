"""The two CSV files of a count, each written as it goes: every event, and the counts in each interval."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import ClassVar, TextIO

from passerby.labels.results import Result
from passerby.labels.results.table import NOT_TEXT, source_cell
from passerby.video.intervals import SLACK, Gaps, Interval, IntervalTable, rounded, shapes_of
from passerby.video.scene import Line, Scene
from passerby.video.shape_counters import Event

_TRUTH_OR_DATE = re.compile(
    r"(true|false|[\d ./-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ./-]*\d[\d ,./-]*"
    r"|\d[\d:]* ?[ap]m|[$(.][\d.,]+\)?)$",
    re.IGNORECASE,
)


def name_cell(name: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run the name or convert it."""
    return f"'{name}" if NOT_TEXT.match(name) or _TRUTH_OR_DATE.match(name) else name


class DirectionColumns:
    """The last two columns of a table, which it has only if some line's directions have names."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._names = {("line", line.name): line.directions for line in lines if line.directions}
        self.headings = ["in_name", "out_name"] if self._names else []

    def cells(self, kind: str, name: str) -> list[str]:
        return list(map(name_cell, self._names.get((kind, name), [""] * len(self.headings))))


class _Log:
    HEADING: ClassVar[str]

    def __init__(self, file: TextIO, scene: Scene) -> None:
        """A file that is being added to has its heading already."""
        self._file, self._directions = file, DirectionColumns(scene.lines)
        if not (file.seekable() and file.tell()):
            self._put(*self.heading(scene).split(","))

    @classmethod
    def heading(cls, scene: Scene) -> str:
        return ",".join([cls.HEADING, *DirectionColumns(scene.lines).headings])

    def _put(self, *cells: object) -> None:
        csv.writer(self._file).writerow(cells)
        self._file.flush()


class EventLog(_Log):
    """In order of time. So an event waits while somebody who vanished may yet have an earlier one."""

    HEADING = "source,time,kind,name,event,id,dwell"

    def __init__(self, file: TextIO, scene: Scene, clock: Callable[[float], object] = rounded) -> None:
        """`clock` spells an event's time."""
        super().__init__(file, scene)
        self._clock, self._waiting = clock, list[tuple[str, Event]]()

    def write(self, source: str, events: Sequence[Event], settled: float = math.inf) -> None:
        """`settled` is the counter's."""
        if events:
            self._waiting = sorted(
                [*self._waiting, *((source, each) for each in events)], key=lambda pair: pair[1].time
            )
        while self._waiting and self._waiting[0][1].time <= settled:
            source, event = self._waiting.pop(0)
            place = source_cell(source), self._clock(event.time), event.kind, name_cell(event.name)
            self._put(
                *place,
                event.action,
                event.tracker_id,
                rounded(event.dwell),
                *self._directions.cells(event.kind, event.name),
            )


class IntervalLog(_Log):
    """A row for each line and zone in each interval, even where nothing happened."""

    HEADING = "source,start,end,kind,name,in,out,peak_occupancy,mean_dwell,seconds_observed"

    def __init__(self, file: TextIO, scene: Scene, seconds: float, fps: float | None = None) -> None:
        """`fps` is what the frames were thinned to."""
        super().__init__(file, scene)
        self._scene, self._length, self._fps = scene, seconds, fps
        self._current: tuple[IntervalTable, Result] | None = None

    def write(self, result: Result, events: Sequence[Event], occupancy: Sequence[int]) -> None:
        """Add one frame, with the number of people in each zone."""
        time = result.seconds
        table, last = self._current or (self._start(result), result)
        # Results without a size leave out the frames with nobody in them, which were observed all the same.
        frames = 1 if result.size else max(result.frame - last.frame, 1)
        if missing := frames * self._gaps.missing((time - last.seconds) / frames):
            table.advance(time - missing)
            table.advance(time, observed=False)
        table.add_frame(time, events, occupancy, result.fault)
        self._current = table, result

    def finish(self, events: Sequence[Event]) -> None:
        """Write the sequence's last intervals, which end at its last frame."""
        if self._current:
            (table, last), self._current = self._current, None
            table.add(events)
            for interval in table.finish():
                self._write(last.source, replace(interval, end=min(interval.end, last.seconds)))

    def _start(self, result: Result) -> IntervalTable:
        self._gaps, first = Gaps(self._fps), math.floor((result.seconds + SLACK) / self._length)
        edges = (index * self._length for index in count(first))
        start = result.seconds if result.size else first * self._length
        return IntervalTable(self._scene, edges, start, partial(self._write, result.source))

    def _write(self, source: str, interval: Interval) -> None:
        for kind, name in shapes_of(self._scene):
            place = source_cell(source), rounded(interval.start), rounded(interval.end), kind, name_cell(name)
            self._put(
                *place,
                *interval.cells((kind, name)),
                interval.observed_cell(kind),
                *self._directions.cells(kind, name),
            )
