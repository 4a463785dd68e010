"""Counts that someone made by hand for a few intervals, to check ours against."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from passerby.errors import InputError
from passerby.labels.dates import Order, TimeOfDay, looks_like_date, order_shown, parse_date, split_moment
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
    day: str
    """Its own date, or else the last one in the date column above it."""
    dated: bool

    def fault(self, column: str, cause: str) -> InputError:
        value = self.cells.get(column, "")[:_LONGEST_MOMENT]
        return InputError(f"{self.path}: line {self.line}: {column} {value!r} {cause}")

    def moment(self, column: str) -> tuple[str, TimeOfDay | None]:
        text = self.cells.get(column, "")
        return split_moment(text) if len(text) <= _LONGEST_MOMENT else ("", None)


def read_tallies(
    path: Path, dates: Literal["dmy", "mdy"] | None = None, days: Collection[date] = ()
) -> list[ManualTally]:
    """The rows that hold a count, in the file's order.

    A date such as 01/02/2026 is read as `dates` says, or as the file's other dates are, or in the one way
    that puts the rows on `days`, the days that the footage covers.
    """
    rows = _rows(path)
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
    raise InputError(
        f"{path}: line {differing[0].line}: {differing[0].day!r} may have the day or the month first. "
        "Say which with --tally-dates dmy or --tally-dates mdy."
    )


def _rows(path: Path) -> list[_Row]:
    table = Table(path, _HEADINGS, [("start", "date"), ("in", "out")], limits.TALLY_BYTES, limits.TALLY_ROWS)
    rows, above = [], ""
    for line, cells in table:
        if "start" not in cells:
            cells["start"] = cells.pop("date")
        when = [cells.get(column, "") for column in ("date", "start", "end")]
        if cells.get("kind", "").casefold() == "zone" or any(map(SUMMARY.match, when)):
            continue
        if not any(when) and SUMMARY.match(cells.get("name", "")):
            continue
        row = _Row(path, line, cells, "", False)
        if not cells.get("end"):
            _split_span(row)
        above = row.moment("date")[0] or above
        own = row.moment("start")[0]
        rows.append(row._replace(day=own or above, dated=bool(own or cells.get("date"))))
    _check_unread(path, table.unknown(), rows)
    return rows


def _check_unread(path: Path, columns: dict[str, list[str]], rows: Sequence[_Row]) -> None:
    """A date or an end is never assumed where a column under another heading seems to give it."""
    lacks_date, lacks_end = not any(row.day for row in rows), not any(row.cells.get("end") for row in rows)
    bare_times = any(row.cells["start"].isdigit() for row in rows)
    for heading, cells in columns.items():
        first = next((cell for cell in cells if any(map(str.isdigit, cell))), "")[:_LONGEST_MOMENT]
        day, clock = split_moment(first)
        if lacks_date and looks_like_date(day):
            wanted = "date"
        elif lacks_end and clock and (bare_times or not first.isdigit()):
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
    (day, start), (_, end) = split_moment(match[1]), split_moment(match[3])
    if start is None or end is None:
        return
    if day and match[2] == "-" and row.moment("start")[1]:  # it may be an offset from UTC
        plainly_offset = "T" in match[1][len(day) :] or match[1].count(":") > 1
        if plainly_offset or not timedelta(0) < end.since_midnight - start.since_midnight <= timedelta(
            hours=1
        ):
            return
        raise row.fault("start", "may end in a time or in an offset. Give the end a column of its own.")
    if "m" in match[3].lower() and "m" not in match[1][len(day) :].lower():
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
        for text in (row.day, row.moment("end")[0]):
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
        if not row.dated and previous.replace(tzinfo=None) - start.replace(tzinfo=None) > _PAST_MIDNIGHT:
            raise row.fault("start", "has no date, and seems to be past midnight. Give the row its date.")
        name = row.cells.get("name", "").removeprefix("'") or None
        end = _end(row, start, order, days)
        tallies.append(ManualTally(row.line, start, end, name, _count(row, "in"), _count(row, "out")))
    return tallies


def _start(row: _Row, order: Order, days: Collection[date]) -> datetime:
    own, clock = row.moment("start")
    if clock is None:
        raise row.fault("start", f"has no time of day that can be read. {_EXAMPLE}")
    if row.day:
        return clock.on(_day(row, "start" if own else "date", row.day, order, days))
    if len(set(days)) != 1:
        raise row.fault("start", f"has no date, and the footage is not of one day. {_EXAMPLE}")
    return clock.on(next(iter(days)))


def _end(row: _Row, start: datetime, order: Order, days: Collection[date]) -> datetime | None:
    if not row.cells.get("end"):
        return None
    day, clock = row.moment("end")
    if clock is None:
        raise row.fault("end", f"has no time of day that can be read. {_EXAMPLE}")
    end = clock.on(_day(row, "end", day, order, days) if day else start.date())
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


def _day(row: _Row, column: str, text: str, order: Order, days: Collection[date]) -> date:
    try:
        day = parse_date(text, order, days)
    except (ValueError, OverflowError):
        day = date.min
    if not 1900 < day.year < 2200:
        how = f" in the order {order}" if order_shown(text) else ""
        raise InputError(f"{row.path}: line {row.line}: {column} {text!r} is not a date{how}. {_EXAMPLE}")
    return day
