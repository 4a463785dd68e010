"""The files that the page offers, written by the code that writes the command line's."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, TypeAlias

from passerby.adapting.contact_sheet import save_contact_sheet
from passerby.app.analysis import Analysis, Tracks
from passerby.app.tasks import Task
from passerby.app.uploads import new_path
from passerby.app.workspace import ADAPTED, Prepared, Workspace
from passerby.detection.models import save
from passerby.errors import UsageError
from passerby.labels.results import Result, open_results
from passerby.media.drawing import draw
from passerby.media.video import Frame
from passerby.media.writing import write_image
from passerby.video.anonymising import anonymised, without_people
from passerby.video.count_report import Report, ReportFiles
from passerby.video.counting import Counter
from passerby.video.overlay import draw_video
from passerby.video.recounting import recount, replay
from passerby.video.scene import Scene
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
SlowKind: TypeAlias = Literal["annotated.mp4", "report.html"]

INTERVAL = 60.0


def write(workspace: Workspace, kind: Kind, path: Path, blur: bool) -> str:
    """Returns the name to save it under."""
    with workspace.lock:
        tracks, analysis, scene = workspace.tracks, workspace.analysis, workspace.scene
    if kind == "scene.toml":
        write_scene(path, workspace.saved_scene())
    elif kind in ("adapted.safetensors", "sheet.png"):
        if workspace.adaptation is None:
            raise UsageError("Adapt the model first.")
        if kind == "sheet.png":
            save_contact_sheet(path, workspace.adaptation)
        else:
            save(workspace.adaptation.detector, path)
            return workspace.models[ADAPTED].file
    else:
        results = _results(tracks)
        if kind == "boxes.jpg":
            photo, people = Frame(analysis.media.pixels(0), 0, None), results[0].people
            write_image(path, draw(without_people(photo, people.xyxy) if blur else photo.pixels, people))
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


def prepare(workspace: Workspace, kind: SlowKind, blur: bool, audit: int) -> None:
    """Begins to make it, in place of the one before."""
    with workspace.lock:
        tracks, scene, old = workspace.tracks, workspace.saved_scene(), workspace.prepared
        analysis, path = tracks.analysis, new_path(workspace.folder, kind)
        _check_ended(analysis)
        if analysis.media.kind == "photo":
            raise UsageError("That needs a video or a stream, not a photo.")

        def work(task: Task) -> None:
            if kind == "annotated.mp4":
                _draw_video(task, path, tracks, scene, blur)
            else:
                from passerby.app.reporting import report_of  # Matplotlib is slow to import
                from passerby.report.page import write_report

                task.report("Writing the report", 0, 0)
                write_report(path, report_of(analysis, _results(tracks), scene, audit, blur))

        workspace.prepared = Prepared(
            workspace.start(work), path, file_name(analysis, kind, _is_partial(analysis))
        )
    if old:
        old.path.unlink(missing_ok=True)


def _draw_video(task: Task, path: Path, tracks: Tracks, scene: Scene, blur: bool) -> None:
    results, counter = _results(tracks), Counter(scene)
    frames = islice(replay(tracks.analysis.media.source(), results), len(results))

    def counted() -> Iterator[DetectedFrame]:
        for done, frame in enumerate(anonymised(frames) if blur else frames):
            task.report("Drawing the video", done, len(results))
            counter.add(results[done])
            yield frame

    draw_video(path, counted(), counter)


def file_name(analysis: Analysis, kind: str, partial: bool = False) -> str:
    return "-".join([analysis.media.stem, *["partial"] * partial, kind])


def _is_partial(analysis: Analysis) -> bool:
    return analysis.task.state != "done" and not analysis.source.is_live


def _check_ended(analysis: Analysis) -> None:
    if analysis.task.state == "running":
        raise UsageError("Wait until all the frames are done, or stop.")
    if not analysis.looks:
        raise UsageError("No frame was processed, so there is nothing to save.")


def _results(tracks: Tracks) -> list[Result]:
    _check_ended(tracks.analysis)
    return [results[0] for results in tracks.results()]
