"""Counting saved tracks again, alone or beside the video that they came from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from passerby.boxes import Detections
from passerby.errors import InputError
from passerby.labels.results import Result, read_results
from passerby.media.sources import Source
from passerby.media.video import thinned
from passerby.video.count_report import Report
from passerby.video.overlay import draw_video
from passerby.video.streaming import DetectedFrame


def read_tracks(path: Path) -> dict[str, list[Result]]:
    """Each sequence's results in order of frame. A file that names no source stands in for it."""
    sequences: dict[str, list[Result]] = {}
    for result in sorted(read_results(path), key=lambda result: result.frame):
        if len(result.people) and result.people.tracker_id is None:
            raise InputError(
                f"{path}: the people in frame {result.frame} have no ids, which counting needs. "
                "Save tracks with `passerby count --out` or `passerby detect --track --out`."
            )
        name = result.source or str(path)
        sequences.setdefault(name, []).append(replace(result, source=name))
    if not sequences:
        raise InputError(f"{path}: holds no tracks, so there is nothing to count.")
    return sequences


def tracks_of(source: Source, sequences: Mapping[str, list[Result]], only_input: bool) -> list[Result]:
    """The sequence saved under the source's name, or else the only one that can be meant."""
    if source.name in sequences:
        return sequences[source.name]
    alike = [name for name in sequences if Path(name).name == source.path.name]
    names = list(sequences) if only_input and len(sequences) == 1 else alike
    if len(names) != 1:
        raise InputError(f"{source.name}: the saved tracks have no sequence of this name.")
    return sequences[names[0]]


def recount(report: Report, results: Iterable[Result], fps: float | None = None) -> None:
    for result in thinned(results, fps):
        report.add(result)


def recount_video(
    report: Report, frames: Iterable[DetectedFrame], fps: float | None, drawing: Path | None
) -> None:
    def counted() -> Iterator[DetectedFrame]:
        for frame in thinned(frames, fps):
            report.add(frame.result)
            yield frame

    if drawing:
        draw_video(drawing, counted(), report.counter)
    else:
        recount(report, (frame.result for frame in frames), fps)


def replay(source: Source, results: Sequence[Result]) -> Iterator[DetectedFrame]:
    """The video's frames with their saved people. It supplies the size and times that some formats lack."""
    saved = {result.frame: result for result in results}
    # Files with sizes list even the empty frames, so there a missing frame is one that was skipped.
    lists_all = results[0].size is not None
    for frame in source.read():
        found = saved.get(frame.index)
        if found and found.size not in (None, frame.size):
            raise InputError(f"{source.name}: the saved tracks are from frames of another size.")
        if found or not lists_all:
            people = found.people if found else Detections()
            yield DetectedFrame(frame.pixels, frame.index, frame.time, source.name, people)
