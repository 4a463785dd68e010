"""A detector that remembers: for the frames of one camera, in order."""

from time import monotonic

from passerby.arrays import Mask, Regions
from passerby.boxes import Detections
from passerby.detection.models import DetectorLike, as_detector
from passerby.media.images import ImageLike, as_rgb
from passerby.media.video import Frame
from passerby.video.following import Follower
from passerby.video.observing import Observer
from passerby.video.settings import Motion, Settings


class VideoDetector:
    """Searches only where people can be, and with `track` gives them ids. Use one for each camera.

    `motion` is "auto" (gate, but search whole frames while the background does not hold), "on" (always gate),
    "off", or "blobs" (tie boxes to what moves). The heights and the threshold are those of `Detector.detect`.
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
        settings = Settings(min_height, max_height, threshold, motion=motion, track=track)
        self._observer, self._threshold = Observer(as_detector(detector), settings), threshold
        self._follower = Follower(settings, looks_ahead=False, checks=False) if track else None

    @property
    def regions(self) -> Regions | None:
        """What the detector was asked to search in the last frame. None if that was all of it."""
        return self._observer.regions

    @property
    def foreground(self) -> Mask | None:
        """What differed from the background in the last frame, on a coarser grid. None without gating."""
        return self._observer.foreground

    def update(self, frame: ImageLike, time: float | None = None, *, bgr: bool = False) -> Detections:
        """The people in the next frame. `time` is in seconds; for a recording, pass the frame's own."""
        seen = self._observer.observe(Frame(as_rgb(frame, bgr=bgr), 0, monotonic() if time is None else time))
        if self._follower:
            return self._follower.push(seen)[0].people
        return seen.result.people[seen.result.people.confidence >= self._threshold]
