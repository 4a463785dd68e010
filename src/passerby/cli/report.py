"""passerby report"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from passerby.cli.console import counted, say
from passerby.cli.options import Blur
from passerby.cli.survey import INTERVAL
from passerby.errors import UsageError

if TYPE_CHECKING:
    from passerby.report.content import Content


def report(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SURVEY_DIR|DATABASE",
            help="The --out-dir of a count by the clock, or the database of `watch`.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A report as .html, or a database's counts as .csv.")
    ],
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The report's heading.")] = None,
    audit: Annotated[
        int,
        typer.Option(metavar="N", min=0, max=500, help="Of a survey: add pictures of N random crossings."),
    ] = 0,
    footage: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For --audit: where the recordings are, if they have moved."),
    ] = None,
    blur: Blur = False,
    view: Annotated[
        list[str] | None,
        typer.Option(metavar="[CAMERA=]FILE", help="A clip or a photo to take a camera's empty view from."),
    ] = None,
    first: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Such as 2026-03-29 or '2026-03-29 08:00'.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="A date alone includes that day.")
    ] = None,
    interval: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The length of a row. [default: 900]")
    ] = None,
) -> None:
    """Write a report on a survey, or on what `passerby watch` has stored. That may be running."""
    from passerby.atomic_write import atomic_text
    from passerby.database.file import reading
    from passerby.database.reading import table_between

    is_page = out.suffix.lower() in (".html", ".htm")
    if not (is_page or out.suffix.lower() == ".csv") or (
        out.exists() and source.exists() and out.samefile(source)
    ):
        raise UsageError(f"{out}: --out must end in .html or .csv, and be another file than the database.")
    if source.is_dir():
        from passerby.report.from_survey import from_survey

        if not is_page or first or last or interval is not None:
            raise UsageError(
                f"{source}: a survey is reported whole, as .html. Its table is counts.csv there, "
                "and `passerby count` sets its interval."
            )
        return _write_page(out, from_survey(source, audit, footage, blur), title, view or ())
    if audit:
        raise UsageError("--audit needs a survey's folder. A database keeps no footage.")
    with reading(source) as opened:
        counts = table_between(opened, first, last, INTERVAL if interval is None else interval)
        if is_page:
            from passerby.report.from_database import from_database

            return _write_page(out, from_database(source.stem, opened, counts), title, view or ())
    with atomic_text(out) as file:
        counts.write(file)
    say(f"Wrote {out}: {counted(len(counts.sums), 'interval')} of {counted(len(counts.shapes), 'shape')}.")


def _write_page(out: Path, content: "Content", title: str | None, views: Sequence[str]) -> None:
    from passerby.report.page import write_report
    from passerby.video.empty_view import empty_view
    from passerby.video.streaming import as_sources

    cameras = {own.name: own for own in content.cameras}
    for given in views:
        name = next((own for own in cameras if given.startswith(f"{own}=") or len(cameras) == 1), None)
        if name is None:
            raise UsageError(f"--view {given}: start it with CAMERA=, for one of: {', '.join(cameras)}.")
        if (pixels := empty_view(as_sources(given.removeprefix(f"{name}=")))) is None:
            raise UsageError(f"--view {given}: gives no picture.")
        cameras[name] = replace(cameras[name], view=pixels)
    write_report(out, replace(content, title=title or content.title, cameras=list(cameras.values())))
    say(f"Wrote {out}. It needs no other file, and prints from any browser.")
