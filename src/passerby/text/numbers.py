"""Numbers with a decimal point or a decimal comma. What could be read in two ways is refused."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

_THOUSANDS_MARKS = {"en": ",", "de": "."}
"""By locale. These two stand for all that write a decimal point, and all that write a comma."""
_LONGEST = 40


def _readings(text: str) -> dict[str, float]:
    """What the text means in each locale that can read it."""
    from babel.numbers import parse_decimal  # slow to import, and most files need only `float`

    plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    readings = {}
    for locale, mark in _THOUSANDS_MARKS.items() if len(plain) <= _LONGEST else ():
        spelt = re.sub("[ '\N{RIGHT SINGLE QUOTATION MARK}]", mark, plain.removesuffix("%").rstrip())
        with suppress(ValueError, ArithmeticError):
            readings[locale] = float(parse_decimal(spelt, locale, strict=True) / 100 ** plain.endswith("%"))
    return readings


def _only(text: str, values: set[float], kind: str) -> float:
    if len(values) > 1:
        raise ValueError(f"{text!r} may be {min(values):g} or {max(values):g}; write it as one of those")
    if not values:
        raise ValueError(f"{text[:_LONGEST]!r} is not a {kind}")
    return values.pop()


def whole_number(text: str) -> int:
    """ValueError unless the text is one, such as 12, 12.0 or 1,200."""
    values = set(filter(float.is_integer, _readings(text).values()))
    return int(_only(text, set() if text.endswith("%") else values, "whole number"))


class Notation:
    """One file's way with numbers. Its other `cells` are looked at only to settle one such as 1,234."""

    def __init__(self, cells: Callable[[], Iterable[str]] = tuple) -> None:
        self._cells = cells

    @cached_property
    def _locale(self) -> str | None:
        readings = (_readings(cell) for cell in self._cells() if "." in cell or "," in cell)
        return next((locale for own in readings if len(own) == 1 for locale in own), None)

    def number(self, text: str) -> float:
        """ValueError if it is none."""
        if text[-4:-3] != "." or self._locale != "de":
            try:
                return float(text)
            except ValueError:
                pass
        readings = _readings(text)
        if len(readings) > 1 and self._locale:
            return readings[self._locale]
        return _only(text, set(readings.values()), "number")


_ALONE = Notation()


def number(value: Any, notation: Notation = _ALONE) -> float:
    """The value as a float, or NaN if it is not plainly one number."""
    try:
        return notation.number(value.strip()) if isinstance(value, str) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def is_set(flag: Any) -> bool:
    return flag is not None and (str(flag).strip().lower() in ("true", "yes") or number(flag) > 0)


def id_text(value: Any) -> str:
    """An id as text. pandas writes 7 as 7.0 in a column that has a gap."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
