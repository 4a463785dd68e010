"""From one camera's tracked results to what is stored: events, quarter hours and the stretches observed."""

import secrets
import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from passerby.database.file import QUARTER
from passerby.database.records import Batch, Setup, Shape, StoredEvent, Stretch, Sums
from passerby.labels.results import Result
from passerby.video.counting import Counter
from passerby.video.intervals import Gaps, Interval, IntervalTable, kinds_observed, rounded, shapes_of
from passerby.video.scene import Scene
from passerby.video.shape_counters import Event

_CAUSES = {None: "frames came fast enough again", "time-lapse": "frames came too slowly for crossings"}


class Recorder:
    """The camera's thread adds, and any other takes."""

    def __init__(self, scene: Scene, setup: Setup, fps: float | None) -> None:
        self._scene, self._setup, self._fps = scene, setup, fps
        self._lock, self._batch = threading.RLock(), Batch()
        self._run: _Run | None = None
        self._had_outage = False
        self.occupancy: dict[str, int] = {}
        """The people in each zone now, if that is known."""

    def add(self, result: Result, origin: float) -> None:
        """`origin` is when the results' own clock read 0. InputError if the scene is for another size."""
        with self._lock:
            if self._run and self._run.gaps.missing(result.seconds - self._run.seconds):
                self.end("frames were missing")
            self._run = self._run or _Run(
                self._scene, self._setup, self._fps, round(origin + result.seconds, 3)
            )
            self._run.add(result, origin)
            self._had_outage |= result.fault is not None
            self.occupancy = self._run.occupancy if kinds_observed(result.fault) else {}

    def end(self, cause: str) -> None:
        """Nothing is observed from the last result until the next."""
        with self._lock:
            if self._run:
                self._run.end(cause)
                self._batch.extend(self._run.take())
            self._run, self._had_outage, self.occupancy = None, True, {}

    def change(self, scene: Scene, setup: Setup) -> None:
        """Go on with other shapes."""
        with self._lock:
            run, had_outage, self._scene, self._setup = self._run, self._had_outage, scene, setup
            self.end("the scene was changed")
            self._had_outage = had_outage
            if run:
                self._run = _Run(scene, setup, self._fps, run.now)
                self._run.gaps, self._run.seconds = run.gaps, run.seconds

    def take(self) -> tuple[Batch, bool]:
        """What is new since the last call, and whether crossings may have gone unseen in that time."""
        with self._lock:
            batch, had_outage = self._batch, self._had_outage or not self._run
            self._batch, self._had_outage = Batch(), False
            if self._run:
                batch.extend(self._run.take())
            return batch, had_outage


class _Run:
    """Results that follow each other with no gap, under one scene and on one clock."""

    def __init__(self, scene: Scene, setup: Setup, fps: float | None, now: float) -> None:
        self._counter, self._setup, self._batch = Counter(scene), setup, Batch()
        self._table = IntervalTable(scene, count(now // QUARTER * QUARTER, QUARTER), now, self._add_interval)
        self._stretch: tuple[int, Stretch] | None = None
        self._origin = self.now = now
        self._has_begun = False
        self.gaps, self.seconds, self.occupancy = Gaps(fps), 0.0, dict[str, int]()

    def add(self, result: Result, origin: float) -> None:
        events, last = self._counter.add(result), self.now
        self._origin, self.seconds, self.now = (
            origin,
            result.seconds,
            max(round(origin + result.seconds, 3), last),
        )
        start = self.now if self._has_begun else last
        self._has_begun = True
        self._table.add_frame(self.now, self._stored(events), self._counter.occupancy, result.fault)
        zones, kinds = self._counter.scene.zones, kinds_observed(result.fault)
        if self._stretch and kinds != kinds_observed(None if self._stretch[1].lines else "time-lapse"):
            self._extend(_CAUSES.get(result.fault, f"the picture was {result.fault}"))
        if kinds and not self._stretch:
            self.occupancy = {}
            self._stretch = (
                secrets.randbits(53),
                Stretch(self._setup, start, start, "line" in kinds),
            )
        self._extend(None)
        for zone, people in zip(zones, self._counter.occupancy, strict=True):
            # A number that stays is repeated each quarter hour, so that a reader need not look back far.
            if people != self.occupancy.get(zone.name, 0) or (
                people and last // QUARTER != self.now // QUARTER
            ):
                self._batch.presence.append((self.now, self._shape("zone", zone.name), people))
        self.occupancy = {
            zone.name: people for zone, people in zip(zones, self._counter.occupancy, strict=True)
        }

    def end(self, cause: str) -> None:
        self._table.add(self._stored(self._counter.finish()))
        self._extend(cause)

    def take(self) -> Batch:
        for interval in self._table.drain():
            self._add_interval(interval)
        batch, self._batch = self._batch, Batch()
        return batch

    def _extend(self, ended_by: str | None) -> None:
        if self._stretch:
            key, stretch = self._stretch
            self._batch.stretches[key] = stretch._replace(end=self.now, ended_by=ended_by)
            self._stretch = None if ended_by else self._stretch

    def _stored(self, events: Sequence[Event]) -> list[Event]:
        """Note them, and return them in UTC."""
        placed = [replace(own, time=round(min(self._origin + own.time, self.now), 3)) for own in events]
        self._batch.events += (
            StoredEvent(own.time, self._shape(own.kind, own.name), own.action, rounded(own.dwell))
            for own in placed
        )
        return placed

    def _add_interval(self, interval: Interval) -> None:
        for kind, name in shapes_of(self._counter.scene):
            if own := interval.counts.get((kind, name)) or interval.of((kind, name)):
                observed, dwell = round(1000 * interval.observed[kind]), round(1000 * own.dwell)
                if any(sums := Sums(observed, own.came, own.went, own.peak, dwell, own.timed)):
                    self._batch.add_sums(int(interval.start), self._shape(kind, name), sums)

    def _shape(self, kind: str, name: str) -> Shape:
        return Shape(self._setup.camera, kind, name)
