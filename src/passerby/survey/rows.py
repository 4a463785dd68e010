"""Counts in intervals of the local clock, with the seconds that were observed in each."""

import csv
from bisect import bisect_right
from datetime import datetime, time, timedelta, tzinfo
from typing import TextIO

from passerby.errors import UsageError
from passerby.survey.start_times import readings, spelt
from passerby.video.count_logs import DirectionColumns, name_cell
from passerby.video.intervals import SLACK, Interval, IntervalTable, shapes_of
from passerby.video.scene import Scene

DAY = 86_400
MAX_INTERVALS = 200_000
HEADING = "start,end,kind,name,seconds_observed,in,out,peak_occupancy,mean_dwell"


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
    return every[bisect_right(every, first + SLACK) - 1 : bisect_right(every, last - SLACK) + 1]


class Rows:
    """Moments are seconds since 1970."""

    def __init__(self, scene: Scene, first: float, last: float, seconds: float, zone: tzinfo) -> None:
        self.shapes, self.zone, self.edges = shapes_of(scene), zone, edges(first, last, seconds, zone)
        self.lines, self._directions = scene.lines, DirectionColumns(scene.lines)
        self._ended: list[Interval] = []
        self.table = IntervalTable(scene, self.edges, first, self._ended.append)

    @property
    def intervals(self) -> list[Interval]:
        """All of them, once the table has been filled."""
        return [*self._ended, *self.table.finish()]

    def write(self, file: TextIO) -> None:
        table = csv.writer(file)
        table.writerow([*HEADING.split(","), *self._directions.headings])
        for interval in self.intervals:
            span = spelt(interval.start, self.zone), spelt(interval.end, self.zone)
            for kind, name in self.shapes:
                table.writerow(
                    [
                        *span,
                        kind,
                        name_cell(name),
                        interval.observed_cell(kind),
                        *interval.cells((kind, name)),
                        *self._directions.cells(kind, name),
                    ]
                )
