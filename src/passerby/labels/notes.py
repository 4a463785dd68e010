"""A tally of what was passed over, told in a few lines however much there is."""

from collections import defaultdict
from collections.abc import Sequence

EXAMPLES = 5


def some(names: Sequence[str], limit: int = EXAMPLES) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


class Notes:
    def __init__(self) -> None:
        self._remarks: list[str] = []
        self._examples: defaultdict[str, list[str]] = defaultdict(list)

    def remark(self, line: str) -> None:
        self._remarks.append(line)

    def count(self, kind: str, example: str) -> None:
        self._examples[kind].append(example)

    def lines(self) -> list[str]:
        counted = [f"{kind}: {len(names):,} ({some(names)})" for kind, names in self._examples.items()]
        return self._remarks + counted
