"""Numbers as they are written in any locale. What could be read in two ways is refused."""

import math
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

_SIGNS = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_FRACTION = re.compile(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?")


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "...")


def _decimal(text: str) -> float:
    plain = text.translate(_SIGNS)
    if grouped := _GROUPED.fullmatch(plain):
        plain = plain.replace(grouped[1], "")
    try:
        return float(plain.removesuffix("%").replace(",", ".")) / (100 if plain.endswith("%") else 1)
    except ValueError:
        raise ValueError(f"{_quoted(text)} is not a number") from None


def number(value: Any) -> float:
    """The value as a float, or NaN if it is not plainly one number."""
    try:
        return _ALONE.number(value.strip()) if isinstance(value, str) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def is_set(flag: Any) -> bool:
    return number(flag) > 0 or (isinstance(flag, str) and flag.strip().lower() in ("true", "yes"))


def id_text(value: Any) -> str:
    """An id as text. pandas writes 7 as 7.0 in a column that has a gap."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def whole_number(text: str) -> int:
    """ValueError unless the text is one, such as 12, 12.0 or 1,200."""
    if _EITHER.fullmatch(text) and text.endswith("000"):
        raise ValueError(f"{text!r} may be {text[:-4]} or {text[:-4]}000; write it as one of those")
    value = _decimal(text)
    if not value.is_integer() or text.endswith("%"):
        raise ValueError(f"{_quoted(text)} is not a whole number")
    return int(value)


class Notation:
    """One file's way with numbers. Its other `cells` are looked at only to settle one such as 1,234."""

    def __init__(self, cells: Callable[[], Iterable[str]]) -> None:
        self._cells = cells

    @cached_property
    def _mark(self) -> str | None:
        fractions = filter(None, map(_FRACTION.fullmatch, self._cells()))
        return next((match[1] for match in fractions if not _EITHER.fullmatch(match[0])), None)

    def number(self, text: str) -> float:
        if either := _EITHER.fullmatch(text):
            if either[1] == (self._mark or "."):
                return float(text.replace(",", "."))
            if self._mark is None:
                point, none = text.replace(",", "."), text.replace(",", "")
                raise ValueError(f"{text!r} may be {point} or {none}; write it as one of those")
        try:
            return _decimal(text) if either else float(text)
        except ValueError:
            return _decimal(text)


_ALONE = Notation(tuple)
