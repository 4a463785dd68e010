"""Counting tracked people at the lines and in the zones of a scene."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

from passerby.arguments import OneOrMore
from passerby.boxes import Detections
from passerby.detection.models import DetectorLike, as_detector
from passerby.errors import InputError, UsageError
from passerby.labels.results import Result, as_saved
from passerby.video import geometry
from passerby.video.geometry import Point
from passerby.video.scene import Scene
from passerby.video.scene_file import read_scene
from passerby.video.settings import Motion, Settings
from passerby.video.shape_counters import Event, LineCounter, Sighting, ZoneCounter
from passerby.video.streaming import SourceLike, as_sources, stream_sources

Totals: TypeAlias = dict[str, list[dict[str, Any]]]

PATIENCE = 5.0
"""Seconds after which an absent id is forgotten. Longer than the tracker waits for one."""
_SMOOTHING = 0.15
"""Seconds over which a foot point is averaged: more frames a second must not mean more chances to jitter."""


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
        self.lines = [LineCounter(line, self.ignores) for line in scene.lines]
        self.zones = [ZoneCounter(zone, self.ignores, scene.size) for zone in scene.zones]
        self._tracks: dict[int, _Track] = {}
        self._time = -math.inf

    def update(self, people: Detections, time: float) -> list[Event]:
        """Count one frame, at `time` seconds, and return what became certain since the one before."""
        if len(people) and people.tracker_id is None:
            raise InputError("the people have no ids, which counting needs. Detect with tracking on.")
        if not math.isfinite(time) or time < self._time:
            raise InputError(f"the time {time:g} cannot follow {self._time:g}. Give the frames in order.")
        self._time = time
        seen = {
            track: Sighting(foot, height, time)
            for track, foot, height in feet(
                as_saved(people)
            )  # so that a recount of saved tracks agrees exactly
            if not self.ignores(foot)
        }
        events = self._end(
            track
            for track, known in self._tracks.items()
            if track not in seen and known.last.time + PATIENCE < time
        )
        for track, sighting in seen.items():
            before = self._tracks[track].smoothed if track in self._tracks else sighting
            share = 1 - math.exp((before.time - time) / _SMOOTHING)
            now = sighting._replace(foot=geometry.between(before.foot, sighting.foot, share))
            self._tracks[track] = _Track(now, sighting)
            for line in self.lines:
                events += line.step(track, before, now)
            for zone in self.zones:
                events += zone.step(track, before, now)
        for zone in self.zones:
            zone.take_census(list(seen))
        return events

    def add(self, result: Result) -> list[Event]:
        """`update`, which also holds the scene to the frame's size. An error names the frame."""
        try:
            if result.size and result.size != self.scene.size:
                self.scene = self.scene.for_size(result.size)
                for zone in self.zones:
                    zone.fit(result.size)
            return self.update(result.people, result.seconds)
        except InputError as error:
            raise InputError(f"{result.source}, frame {result.frame}: {error}") from None

    def finish(self) -> list[Event]:
        """End the sequence and its visits. The totals stay, and another sequence may add to them."""
        events = self._end(self._tracks)
        self._time = -math.inf
        return events

    def totals(self) -> Totals:
        """The counts so far, as `passerby count --json` prints them. Dwell times are of ended visits."""
        return {
            "lines": [line.totals() for line in self.lines],
            "zones": [zone.totals() for zone in self.zones],
        }

    @property
    def occupancy(self) -> list[int]:
        """The people in each zone in the last frame."""
        return [zone.occupancy for zone in self.zones]

    def ignores(self, foot: Point) -> bool:
        if self._ignore and self.scene.size:
            foot = geometry.within_frame(foot, self.scene.size)
        return any(geometry.contains(outline, foot) for outline in self._ignore)

    def _end(self, tracks: Iterable[int]) -> list[Event]:
        events: list[Event] = []
        for track in sorted(tracks, key=lambda track: self._tracks[track].last.time):
            smoothed, last = self._tracks.pop(track)
            time = min(last.time + PATIENCE, self._time)
            for line in self.lines:
                # The average lags, so it has yet to take the person's last step.
                events += line.step(track, smoothed, last._replace(time=time))
                events += line.end(track, time)
            for zone in self.zones:
                events += zone.end(track, last.time, time)
        return events


def feet(people: Detections) -> Iterator[tuple[int, Point, float]]:
    """Each tracked person's id, the middle of their box's lower edge, and their height."""
    if people.tracker_id is not None:
        boxes = people.xyxy.tolist()
        for track, (left, top, right, bottom) in zip(people.tracker_id.tolist(), boxes, strict=True):
            yield track, ((left + right) / 2, bottom), bottom - top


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
    threshold: float = 0.5,
    motion: Motion = "auto",
    fps: float | None = None,
    threads: int | None = None,
) -> Totals:
    """The totals that `passerby count --json` prints, for one video or several, and a scene or its file."""
    if not isinstance(scene, Scene | str | os.PathLike):
        raise UsageError(
            f"Expected a Scene or a scene file, got {type(scene).__name__}. Give Scene(lines=[...])."
        )
    scene = scene if isinstance(scene, Scene) else read_scene(scene)
    if not scene.lines and not scene.zones:
        raise UsageError("There is nowhere to count. Give the scene a line or a zone.")
    settings = Settings(min_height, max_height, threshold, threads, motion, True, fps)
    sequences = [each for each in as_sources(source) if each.is_sequence]
    if not sequences:
        raise UsageError("Counting follows people through a video, a stream or a MOT sequence, not photos.")
    with closing(stream_sources(sequences, as_detector(detector), settings)) as frames:
        return count_results((frame.result for frame in frames), scene)
