"""Counts in intervals of time, and how much of each interval was observed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from passerby.video.scene import Scene
from passerby.video.shape_counters import Event

SLACK = 5e-4
"""Seconds. Times are good to a millisecond, so less than half of one is no footage."""
GAP = 1.0
"""Seconds without a frame, beyond the usual step, from which footage is missing. File names are no finer."""

Shape: TypeAlias = tuple[str, str]
"""A kind and a name."""


def shapes_of(scene: Scene) -> list[Shape]:
    """All that is counted."""
    return [*(("line", line.name) for line in scene.lines), *(("zone", zone.name) for zone in scene.zones)]


def rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


@dataclass
class Counts:
    """What happened at one line or zone in one interval."""

    came: int = 0
    went: int = 0
    peak: int = 0
    dwell: float = 0.0


@dataclass
class Interval:
    start: float
    end: float
    observed: float = 0.0
    """Seconds."""
    counts: defaultdict[Shape, Counts] = field(default_factory=lambda: defaultdict(Counts))
    has_frame: bool = False

    def of(self, shape: Shape) -> Counts | None:
        """None if there is no footage: what was not observed is no zero."""
        return self.counts.get(shape, Counts()) if self.has_frame or self.observed > SLACK else None

    def cells(self, shape: Shape) -> tuple[object, ...]:
        """Under the headings in, out, peak_occupancy and mean_dwell."""
        if (own := self.of(shape)) is None:
            return (None,) * 4
        dwell = rounded(own.dwell / own.went) if own.went else None
        return own.came, own.went, *((own.peak, dwell) if shape[0] == "zone" else (None, None))

    @property
    def observed_cell(self) -> str:
        return f"{round(self.observed, 3):.10g}"


class IntervalTable:
    """Follows one stretch of time, in order, and hands over each interval as it ends. Its memory is flat."""

    def __init__(
        self, scene: Scene, edges: Iterable[float], start: float, on_interval: Callable[[Interval], None]
    ) -> None:
        """`edges` rise from the one at or before `start`, and need not end."""
        self._zones = [("zone", zone.name) for zone in scene.zones]
        self._edges, self._on_interval, self._now = iter(edges), on_interval, start
        self._current = Interval(next(self._edges), next(self._edges))

    def advance(self, moment: float, observed: bool = True) -> None:
        """Let the time until then pass, with footage or without."""
        while True:
            current = self._current
            passed = max(min(moment, current.end) - self._now, 0)
            current.observed += passed * observed
            self._now += passed
            if moment + SLACK < current.end or (edge := next(self._edges, None)) is None:
                return
            self._on_interval(current)
            self._current = Interval(current.end, edge)

    def add(self, events: Iterable[Event], origin: float | None = 0.0) -> None:
        """Each at its own time after `origin`, up to which there was footage. With None, all now."""
        for event in events:
            if origin is not None:
                self.advance(origin + event.time)
            own, came = self._current.counts[event.kind, event.name], event.action in ("in", "enter")
            own.came, own.went, own.dwell = (
                own.came + came,
                own.went + (not came),
                own.dwell + (event.dwell or 0.0),
            )

    def add_frame(self, moment: float, occupancy: Sequence[int]) -> None:
        """With the number of people in each zone. Add its events first."""
        self.advance(moment)
        self._current.has_frame = True
        for zone, people in zip(self._zones, occupancy, strict=True):
            own = self._current.counts[zone]
            own.peak = max(own.peak, people)

    def finish(self) -> Interval:
        """The last interval, which is not handed over."""
        return self._current
