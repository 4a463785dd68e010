"""What a report shows besides counts: where people were, their main paths and dwell times, and crossings."""

import math
import random
from collections import Counter as Tally
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from passerby.arrays import Floats
from passerby.labels.results import Result
from passerby.video.counting import Counter
from passerby.video.geometry import Point
from passerby.video.intervals import GAP, PATIENCE
from passerby.video.shape_counters import Event

GRID = 64
"""Cells of the heat map, across and down."""
WAYPOINTS, SAME_PATH, LEAST_PATH = 8, 0.12, 0.15
"""How far apart two ways are on average if they are one path, and the shortest, in the frame's diagonals."""
MOST_PATHS, PATHS_KEPT = 300, 6
TRAIL_SECONDS, STEP, MOST_STEPS = 3.0, 0.2, 400


class Crossing(NamedTuple):
    time: float
    """On the counter's clock."""
    line: str
    way: str
    source: str
    frame: int
    seconds: float
    """Into its source."""
    box: tuple[float, ...]
    trail: list[Point]


class Path(BaseModel):
    people: int
    points: list[Point]


class Summary(BaseModel):
    """It says nothing of any one person."""

    heat: list[list[float]]
    """The seconds that people spent in each cell."""
    paths: list[Path]
    """The commonest first. Each was taken at least twice."""
    dwells: dict[str, dict[int, int]]
    """For each zone, how many visits lasted each whole number of seconds."""


@dataclass
class _Track:
    result: Result
    row: int
    time: float
    steps: list[tuple[float, float, float]] = field(default_factory=list)


class Movement:
    """Give it each result after the counter has had it. Its memory is flat if `most_crossings` is given."""

    def __init__(self, counter: Counter, most_crossings: float = math.inf) -> None:
        self._counter, self._most, self._rng = counter, most_crossings, random.Random(0)
        self.crossings: list[Crossing] = []
        """All in order, or past the limit, a random sample."""
        self._crossed, self._time, self._heat = 0, math.inf, np.zeros((GRID, GRID))
        self._tracks: dict[int, _Track] = {}
        self._paths, self._takers = np.empty((0, WAYPOINTS, 2)), np.empty(0, int)
        self._dwells = defaultdict[str, Tally[int]](Tally)

    def add(self, result: Result, time: float, events: Sequence[Event]) -> None:
        counter, passed, self._time = self._counter, min(max(time - self._time, 0), GAP), time
        width, height = counter.scene.size or (1, 1)
        for row, (number, (x, y), _) in enumerate(counter.points(result.people, result.shift)):
            if not counter.ignores((x, y)):
                self._heat[_cell(y / height), _cell(x / width)] += passed
                track = self._tracks.setdefault(number, _Track(result, row, time))
                track.result, track.row, track.time = result, row, time
                if not track.steps or time - track.steps[-1][0] >= STEP - 1e-3:
                    track.steps.append((time, x, y))
                if len(track.steps) > MOST_STEPS:
                    del track.steps[1 : MOST_STEPS // 2 : 2]
        self._note(events)
        self._end([number for number, own in self._tracks.items() if own.time + PATIENCE + GAP < time])

    def finish(self, events: Sequence[Event]) -> None:
        """With those of the counter's `finish`."""
        self._note(events)
        self._end(list(self._tracks))
        self._time = math.inf

    def summary(self) -> Summary:
        order = np.argsort(-self._takers, kind="stable")[:PATHS_KEPT]
        paths = [Path(people=self._takers[i], points=self._paths[i].round().tolist()) for i in order]
        return Summary(
            heat=self._heat.round(2).tolist(),
            paths=[own for own in paths if own.people > 1],
            dwells=dict(self._dwells),
        )

    def _note(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.dwell is not None:
                self._dwells[event.name][int(event.dwell)] += 1
            elif event.kind == "line" and (track := self._tracks.get(event.tracker_id)):
                trail = [
                    (round(x, 1), round(y, 1))
                    for time, x, y in track.steps
                    if time > event.time - TRAIL_SECONDS
                ]
                last, box = track.result, tuple(track.result.people.xyxy[track.row].round(1).tolist())
                crossing = Crossing(
                    event.time, event.name, event.action, last.source, last.frame, last.seconds, box, trail
                )
                self._crossed += 1
                if len(self.crossings) < self._most:
                    self.crossings.append(crossing)
                elif (place := self._rng.randrange(self._crossed)) < self._most:
                    self.crossings[place] = crossing

    def _end(self, numbers: Sequence[int]) -> None:
        diagonal = math.hypot(*self._counter.scene.size or (1, 1))
        for number in numbers:
            points = np.array(self._tracks.pop(number).steps)[:, 1:]
            if math.dist(points[0], points[-1]) >= LEAST_PATH * diagonal:
                self._join(_waypoints(points), SAME_PATH * diagonal)

    def _join(self, way: Floats, reach: float) -> None:
        """Leader clustering: it joins the nearest path within reach, or starts one in place of the rarest."""
        distances = np.linalg.norm(self._paths - way, axis=2).mean(axis=1)
        if distances.min(initial=math.inf) < reach:
            self._takers[nearest := distances.argmin()] += 1
            self._paths[nearest] += (way - self._paths[nearest]) / self._takers[nearest]
        else:
            kept = np.argsort(-self._takers, kind="stable")[: MOST_PATHS - 1]
            self._paths, self._takers = np.vstack([[way], self._paths[kept]]), np.r_[1, self._takers[kept]]


def _cell(share: float) -> int:
    return min(max(int(share * GRID), 0), GRID - 1)


def _waypoints(points: Floats) -> Floats:
    walked = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    return np.column_stack(
        [np.interp(np.linspace(0, walked[-1], WAYPOINTS), walked, own) for own in points.T]
    )
