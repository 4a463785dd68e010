"""Arguments that take one value or several."""

from collections.abc import Iterable
from typing import TypeAlias, TypeVar

T = TypeVar("T")
OneOrMore: TypeAlias = T | Iterable[T]


def listed(given: OneOrMore[T]) -> list[T]:
    """A lone string is one value, and not its letters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
