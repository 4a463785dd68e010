"""The running count at one line or one zone, and the rules by which a step adds to it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from passerby.video import geometry
from passerby.video.geometry import Point, Segment
from passerby.video.scene import Line, Zone

MARGIN = 0.15
"""How far past a line or a zone's edge someone must get, in their own heights: about 25 cm."""
_MOST_SUBSTEPS = 64


@dataclass(frozen=True)
class Event:
    time: float
    """When the person was clear of the line or the edge, or else when they were last seen."""
    kind: Literal["line", "zone"]
    name: str
    action: Literal["in", "out", "enter", "exit", "lost"]
    """A visit is "lost" if its track, or the sequence, ends inside the zone."""
    tracker_id: int
    dwell: float | None = None
    """The seconds that a visit lasted, when it ends."""


class Sighting(NamedTuple):
    point: Point
    height: float
    time: float


class LineCounter:
    """Passes through the segment add up, with their signs, until the person is clear of it."""

    def __init__(self, line: Line, ignored: Callable[[Point], bool], size: tuple[int, int] | None) -> None:
        self.line = line
        self.counts = {"in": 0, "out": 0}
        self._ignored = ignored
        self._passes: dict[int, int] = {}
        self._been_clear: set[int] = set()
        self.fit(size)

    def fit(self, size: tuple[int, int] | None, pixel_aspect: float = 1) -> None:
        """Feet that the frame cuts off sit on its border, and cross a line that ends near there."""
        self._segment = geometry.through_border(self.line.segment, size) if size else self.line.segment
        self._pixel_aspect = pixel_aspect

    def step(self, track: int, before: Sighting, now: Sighting) -> Iterator[Event]:
        segment = self._segment
        point = geometry.crossing(segment, (before.point, now.point))
        if point and not self._ignored(point):
            direction = 1 if geometry.side(segment, now.point) > 0 else -1
            self._passes[track] = self._passes.get(track, 0) + direction
        is_open = track in self._passes or track not in self._been_clear
        if is_open and geometry.distance(segment, now.point, self._pixel_aspect) > MARGIN * now.height:
            self._been_clear.add(track)
            yield from self._settle(track, now.time)

    def end(self, track: int, time: float) -> Iterator[Event]:
        """Someone last seen just over the line has crossed it, unless they were only ever seen on it."""
        if track in self._been_clear:
            yield from self._settle(track, time)
        self._been_clear.discard(track)
        self._passes.pop(track, None)

    def totals(self) -> dict[str, Any]:
        names = (
            {"directions": dict(zip(self.counts, own, strict=True))} if (own := self.line.directions) else {}
        )
        return {"name": self.line.name, **self.counts, **names}

    def _settle(self, track: int, time: float) -> Iterator[Event]:
        if passes := self._passes.pop(track, 0):
            action: Literal["in", "out"] = "in" if passes > 0 else "out"
            self.counts[action] += 1
            yield Event(time, "line", self.line.name, action, track)


@dataclass
class _Presence:
    inside: bool
    since: float
    """When the person last passed the zone's edge."""
    entered: float | None = None
    """The start of the visit, once the person is well inside."""


class ZoneCounter:
    """A visit is counted once a person is well inside, and lasts until they are well outside."""

    def __init__(self, zone: Zone, ignored: Callable[[Point], bool], size: tuple[int, int] | None) -> None:
        self.zone = zone
        self.visits = self.occupancy = self.peak = 0
        self.has_dwell = True
        """Not in a time-lapse."""
        self._ended, self._dwell, self._longest = 0, 0.0, 0.0
        self._ignored, self._outline = ignored, geometry.edges(zone.points)
        self.fit(size)
        # A quarter of a strip's width, so that even a zone narrower than the margin has an inside.
        self._depth = geometry.area(zone.points) / sum(math.dist(*edge) for edge in self._outline) / 2
        self._people: dict[int, _Presence] = {}

    def fit(self, size: tuple[int, int] | None, pixel_aspect: float = 1) -> None:
        """Feet that the frame cuts off sit on its border, and are well inside a zone that ends there."""
        self._size, self._pixel_aspect = size, pixel_aspect
        self._walls = [edge for edge in self._outline if not (size and _along_border(edge, size))]

    def step(self, track: int, before: Sighting, now: Sighting) -> Iterator[Event]:
        """Long steps are taken in parts, so that a low frame rate jumps no zone and blurs no dwell time."""
        margin = MARGIN * now.height
        inner_margin = min(margin, self._depth)
        length = math.dist(before.point, now.point)
        parts = min(_MOST_SUBSTEPS, 1 + int(length / max(inner_margin, 1.0)))
        for part in range(1, parts + 1):
            point = geometry.between(before.point, now.point, part / parts)
            if self._ignored(point):
                continue
            point = self._in_frame(point)
            time = before.time + (now.time - before.time) * part / parts
            inside = geometry.contains(self._outline, point)
            person = self._people.setdefault(track, _Presence(inside, time))
            if inside != person.inside:
                person.inside, person.since = inside, time
            if inside and person.entered is None and self._clear(point, inner_margin):
                person.entered = person.since
                self.visits += 1
                yield Event(now.time, "zone", self.zone.name, "enter", track)
            elif not inside and person.entered is not None and self._clear(point, margin):
                dwell, person.entered = person.since - person.entered, None
                yield self._leave(track, now.time, "exit", dwell)

    def end(self, track: int, last_seen: float) -> Iterator[Event]:
        person = self._people.pop(track, None)
        if person and person.entered is not None:
            left = last_seen if person.inside else person.since
            yield self._leave(track, last_seen, "lost" if person.inside else "exit", left - person.entered)

    def take_census(self, visible: list[int]) -> None:
        """Hidden people are left out: one who came back under a new id would be there twice."""
        present = filter(None, map(self._people.get, visible))
        self.occupancy = sum(person.entered is not None for person in present)
        self.peak = max(self.peak, self.occupancy)

    def totals(self) -> dict[str, Any]:
        return {
            "name": self.zone.name,
            "visits": self.visits,
            "occupancy": self.occupancy,
            "peak_occupancy": self.peak,
            "mean_dwell": round(self._dwell / self._ended, 3) if self._ended else None,
            "max_dwell": round(self._longest, 3) if self._ended else None,
        }

    def _leave(self, track: int, time: float, action: Literal["exit", "lost"], dwell: float) -> Event:
        if not self.has_dwell:
            return Event(time, "zone", self.zone.name, action, track)
        self._ended += 1
        self._dwell += dwell
        self._longest = max(self._longest, dwell)
        return Event(time, "zone", self.zone.name, action, track, dwell)

    def _clear(self, point: Point, margin: float) -> bool:
        return all(geometry.distance(wall, point, self._pixel_aspect) > margin for wall in self._walls)

    def _in_frame(self, point: Point) -> Point:
        return geometry.within_frame(point, self._size) if self._size else point


def _along_border(edge: Segment, size: tuple[int, int]) -> bool:
    return any(
        max(values) <= 1 or min(values) >= limit - 1
        for values, limit in zip(zip(*edge, strict=True), size, strict=True)
    )
