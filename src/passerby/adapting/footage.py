"""One pass over a camera's footage: who walked where, and a few frames to learn from."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from passerby.arrays import Boxes, Floats, Pixels
from passerby.boxes import as_boxes, centres, heights
from passerby.detection.trained import TrainedDetector
from passerby.errors import InputError
from passerby.media.sources import Relay, Source
from passerby.media.video import Frame
from passerby.training.corpus import Report
from passerby.video.settings import Settings
from passerby.video.streaming import stream_sources

MAX_SECONDS = 120.0
"""Shared equally between the inputs. More teaches little, and the time to adapt stays bounded."""
RATE = 10.0
"""Frames a second that are looked at."""
MAX_STILLS, MIN_STILLS, STILL_BYTES = 160, 16, 600e6
STEADY_SECONDS, STEADY_CONFIDENCE = 1.0, 0.9
MIN_TRAVEL = 0.4
"""In the person's own heights. A box wobbles by less, on a bush in the wind too."""

T = TypeVar("T")


class Track(NamedTuple):
    times: Floats
    boxes: Boxes
    confidence: Floats

    @property
    def is_steady_walker(self) -> bool:
        travel = np.hypot(*np.ptp(np.quantile(centres(self.boxes), [0.1, 0.9], axis=0), axis=0))
        return bool(
            np.ptp(self.times) >= STEADY_SECONDS
            and np.median(self.confidence) >= STEADY_CONFIDENCE
            and travel >= MIN_TRAVEL * np.median(heights(self.boxes))
        )


@dataclass(frozen=True, eq=False)
class Still:
    pixels: Pixels
    where: str
    """The input and the frame, for the user."""
    people: Boxes = field(default_factory=as_boxes)
    """To learn from."""
    others: Boxes = field(default_factory=as_boxes)
    """Perhaps people: neither to learn from, nor background."""


@dataclass(frozen=True, eq=False)
class Footage:
    stills: Sequence[Still]
    """Evenly spread."""
    walkers: Sequence[Track]
    seconds: float
    notes: Sequence[str]

    @property
    def shape(self) -> tuple[int, int]:
        return self.stills[0].pixels.shape[0], self.stills[0].pixels.shape[1]


class EvenSample(Generic[T]):
    """Frames of one size, evenly spread over however many are added, in bounded memory."""

    def __init__(self, shape: tuple[int, ...] | None = None) -> None:
        self.items: list[tuple[Pixels, T]] = []
        self._shape, self._added, self._pitch = shape, 0, 1

    def add(self, pixels: Pixels, name: str, item: T) -> None:
        self._shape = self._shape or pixels.shape[:2]
        check_shape(name, pixels, self._shape)
        if self._added % self._pitch == 0:
            self.items.append((pixels, item))
        self._added += 1
        if len(self.items) > np.clip(STILL_BYTES / pixels.size, MIN_STILLS, MAX_STILLS):
            self.items, self._pitch = self.items[::2], 2 * self._pitch


def check_shape(name: str, pixels: Pixels, shape: tuple[int, ...]) -> None:
    if pixels.shape[:2] != shape:
        raise InputError(
            f"{name}: is {pixels.shape[1]}x{pixels.shape[0]}, but the footage before it is "
            f"{shape[1]}x{shape[0]}. A model adapts to one camera, at one size."
        )


def watch(
    detector: TrainedDetector,
    sources: Sequence[Source],
    bounds: tuple[float | None, float | None],
    threads: int | None,
    report: Report,
) -> Footage:
    """Track the people whose heights are within `bounds`."""
    rows: defaultdict[tuple[Source, int], list[list[float]]] = defaultdict(list)
    kept: EvenSample[tuple[str, Boxes, list[tuple[Source, int]]]] = EvenSample()
    notes: list[str] = []
    seconds, share = 0.0, MAX_SECONDS / len(sources)
    settings = Settings(*bounds, threads=threads, track=True, fps=RATE)
    for source in sources:
        length, time = source.length() or 0, 0.0
        footage = Relay.of(source.name, map(Frame.squared, frames_of(source, notes)))
        with closing(stream_sources([footage], detector, settings)) as frames:
            for frame in frames:
                if frame.seconds > share:
                    notes.append(f"{source.name}: only the first {share:.0f} s were used.")
                    break
                time, people = frame.seconds, frame.people
                keys = [(source, track) for track in np.asarray(people.tracker_id).tolist()]
                for key, box, confidence in zip(keys, people.xyxy, people.confidence, strict=True):
                    rows[key].append([time, *box, confidence])
                where = f"{source.path.name} frame {frame.index}"
                kept.add(frame.pixels, source.name, (where, people.xyxy, keys))
                done = max(time / share, frame.index / length if length else 0)
                report(f"Watching {source.path.name}", round(100 * min(done, 1)), 100)
        seconds += time
    tables = {key: np.array(own) for key, own in rows.items()}
    tracks = {key: Track(table[:, 0], table[:, 1:5], table[:, 5]) for key, table in tables.items()}
    walkers = {key: track for key, track in tracks.items() if track.is_steady_walker}
    stills = []
    for pixels, (where, boxes, keys) in kept.items:
        walking = np.array([key in walkers for key in keys], bool)
        stills.append(Still(pixels, where, boxes[walking], boxes[~walking]))
    return Footage(stills, list(walkers.values()), seconds, notes)


def frames_of(source: Source, notes: list[str]) -> Generator[Frame, None, None]:
    """A recording that was cut short still gives what it has."""
    started = False
    try:
        for frame in source.read():
            yield frame
            started = True
    except InputError as error:
        if not started:
            raise
        notes.append(str(error))
