"""Detecting in every frame of many sources on one pool of threads."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from passerby.arrays import Pixels
from passerby.boxes import Detections
from passerby.errors import InputError, OutputError
from passerby.labels.results import Result
from passerby.media.drawing import draw
from passerby.media.sources import LoadFrame, Source
from passerby.media.video import Frame, thinned
from passerby.media.writing import write_image
from passerby.threads import ordered_map, read_ahead

if TYPE_CHECKING:
    from passerby.detection.detector import Detector
    from passerby.video.camera import Motion


@dataclass(frozen=True)
class Settings:
    min_height: float | None = None
    max_height: float | None = None
    threshold: float = 0.5
    threads: int | None = None
    motion: "Motion" = "auto"
    track: bool = False
    fps: float | None = None
    """Of a sequence, work on at most about this many frames a second."""


@dataclass
class Outcome:
    """What became of one frame: a result, a failure, or a result whose drawing failed."""

    source: Source
    result: Result | None = None
    heights: tuple[float, float] | None = None
    """The shortest and tallest person looked for, if anybody fits."""
    pixels: Pixels | None = None
    """For a sequence that is drawn. A photo's drawing is already saved."""
    failure: str | None = None


class _Refusal(Outcome):
    """A failure that every later frame of the source would repeat."""


_Task: TypeAlias = tuple[Source, LoadFrame | InputError]


def scan(
    detector: "Detector", sources: Sequence[Source], drawings: Mapping[Source, Path], settings: Settings
) -> Generator[Outcome, None, None]:
    """An outcome for each frame, in order, and the same on any number of threads."""

    def remembers(source: Source) -> bool:
        wanted = settings.motion != "off" or settings.track or settings.fps is not None
        return source.is_sequence and (wanted or source.is_live)

    for in_turn, run in groupby(sources, remembers):
        if in_turn:
            for source in run:
                yield from _scan_in_turn(detector, source, drawings.get(source), settings)
        else:
            yield from _scan_apart(detector, list(run), drawings, settings)


def _scan_apart(
    detector: "Detector", sources: Sequence[Source], drawings: Mapping[Source, Path], settings: Settings
) -> Iterator[Outcome]:
    """Frames that owe nothing to each other. Only the decoding of video is left on the caller's thread."""
    refused: set[Source] = set()

    def find(frame: Frame) -> Detections:
        return detector.detect(frame.pixels, settings.min_height, settings.max_height, settings.threshold)

    def work(task: _Task) -> Outcome:
        return _outcome(detector, task[0], _loaded(task), find, drawings.get(task[0]), settings)

    tasks = (task for source in sources for task in takewhile(lambda t: t[0] not in refused, _tasks(source)))
    for outcome in ordered_map(work, tasks, settings.threads):
        if outcome.source not in refused:
            yield outcome
        if isinstance(outcome, _Refusal):
            refused.add(outcome.source)


def _scan_in_turn(
    detector: "Detector", source: Source, drawing: Path | None, settings: Settings
) -> Iterator[Outcome]:
    """Each frame builds on the last. A second thread can only read ahead, which a live source must not."""
    from passerby.video.camera import VideoDetector  # SciPy is slow to import, and photos do without it

    heights = settings.min_height, settings.max_height
    camera = VideoDetector(detector, *heights, settings.threshold, settings.motion, settings.track)

    def find(frame: Frame) -> Detections:
        return camera.update(frame.pixels, frame.seconds)

    with closing(_tasks(source)) as tasks:
        frames = thinned(map(_loaded, tasks), settings.fps)
        with closing(read_ahead(frames, 1 if source.is_live else settings.threads)) as ready:
            for frame in ready:
                yield (outcome := _outcome(detector, source, frame, find, drawing, settings))
                if isinstance(outcome, _Refusal):
                    break


def _tasks(source: Source) -> Generator[_Task, None, None]:
    try:
        for load in source.frames():
            yield source, load
    except InputError as error:
        yield source, error


def _loaded(task: _Task) -> Frame | InputError:
    try:
        return task[1] if isinstance(task[1], InputError) else task[1]()
    except InputError as error:
        return error


def _outcome(
    detector: "Detector",
    source: Source,
    frame: Frame | InputError,
    find: Callable[[Frame], Detections],
    drawing: Path | None,
    settings: Settings,
) -> Outcome:
    if isinstance(frame, InputError):
        return Outcome(source, failure=str(frame))
    try:
        people = find(frame)
    except InputError as error:
        return _Refusal(source, failure=f"{source.name}: {error}")
    except MemoryError:
        return _Refusal(
            source, failure=f"{source.name}: out of memory. Raise --min-height or lower --threads."
        )
    height, width, _ = frame.pixels.shape
    low, high = detector.height_range((height, width), settings.min_height, settings.max_height)
    outcome = Outcome(source, Result(source.name, frame.index, frame.time, people, size=(width, height)))
    outcome.heights = (low, high) if low <= high else None
    if drawing and source.is_sequence:
        outcome.pixels = frame.pixels
    elif drawing:
        try:
            write_image(drawing, draw(frame.pixels, people))
        except OutputError as error:
            outcome.failure = str(error)
    return outcome
