"""The `detect` command."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import passerby
from passerby.cli.archives import detect_archive
from passerby.cli.console import counted, progress, say
from passerby.cli.options import (
    Blur,
    Fps,
    MaxHeight,
    MinHeight,
    Model,
    ModelClass,
    Motion,
    Rotate,
    Scheduler,
    SourceFps,
    Threads,
    Threshold,
    Track,
    check_blur,
    check_folder,
    check_heights,
)
from passerby.errors import UsageError

if TYPE_CHECKING:
    from passerby.batch.running import Summary
    from passerby.labels.results import Result, Writer
    from passerby.media.sources import Source
    from passerby.video.counting import Counter
    from passerby.video.settings import Settings


def detect(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT", help="Photos, videos, folders, MOT sequences, patterns or a live source."
        ),
    ],
    model: Model = "default",
    classes: ModelClass = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Save the results as .jsonl, .csv, .json (COCO) or .txt (MOT). "
            "[default: JSON Lines on standard output]",
        ),
    ] = None,
    out_dir: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Save one file for each input. Run again, it does only what is missing."
        ),
    ] = None,
    form: Annotated[
        Literal["jsonl", "csv", "txt"] | None,
        typer.Option("--format", help="Of the files in --out-dir. [default: jsonl]"),
    ] = None,
    draw: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Save copies with boxes: a file for one input, or a folder."),
    ] = None,
    blur: Blur = False,
    min_height: MinHeight = None,
    max_height: MaxHeight = None,
    threshold: Threshold = 0.5,
    motion: Motion = "auto",
    track: Track = False,
    fps: Fps = None,
    rotate: Rotate = 0,
    source_fps: SourceFps = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the people in photos and videos."""
    from passerby.batch.outputs import plan_outputs
    from passerby.labels.results import open_results
    from passerby.media.search import find_sources
    from passerby.video.settings import Settings

    check_heights(min_height, max_height)
    check_folder(out_dir, scheduler)
    check_blur(blur, draw)
    if out_dir and (out or draw):
        raise UsageError(
            "--out-dir writes only results, one file an input. Give --out or --draw in a run of its own."
        )
    if form and not out_dir:
        raise UsageError("--format is for --out-dir. With --out, the extension names the format.")
    sources, errors = find_sources(inputs)
    sources = [source.corrected(rotate, source_fps) for source in sources]
    for error in errors:
        say(str(error))
    if not sources:
        raise typer.Exit(1)
    if track and not any(source.is_sequence for source in sources):
        raise UsageError(
            "--track needs a video, a stream or a MOT sequence. Photos are independent of each other."
        )
    settings = Settings(min_height, max_height, threshold, threads, motion, track, fps)
    if out_dir:
        from passerby.batch.archive import Archive
        from passerby.batch.jobs import Detecting

        archive, work = Archive(out_dir, scheduler, threads), Detecting(f".{form or 'jsonl'}", settings)
        raise typer.Exit(
            1 if detect_archive(archive, passerby.load(model, classes or ()), sources, work, errors) else 0
        )
    drawings = plan_outputs(sources, out, draw, also_read=[Path(model)])
    detector = passerby.load(model, classes or ())
    with ExitStack() as stack:

        @cache
        def writer() -> "Writer":
            """Opened at the first result, so that a run that fails empties nothing."""
            return stack.enter_context(open_results(out, keep=any(source.is_endless for source in sources)))

        def save(result: "Result") -> None:
            writer().write(result)

        # Results that scroll past on the terminal would tear the bar, and show progress themselves.
        hidden = out is None and sys.stdout.isatty()
        summary = run_with_progress(detector, sources, drawings, settings, save, hidden, blur=blur)
    summary.failures += len(errors)
    say(summary_line(summary))
    if summary.failures:
        raise typer.Exit(1)


def run_with_progress(
    detector: "passerby.Detector",
    sources: Sequence["Source"],
    drawings: Mapping["Source", Path],
    settings: "Settings",
    save: Callable[["Result"], None],
    hidden: bool = False,
    counter: "Counter | None" = None,
    blur: bool = False,
) -> "Summary":
    from passerby.batch.running import run

    with progress(hidden) as bar:
        lengths = [None] if bar.disable else [source.length() for source in sources]
        total = None if None in lengths else sum(filter(None, lengths))
        task = bar.add_task(sources[0].path.name, total=total)

        def on_result(result: "Result") -> None:
            save(result)
            bar.update(task, advance=1, description=Path(result.source).name)

        return run(detector, sources, drawings, settings, on_result, say, counter, blur)


def summary_line(summary: "Summary") -> str:
    parts = [counted(summary.frames, "frame"), counted(summary.people, "person", "people")]
    if summary.frames:
        parts.append(f"{summary.frames / summary.seconds:.1f} frames a second")
        if summary.heights:
            parts.append("searched heights {:.0f} to {:.0f} px".format(*summary.heights))
        else:
            parts.append("no height searched (too small for a person of the minimum height)")
    if summary.failures:
        parts.append(counted(summary.failures, "failure"))
    return ", ".join(parts) + "."
