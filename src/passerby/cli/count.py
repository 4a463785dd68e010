"""The `count` command."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import passerby
from passerby.cli import survey as clocked
from passerby.cli.console import say
from passerby.cli.detect import run_with_progress, summary_line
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
    check_blur,
    check_confidence,
    check_folder,
    check_heights,
)
from passerby.cli.recount import Job, recounts
from passerby.cli.totals import lacks_counts, print_totals
from passerby.errors import InputError, UsageError

if TYPE_CHECKING:
    from passerby.labels.results import Result
    from passerby.media.sources import Source
    from passerby.video.count_report import Report
    from passerby.video.settings import Settings

_CORNERS = "[NAME=]X1,Y1,X2,Y2,X3,Y3..."


def count(
    context: typer.Context,
    inputs: Annotated[
        list[str] | None, typer.Argument(metavar="INPUT", help="Videos, streams or MOT sequences.")
    ] = None,
    line: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]X1,Y1,X2,Y2",
            help='Count crossings. For a line drawn left to right, "in" is downwards. Repeat it for several.',
        ),
    ] = None,
    zone: Annotated[
        list[str] | None, typer.Option(metavar=_CORNERS, help="Count visits to an area, and their length.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar=_CORNERS, help="Count nobody whose feet are in this area.")
    ] = None,
    anchor: Annotated[
        Literal["feet", "centre"] | None,
        typer.Option(
            help="The point of a person that counts. From straight above, use centre. [default: feet]"
        ),
    ] = None,
    scene: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Read lines, areas and any detection options from a TOML scene file."
        ),
    ] = None,
    save_scene: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the lines, areas and detection options as a scene file."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the totals as JSON.")] = False,
    events: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save every crossing and visit as CSV.")
    ] = None,
    intervals: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the counts in each interval as CSV.")
    ] = None,
    interval: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The length of an interval. [default: 60, or 900 by the clock]"),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the tracks as .jsonl, .csv, .json (COCO) or .txt (MOT)."),
    ] = None,
    draw: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Save video that shows the count: a file, or a folder."),
    ] = None,
    blur: Blur = False,
    detections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Count saved tracks or boxes, without detecting again."),
    ] = None,
    start: clocked.Start = None,
    name_pattern: clocked.NamePattern = None,
    timezone: clocked.Timezone = None,
    camera_timezone: clocked.CameraTimezone = None,
    out_dir: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="By the clock: save the counts, a chart and a record here, and resume."
        ),
    ] = None,
    chart: clocked.Chart = None,
    tallies: clocked.Tallies = None,
    tally_dates: clocked.TallyDates = None,
    model: Model = "default",
    classes: ModelClass = None,
    min_height: MinHeight = None,
    max_height: MaxHeight = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="P",
            callback=check_confidence,
            help="The least confidence. [default: 0.5, or none for saved tracks]",
        ),
    ] = None,
    motion: Motion = "auto",
    fps: Fps = None,
    rotate: Rotate = 0,
    source_fps: SourceFps = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Count the people who cross lines and visit zones in video."""
    from passerby.batch.outputs import check_outputs, plan_outputs
    from passerby.detection.bundled import MODELS
    from passerby.labels.results import check_format
    from passerby.video.count_report import Report, ReportFiles
    from passerby.video.recounting import read_sequences, selected
    from passerby.video.scene import Scene
    from passerby.video.scene_file import read_scene
    from passerby.video.settings import Settings

    check_heights(min_height, max_height)
    check_folder(out_dir, scheduler)
    check_blur(blur, draw)
    by_clock = any(
        each is not None for each in (start, name_pattern, timezone, camera_timezone, out_dir, chart, tallies)
    )
    interval = (clocked.INTERVAL if by_clock else 60.0) if interval is None else interval
    if by_clock and (draw or detections):
        raise UsageError(
            "Counting by the clock takes neither --draw nor --detections. Run those on one file."
        )
    if chart and chart.suffix.lower() != ".png":
        raise UsageError(f"{chart}: the chart is saved as .png.")
    if not 0.1 <= interval < math.inf:
        raise UsageError(f"--interval {interval:g}: an interval is a number of seconds from 0.1.")
    if not inputs and not detections:
        raise UsageError("There is nothing to count. Name a video, or saved tracks with --detections.")
    if draw and not inputs:
        raise UsageError("--draw needs frames to draw on. Name the video as well as --detections.")
    shapes = (read_scene(scene) if scene else Scene()).with_flags(
        line or (), zone or (), ignore or (), anchor
    )
    if not shapes.lines and not shapes.zones:
        raise UsageError("There is nowhere to count. Give --line X1,Y1,X2,Y2, a --zone, or a --scene.")
    flags = {
        "model": model if model in MODELS.names() else os.path.abspath(model),  # noqa: PTH100
        "motion": motion,
        "rotate": rotate,
    }
    given = {
        key: own
        for key, own in flags.items()
        if getattr(context.get_parameter_source(key), "name", "") != "DEFAULT"
    }
    shapes = shapes.with_detection(
        person_class=classes or None,
        min_height=min_height,
        max_height=max_height,
        threshold=threshold,
        source_fps=source_fps,
        **given,
    )
    options = shapes.detection
    model, rotate, source_fps = (
        model if "model" in given else options.model,
        options.rotate,
        options.source_fps,
    )

    sources, failures = _sequences(inputs) if inputs else ([], 0)
    sources = [source.corrected(rotate, source_fps) for source in sources]
    read = [
        Path(model),
        *filter(None, [scene, detections, tallies]),
        *(f for each in sources for f in each.files()),
    ]
    settings = options.for_tracking(threads, fps)
    if by_clock:
        from passerby.survey.start_times import StartTimes
        from passerby.survey.survey import Survey, SurveyFiles
        from passerby.video.scene_file import write_scene

        where, clock = (
            clocked.Where(out_dir, scheduler, threads),
            StartTimes.of(start, name_pattern, timezone, camera_timezone),
        )
        named = {"counts": intervals, "chart": chart, "events": events, "tracks": out}
        own = where.with_own(
            SurveyFiles(**{key: [path] for key, path in named.items() if path}), bool(tallies)
        )
        check_format(out, len(sources))
        check_outputs([*own.paths(), *filter(None, [save_scene])], read)
        survey = Survey(sources, shapes, clock, interval, settings)
        if tallies:
            survey.compare_with(tallies, tally_dates)
        if save_scene:
            write_scene(save_scene, survey.scene)
        record = clocked.run_survey(survey, (model, passerby.load(model, options.person_class)), where, own)
        print_totals(record["totals"], as_json)
        raise typer.Exit(1 if failures or record["failures"] or lacks_counts(record["totals"]) else 0)

    files = ReportFiles(out, events, intervals, save_scene)
    drawings = plan_outputs(sources, None, draw)
    check_outputs([*files.paths(), *drawings.values()], read)

    report = Report(shapes, files, interval, fps)
    if detections:
        saved = read_sequences(detections, source_fps)
        saved = {
            name: selected(results, Settings(min_height, max_height), threshold)
            for name, results in saved.items()
        }
        jobs = recounts(report, detections, saved, sources, drawings, settings, blur)
        check_format(out, len(sources) or len(saved))
    else:
        detect = partial(
            _detect, report, passerby.load(model, options.person_class), drawings, settings, blur
        )
        jobs = [(source.name, partial(detect, source)) for source in sources]
        check_format(out, len(jobs))
    try:
        failures += _run(report, jobs)
    finally:  # Ctrl-C is how a live count ends
        if report.has_frames:
            print_totals(report.counter.totals(), as_json)
    if failures or lacks_counts(report.counter.totals()):
        raise typer.Exit(1)


def _sequences(inputs: Sequence[str]) -> tuple[list["Source"], int]:
    """The inputs that can be counted, and how many cannot."""
    from passerby.media.search import find_sources

    sources, errors = find_sources(inputs)
    for error in errors:
        say(str(error))
    sequences = [source for source in sources if source.is_sequence]
    named = set(map(Path, inputs))  # recorders keep snapshots beside their videos, and those are no fault
    if photos := [s.name for s in sources if not s.is_sequence and (s.path in named or not sequences)]:
        message = (
            f"{photos[0]}{f' and {len(photos) - 1} more' if photos[1:] else ''}: counting follows people "
            "through a video, stream or MOT sequence. For photos, use `passerby detect`."
        )
        if not sequences:
            raise UsageError(message)
        say(message)
    if not sequences:
        raise typer.Exit(1)
    return sequences, len(errors) + len(photos)


def _detect(
    report: "Report",
    detector: "passerby.Detector",
    drawings: Mapping["Source", Path],
    settings: "Settings",
    blur: bool,
    source: "Source",
) -> int:
    def add(result: "Result") -> None:
        report.keeps_logs = source.is_endless
        report.add(result)

    summary = run_with_progress(
        detector, [source], drawings, settings, add, counter=report.counter, blur=blur
    )
    say(f"{source.name}: {summary_line(summary)}")
    return summary.failures


def _run(report: "Report", jobs: Sequence[Job]) -> int:
    """Count each sequence, whatever becomes of the others, and return the number of failures."""
    from passerby.errors import OutputError

    failures = 0
    with report:
        for name, job in jobs:
            try:
                with report.sequence(name):
                    failures += job() or 0
            except (InputError, OutputError) as error:
                say(str(error))
                failures += 1
    return failures
