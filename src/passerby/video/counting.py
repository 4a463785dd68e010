"""Counting tracked people at the lines and in the zones of a scene."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

from passerby.arguments import OneOrMore
from passerby.boxes import Detections
from passerby.detection.models import DetectorLike, as_detector, load
from passerby.errors import InputError, UsageError
from passerby.labels.results import Result, as_saved
from passerby.labels.results.result import Fault
from passerby.video import geometry
from passerby.video.geometry import Point
from passerby.video.intervals import PATIENCE
from passerby.video.scene import Scene
from passerby.video.scene_file import read_scene
from passerby.video.settings import Motion, Settings
from passerby.video.shape_counters import Event, LineCounter, Sighting, ZoneCounter
from passerby.video.streaming import SourceLike, as_sources, stream_sources
from passerby.video.trust import Trust

Totals: TypeAlias = dict[str, list[Any]]

_SMOOTHING = 0.15
"""Seconds over which an anchor is averaged: more frames a second must not mean more chances to jitter."""


class _Track(NamedTuple):
    smoothed: Sighting
    last: Sighting


class Counter:
    """Feed it one sequence's frames in order. It keeps totals and the people in view, but no history.

    >>> counter = Counter(Scene(lines=[Line((100, 300), (500, 300), name="door")]))
    >>> events = counter.update(people, time)
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._ignore = [geometry.edges(area.points) for area in scene.ignore]
        self.lines = [LineCounter(line, self.ignores, scene.size) for line in scene.lines]
        self.zones = [ZoneCounter(zone, self.ignores, scene.size) for zone in scene.zones]
        self._shapes: list[LineCounter | ZoneCounter] = [*self.lines, *self.zones]
        self._tracks: dict[int, _Track] = {}
        self._time, self._trust, self._fitted = -math.inf, Trust(), (scene.size, 1.0)

    def update(self, people: Detections, time: float) -> list[Event]:
        """Count one frame, at `time` seconds, and return what became certain since the one before."""
        return self._count(people, time, (0, 0), None)

    def add(self, result: Result, time: float | None = None) -> list[Event]:
        """`update`, with all that a result knows of its frame. `time` replaces its own. An error names it."""
        try:
            if (result.size, result.pixel_aspect) != self._fitted:
                self.scene = self.scene.for_size(result.size) if result.size else self.scene
                self._fitted = result.size, result.pixel_aspect
                for shape in self._shapes:
                    shape.fit(self.scene.size, result.pixel_aspect)
            events = self._count(
                result.people, result.seconds if time is None else time, result.shift, result.fault
            )
        except InputError as error:
            raise InputError(f"{result.source}, frame {result.frame}: {error}") from None
        self._trust.add(result)
        return events

    def finish(self) -> list[Event]:
        """End the sequence and its visits. The totals stay, and another sequence may add to them."""
        events = self._end(self._tracks)
        self._time = -math.inf
        return events

    def totals(self) -> Totals:
        """The counts so far, as `passerby count --json` prints them. Dwell times are of ended visits."""
        totals: Totals = {}
        for kind, shapes in (("line", self.lines), ("zone", self.zones)):
            rows = [shape.totals() for shape in shapes]
            is_observed = self._trust.observed(kind)
            totals[f"{kind}s"] = [
                row
                if is_observed
                else {key: own if key in ("name", "directions") else None for key, own in row.items()}
                for row in rows
            ]
        return totals | ({"warnings": warnings} if (warnings := list(self._trust.warnings())) else {})

    @property
    def settled(self) -> float:
        """No later event has an earlier time than this."""
        return min((track.last.time for track in self._tracks.values()), default=self._time)

    @property
    def occupancy(self) -> list[int]:
        """The people in each zone in the last frame."""
        return [zone.occupancy for zone in self.zones]

    def ignores(self, point: Point) -> bool:
        if self._ignore and self.scene.size:
            point = geometry.within_frame(point, self.scene.size)
        return any(geometry.contains(outline, point) for outline in self._ignore)

    def points(self, people: Detections, shift: Point = (0, 0)) -> Iterator[tuple[int, Point, float]]:
        """Each tracked person's id, their anchor less the camera's `shift`, and their height."""
        if people.tracker_id is not None:
            boxes, is_centre = people.xyxy.tolist(), self.scene.anchor == "centre"
            for track, (left, top, right, bottom) in zip(people.tracker_id.tolist(), boxes, strict=True):
                y = (top + bottom) / 2 if is_centre else bottom
                yield track, ((left + right) / 2 - shift[0], y - shift[1]), bottom - top

    def _count(self, people: Detections, time: float, shift: Point, fault: Fault | None) -> list[Event]:
        if len(people) and people.tracker_id is None:
            raise InputError("the people have no ids, which counting needs. Detect with tracking on.")
        if not math.isfinite(time) or time < self._time:
            raise InputError(f"the time {time:g} cannot follow {self._time:g}. Give the frames in order.")
        self._time, is_blind = time, fault in ("blank", "frozen")
        # As saved, so that a recount of saved tracks agrees exactly.
        points = () if is_blind else self.points(as_saved(people), shift)
        seen = {
            track: Sighting(point, height, time) for track, point, height in points if not self.ignores(point)
        }
        events = self._end(
            track
            for track, known in self._tracks.items()
            if track not in seen and (fault or known.last.time + PATIENCE < time)
        )
        for zone in self.zones:
            zone.has_dwell = fault != "time-lapse"
        for track, sighting in seen.items():
            before = self._tracks[track].smoothed if track in self._tracks else sighting
            share = 1 - math.exp((before.time - time) / _SMOOTHING)
            now = sighting._replace(point=geometry.between(before.point, sighting.point, share))
            self._tracks[track] = _Track(now, sighting)
            for line in () if fault else self.lines:
                events += line.step(track, before, now)
            for zone in self.zones:
                events += zone.step(track, before, now)
        for zone in self.zones:
            zone.take_census(list(seen))
        return events

    def _end(self, tracks: Iterable[int]) -> list[Event]:
        events: list[Event] = []
        for track in sorted(tracks, key=lambda track: self._tracks[track].last.time):
            smoothed, last = self._tracks.pop(track)
            for line in self.lines:
                events += line.step(track, smoothed, last)  # the average has yet to take the last step
                events += line.end(track, last.time)
            for zone in self.zones:
                events += zone.end(track, last.time)
        return events


def count_results(results: Iterable[Result], scene: Scene) -> Totals:
    """The totals over tracked results that are in order. Each source is a sequence of its own."""
    counter = Counter(scene)
    for _, sequence in groupby(results, lambda result: result.source):
        for result in sequence:
            counter.add(result)
        counter.finish()
    return counter.totals()


def count(
    source: OneOrMore[SourceLike],
    scene: Scene | str | os.PathLike[str],
    detector: DetectorLike = None,
    *,
    min_height: float | None = None,
    max_height: float | None = None,
    threshold: float | None = None,
    motion: Motion | None = None,
    fps: float | None = None,
    rotate: int | None = None,
    source_fps: float | None = None,
    threads: int | None = None,
) -> Totals:
    """The totals that `passerby count --json` prints, for one video or several, and a scene or its file.

    What is not given is as the scene says, and else as for `stream`.
    """
    if not isinstance(scene, Scene | str | os.PathLike):
        raise UsageError(
            f"Expected a Scene or a scene file, got {type(scene).__name__}. Give Scene(lines=[...])."
        )
    scene = scene if isinstance(scene, Scene) else read_scene(scene)
    if not scene.lines and not scene.zones:
        raise UsageError("There is nowhere to count. Give the scene a line or a zone.")
    own = scene.detection
    settings = Settings(
        own.min_height if min_height is None else min_height,
        own.max_height if max_height is None else max_height,
        own.threshold if threshold is None else threshold,
        threads,
        motion or own.motion,
        True,
        fps,
    )
    corrections = (
        own.rotate if rotate is None else rotate,
        own.source_fps if source_fps is None else source_fps,
    )
    sequences = [each.corrected(*corrections) for each in as_sources(source) if each.is_sequence]
    if not sequences:
        raise UsageError("Counting follows people through a video, a stream or a MOT sequence, not photos.")
    model = load(own.model, own.person_class) if detector is None else as_detector(detector)
    with closing(stream_sources(sequences, model, settings)) as frames:
        return count_results((frame.result for frame in frames), scene)
