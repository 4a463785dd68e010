"""Searching the frames of one camera in order, and noting all that tracking them will need."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from passerby.arrays import Array, Mask, Regions
from passerby.boxes import Detections, widened
from passerby.detection.detector import SMALLEST_DEFAULT_HEIGHT, Detector
from passerby.detection.pyramid import Pyramid
from passerby.labels.results import Result
from passerby.media.video import Frame
from passerby.video.appearance import histograms
from passerby.video.blob_matching import MOST_ODDS
from passerby.video.faults import FaultFinder
from passerby.video.gating import Gate, grid_halvings
from passerby.video.probing import SURE, Probe, Prober
from passerby.video.regions import WATCH_CONFIDENCE
from passerby.video.settings import Motion, Settings
from passerby.video.stabilising import Stabiliser
from passerby.video.tracking import WEAK, Stopwatch
from passerby.video.view_check import ViewCheck


class Observation(NamedTuple):
    """A frame without its pixels. It holds weak boxes too, so that it serves any threshold."""

    result: Result
    colours: Array | None = None
    """The boxes' `appearance.histograms`."""
    is_repeat: bool = False
    probes: Sequence[Probe] = ()


class Observer:
    """With `settings.track` its observations are whole. Without, they have only boxes."""

    def __init__(self, detector: Detector, settings: Settings, probes: bool = False) -> None:
        self._detector, self._settings, self._probes = detector, settings, probes
        self._motion: Motion = settings.motion if detector.takes_regions else "off"
        self._watches = settings.track or self._motion != "off"
        wanted = min(settings.threshold, WATCH_CONFIDENCE) if self._watches else settings.threshold
        self._least = WEAK if settings.track else wanted
        self._stopwatch, self._waited = Stopwatch(), 0.0
        self._shape: tuple[int, int] | None = None
        self._gate: Gate | None = None
        self._view = ViewCheck(detector)
        self._last = Observation(Result("", 0, None, Detections()))
        self.regions: Regions | None = None
        """What the detector was asked to search in the last frame. None if that was all of it."""

    @property
    def foreground(self) -> Mask | None:
        return self._gate.changed if self._gate else None

    def observe(self, frame: Frame, source: str = "") -> Observation:
        pyramid, seconds = Pyramid(frame.squared().pixels), self._stopwatch.tick(frame.seconds)
        if pyramid.shape != self._shape:
            self._resize(pyramid.shape)
        self._waited += seconds
        if self._watches and self._faults.is_repeat(pyramid.halving(self._halvings), seconds):
            self._last, self.regions = self._last._replace(is_repeat=True, probes=()), np.empty((0, 6))
        else:
            self._last, self._waited = self._search(pyramid, self._waited, frame), 0.0
        found = self._last.result
        fault = self._faults.fault(found.people.confidence.max(initial=0) >= SURE)
        result = Result(
            source, frame.index, frame.time, found.people, None, frame.size, frame.stretch, found.shift, fault
        )
        return Observation(result, *self._last[1:])

    def _search(self, pyramid: Pyramid, seconds: float, frame: Frame) -> Observation:
        gate, stabiliser, steady = self._gate, self._stabiliser, pyramid
        if self._watches:
            stabiliser.update(pyramid, seconds)
            steady = stabiliser.steadied(pyramid) if gate or self._prober else pyramid
        self.regions = gate.regions(steady, seconds) if gate else None
        if steady is not pyramid and self.regions is not None:
            self.regions[:, :4] += stabiliser.offset * 2
        is_elsewhere = self._view.update(steady, seconds)
        ties = gate if self._motion == "blobs" else None
        least = self._least / MOST_ODDS if ties else self._least
        people = still = self._view.detector.search(pyramid, *self._heights, self.regions, least)
        if ties:
            people = ties.tie(people, stabiliser.offset)
            people = still = people[people.confidence >= self._least]
        if steady is not pyramid:
            still = Detections(people.xyxy - stabiliser.offset * 2, people.confidence)
        if gate:
            gate.watch.note(still)
        colours = histograms(pyramid, people.xyxy) if self._settings.track else None
        probes = self._prober.probe(steady, still, seconds) if self._prober else ()
        probes = [*probes, Probe(0.0, "other view")] if is_elsewhere else probes
        if (stretch := frame.stretch) != 1 and self.regions is not None:
            self.regions[:, :4] = widened(self.regions[:, :4], 1 / stretch)
        across, down = stabiliser.shift
        result = Result("", 0, None, people.widened(1 / stretch), shift=(across / stretch, down))
        return Observation(result, colours, False, probes)

    def _resize(self, shape: tuple[int, int]) -> None:
        own = self._settings
        self._shape, self._heights = (
            shape,
            self._detector.video_height_range(shape, own.min_height, own.max_height),
        )
        low, high = self._heights[0] or SMALLEST_DEFAULT_HEIGHT, self._heights[1]
        is_possible = 1 <= low <= high  # under a pixel the search itself refuses, and says why
        is_gated = self._motion != "off" and is_possible
        self._gate = Gate(shape, low, high, self._motion) if is_gated else None
        self._prober = Prober(low) if self._probes and is_possible else None
        self._faults, self._stabiliser = FaultFinder(), Stabiliser(shape)
        self._halvings = grid_halvings(min(low, shape[0] / 4))
