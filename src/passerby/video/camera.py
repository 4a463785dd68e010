"""A detector that remembers: for the frames of one camera, in order."""

import math
from time import monotonic
from typing import Literal, TypeAlias, get_args

from PIL.Image import Image

from passerby.arrays import Array, Boxes, Integers, Mask
from passerby.boxes import Detections
from passerby.detection.detector import Detector, check_threshold
from passerby.detection.pyramid import Pyramid
from passerby.errors import UsageError
from passerby.media.images import as_rgb
from passerby.video.appearance import looks
from passerby.video.gating import Gate
from passerby.video.tracking import WEAK, Tracker

Motion: TypeAlias = Literal["auto", "on", "off"]

SHORT_STEP = 0.04


class VideoDetector:
    """Scans only where people can be, and with `track` gives them ids. Use one for each camera.

    `motion` is "auto" (gate, but scan whole frames while the background does not hold), "on" (always gate)
    or "off". The heights and the threshold are those of `Detector.detect`.
    """

    def __init__(
        self,
        detector: Detector,
        min_height: float | None = None,
        max_height: float | None = None,
        threshold: float = 0.5,
        motion: Motion = "auto",
        track: bool = False,
    ) -> None:
        if motion not in get_args(Motion):
            raise UsageError(f"motion must be 'auto', 'on' or 'off', not {motion!r}.")
        check_threshold(threshold)
        self._model = self._detector = detector
        self._heights, self._threshold = (min_height, max_height), threshold
        self._motion = motion
        self._tracker = Tracker() if track else None
        self._gate: Gate | None = None
        self._shape: tuple[int, int] | None = None
        self._time: float | None = None
        self._blocks: Integers | None = None

    @property
    def foreground(self) -> Mask | None:
        """What differed from the background in the last frame, on a coarser grid. None without gating."""
        return self._gate.changed if self._gate else None

    @property
    def scanned(self) -> Boxes | None:
        """The parts of the last frame that were scanned, each for one height. None if all of it was."""
        return self._gate.levels.areas(self._blocks) if self._gate and self._blocks is not None else None

    def update(self, frame: Array | Image, time: float | None = None, *, bgr: bool = False) -> Detections:
        """The people in the next frame. `time` is in seconds; for a recording, pass the frame's own."""
        pyramid, seconds = Pyramid(as_rgb(frame, bgr=bgr)), self._tick(time)
        low, high = self._detector.height_range(pyramid.shape, *self._heights)
        if pyramid.shape != self._shape:
            self._resize(pyramid.shape, low, high)
        self._blocks = self._gate.blocks(pyramid, seconds) if self._gate else None
        people = self._detector.search(pyramid, low, high, self._blocks)
        if self._gate:
            self._gate.watch(people)
        if self._tracker:
            people = people[people.confidence >= WEAK]
            people = self._tracker.update(people, looks(pyramid, people.xyxy), seconds, pyramid.shape)
        return people[people.confidence >= self._threshold]

    def _tick(self, time: float | None) -> float:
        """Seconds since the last frame. A clock that stands still or goes back counts as a short step."""
        now = monotonic() if time is None else time
        if not math.isfinite(now):
            raise UsageError(f"The time must be a number of seconds, not {time}.")
        last, self._time = self._time, now
        return now - last if last is not None and now > last else SHORT_STEP

    def _resize(self, shape: tuple[int, int], low: float, high: float) -> None:
        self._detector = self._model.for_shape(shape)
        levels = self._detector.levels(shape, low, high)
        gated = self._motion != "off" and len(levels.whole())
        self._gate = Gate(levels, low, fall_back=self._motion == "auto") if gated else None
        if self._tracker and self._shape:
            self._tracker.rescale(shape[1] / self._shape[1], shape[0] / self._shape[0])
        self._shape = shape
