"""The one loop over frames. Every command, the app, surveys, adapting and evaluation consume it."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, takewhile
from typing import TYPE_CHECKING, NamedTuple, NoReturn, TypeAlias, TypeVar, cast

from passerby.arguments import OneOrMore, listed
from passerby.arrays import Mask, Regions
from passerby.boxes import Detections
from passerby.detection.detector import Detector
from passerby.detection.models import DetectorLike, as_detector
from passerby.detection.pyramid import Pyramid
from passerby.errors import InputError, UsageError
from passerby.labels.results import Result
from passerby.media.drawing import draw
from passerby.media.search import find_sources
from passerby.media.sources import LoadFrame, Source
from passerby.media.video import Frame, thinned
from passerby.threads import ordered_map, read_ahead
from passerby.video.settings import Motion, Settings

if TYPE_CHECKING:
    from passerby.video.following import Follower
    from passerby.video.observing import Observation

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
    observation: "Observation | None" = None
    """Of a frame that is to be tracked, all that tracking needs."""
    tracked: Result | None = None

    @property
    def result(self) -> Result:
        """What a result file holds of it."""
        return self.tracked or Result(self.source, self.index, self.time, self.people, size=self.size)

    def with_result(self, result: Result) -> "DetectedFrame":
        return replace(self, people=result.people, observation=None, tracked=result)

    def __repr__(self) -> str:
        return f"<Frame {self.index} of {self.source}, people: {len(self.people)}>"

    def _repr_png_(self) -> bytes:
        return Frame(draw(self.pixels, self.people), 0, None, pixel_aspect=self.pixel_aspect)._repr_png_()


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
    rotate: int = 0,
    source_fps: float | None = None,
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
    sources = [each.corrected(rotate, source_fps) for each in as_sources(source, on_error)]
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
    *,
    tracks_later: bool = False,
) -> Generator[DetectedFrame, None, None]:
    """`stream` for checked arguments. The results are the same on any number of threads.

    `on_worker` is called with each frame on the thread that searched it, so that its work is spread too.
    With `tracks_later`, a sequence's frames are observed for a `Follower`, but not given to one.
    """
    loop = _Loop(
        detector, replace(settings, track=True) if tracks_later else settings, on_worker, tracks_later
    )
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
_Own = TypeVar("_Own", bound=_Outcome)
_Found: TypeAlias = "tuple[Detections, Regions | None, Mask | None, Observation | None]"


@dataclass(frozen=True)
class _Loop:
    detector: Detector
    settings: Settings
    on_worker: Callable[[DetectedFrame], None]
    tracks_later: bool

    def is_in_turn(self, source: Source) -> bool:
        own = self.settings
        return source.is_sequence and (
            own.motion != "off" or own.track or own.fps is not None or source.is_live
        )

    def apart(self, sources: Sequence[Source]) -> Generator[_Outcome, None, None]:
        """Frames that owe nothing to each other. Only the decoding of video stays on the caller's thread."""
        own, refused = self.settings, set[Source]()

        def find(source: Source, frame: Frame) -> _Found:
            pyramid, detector = Pyramid(frame.squared().pixels), self.detector
            heights = detector.video_height_range if source.is_sequence else detector.height_range
            found = detector.for_view(pyramid).search(
                pyramid, *heights(pyramid.shape, own.min_height, own.max_height), None, own.threshold
            )
            return found.widened(1 / frame.stretch), None, None, None

        def work(task: _Task) -> tuple[Source, _Outcome]:
            return task.source, self._outcome(task.source, task.frame(), partial(find, task.source))

        tasks = (
            task for each in sources for task in takewhile(lambda t: t.source not in refused, _tasks(each))
        )
        is_shared = self.detector.is_thread_safe and (len(sources) > 1 or sources[0].is_sequence)
        with closing(ordered_map(work, tasks, own.threads if is_shared else 1)) as done:
            for source, outcome in done:
                if source not in refused:
                    yield outcome
                if isinstance(outcome, _RefusalError):
                    refused.add(source)

    def in_turn(self, source: Source) -> Generator[_Outcome, None, None]:
        """Each frame builds on the last. A second thread can only read ahead, and not of a live source."""
        from passerby.video.following import Follower  # photos do without all that it imports

        own = self.settings
        with closing(self._observed(source)) as outcomes:
            if own.track and not self.tracks_later:
                yield from followed(outcomes, Follower(own, looks_ahead=not source.is_live))
            else:
                yield from outcomes

    def _observed(self, source: Source) -> Generator[_Outcome, None, None]:
        from passerby.video.observing import Observer

        own = self.settings
        observer = Observer(self.detector, own, probes=own.track)

        def find(frame: Frame) -> _Found:
            seen = observer.observe(frame, source.name)
            found = seen.result.people
            found = found if own.track else found[found.confidence >= own.threshold]
            return found, observer.regions, observer.foreground, seen if own.track else None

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
            detected = DetectedFrame(
                frame.pixels,
                frame.index,
                frame.time,
                source.name,
                *find(frame),
                pixel_aspect=frame.pixel_aspect,
            )
        except InputError as error:
            return _RefusalError(f"{source.name}: {error}")
        except MemoryError:
            return _RefusalError(f"{source.name}: out of memory. Raise --min-height or lower --threads.")
        self.on_worker(detected)
        return detected


def followed(outcomes: Iterable[_Own], follower: "Follower") -> Iterator[_Own]:
    """The frames with their tracks, and any errors in their turn."""
    waiting = deque[_Own]()

    def settled(results: Iterable[Result]) -> Iterator[_Own]:
        for result in results:
            while isinstance(frame := waiting.popleft(), InputError):
                yield frame
            yield cast(_Own, frame.with_result(result))

    for outcome in outcomes:
        waiting.append(outcome)
        if isinstance(outcome, DetectedFrame) and outcome.observation:
            yield from settled(follower.push(outcome.observation))
    yield from settled(follower.flush())
    yield from waiting


def _tasks(source: Source) -> Generator[_Task, None, None]:
    try:
        for load in source.frames():
            yield _Task(source, load)
    except InputError as error:
        yield _Task(source, error)


def _raise(error: InputError) -> NoReturn:
    raise InputError(str(error)) from error.__cause__
