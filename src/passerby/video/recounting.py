"""Counting saved tracks again, alone or beside the video that they came from."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from passerby.boxes import Detections
from passerby.errors import InputError
from passerby.labels.results import Result, read_results
from passerby.media.sources import Source
from passerby.media.writing import VideoWriter
from passerby.video.count_report import Report
from passerby.video.counting import time_of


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


def recount(report: Report, results: Sequence[Result], fps: float | None) -> None:
    pace = _Pace(fps)
    for result in results:
        if pace.takes(result):
            report.add(result)


def recount_video(
    report: Report, results: Sequence[Result], fps: float | None, source: Source, drawing: Path | None
) -> None:
    """The video supplies the frame size and timestamps that some formats lack, and the frames to draw on."""
    saved, pace = {result.frame: result for result in results}, _Pace(fps)
    # Files with sizes list even the empty frames, so there a missing frame is one that was skipped.
    lists_all = results[0].size is not None
    with VideoWriter(drawing, None) if drawing else nullcontext() as video:
        for load in source.frames():
            frame = load()
            if lists_all and frame.index not in saved:
                continue
            size = frame.pixels.shape[1], frame.pixels.shape[0]
            found = saved.get(frame.index, Result(source.name, frame.index, None, Detections()))
            if found.size not in (None, size):
                raise InputError(f"{source.name}: the saved tracks are from frames of another size.")
            result = Result(source.name, frame.index, frame.time, found.people, size=size)
            if pace.takes(result):
                report.add(result)
                if video:
                    video.write(report.paint(frame.pixels, result), frame.time)


class _Pace:
    """Takes the first frame in each 1/fps seconds."""

    def __init__(self, fps: float | None) -> None:
        self._fps = fps
        self._slot: int | None = None

    def takes(self, result: Result) -> bool:
        time = time_of(result)
        if self._fps is None or not math.isfinite(time):
            return True
        previous, self._slot = self._slot, math.floor(round(time * self._fps, 3))
        return previous != self._slot
