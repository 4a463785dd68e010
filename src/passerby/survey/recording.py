"""One camera's files, put end to end on the clock."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from passerby.batch.archive import Entry
from passerby.errors import InputError, UsageError
from passerby.media.sources import Source
from passerby.survey.sightings import FileFacts, read_sightings
from passerby.survey.views import is_same_view
from passerby.video.intervals import GAP
from passerby.video.observing import Observation


@dataclass(frozen=True)
class PlacedFile:
    name: str
    path: Path
    start: float
    facts: FileFacts
    repeated: float
    """Its first seconds, which an earlier file has too."""

    @property
    def end(self) -> float:
        return self.start + self.facts.seconds


class Moment(NamedTuple):
    piece: PlacedFile
    observation: Observation
    time: float
    """Seconds since the recording began."""
    gap_from: float | None
    """If footage is missing before this frame: where the footage before it ended."""


def one_after_another(entries: Sequence[Entry], start: float) -> tuple[dict[Source, float], list[InputError]]:
    """Starts for files that follow without a break. A damaged one hides how long it was."""
    starts = {}
    for place, entry in enumerate(entries):
        starts[entry.source] = start
        if entry.found.failure:
            cause = f"left out, as its time is unknown after {entry.source.name} failed. Use --name-pattern."
            return starts, [InputError(f"{later.source.name}: {cause}") for later in entries[place + 1 :]]
        start += FileFacts(**entry.found.facts).seconds
    return starts, []


def assemble(
    entries: Sequence[Entry], starts: Mapping[Source, float], size: tuple[int, int]
) -> tuple[list[PlacedFile], list[InputError]]:
    """The files that can be counted, in order of time, and why any others cannot."""
    pieces: list[PlacedFile] = []
    errors, furthest = [], None
    usable = [(entry, entry.path) for entry in entries if entry.path and entry.source in starts]
    for entry, path in sorted(usable, key=lambda pair: starts[pair[0].source]):
        name, start, facts = entry.source.name, starts[entry.source], FileFacts(**entry.found.facts)
        if tuple(facts.size) != size:
            sizes = (f"{width}x{height}" for width, height in (facts.size, size))
            errors.append(InputError("{}: is {}, but the lines and zones are for {}.".format(name, *sizes)))
            continue
        repeated = min(max(furthest.end - start, 0), facts.seconds) if furthest else 0
        if (
            furthest
            and repeated > facts.seconds / 2
            and not is_same_view(furthest.facts.glimpse, facts.glimpse)
        ):
            raise UsageError(
                f"{furthest.name} and {name} show two views at one time. Count one camera at a time."
            )
        pieces.append(PlacedFile(name, path, start, facts, repeated))
        furthest = max(filter(None, (furthest, pieces[-1])), key=lambda piece: piece.end)
    return pieces, errors


def moments(pieces: Sequence[PlacedFile]) -> Iterator[Moment]:
    """Every frame once, in order."""
    origin, last, covered = pieces[0].start, -math.inf, 0.0
    for piece in (piece for piece in pieces if piece.repeated < piece.facts.seconds):
        offset, end = round(piece.start - origin, 4), round(piece.end - origin, 4)
        for observation in read_sightings(piece.path, piece.name, (piece.facts.size[0], piece.facts.size[1])):
            time = round(offset + observation.result.seconds, 6)
            if observation.result.seconds > piece.repeated - piece.facts.step / 2 and time >= last:
                yield Moment(piece, observation, time, covered if time - covered > GAP - 1e-3 else None)
                last, covered = time, min(time + piece.facts.step, end)
        covered = end if end - covered < GAP else covered
