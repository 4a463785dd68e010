"""Counts in intervals of the local clock, with the seconds that were observed in each."""

import csv
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import TextIO

from passerby.errors import UsageError
from passerby.survey.start_times import readings, spelt
from passerby.video.count_logs import Row, name_cell, shapes_of
from passerby.video.scene import Scene
from passerby.video.shape_counters import Event

DAY = 86_400
MAX_INTERVALS = 200_000
_HEADING = "start,end,kind,name,seconds_observed,in,out,peak_occupancy,mean_dwell"
_SLACK = 5e-4
"""Seconds. Times are good to a millisecond, so less than half of one is no footage."""


def check_interval(seconds: float) -> None:
    if seconds < 1 or seconds % 1 or DAY % seconds:
        raise UsageError(
            f"--interval {seconds:g}: by the clock, whole seconds that divide a day, such as 900."
        )


def check_span(first: float, last: float, seconds: float, zone: tzinfo) -> None:
    if (last - first) / seconds > MAX_INTERVALS:
        raise UsageError(
            f"From {spelt(first, zone)} to {spelt(last, zone)} there are over {MAX_INTERVALS:,} intervals. "
            "Leave out any file with a wrong date, or raise --interval."
        )


def edges(first: float, last: float, seconds: float, zone: tzinfo) -> list[float]:
    """The moments at which the clock shows a multiple of `seconds`, from the one before `first` to `last`."""
    check_span(first, last, seconds, zone)
    reach, moments = seconds + 7200, set()
    wall = datetime.combine(datetime.fromtimestamp(first - reach, zone), time())
    while (skipped := wall.replace(tzinfo=zone).timestamp()) < last + reach:
        moments.update(readings(wall, zone) or [skipped])
        wall += timedelta(seconds=seconds)
    every = sorted(moments)
    return every[bisect_right(every, first + _SLACK) - 1 : bisect_right(every, last - _SLACK) + 1]


class Rows:
    """Moments are seconds since 1970."""

    def __init__(self, scene: Scene, first: float, last: float, seconds: float, zone: tzinfo) -> None:
        self.shapes, self.zone = shapes_of(scene), zone
        self.edges = edges(first, last, seconds, zone)
        self.observed = [0.0] * (len(self.edges) - 1)
        self._rows: defaultdict[tuple[int, str, str], Row] = defaultdict(Row)

    def observe(self, start: float, end: float) -> None:
        for index in range(self._index(start), self._index(end) + 1):
            self.observed[index] += max(min(end, self.edges[index + 1]) - max(start, self.edges[index]), 0)

    def add(self, moment: float, event: Event) -> None:
        self._rows[self._index(moment), event.kind, event.name].add(event)

    def take_census(self, moment: float, zone: str, people: int) -> None:
        row = self._rows[self._index(moment), "zone", zone]
        row.peak = max(row.peak, people)

    def of(self, kind: str, name: str) -> Iterator[Row | None]:
        """One shape's row for each interval; None where there is no footage."""
        return (self._row(index, kind, name) for index in range(len(self.observed)))

    def write(self, file: TextIO) -> None:
        table = csv.writer(file)
        table.writerow(_HEADING.split(","))
        for index, span in enumerate(pairwise(spelt(edge, self.zone) for edge in self.edges)):
            for kind, name in self.shapes:
                row = self._row(index, kind, name)
                cells: Sequence[object] = row.cells(kind) if row else [None] * 4
                table.writerow(
                    [*span, kind, name_cell(name), f"{round(self.observed[index], 3):.10g}", *cells]
                )

    def _row(self, index: int, kind: str, name: str) -> Row | None:
        return self._rows.get((index, kind, name), Row()) if self.observed[index] > _SLACK else None

    def _index(self, moment: float) -> int:
        return min(max(bisect_right(self.edges, moment + _SLACK) - 1, 0), len(self.observed) - 1)
