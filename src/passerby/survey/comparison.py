"""The counts beside manual tallies of some intervals."""

import csv
import unicodedata
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from passerby.errors import InputError
from passerby.labels.manual_counts import ManualTally
from passerby.labels.notes import some
from passerby.survey.start_times import only_reading, readings, spelt
from passerby.video.count_logs import DirectionColumns, name_cell
from passerby.video.scene import Scene
from passerby.video.shape_counters import Event

WHOLE = 0.99
"""A sample is compared if this share of it was observed."""


class Sample(NamedTuple):
    start: float
    end: float
    name: str
    direction: str
    manual: int
    place: str
    """In the file."""
    has_end: bool


class Compared(NamedTuple):
    sample: Sample
    observed: float
    counted: int | None
    """None if footage is missing."""


def samples_from(
    tallies: Sequence[ManualTally], path: Path, scene: Scene, zone: tzinfo, seconds: float
) -> list[Sample]:
    """A tally with no end lasts `seconds`."""
    samples = []
    for tally in tallies:
        place = f"{path}, line {tally.line}"
        try:
            start = only_reading(tally.start, zone)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
        ends = (
            readings(tally.end, zone) or [tally.end.replace(tzinfo=zone).timestamp()]
            if tally.end
            else [start + seconds]
        )
        if (end := min((each for each in ends if each > start), default=None)) is None:
            raise InputError(f"{place}: it ends before it starts.")
        name = _line_named(tally.name, scene, place)
        counts = ("in", tally.came), ("out", tally.went)
        samples += [
            Sample(start, end, name, way, n, place, bool(tally.end)) for way, n in counts if n is not None
        ]
    latest: dict[tuple[str, str], Sample] = {}
    for sample in sorted(samples):
        before, latest[sample.name, sample.direction] = latest.get((sample.name, sample.direction)), sample
        if before and before.end > sample.start:
            advice = (
                "Keep one."
                if before.has_end or before.start == sample.start
                else f"With no end, a tally lasts the --interval of {seconds:g} s. Add a column headed end."
            )
            raise InputError(
                f"{sample.place}: overlaps {before.place}, so people would count twice. {advice}"
            )
    return sorted(samples)


def _folded(name: str) -> list[str]:
    return unicodedata.normalize("NFKC", name).casefold().split()


def _line_named(name: str | None, scene: Scene, place: str) -> str:
    names = [line.name for line in scene.lines]
    alike = [each for each in names if name is None or _folded(each) == _folded(name)]
    if name in names or len(alike) == 1:
        return name if name and name in names else alike[0]
    fault = "it names no line" if name is None else f'no line is called "{name}"'
    raise InputError(f"{place}: {fault}. In a column headed name, give one of: {some(names) or 'a --line'}.")


class Comparison:
    """Samples need not be whole rows: they are counted from the crossings' own times."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._crossings: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        self.compared: list[Compared] = []

    def add(self, moment: float, event: Event) -> None:
        if event.kind == "line":
            insort(self._crossings[event.name, event.action], round(moment, 3))

    def finish(self, spans: Sequence[tuple[float, float]]) -> None:
        self.compared = list(self._compare(spans))

    def summary(self) -> dict[str, Any]:
        """The errors are shares of the manual count, in per cent."""
        pairs = [(each.sample.manual, each.counted) for each in self.compared if each.counted is not None]
        manual, counted = (sum(pair[side] for pair in pairs) for side in (0, 1))
        errors = {"net_error": counted - manual, "absolute_error": sum(abs(b - a) for a, b in pairs)}
        return {
            "compared": len(pairs),
            "not_observed": len(self.compared) - len(pairs),
            "manual": manual,
            "counted": counted,
            **{key: round(100 * error / manual, 1) if manual else None for key, error in errors.items()},
        }

    def write(self, file: TextIO, zone: tzinfo, scene: Scene) -> None:
        table, names = csv.writer(file), DirectionColumns(scene.lines)
        table.writerow(
            [
                "start",
                "end",
                "name",
                "direction",
                "seconds_observed",
                "manual",
                "counted",
                "difference",
                *names.headings,
            ]
        )
        for (start, end, name, direction, manual, *_), observed, counted in self.compared:
            place = spelt(start, zone), spelt(end, zone), name_cell(name), direction
            difference = None if counted is None else counted - manual
            table.writerow(
                [
                    *place,
                    f"{round(observed, 3):.10g}",
                    manual,
                    counted,
                    difference,
                    *names.cells("line", name),
                ]
            )

    def _compare(self, spans: Sequence[tuple[float, float]]) -> Iterator[Compared]:
        for sample in self._samples:
            observed = sum(max(min(end, sample.end) - max(start, sample.start), 0) for start, end in spans)
            times = self._crossings[sample.name, sample.direction]
            counted = bisect_left(times, sample.end) - bisect_left(times, sample.start)
            yield Compared(
                sample, observed, counted if observed >= WHOLE * (sample.end - sample.start) else None
            )
