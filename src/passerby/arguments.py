"""Arguments that take one value or several."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias, TypeVar

T = TypeVar("T")
OneOrMore: TypeAlias = T | Iterable[T]


def listed(given: OneOrMore[T]) -> list[T]:
    """A lone string is one value, and not its letters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most so many of them, evenly spaced from the first to the last."""
    count = min(len(items), most)
    return [items[round(i * (len(items) - 1) / max(count - 1, 1))] for i in range(count)]
