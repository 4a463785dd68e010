"""The stored counts in intervals of the local clock, and the outages between them."""

import csv
import io
import json
import math
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple, TextIO

import numpy as np

from passerby.arrays import Array, Floats, Integers
from passerby.database.file import QUARTER, meta
from passerby.database.records import Setup, Shape, Sums
from passerby.errors import InputError, UsageError
from passerby.survey.rows import HEADING, check_interval, edges
from passerby.survey.start_times import only_reading, parse_zone, spelt
from passerby.video.count_logs import DirectionColumns, name_cell
from passerby.video.intervals import GAP, Counts, Interval
from passerby.video.scene import Scene

MAX_ROWS = 5_000_000
UNSTORED_SECONDS = 4
"""A camera that is counting is stored up to about this long ago."""
_MILLISECONDS, _CAME, _WENT, _PEAK, _DWELL, _TIMED = range(len(Sums._fields))


class Outage(NamedTuple):
    camera: str
    start: float
    end: float | None
    cause: str


@dataclass(frozen=True)
class Table:
    zone: tzinfo
    edges: Sequence[float]
    shapes: Sequence[Shape]
    sums: Integers
    """(intervals, shapes, the fields of `Sums`). A shape was observed where any is above 0."""
    scenes: Mapping[str, Scene]
    """Each camera's latest."""

    def write(self, file: TextIO) -> None:
        """The columns of a survey, and `camera`. Rows that differ only in their times are spelt once."""
        times = [spelt(edge, self.zone) for edge in self.edges]
        spans = np.array([f"{start},{end}," for start, end in pairwise(times)], object)
        rows = np.empty((len(spans), len(self.shapes), 2), object)
        rows[..., 0] = spans[:, None]
        names = {camera: DirectionColumns(scene.lines) for camera, scene in self.scenes.items()}
        headings = max((own.headings for own in names.values()), default=[])
        for column, shape in enumerate(self.shapes):
            own = np.ascontiguousarray(self.sums[:, column])
            last = (shape.camera in names and names[shape.camera].cells(shape.kind, shape.name)) or [
                ""
            ] * len(headings)
            distinct, which = np.unique(own.view(f"V{own.strides[0]}")[:, 0], return_inverse=True)
            rows[:, column, 1] = np.array(
                list(_spelt(shape, last, distinct.view(np.int64).reshape(-1, own.shape[1]))), object
            )[which]
        csv.writer(file).writerow([*HEADING.split(","), "camera", *headings])
        for start in range(0, len(rows), 1000):
            file.write("".join(rows[start : start + 1000].ravel().tolist()))


def zone_of(database: sqlite3.Connection) -> tzinfo:
    return parse_zone(meta(database).get("timezone", "UTC"))


def midnight(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()


def moment(text: str, zone: tzinfo, is_end: bool = False) -> float:
    """From a local or an offset time. A date alone is its start, or as an end, the whole of it."""
    text = text.strip()
    try:
        given = datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{text}: give the year first, as in 2026-03-29 or '2026-03-29 08:00'.") from None
    if not 1971 <= given.year <= 2999:
        raise UsageError(f"{text}: no camera counted in the year {given.year}.")
    try:
        return (
            midnight(given.date() + timedelta(is_end), zone) if len(text) <= 10 else only_reading(given, zone)
        )
    except ValueError as error:
        raise UsageError(str(error)) from None


def table(database: sqlite3.Connection, first: float | None, last: float | None, seconds: float) -> Table:
    """The whole intervals that reach from the first time to the last: by default, all that was observed."""
    check_interval(seconds)
    zone = zone_of(database)
    start = database.execute("SELECT min(start) FROM observed").fetchone()[0] if first is None else first
    end = database.execute("SELECT max(end) FROM observed").fetchone()[0] if last is None else last
    if start is None or end is None:
        raise InputError("Nothing has been observed yet.")
    if start > end:
        raise UsageError(
            f"The range starts at {spelt(start, zone)}, which is after its end, {spelt(end, zone)}."
        )
    bounds = np.array(edges(start, max(end, start + 1), seconds, zone))
    numbered = {
        number: Shape(*rest)
        for number, *rest in database.execute("SELECT * FROM shapes ORDER BY camera, kind, id")
    }
    if len(bounds) * len(numbered) > MAX_ROWS:
        raise UsageError(f"That would be over {MAX_ROWS:,} rows. Take a shorter range or a longer interval.")
    sums = np.zeros((len(bounds) - 1, max(numbered, default=0) + 1, len(Sums._fields)), np.int64)
    if not (bounds % QUARTER).any():
        _add_quarters(database, bounds, sums)
    elif bounds[0] < (until := meta(database).get("rolled_up_until", 0)):
        raise UsageError(
            f"The events before {spelt(until, zone)} were rolled up. Start after that, "
            f"or give an interval that is a multiple of {QUARTER}."
        )
    else:
        _add_events(database, bounds, sums)
        _add_observed(database, bounds, numbered, sums)
    current = set(map(tuple, json.loads(meta(database).get("shapes", "[]"))))
    shown = [number for number, shape in numbered.items() if shape in current or sums[:, number].any()]
    never = sorted(Shape(*own) for own in current - set(numbered.values()))
    return Table(
        zone,
        bounds.tolist(),
        [*(numbered[number] for number in shown), *never],
        sums[:, shown + [0] * len(never)],
        {own.camera: Scene(**json.loads(own.scene)) for own in setups(database, start, end)},
    )


def table_between(database: sqlite3.Connection, first: str | None, last: str | None, seconds: float) -> Table:
    """`table`, for times as a user types them."""
    zone = zone_of(database)
    return table(
        database, moment(first, zone) if first else None, moment(last, zone, True) if last else None, seconds
    )


def setups(database: sqlite3.Connection, first: float, last: float) -> list[Setup]:
    """Those that were in force at some time between these, the latest last."""
    rows = database.execute(
        f"SELECT {', '.join(Setup._fields)} FROM observed JOIN setups ON setups.id = setup "
        "WHERE end >= ? AND start <= ? GROUP BY setup ORDER BY max(end)",
        (first, last),
    )
    return list(map(Setup._make, rows))


def outages(database: sqlite3.Connection, since: float, now: float) -> list[Outage]:
    """The gaps between each camera's stretches that began after that time, newest first."""
    rows = database.execute(
        "SELECT * FROM (SELECT camera, end, lead(start) OVER (PARTITION BY camera ORDER BY start) AS back, "
        "coalesce(ended_by, 'passerby was killed') FROM observed JOIN setups ON setups.id = setup "
        "WHERE end > ?) WHERE coalesce(back, ?) - end > ? ORDER BY end DESC",
        (since, now - UNSTORED_SECONDS, GAP),
    )
    return [Outage(*row) for row in rows]


def _add_quarters(database: sqlite3.Connection, bounds: Floats, sums: Integers) -> None:
    columns = "start", "shape", *Sums._fields
    # As text, a column comes several times faster than as Python's rows.
    joined = ", ".join(f"group_concat({name})" for name in columns)
    for start in np.arange(bounds[0], bounds[-1], step := 3000 * QUARTER).tolist():
        span = start, min(start + step, bounds[-1])
        texts = database.execute(
            f"SELECT {joined} FROM quarters WHERE start >= ? AND start < ?", span
        ).fetchone()
        if texts[0]:
            starts, shapes, *values = (np.fromstring(text, np.int64, sep=",") for text in texts)
            _add(sums, bounds, starts, shapes, dict(enumerate(values)))


def _add_events(database: sqlite3.Connection, bounds: Floats, sums: Integers) -> None:
    def columns(what: str, table: str, count: int) -> Floats:
        rows = database.execute(
            f"SELECT time, shape, {what} FROM {table} WHERE time >= ? AND time < ?", bounds[[0, -1]].tolist()
        )
        return np.array(rows.fetchall(), float).reshape(-1, 2 + count).T

    times, shapes, came, dwell, timed = columns(
        "event IN ('in', 'enter'), round(1000 * ifnull(dwell, 0)), dwell NOTNULL", "events", 3
    )
    _add(sums, bounds, times, shapes, {_CAME: came, _WENT: 1 - came, _DWELL: dwell, _TIMED: timed})
    times, shapes, people = columns("people", "presence", 1)
    _add(sums, bounds, times, shapes, {_PEAK: people})


def _add_observed(
    database: sqlite3.Connection, bounds: Floats, shapes: dict[int, Shape], sums: Integers
) -> None:
    """The seconds of each stretch, and the people who were already in a zone as an interval began."""
    rows = database.execute(
        "SELECT camera, scene, start, end, lines FROM observed JOIN setups ON setups.id = setup "
        "WHERE end > ? AND start < ?",
        bounds[[0, -1]].tolist(),
    )
    for camera, scene, start, end, has_lines in rows.fetchall():
        first, last = (
            max(bounds.searchsorted(start, "right") - 1, 0),
            min(bounds.searchsorted(end), len(sums)),
        )
        passed, drawn = (
            np.rint(1000 * np.diff(bounds[first : last + 1].clip(start, end))).astype(np.int64),
            json.loads(scene),
        )
        for number, (own, kind, name) in shapes.items():
            if (
                own == camera
                and (has_lines or kind == "zone")
                and any(each["name"] == name for each in drawn[f"{kind}s"])
            ):
                sums[first:last, number, _MILLISECONDS] += passed
                if kind == "zone":
                    peaks = sums[first:last, number, _PEAK]
                    np.maximum(peaks, _present(database, number, start, bounds[first:last]), out=peaks)


def _present(database: sqlite3.Connection, shape: int, since: float, moments: Floats) -> Integers:
    rows = database.execute(
        "SELECT time, people FROM presence WHERE shape = ? AND time >= ? AND time < ? ORDER BY time",
        (shape, max(since, moments.min(initial=math.inf) - 2 * QUARTER), moments.max(initial=0)),
    )
    times, people = np.array([(0, 0), *rows]).T
    return np.asarray(people[times.searchsorted(moments, "right") - 1], np.int64)


def _add(sums: Integers, bounds: Floats, times: Array, shapes: Array, fields: dict[int, Array]) -> None:
    places = (
        (bounds.searchsorted(times, "right") - 1) * sums.shape[1] + shapes.astype(np.int64)
    ) * sums.shape[2]
    for field, values in fields.items():
        (np.maximum if field == _PEAK else np.add).at(
            sums.reshape(-1), places + field, values.astype(np.int64)
        )


def _spelt(shape: Shape, last: Sequence[str], rows: Integers) -> Iterator[str]:
    """The rest of a line of CSV for each."""
    text, key, interval = io.StringIO(), (shape.kind, shape.name), Interval(0, 0)
    writer, name, camera = csv.writer(text), name_cell(shape.name), name_cell(shape.camera)
    for milliseconds, came, went, peak, dwell, timed in rows.tolist():
        interval.observed[shape.kind], interval.counts[key] = (
            milliseconds / 1000,
            Counts(came, went, peak, dwell / 1000, timed),
        )
        interval.framed = {shape.kind} if came or went or peak else set()
        writer.writerow(
            [shape.kind, name, interval.observed_cell(shape.kind), *interval.cells(key), camera, *last]
        )
    return iter(text.getvalue().splitlines(keepends=True))
