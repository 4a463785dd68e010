"""Dates and times of day as people write them. Nothing that the text leaves out is made up."""

import re
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Literal, NamedTuple, TypeAlias

from dateutil import parser

Order: TypeAlias = Literal["dmy", "mdy"]

# dateutil would take 08.15 for a day, 08:00-08:15 for an offset, and GMT+1 for an hour behind.
_TIME = re.compile(
    r"(?:^|(?<=\d)[T_]|,? (?:at )?)"
    r"(?P<hour>\d\d?(?=[:h]\d\d|\.\d\d ?[ap]| ?[ap]\.?m)|\d\d(?=\.\d\d$)|(?<!.)\d\d?(?=\d\d$))"
    r"(?:[:.h]?(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?)?"
    r"(?: ?(?P<half>[ap])\.? ?m\.?)?"
    r" ?(?P<utc>Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>00|30|45))?)?$",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* ", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]?)(\d\d?)\2(\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)")


class TimeOfDay(NamedTuple):
    """A time of day."""

    since_midnight: timedelta
    zone: timezone | None

    def on(self, day: date) -> datetime:
        return datetime(day.year, day.month, day.day, tzinfo=self.zone) + self.since_midnight


def split_moment(text: str) -> tuple[str, TimeOfDay | None]:
    """The date as written, which may be empty, and the time of day that follows it."""
    text = _WEEKDAY.sub("", " ".join(text.split()))
    if not (match := _TIME.search(text)):
        return text, None
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    seconds = float((match["second"] or "0").replace(",", "."))
    time = timedelta(hours=hour, minutes=int(match["minute"] or 0), seconds=seconds)
    if time > timedelta(days=1):
        return text, None
    zone = UTC if match["utc"] else None
    if match["sign"]:
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        zone = timezone(-offset if match["sign"] == "-" else offset)
    return text[: match.start()], TimeOfDay(time, zone)


def order_shown(text: str) -> Order | None:
    """The order of day and month, if this date can be read in only one."""
    if match := _YEAR_LAST.fullmatch(text):
        first, second = int(match[1]), int(match[2])
        return "dmy" if second <= 12 < first else "mdy" if first <= 12 < second else None
    return None


def looks_like_date(text: str) -> bool:
    return bool(
        _YEAR_LAST.fullmatch(text) or (_YEAR_FIRST.fullmatch(text) and len(text) >= 8) or _has_month(text)
    )


def _has_month(text: str) -> bool:
    return any(map(parser.parserinfo().month, re.findall(r"[^\W\d]+", text)))


def parse_date(text: str, order: Order, days: Collection[date] = ()) -> date:
    """ValueError if it is no date. One such as 29-Mar takes its year from `days`."""
    if (match := _YEAR_FIRST.fullmatch(text)) and len(text) >= 8:
        return date(int(match[1]), int(match[3]), int(match[4]))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        day, month = (first, second) if order == "dmy" else (second, first)
        return date(year + 2000 * (year < 100), month, day)
    if ":" in text or not _has_month(text):
        raise ValueError("not a date")
    # What the text leaves out shows as a difference between two defaults.
    one, other = (
        parser.parse(text, default=datetime(year, 1, day), ignoretz=True, dayfirst=True)
        for year, day in ((2000, 1), (2004, 2))
    )
    if one == other:
        return one.date()
    alike = {day for day in days if (day.month, day.day) == (one.month, one.day)}
    if one.day != other.day or len(alike) != 1:
        raise ValueError("not a whole date")
    return alike.pop()
