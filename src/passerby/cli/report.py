"""passerby report"""

from pathlib import Path
from typing import Annotated

import typer

from passerby.cli.console import counted, say
from passerby.cli.survey import INTERVAL
from passerby.errors import UsageError


def report(
    database: Annotated[Path, typer.Argument(metavar="DATABASE", help="The database of `passerby watch`.")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The table to write.")],
    first: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Such as 2026-03-29 or '2026-03-29 08:00'.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="A date alone includes that day.")
    ] = None,
    interval: Annotated[float, typer.Option(metavar="SECONDS", help="The length of a row.")] = INTERVAL,
) -> None:
    """Write the counts that `passerby watch` has stored, by the clock. It may be running."""
    from passerby.atomic_write import atomic_text
    from passerby.database.file import reading
    from passerby.database.reading import table_between

    if out.suffix.lower() != ".csv" or (out.exists() and database.exists() and out.samefile(database)):
        raise UsageError(f"{out}: --out must end in .csv, and be another file than the database.")
    with reading(database) as opened:
        counts = table_between(opened, first, last, interval)
    with atomic_text(out) as file:
        counts.write(file)
    say(f"Wrote {out}: {counted(len(counts.sums), 'interval')} of {counted(len(counts.shapes), 'shape')}.")
