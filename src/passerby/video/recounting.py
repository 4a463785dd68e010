"""Counting saved boxes again, alone or beside the video that they came from."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from passerby.arrays import Integers
from passerby.boxes import Detections
from passerby.detection.detector import within_heights
from passerby.detection.pyramid import Pyramid
from passerby.errors import InputError
from passerby.labels.results import Result, read_results
from passerby.media.sources import Source
from passerby.media.video import thinned
from passerby.video.anonymising import anonymised
from passerby.video.appearance import histograms
from passerby.video.count_report import Report
from passerby.video.following import Follower
from passerby.video.observing import Observation
from passerby.video.overlay import draw_video
from passerby.video.settings import Settings
from passerby.video.streaming import DetectedFrame, followed

_MOST_EMPTY = 150
"""So many frames of nobody outlast any track."""


def read_sequences(path: Path, source_fps: float | None = None) -> dict[str, list[Result]]:
    """Each sequence's results in order of frame. A file that names no source stands in for it."""
    sequences: dict[str, list[Result]] = {}
    for result in read_results(path):
        name, time = (
            result.source or str(path),
            round(result.frame / source_fps, 6) if source_fps else result.time,
        )
        sequences.setdefault(name, []).append(replace(result, source=name, time=time))
    if not sequences:
        raise InputError(f"{path}: holds no boxes, so there is nothing to count.")
    return {name: sorted(own, key=lambda result: result.frame) for name, own in sequences.items()}


def is_tracked(results: Sequence[Result]) -> bool:
    """A sequence of nobody needs no tracking."""
    lacking = [result for result in results if len(result.people) and result.people.tracker_id is None]
    if lacking and any(len(result.people) and result.people.tracker_id is not None for result in results):
        raise InputError(
            f"{lacking[0].source}: a box in frame {lacking[0].frame} has no id, though others have."
        )
    if any(((each.people.confidence < 0) | (each.people.confidence > 1)).any() for each in lacking):
        raise InputError(
            f"{lacking[0].source}: boxes without ids are tracked, and so need confidences from 0 to 1."
        )
    return not lacking


def selected(results: Sequence[Result], settings: Settings, threshold: float | None) -> list[Result]:
    """The boxes that a search with these heights would have given, and of tracks those from the threshold."""
    if settings.min_height is None and settings.max_height is None and threshold is None:
        return list(results)
    low, high, has_ids = settings.min_height or 0, settings.max_height or math.inf, is_tracked(results)
    fitting = [within_heights(result.people, low, high) for result in results]
    if has_ids:  # a track that fits keeps the boxes that the frame cuts short
        ids = np.unique(np.concatenate([_ids(people) for people in fitting]))
        fitting = [result.people[np.isin(_ids(result.people), ids)] for result in results]
        fitting = [
            people if threshold is None else people[people.confidence >= threshold] for people in fitting
        ]
    return [replace(result, people=people) for result, people in zip(results, fitting, strict=True)]


def tracks_of(source: Source, sequences: Mapping[str, list[Result]], only_input: bool) -> list[Result]:
    """The sequence saved under the source's name, or else the only one that can be meant."""
    if source.name in sequences:
        return sequences[source.name]
    alike = [name for name in sequences if Path(name).name == source.path.name]
    names = list(sequences) if only_input and len(sequences) == 1 else alike
    if len(names) != 1:
        raise InputError(f"{source.name}: the saved tracks have no sequence of this name.")
    return sequences[names[0]]


def recount(report: Report, results: Sequence[Result], settings: Settings, offset: float = 0) -> None:
    """Boxes without ids are tracked first."""
    own: Iterable[Result] = thinned(results, settings.fps)
    if not is_tracked(results):
        boxes = map(Observation, thinned(_with_empty_frames(results), settings.fps))
        own = Follower(settings, looks_ahead=True).follow(boxes)
    for result in own:
        report.add(result, offset)


def recount_video(
    report: Report,
    source: Source,
    results: Sequence[Result],
    settings: Settings,
    drawing: Path | None,
    offset: float = 0,
    blur: bool = False,
) -> None:
    def counted() -> Iterator[DetectedFrame]:
        frames: Iterable[DetectedFrame] = thinned(replay(source, results), settings.fps)
        if not is_tracked(results):
            frames = followed(map(_observed, frames), Follower(settings, looks_ahead=True))
        for frame in anonymised(frames) if blur else frames:
            report.add(frame.result, offset)
            yield frame

    if drawing:
        draw_video(drawing, counted(), report.counter)
    else:
        deque(counted(), 0)


def replay(source: Source, results: Sequence[Result]) -> Iterator[DetectedFrame]:
    """The video's frames with their saved people. It supplies the size and times that some formats lack."""
    saved = {result.frame: result for result in results}
    # Files with sizes list even the empty frames, so there a missing frame is one that was skipped.
    lists_all, stride = results[0].size is not None, _stride(results)
    for frame in source.read():
        found = saved.get(frame.index)
        if found and found.size not in (None, frame.size):
            raise InputError(f"{source.name}: the saved tracks are from frames of another size.")
        if found or not (lists_all or (frame.index - results[0].frame) % stride):
            own = {
                "source": source.name,
                "time": frame.time,
                "size": frame.size,
                "pixel_aspect": frame.stretch,
            }
            result = replace(found or Result("", frame.index, None, Detections()), **own)  # type: ignore[arg-type]
            yield DetectedFrame(
                frame.pixels,
                frame.index,
                frame.time,
                source.name,
                result.people,
                tracked=result,
                pixel_aspect=frame.pixel_aspect,
            )


def _observed(frame: DetectedFrame) -> DetectedFrame:
    colours = histograms(Pyramid(frame.squared().pixels), frame.people.widened(frame.stretch).xyxy)
    return replace(frame, observation=Observation(frame.result, colours))


def _stride(results: Sequence[Result]) -> int:
    """Every so many frames were searched, as far as the ones with people tell."""
    steps = [after.frame - before.frame for before, after in pairwise(results)]
    return max(int(np.median(steps)), 1) if len(steps) > 4 else 1


def _with_empty_frames(results: Sequence[Result]) -> Iterator[Result]:
    """Most formats leave out the frames with nobody, which the tracker would take for missing footage."""
    stride = _stride(results)
    yield results[0]
    for before, after in pairwise(results):
        frames = range(before.frame + stride, after.frame - stride + 1, stride)
        for frame in (
            frames if len(frames) <= 2 * _MOST_EMPTY else [*frames[:_MOST_EMPTY], *frames[-_MOST_EMPTY:]]
        ):
            time = np.interp(frame, [before.frame, after.frame], [before.seconds, after.seconds])
            yield replace(before, frame=frame, time=round(float(time), 6), people=Detections())
        yield after


def _ids(people: Detections) -> Integers:
    return np.empty(0, np.int64) if people.tracker_id is None else people.tracker_id
