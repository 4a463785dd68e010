"""Counts that someone made by hand for a few intervals, to check ours against."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

from passerby.errors import InputError
from passerby.labels.dates import Moment, Order, order_shown, read_moment
from passerby.labels.spreadsheet import SUMMARY, Table
from passerby.text import limits
from passerby.text.numbers import whole_number

_HEADINGS = {
    "date": ("date", "startdate", "day"),
    "start": ("start", "starttime", "from", "begin", "time", "datetime", "timestamp", "interval", "period"),
    "end": ("end", "endtime", "to", "until", "finish", "stop"),
    "kind": ("kind",),
    "name": ("name", "line", "linename"),
    "in": ("in", "incount", "countin", "inbound", "entering", "entries"),
    "out": ("out", "outcount", "countout", "outbound", "leaving", "exiting", "exits"),
}
_NOT_COUNTED = ("", "na", "n/a", "#n/a", "nan", "null", "none")
_SPAN = re.compile(
    r"(.*[\dm.])( ?[\N{EN DASH}\N{EM DASH}] ?| to | - |-)(\d\d?[:.]\d\d[ apm.]*)", re.IGNORECASE
)
_LONGEST_MOMENT = 80
_HALF_A_DAY = timedelta(hours=12)
_PAST_MIDNIGHT = timedelta(hours=18)
"""A step back this long is the next day. A shorter one may be the next line's rows."""
_EXAMPLE = "Write it as 2026-03-29 08:00."


@dataclass(frozen=True)
class ManualTally:
    line: int
    """In the file, from 1."""
    start: datetime
    """Naive if the file gives no offset."""
    end: datetime | None
    name: str | None
    """The counting line's name, if the file gives names."""
    came: int | None
    went: int | None


class _Row(NamedTuple):
    """A row whose dates are still text, as their order may depend on the other rows."""

    path: Path
    line: int
    cells: dict[str, str]
    """A blank date is filled in from the row above."""
    dated: bool

    def fault(self, column: str, cause: str) -> InputError:
        value = self.cells.get(column, "")[:_LONGEST_MOMENT]
        return InputError(f"{self.path}: line {self.line}: {column} {value!r} {cause}")

    def moment(self, column: str, order: Order, days: Collection[date]) -> Moment:
        """With a day if the column is the date, and otherwise with a time."""
        text, years = self.cells[column], {day.year for day in days}
        moment = read_moment(text, order, years.pop() if len(years) == 1 else None)
        if order_shown(text) not in (None, order):
            raise self.fault(column, f"is not a date in the order {order}. {_EXAMPLE}")
        if (moment.day if column == "date" else moment.since_midnight) is None:
            raise self.fault(
                column, f"is not a {'date' if column == 'date' else 'date and time'}. {_EXAMPLE}"
            )
        return moment


def read_tallies(path: Path, dates: Order | None = None, days: Collection[date] = ()) -> list[ManualTally]:
    """The rows that hold a count, in the file's order.

    A date such as 01/02/2026 is read as `dates` says, or as the file's other dates are, or in the one way
    that puts the rows on `days`, the days that the footage covers.
    """
    rows, days = _rows(path), set(days)
    counted = [row for row in rows if any(_count(row, column) is not None for column in ("in", "out"))]
    if not counted:
        raise InputError(f"{path}: no row has a count. Fill in the columns in and out, and save it as CSV.")
    if any(row.cells.get("name") for row in counted):
        for row in counted:
            if not row.cells["name"]:
                raise row.fault("name", "is blank. Name the line in every row.")
    if order := dates or _order_in(rows):
        return _tallies(counted, order, days)
    readings = _tallies(counted, "dmy", days), _tallies(counted, "mdy", days)
    differing = [row for row, one, other in zip(counted, *readings, strict=True) if one != other]
    if not differing:
        return readings[0]
    for enough in (all, any):
        fitting = [each for each in readings if enough(tally.start.date() in days for tally in each)]
        if len(fitting) == 1:
            return fitting[0]
    raise differing[0].fault(
        "date" if differing[0].cells["date"] else "start",
        "may have the day or the month first. Say which with --tally-dates dmy or --tally-dates mdy.",
    )


def _rows(path: Path) -> list[_Row]:
    table = Table(path, _HEADINGS, [("start", "date"), ("in", "out")], limits.TALLY_BYTES, limits.TALLY_ROWS)
    rows, above = [], ""
    for line, cells in table:
        if "start" not in cells:
            cells["start"] = cells.pop("date")
        day, start, end = when = [cells.get(column, "") for column in ("date", "start", "end")]
        if cells.get("kind", "").casefold() == "zone" or any(map(SUMMARY.match, when)):
            continue
        if not any(when) and SUMMARY.match(cells.get("name", "")):
            continue
        above = day or above
        rows.append(_Row(path, line, cells | {"date": above, "start": start, "end": end}, bool(day)))
        if not end:
            _split_span(rows[-1])
    _check_unread(path, table.unknown(), rows)
    return rows


def _check_unread(path: Path, columns: dict[str, list[str]], rows: Sequence[_Row]) -> None:
    """A date or an end is never assumed where a column under another heading seems to give it."""
    lacks_date = not any(row.cells["date"] or read_moment(row.cells["start"]).day for row in rows)
    lacks_end = not any(row.cells["end"] for row in rows)
    bare_times = any(row.cells["start"].isdigit() for row in rows)
    for heading, cells in columns.items():
        first = next((cell for cell in cells if any(map(str.isdigit, cell))), "")[:_LONGEST_MOMENT]
        day, clock, _ = read_moment(first, year=2000)
        if lacks_date and day:
            wanted = "date"
        elif lacks_end and clock is not None and (bare_times or not first.isdigit()):
            wanted = "end"
        else:
            continue
        raise InputError(
            f"{path}: the column {heading!r} holds {first!r}, but is not read. "
            f"If that is a tally's {wanted}, head the column {wanted}. If not, remove it."
        )


def _split_span(row: _Row) -> None:
    """Turn a start such as 08:00-08:15 into a start and an end."""
    if not (match := _SPAN.fullmatch(" ".join(row.cells["start"][:_LONGEST_MOMENT].split()))):
        return
    (day, start, _), (_, end, _) = read_moment(match[1], year=2000), read_moment(match[3])
    if start is None or end is None:
        return
    if day and match[2] == "-" and re.fullmatch(r"[01]\d:(00|30|45)", match[3]):  # an offset from UTC, too
        if re.search(r"\dT|:\d\d:", match[1]) or not timedelta(0) < end - start <= timedelta(hours=1):
            return
        raise row.fault("start", "may end in a time or in an offset. Give the end a column of its own.")
    if "m" in match[3].lower() and not match[1].lower().endswith(("m", "m.")):
        raise row.fault("start", "has am or pm on only one time. Put it on both.")
    row.cells.update(start=match[1], end=match[3])


def _count(row: _Row, column: str) -> int | None:
    text = row.cells.get(column, "")
    if text.casefold() in _NOT_COUNTED:
        return None
    try:
        count = whole_number(text)
    except ValueError as error:
        raise InputError(
            f"{row.path}: line {row.line}: {column} {error}. Give 0 for nobody, or a blank for not counted."
        ) from None
    if not 0 <= count < 10**9:
        raise row.fault(column, "is not a number of people. Give 0 for nobody, or a blank for not counted.")
    return count


def _order_in(rows: Sequence[_Row]) -> Order | None:
    shown: dict[Order, str] = {}
    for row in rows:
        for text in (row.cells[column] for column in ("date", "start", "end")):
            if order := order_shown(text):
                shown.setdefault(order, f"line {row.line}: {text!r}")
    if len(shown) > 1:
        raise InputError(
            f"{rows[0].path}: {shown['dmy']} has the day first, but {shown['mdy']} has the month first. "
            "Write every date as 2026-03-29."
        )
    return next(iter(shown), None)


def _tallies(rows: Sequence[_Row], order: Order, days: Collection[date]) -> list[ManualTally]:
    tallies: list[ManualTally] = []
    for row in rows:
        start = _start(row, order, days)
        previous = tallies[-1].start if tallies else start
        is_dated = row.dated or read_moment(row.cells["start"], year=2000).day
        if not is_dated and previous.replace(tzinfo=None) - start.replace(tzinfo=None) > _PAST_MIDNIGHT:
            raise row.fault("start", "has no date, and seems to be past midnight. Give the row its date.")
        name = row.cells.get("name", "").removeprefix("'") or None
        end = _end(row, start, order, days)
        tallies.append(ManualTally(row.line, start, end, name, _count(row, "in"), _count(row, "out")))
    return tallies


def _start(row: _Row, order: Order, days: Collection[date]) -> datetime:
    start = row.moment("start", order, days)
    if start.day or row.cells["date"]:
        return _on(start.day or row.moment("date", order, days).day, start)
    if len(days) != 1:
        raise row.fault("start", f"has no date, and the footage is not of one day. {_EXAMPLE}")
    return _on(next(iter(days)), start)


def _on(day: date | None, moment: Moment) -> datetime:
    assert day and moment.since_midnight is not None
    return datetime.combine(day, time(), moment.zone) + moment.since_midnight


def _end(row: _Row, start: datetime, order: Order, days: Collection[date]) -> datetime | None:
    if not row.cells["end"]:
        return None
    day = (moment := row.moment("end", order, days)).day
    end = _on(day or start.date(), moment)
    if not day and end.tzinfo is None:
        end = end.replace(tzinfo=start.tzinfo)
    if (end.tzinfo is None) != (start.tzinfo is None):
        raise row.fault("end", "and its start must both have an offset from UTC, or neither.")
    # A longer night is more likely a slip, or 12:45 to 1:00 without a pm.
    if not day and start - end >= _HALF_A_DAY:
        end += timedelta(days=1)
    if end <= start:
        raise row.fault("end", f"is not after the start, {row.cells['start']!r}. {_EXAMPLE}")
    return end
