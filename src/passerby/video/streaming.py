"""The one loop over frames. Every command, the app, surveys, adapting and evaluation consume it."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import NamedTuple, NoReturn, TypeAlias

from passerby.arguments import OneOrMore, listed
from passerby.arrays import Mask, Regions
from passerby.boxes import Detections
from passerby.detection.detector import Detector
from passerby.detection.models import DetectorLike, as_detector
from passerby.errors import InputError, UsageError
from passerby.labels.results import Result
from passerby.media.drawing import as_png, draw
from passerby.media.search import find_sources
from passerby.media.sources import LoadFrame, Source
from passerby.media.video import Frame, thinned
from passerby.threads import ordered_map, read_ahead
from passerby.video.settings import Motion, Settings

SourceLike: TypeAlias = str | os.PathLike[str] | Source
OnError: TypeAlias = Callable[[InputError], object]


@dataclass(frozen=True, eq=False, repr=False)
class DetectedFrame(Frame):
    """A frame, and the people in it."""

    source: str
    """The input as it was named, without any password."""
    people: Detections
    regions: Regions | None = None
    """What the gate asked to have searched. None if that was all of the frame."""
    foreground: Mask | None = None
    """What differed from the background, on a coarser grid. None without gating."""

    @property
    def result(self) -> Result:
        """What a result file holds of it."""
        return Result(self.source, self.index, self.time, self.people, size=self.size)

    def __repr__(self) -> str:
        return f"<Frame {self.index} of {self.source}, people: {len(self.people)}>"

    def _repr_png_(self) -> bytes:
        return as_png(draw(self.pixels, self.people))


def stream(
    source: OneOrMore[SourceLike],
    detector: DetectorLike = None,
    *,
    min_height: float | None = None,
    max_height: float | None = None,
    threshold: float = 0.5,
    motion: Motion = "auto",
    track: bool = False,
    fps: float | None = None,
    threads: int | None = None,
    on_error: OnError | None = None,
) -> Generator[DetectedFrame, None, None]:
    """Each frame of a video, camera, folder or photo, or of several in turn, with the people in it.

    The options are those of `passerby detect`. An input that fails raises InputError, after the frames that
    it did give. With `on_error`, that gets the error instead, and the rest goes on.
    """
    settings, on_error = (
        Settings(min_height, max_height, threshold, threads, motion, track, fps),
        on_error or _raise,
    )
    sources = as_sources(source, on_error)
    if track and sources and not any(each.is_sequence for each in sources):
        raise UsageError("Tracking needs a video, a stream or a MOT sequence. Photos are independent.")
    return stream_sources(sources, as_detector(detector), settings, on_error)


def as_sources(given: OneOrMore[SourceLike], on_error: OnError | None = None) -> list[Source]:
    """Sources as they are, then those that the names lead to."""
    inputs: list[SourceLike] = listed(given)
    if wrong := [each for each in inputs if not isinstance(each, str | os.PathLike | Source)]:
        raise UsageError(
            f"Expected a path or a camera's address, got {type(wrong[0]).__name__}. "
            "For frames that you already have, use passerby.VideoDetector."
        )
    found, errors = find_sources([each for each in inputs if not isinstance(each, Source)])
    for error in errors:
        (on_error or _raise)(error)
    return [*(each for each in inputs if isinstance(each, Source)), *found]


def stream_sources(
    sources: Sequence[Source],
    detector: Detector,
    settings: Settings,
    on_error: OnError | None = None,
    on_worker: Callable[[DetectedFrame], None] = lambda frame: None,
) -> Generator[DetectedFrame, None, None]:
    """`stream` for checked arguments. The results are the same on any number of threads.

    `on_worker` is called with each frame on the thread that searched it, so that its work is spread too.
    """
    loop = _Loop(detector, settings, on_worker)
    for in_turn, run in groupby(sources, loop.is_in_turn):
        for outcomes in map(loop.in_turn, run) if in_turn else [loop.apart(list(run))]:
            with closing(outcomes):
                for outcome in outcomes:
                    if isinstance(outcome, InputError):
                        (on_error or _raise)(outcome)
                    else:
                        yield outcome


class _RefusalError(InputError):
    """A failure that every later frame of the source would repeat."""


class _Task(NamedTuple):
    source: Source
    load: LoadFrame | InputError

    def frame(self) -> Frame | InputError:
        try:
            return self.load if isinstance(self.load, InputError) else self.load()
        except InputError as error:
            return error


_Outcome: TypeAlias = DetectedFrame | InputError
_Found: TypeAlias = tuple[Detections, Regions | None, Mask | None]


@dataclass(frozen=True)
class _Loop:
    detector: Detector
    settings: Settings
    on_worker: Callable[[DetectedFrame], None]

    def is_in_turn(self, source: Source) -> bool:
        own = self.settings
        return source.is_sequence and (
            own.motion != "off" or own.track or own.fps is not None or source.is_live
        )

    def apart(self, sources: Sequence[Source]) -> Generator[_Outcome, None, None]:
        """Frames that owe nothing to each other. Only the decoding of video stays on the caller's thread."""
        own, refused = self.settings, set[Source]()

        def find(frame: Frame) -> _Found:
            return (
                self.detector.detect(frame.pixels, own.min_height, own.max_height, own.threshold),
                None,
                None,
            )

        def work(task: _Task) -> tuple[Source, _Outcome]:
            return task.source, self._outcome(task.source, task.frame(), find)

        tasks = (
            task for each in sources for task in takewhile(lambda t: t.source not in refused, _tasks(each))
        )
        with closing(ordered_map(work, tasks, own.threads if self.detector.is_thread_safe else 1)) as done:
            for source, outcome in done:
                if source not in refused:
                    yield outcome
                if isinstance(outcome, _RefusalError):
                    refused.add(source)

    def in_turn(self, source: Source) -> Generator[_Outcome, None, None]:
        """Each frame builds on the last. A second thread can only read ahead, and not of a live source."""
        from passerby.video.camera import VideoDetector  # SciPy is slow to import, and photos do without it

        own = self.settings
        camera = VideoDetector(
            self.detector, own.min_height, own.max_height, own.threshold, own.motion, own.track
        )

        def find(frame: Frame) -> _Found:
            return camera.update(frame.pixels, frame.seconds), camera.regions, camera.foreground

        with closing(_tasks(source)) as tasks:
            frames = thinned(map(_Task.frame, tasks), own.fps)
            with closing(read_ahead(frames, 1 if source.is_live else own.threads)) as ready:
                for frame in ready:
                    yield (outcome := self._outcome(source, frame, find))
                    if isinstance(outcome, _RefusalError):
                        break

    def _outcome(
        self, source: Source, frame: Frame | InputError, find: Callable[[Frame], _Found]
    ) -> _Outcome:
        if isinstance(frame, InputError):
            return frame
        try:
            detected = DetectedFrame(frame.pixels, frame.index, frame.time, source.name, *find(frame))
        except InputError as error:
            return _RefusalError(f"{source.name}: {error}")
        except MemoryError:
            return _RefusalError(f"{source.name}: out of memory. Raise --min-height or lower --threads.")
        self.on_worker(detected)
        return detected


def _tasks(source: Source) -> Generator[_Task, None, None]:
    try:
        for load in source.frames():
            yield _Task(source, load)
    except InputError as error:
        yield _Task(source, error)


def _raise(error: InputError) -> NoReturn:
    raise InputError(str(error)) from error.__cause__
