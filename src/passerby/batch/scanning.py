"""Detecting in every frame of many sources on one pool of threads."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from passerby.arrays import Pixels
from passerby.errors import InputError
from passerby.labels.results import Result
from passerby.media.drawing import draw
from passerby.media.sources import LoadFrame, Source
from passerby.media.writing import OutputError, write_image
from passerby.threads import ordered_map

if TYPE_CHECKING:
    from passerby.detection.detector import Detector


@dataclass(frozen=True)
class Settings:
    min_height: float | None = None
    max_height: float | None = None
    threshold: float = 0.5
    threads: int | None = None


@dataclass
class Outcome:
    """What became of one frame: a result, a failure, or a result whose drawing failed."""

    source: Source
    result: Result | None = None
    heights: tuple[float, float] | None = None
    """The shortest and tallest person looked for, if anybody fits."""
    drawing: Pixels | None = None
    """For a sequence that is drawn. A photo's drawing is already saved."""
    failure: str | None = None


def scan(
    detector: "Detector", sources: Sequence[Source], drawings: Mapping[Source, Path], settings: Settings
) -> Generator[Outcome, None, None]:
    """An outcome for each frame, in order, and the same on any number of threads.

    Only the decoding of video happens on the caller's thread.
    """
    refused: set[Source] = set()

    def tasks() -> Iterator[tuple[Source, LoadFrame | InputError]]:
        for source in sources:
            try:
                for load in source.frames():
                    if source in refused:
                        break
                    yield source, load
            except InputError as error:
                yield source, error

    def work(task: tuple[Source, LoadFrame | InputError]) -> Outcome:
        source, load = task
        if isinstance(load, InputError):
            return Outcome(source, failure=str(load))
        try:
            return _scan_frame(detector, source, load, drawings.get(source), settings)
        except MemoryError:
            return _Refusal(
                source, failure=f"{source.name}: out of memory. Raise --min-height or lower --threads."
            )

    for outcome in ordered_map(work, tasks(), settings.threads):
        if outcome.source not in refused:
            yield outcome
        if isinstance(outcome, _Refusal):
            refused.add(outcome.source)


class _Refusal(Outcome):
    """A failure that every later frame of the source would repeat."""


def _scan_frame(
    detector: "Detector", source: Source, load: LoadFrame, drawing: Path | None, settings: Settings
) -> Outcome:
    try:
        frame = load()
    except InputError as error:
        return Outcome(source, failure=str(error))
    shortest, tallest = settings.min_height, settings.max_height
    try:
        people = detector.detect(
            frame.pixels, min_height=shortest, max_height=tallest, threshold=settings.threshold
        )
    except InputError as error:
        return _Refusal(source, failure=f"{source.name}: {error}")
    low, high = detector.height_range(frame.pixels.shape[:2], shortest, tallest)
    outcome = Outcome(source, Result(source.name, frame.index, frame.time, people))
    outcome.heights = (low, high) if low <= high else None
    if drawing and source.is_sequence:
        outcome.drawing = draw(frame.pixels, people)
    elif drawing:
        try:
            write_image(drawing, draw(frame.pixels, people))
        except OutputError as error:
            outcome.failure = str(error)
    return outcome
