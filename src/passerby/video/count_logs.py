"""The two CSV files of a count, each written as it goes: every event, and the counts in each interval."""

import csv
import math
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from statistics import median_low
from typing import TextIO

from passerby.labels.results import Result
from passerby.labels.results.table import NOT_TEXT, source_cell
from passerby.video.intervals import GAP, SLACK, Interval, IntervalTable, rounded, shapes_of
from passerby.video.scene import Scene
from passerby.video.shape_counters import Event

_TRUTH_OR_DATE = re.compile(
    r"(true|false|[\d ./-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ./-]*\d[\d ,./-]*"
    r"|\d[\d:]* ?[ap]m|[$(.][\d.,]+\)?)$",
    re.IGNORECASE,
)
_RECENT_STEPS = 50
_SLOWEST_STEP = 10.0
"""Seconds. Before any step is known, a longer one is taken for a gap and not for a time lapse."""


def name_cell(name: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run the name or convert it."""
    return f"'{name}" if NOT_TEXT.match(name) or _TRUTH_OR_DATE.match(name) else name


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


class IntervalLog(_Log):
    """A row for each line and zone in each interval, even where nothing happened."""

    def __init__(self, file: TextIO, scene: Scene, seconds: float, fps: float | None = None) -> None:
        """`fps` is what the frames were thinned to."""
        super().__init__(file, "source,start,end,kind,name,in,out,peak_occupancy,mean_dwell,seconds_observed")
        self._scene, self._length, self._least_step = scene, seconds, 1 / fps if fps else 0.0
        self._steps: deque[float] = deque(maxlen=_RECENT_STEPS)
        self._current: tuple[IntervalTable, Result] | None = None

    def write(self, result: Result, events: Sequence[Event], occupancy: Sequence[int]) -> None:
        """Add one frame, with the number of people in each zone."""
        time = result.seconds
        table, last = self._current or (self._start(result), result)
        if (covered := self._end_before_gap(last, result)) is not None:
            table.add([event for event in events if event.time < time], None)  # tracks that ended meanwhile
            table.advance(covered)
            table.advance(time, observed=False)
            events = [event for event in events if event.time >= time]
        table.add(events)
        table.add_frame(time, occupancy)
        self._current = table, result

    def finish(self, events: Sequence[Event]) -> None:
        """Write the sequence's last interval, which ends at its last frame."""
        if self._current:
            (table, last), self._current = self._current, None
            table.add(events)
            self._write(last.source, replace(table.finish(), end=last.seconds))

    def _start(self, result: Result) -> IntervalTable:
        self._steps.clear()
        first = math.floor((result.seconds + SLACK) / self._length)
        edges = (index * self._length for index in count(first))
        start = result.seconds if result.size else first * self._length
        return IntervalTable(self._scene, edges, start, partial(self._write, result.source))

    def _end_before_gap(self, last: Result, result: Result) -> float | None:
        """Where the footage ended, if some is missing between two frames."""
        # Results without a size leave out the frames with nobody in them, which were observed all the same.
        frames = 1 if result.size else max(result.frame - last.frame, 1)
        step = (result.seconds - last.seconds) / frames
        if step > GAP:
            usual = max(
                median_low(self._steps) if self._steps else min(step, _SLOWEST_STEP), self._least_step
            )
        else:
            usual = step
        self._steps.extend([step] * (step > 0))
        missing = (step - usual) * frames
        return result.seconds - missing if step - usual > GAP - SLACK else None

    def _write(self, source: str, interval: Interval) -> None:
        for kind, name in shapes_of(self._scene):
            place = source_cell(source), rounded(interval.start), rounded(interval.end), kind, name_cell(name)
            self._put(*place, *interval.cells((kind, name)), interval.observed_cell)
