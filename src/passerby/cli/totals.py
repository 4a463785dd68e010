"""Printing the totals of a count."""

import json
from typing import TYPE_CHECKING, Any

from passerby.cli.console import say

if TYPE_CHECKING:
    from passerby.video.counting import Totals


def print_totals(totals: "Totals", as_json: bool) -> None:
    print(json.dumps(totals) if as_json else _tables(totals), flush=True)
    for warning in totals.get("warnings", ()):
        say(f"Warning: {warning}")


def lacks_counts(totals: "Totals") -> bool:
    """Whether the footage allowed no count at some line or zone."""
    return any(line["in"] is None for line in totals["lines"]) or any(
        zone["visits"] is None for zone in totals["zones"]
    )


def _tables(totals: "Totals") -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    with console.capture() as captured:
        for kind, rows in (("line", totals["lines"]), ("zone", totals["zones"])):
            if not rows:
                continue
            rows = list(map(_with_directions, rows))
            headings = [key.replace("_", " ").replace("dwell", "dwell (s)") for key in list(rows[0])[1:]]
            numbers = (Column(heading, justify="right") for heading in headings)
            table = Table(Column(kind, overflow="fold"), *numbers, box=box.SIMPLE_HEAD, show_edge=False)
            for row in rows:
                table.add_row(*map(_cell, row.values()))
            console.print(table, "")
    return captured.get().rstrip()


def _with_directions(row: dict[str, Any]) -> dict[str, Any]:
    named = {way: f"{_cell(row[way])} {name}" for way, name in row.get("directions", {}).items()}
    return {key: own for key, own in (row | named).items() if key != "directions"}


def _cell(value: str | float | None) -> str:
    return "-" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)
