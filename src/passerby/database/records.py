"""What is stored, and batches of it that wait for the next transaction."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

MOST_WAITING = 200_000
"""Rows of one table. While the file cannot be written, older ones give way; their totals stay."""


class Shape(NamedTuple):
    camera: str
    kind: str
    name: str


class Setup(NamedTuple):
    """What was in force on a camera. The scene and the settings are JSON."""

    camera: str
    scene: str
    model: str
    model_sha256: str
    settings: str
    version: str


class Stretch(NamedTuple):
    setup: Setup
    start: float
    end: float
    lines: bool
    """False if frames were too far apart to show crossings."""
    ended_by: str | None = None


class StoredEvent(NamedTuple):
    time: float
    shape: Shape
    event: str
    dwell: float | None


class Sums(NamedTuple):
    """Of one shape, over some time."""

    milliseconds: int
    came: int
    went: int
    peak: int
    dwell_milliseconds: int
    timed: int

    def plus(self, other: "Sums | None") -> "Sums":
        if other is None:
            return self
        return Sums(*map(sum, zip(self, other, strict=True)))._replace(peak=max(self.peak, other.peak))


class AreaState(NamedTuple):
    since: float
    """When it was last reset, or first watched."""
    people: int = 0
    balance: int = 0
    """In minus out since then, which unlike `people` can go below 0."""
    uncertain: bool = True


@dataclass
class Batch:
    stretches: dict[int, Stretch] = field(default_factory=dict)
    quarters: dict[tuple[int, Shape], Sums] = field(default_factory=dict)
    """To be added to what is stored."""
    areas: dict[str, AreaState] = field(default_factory=dict)
    resets: list[tuple[float, str, int, int, bool]] = field(default_factory=list)
    events: deque[StoredEvent] = field(default_factory=lambda: deque(maxlen=MOST_WAITING))
    presence: deque[tuple[float, Shape, int]] = field(default_factory=lambda: deque(maxlen=MOST_WAITING))
    occupancy: deque[tuple[float, str, int, bool]] = field(default_factory=lambda: deque(maxlen=MOST_WAITING))

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def add_sums(self, start: int, shape: Shape, sums: Sums) -> None:
        self.quarters[start, shape] = sums.plus(self.quarters.get((start, shape)))

    def extend(self, later: "Batch") -> None:
        self.stretches |= later.stretches
        self.areas |= later.areas
        self.resets += later.resets
        self.events += later.events
        self.presence += later.presence
        self.occupancy += later.occupancy
        for (start, shape), sums in later.quarters.items():
            self.add_sums(start, shape, sums)
