"""Dates and times of day as people write them. Nothing that the text leaves out is made up."""

import re
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from dateutil.parser import parse

Order: TypeAlias = Literal["dmy", "mdy"]

_LONGEST = 80
_RESPELLINGS = {
    r"^(\d\d?)(\d\d)$|(?<!\S)(\d\d?)\.(\d\d)(?= ?[apAP]|$)": r"\1\3:\2\4",  # 0800 and 8.00 would be dates
    r"(?i)(GMT|UTC)(?=[-+])": "",  # GMT+1 would be an hour behind
}
_END_OF_DAY = re.compile(r"(?<![\d:])24(?=:00(?!:(?!00)))")
_YEAR_LAST = re.compile(r"\b(\d\d?)[-/.] ?(\d\d?)[-/.] ?\d\d")


class Moment(NamedTuple):
    day: date | None = None
    since_midnight: timedelta | None = None
    zone: tzinfo | None = None


@lru_cache(maxsize=4096)
def read_moment(text: str, order: Order = "dmy", year: int | None = None) -> Moment:
    """The parts that the text gives; none if it cannot be read. A date such as 29-Mar needs the `year`."""
    for pattern, respelt in _RESPELLINGS.items():
        text = re.sub(pattern, respelt, text[: _LONGEST + 1])
    text, days = _END_OF_DAY.subn("00", text)
    # What the text leaves out shows as a difference between two defaults.
    defaults = datetime(year or 2000, 1, 1, 0), datetime(year or 2004, 3, 2, 1)
    dayfirst = order == "dmy" and not re.search(r"\d{4}[-/.]\d\d?[-/.]|\d{8}", text)
    try:
        one, other = (parse(text, default=each, dayfirst=dayfirst, tzinfos=_zone) for each in defaults)
    except (ValueError, ArithmeticError):
        return Moment()
    is_dated = one.date() == other.date() and 1900 < one.year < 2200
    if len(text) > _LONGEST or not (
        is_dated or (one.date(), other.date()) == tuple(map(datetime.date, defaults))
    ):
        return Moment()
    clock = timedelta(days, one.hour * 3600 + one.minute * 60 + one.second, one.microsecond)
    return Moment(one.date() if is_dated else None, clock if one.hour == other.hour else None, one.tzinfo)


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """A name such as CST stands for several zones."""
    if name and offset is None:
        raise ValueError(name)
    return None if offset is None else timezone(timedelta(seconds=offset))


def order_shown(text: str) -> Order | None:
    """The order of day and month, if the date in this text can be read in only one."""
    if match := _YEAR_LAST.search(text[:_LONGEST]):
        first, second = int(match[1]), int(match[2])
        return "dmy" if second <= 12 < first else "mdy" if first <= 12 < second else None
    return None
