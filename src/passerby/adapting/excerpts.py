"""Choosing what to watch of footage of any length: short, varied excerpts with people in them."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import dropwhile, groupby, islice, takewhile
from typing import NamedTuple

import numpy as np
from PIL import Image

from passerby.adapting.stills import EvenSample, Still, frames_of, where
from passerby.arguments import spread
from passerby.arrays import Array
from passerby.detection.models import load
from passerby.media.sources import Relay, Source
from passerby.media.video import Frame
from passerby.threads import ordered_map
from passerby.training.corpus import Report

GLANCES, STILLS = 400, 48
"""About so many frames of all the footage are glanced at, and at most so many of them are kept."""
LONGEST_SKIP = 25
"""Frames. Where glances are further apart, a video is searched for key frames instead of being decoded."""
LONGEST_WAIT = 500
"""Likewise, for the next excerpt."""
UNKNOWN_LENGTH = 3000
"""Frames that are taken from a video that does not state its length, and so cannot be searched."""
EXCERPTS, SHORTEST, LONGEST = 40, 1.2, 3.0
"""How many excerpts are wanted, and the seconds that one may last."""
LEAST_INTEREST, MOST_PEOPLE = 0.1, 3
"""A frame of nobody is worth this many people, and a crowd no more than so many."""


class Excerpt(NamedTuple):
    source: Source
    start: int = 0
    """The number of its first frame."""
    seconds: float = math.inf


class _Glance(NamedTuple):
    source: Source
    frame: int
    time: float
    thumbnail: Array
    people: float


@dataclass(frozen=True)
class Overview:
    stills: Sequence[Still]
    """Evenly spread over all the footage."""
    glances: Sequence[_Glance]
    seconds: float

    def excerpts(self, seconds: float) -> list[Excerpt]:
        """That last about this long together, in the order of the footage. All of it, if it fits."""
        glances = self.glances
        if self.seconds <= seconds:
            return [Excerpt(source, 0, seconds) for source, _ in groupby(each.source for each in glances)]
        length = min(max(seconds / EXCERPTS, SHORTEST), LONGEST)
        pictures = np.array([each.thumbnail for each in glances], np.float32)
        interest = np.array([min(each.people, MOST_PEOPLE) + LEAST_INTEREST for each in glances])
        novelty, chosen = np.full(len(glances), 255.0), list[int]()
        while len(chosen) * length < seconds and interest.any():
            chosen.append(best := int((interest * novelty).argmax()))
            novelty = np.minimum(novelty, 1 + np.sqrt(np.square(pictures - pictures[best]).mean(axis=(1, 2))))
            source, time = glances[best].source, glances[best].time
            interest *= [own.source is not source or abs(own.time - time) > length for own in glances]
        return [Excerpt(glances[row].source, glances[row].frame, length) for row in sorted(chosen)]


def look_over(
    sources: Sequence[Source], low: float | None, threads: int | None, report: Report, notes: list[str]
) -> Overview:
    """Its time and memory are bounded, however much footage there is. `low` is the least height."""
    chosen, default = spread(sources, GLANCES), load()
    lengths = [source.length() or UNKNOWN_LENGTH for source in chosen]
    step, kept = math.ceil(sum(lengths) / GLANCES), EvenSample[str](most=STILLS)

    def frames() -> Iterator[tuple[Source, Frame]]:
        for source, length in zip(chosen, lengths, strict=True):
            for frame in map(Frame.squared, _every(source, length, step, notes)):
                kept.add(frame.pixels, source.name, where(source, frame))
                yield source, frame

    def glance(shown: tuple[Source, Frame]) -> _Glance:
        source, frame = shown
        small = Image.fromarray(frame.pixels).resize((32, 24), Image.Resampling.BOX).convert("L")
        people = default.detect(frame.pixels, low, threshold=0.1).confidence.sum()
        return _Glance(source, frame.index, frame.seconds, np.asarray(small), float(people))

    glances = []
    for own in ordered_map(glance, frames(), threads):
        glances.append(own)
        report("Looking over the footage", len(glances), max(sum(lengths) // step, len(glances)))
    last = max(glances, key=lambda own: own.frame)
    seconds = sum(lengths) * last.time / last.frame * len(sources) / len(chosen) if last.frame else math.inf
    return Overview([Still(*item) for item in kept.items], glances, seconds)


def read(excerpts: Sequence[Excerpt], notes: list[str]) -> Generator[Relay, None, None]:
    """Each as a source with square pixels, which is to be read before the next is taken."""
    for source, own in groupby(excerpts, lambda excerpt: excerpt.source):
        with closing(_Reader(source, notes)) as reader:
            for excerpt in own:
                yield Relay.of(source.name, map(Frame.squared, reader.frames(excerpt)))


def _every(source: Source, length: int, step: int, notes: list[str]) -> Iterator[Frame]:
    """About every so many frames."""
    if step <= LONGEST_SKIP or length == UNKNOWN_LENGTH:
        with closing(frames_of(source, notes)) as frames:
            yield from islice(frames, 0, max(2 * length, GLANCES), step)
        return
    last = -1
    for start in range(0, length, step):
        with closing(frames_of(source, notes, start)) as frames:
            if (frame := next(frames, None)) and frame.index > last:
                last = frame.index
                yield frame


class _Reader:
    def __init__(self, source: Source, notes: list[str]) -> None:
        self._source, self._notes, self._position = source, notes, 0
        self._frames: Generator[Frame, None, None] = frames_of(source, notes)

    def frames(self, excerpt: Excerpt) -> Iterator[Frame]:
        if excerpt.start > self._position + LONGEST_WAIT and self._source.length():
            self.close()
            self._frames = frames_of(self._source, self._notes, excerpt.start)
        own = dropwhile(lambda frame: frame.index < excerpt.start, self._frames)
        if first := next(own, None):
            yield first
            for frame in takewhile(lambda frame: frame.seconds <= first.seconds + excerpt.seconds, own):
                self._position = frame.index
                yield frame

    def close(self) -> None:
        self._frames.close()
