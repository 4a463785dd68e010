"""Counts in intervals of time, and how much of each interval was observed."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median_low
from typing import TypeAlias

from passerby.labels.results.result import Fault
from passerby.video.scene import Scene
from passerby.video.shape_counters import Event

SLACK = 5e-4
"""Seconds. Times are good to a millisecond, so less than half of one is no footage."""
GAP = 1.0
"""Seconds without a frame, beyond the usual step, from which footage is missing. File names are no finer."""
PATIENCE = 5.0
"""Seconds after which a counter forgets an absent id, and so how late an event can come."""
_RECENT_STEPS = 50
_SLOWEST_STEP = 10.0
"""Seconds. Before any step is known, a longer one is taken for a gap and not for a time-lapse."""

Shape: TypeAlias = tuple[str, str]
"""A kind and a name."""


def shapes_of(scene: Scene) -> list[Shape]:
    """All that is counted."""
    return [*(("line", line.name) for line in scene.lines), *(("zone", zone.name) for zone in scene.zones)]


def kinds_observed(fault: Fault | None) -> tuple[str, ...]:
    return ("line", "zone") if fault is None else ("zone",) if fault == "time-lapse" else ()


class Gaps:
    """Tells missing footage from slow footage."""

    def __init__(self, fps: float | None = None) -> None:
        """`fps` is what the frames were thinned to."""
        self._steps, self._least = deque[float](maxlen=_RECENT_STEPS), 1 / fps if fps else 0.0

    def missing(self, step: float) -> float:
        """How many of the seconds from one frame to the next have no footage."""
        usual = step
        if step > GAP:
            usual = max(median_low(self._steps) if self._steps else min(step, _SLOWEST_STEP), self._least)
        self._steps.extend([step] * (step > 0))
        return step - usual if step - usual > GAP - SLACK else 0.0


def rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


@dataclass
class Counts:
    """What happened at one line or zone in one interval."""

    came: int = 0
    went: int = 0
    peak: int = 0
    dwell: float = 0.0
    timed: int = 0
    """How many visits the dwell is the sum of."""


@dataclass
class Interval:
    start: float
    end: float
    observed: dict[str, float] = field(default_factory=lambda: {"line": 0.0, "zone": 0.0})
    """Seconds, for each kind of shape."""
    counts: defaultdict[Shape, Counts] = field(default_factory=lambda: defaultdict(Counts))
    framed: set[str] = field(default_factory=set)
    """The kinds that had a frame to count in it."""

    def of(self, shape: Shape) -> Counts | None:
        """None if there is no footage: what was not observed is no zero."""
        is_observed = shape[0] in self.framed or self.observed[shape[0]] > SLACK
        return self.counts.get(shape, Counts()) if is_observed else None

    def cells(self, shape: Shape) -> tuple[object, ...]:
        """Under the headings in, out, peak_occupancy and mean_dwell."""
        if (own := self.of(shape)) is None:
            return (None,) * 4
        dwell = rounded(own.dwell / own.timed) if own.timed else None
        return own.came, own.went, *((own.peak, dwell) if shape[0] == "zone" else (None, None))

    def observed_cell(self, kind: str) -> str:
        return f"{round(self.observed[kind], 3):.10g}"


class IntervalTable:
    """Follows a stretch of time, and hands over each interval once it is final. Its memory is flat."""

    def __init__(
        self, scene: Scene, edges: Iterable[float], start: float, on_interval: Callable[[Interval], None]
    ) -> None:
        """`edges` rise from the one at or before `start`, and need not end."""
        self._zones = [("zone", zone.name) for zone in scene.zones]
        self._edges, self._on_interval, self._now = iter(edges), on_interval, start
        self._open, self._kinds = (
            deque([Interval(next(self._edges), next(self._edges))]),
            kinds_observed(None),
        )

    def advance(self, moment: float, observed: bool = True) -> None:
        """Let the time until then pass, with footage like the last frame's or with none."""
        while True:
            current = self._open[-1]
            passed = max(min(moment, current.end) - self._now, 0)
            for kind in self._kinds if observed else ():
                current.observed[kind] += passed
            self._now += passed
            if moment + SLACK < current.end or (edge := next(self._edges, None)) is None:
                return
            self._open.append(Interval(current.end, edge))

    def add(self, events: Iterable[Event], origin: float = 0.0) -> None:
        """Each at its own time after `origin`, which the table has reached."""
        for event in events:
            moment = origin + event.time + SLACK
            interval = next((each for each in self._open if moment < each.end), self._open[-1])
            own, came = interval.counts[event.kind, event.name], event.action in ("in", "enter")
            own.came, own.went = own.came + came, own.went + (not came)
            own.dwell, own.timed = own.dwell + (event.dwell or 0.0), own.timed + (event.dwell is not None)

    def add_frame(
        self,
        moment: float,
        events: Iterable[Event],
        occupancy: Sequence[int],
        fault: Fault | None,
        origin: float = 0.0,
    ) -> None:
        """With what the counter returned for it, and the number of people in each zone."""
        self.advance(moment)
        self.add(events, origin)
        current, self._kinds = self._open[-1], kinds_observed(fault)
        current.framed.update(self._kinds)
        for zone, people in zip(self._zones, occupancy, strict=True):
            current.counts[zone].peak = max(current.counts[zone].peak, people)
        while self._open[0].end + PATIENCE + SLACK < moment and len(self._open) > 1:
            self._on_interval(self._open.popleft())

    def drain(self) -> list[Interval]:
        """What the open intervals have gained since the last call, for a caller that stores it at once."""
        gained, self._open = list(self._open), deque(Interval(each.start, each.end) for each in self._open)
        return gained

    def finish(self) -> list[Interval]:
        """The last intervals, which are not handed over."""
        return list(self._open)
