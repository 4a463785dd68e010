"""A detector that remembers: for the frames of one camera, in order."""

from passerby.arrays import Mask, Regions
from passerby.boxes import Detections
from passerby.detection.detector import default_min_height
from passerby.detection.models import DetectorLike, as_detector
from passerby.detection.pyramid import Pyramid
from passerby.media.images import ImageLike, as_rgb
from passerby.video.appearance import histograms
from passerby.video.gating import Gate
from passerby.video.regions import WATCH_CONFIDENCE
from passerby.video.settings import Motion, Settings
from passerby.video.tracking import WEAK, Stopwatch, Tracker


class VideoDetector:
    """Searches only where people can be, and with `track` gives them ids. Use one for each camera.

    `motion` is "auto" (gate, but search whole frames while the background does not hold), "on" (always gate)
    or "off". The heights and the threshold are those of `Detector.detect`.
    """

    def __init__(
        self,
        detector: DetectorLike = None,
        min_height: float | None = None,
        max_height: float | None = None,
        threshold: float = 0.5,
        motion: Motion = "auto",
        track: bool = False,
    ) -> None:
        Settings(min_height, max_height, threshold, motion=motion)  # for its checks
        self._detector, self._asked = as_detector(detector), (min_height, max_height)
        self._threshold, self._motion = threshold, motion if self._detector.takes_regions else "off"
        self._tracker, self._stopwatch = Tracker(threshold) if track else None, Stopwatch()
        self._least = (
            WEAK if track else threshold if self._motion == "off" else min(threshold, WATCH_CONFIDENCE)
        )
        self._gate: Gate | None = None
        self._shape: tuple[int, int] | None = None
        self.regions: Regions | None = None
        """What the detector was asked to search in the last frame. None if that was all of it."""

    @property
    def foreground(self) -> Mask | None:
        """What differed from the background in the last frame, on a coarser grid. None without gating."""
        return self._gate.changed if self._gate else None

    def update(self, frame: ImageLike, time: float | None = None, *, bgr: bool = False) -> Detections:
        """The people in the next frame. `time` is in seconds; for a recording, pass the frame's own."""
        pyramid, seconds = Pyramid(as_rgb(frame, bgr=bgr)), self._stopwatch.tick(time)
        if pyramid.shape != self._shape:
            self._resize(pyramid.shape)
        self.regions = self._gate.regions(pyramid, seconds) if self._gate else None
        people = self._detector.search(pyramid, *self._heights, self.regions, self._least)
        if self._gate:
            self._gate.watch.note(people)
        if self._tracker:
            colours = histograms(pyramid, people.xyxy)
            return self._tracker.follow(people, self._stopwatch.time, pyramid.shape[::-1], colours)
        return people[people.confidence >= self._threshold]

    def _resize(self, shape: tuple[int, int]) -> None:
        self._shape, self._heights = shape, self._detector.height_range(shape, *self._asked)
        low, high = self._heights[0] or default_min_height(shape), self._heights[1]
        # Under a pixel the search itself refuses, and says why.
        is_gated = self._motion != "off" and 1 <= low <= high
        self._gate = Gate(shape, low, high, fall_back=self._motion == "auto") if is_gated else None
