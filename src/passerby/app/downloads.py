"""The files that the page offers, written by the code that writes the command line's."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, TypeAlias

from passerby.adapting.contact_sheet import save_contact_sheet
from passerby.app.analysis import Analysis, Tracks
from passerby.app.tasks import Task
from passerby.app.workspace import Workspace
from passerby.detection.models import save
from passerby.errors import UsageError
from passerby.labels.results import Result, open_results
from passerby.media.drawing import draw
from passerby.media.writing import write_image
from passerby.video.count_report import Report, ReportFiles
from passerby.video.counting import Counter
from passerby.video.overlay import draw_video
from passerby.video.recounting import recount, replay
from passerby.video.scene_file import write_scene
from passerby.video.settings import Settings
from passerby.video.streaming import DetectedFrame

Kind: TypeAlias = Literal[
    "detections.jsonl",
    "detections.csv",
    "counts.json",
    "events.csv",
    "intervals.csv",
    "scene.toml",
    "boxes.jpg",
    "adapted.safetensors",
    "sheet.png",
]

INTERVAL = 60.0


def write(workspace: Workspace, kind: Kind, path: Path) -> str:
    """Returns the name to save it under."""
    with workspace.lock:
        tracks, analysis, scene = workspace.tracks, workspace.analysis, workspace.scene
    if kind == "scene.toml":
        write_scene(path, scene)
    elif kind in ("adapted.safetensors", "sheet.png"):
        if workspace.adaptation is None:
            raise UsageError("Adapt the model first.")
        if kind == "sheet.png":
            save_contact_sheet(path, workspace.adaptation)
        else:
            save(workspace.adaptation.detector, path)
    else:
        results = _results(tracks)
        if kind == "boxes.jpg":
            write_image(path, draw(analysis.media.pixels(0), results[0].people))
        elif kind.startswith("detections"):
            with open_results(path) as writer:
                for result in results:
                    writer.write(result)
        else:
            files = ReportFiles(**{} if kind == "counts.json" else {Path(kind).stem: path})
            with Report(scene, files, INTERVAL) as report, report.sequence(analysis.media.name):
                recount(report, results, Settings())
            if kind == "counts.json":
                path.write_text(json.dumps(report.counter.totals()) + "\n", encoding="utf-8")
        return file_name(analysis, kind, partial=_is_partial(analysis))
    return file_name(analysis, kind)


def start_video(workspace: Workspace, path: Path) -> str:
    """Begins to draw it, and returns the name to save it under."""
    with workspace.lock:
        analysis, scene = workspace.analysis, workspace.scene
        results, source = _results(workspace.tracks), analysis.media.source()
    if analysis.media.kind == "photo":
        raise UsageError("A photo makes no video.")

    counter = Counter(scene)

    def frames(task: Task) -> Iterator[DetectedFrame]:
        for done, frame in enumerate(islice(replay(source, results), len(results))):
            task.report("Drawing the video", done, len(results))
            counter.add(frame.result)
            yield frame

    def work(task: Task) -> None:
        draw_video(path, frames(task), counter)

    workspace.start(work)
    return file_name(analysis, "annotated.mp4", partial=_is_partial(analysis))


def file_name(analysis: Analysis, kind: str, partial: bool = False) -> str:
    media = analysis.media
    stem = Path(media.stored.short_path if media.kind == "stream" else media.name).stem
    return "-".join([re.sub(r"[^\w. -]", "_", stem)[:80], *["partial"] * partial, kind])


def _is_partial(analysis: Analysis) -> bool:
    return analysis.task.state != "done" and not analysis.source.is_live


def _results(tracks: Tracks) -> list[Result]:
    analysis = tracks.analysis
    if analysis.task.state == "running":
        raise UsageError("Wait until all the frames are done, or stop.")
    if not analysis.looks:
        raise UsageError("No frame was processed, so there is nothing to save.")
    return [results[0] for results in tracks.results()]
