"""Following people from frame to frame, whichever detector found them."""

import math
from time import monotonic

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from passerby.arrays import Array, Floats
from passerby.boxes import Detections, checked_detections
from passerby.detection.detector import check_threshold
from passerby.detection.pyramid import Pyramid
from passerby.errors import UsageError
from passerby.media.images import ImageLike, as_rgb
from passerby.video import appearance, tracks

WEAK = 0.02
"""The least confidence with which a box can continue a track."""
LOST_SECONDS, LOST_SECONDS_BLIND = 3.0, 1.0
"""A hidden person can get their id back this long: with colours to know them by, and without."""
SHORT_STEP = 0.04

_NO_LOOKS = np.empty((0, appearance.SIZE))
_ENDLESS = (-1e18, -1e18, 1e18, 1e18)


class Stopwatch:
    def __init__(self) -> None:
        self.time: float | None = None

    def tick(self, time: float | None) -> float:
        """Seconds since the last frame. A clock that stands still or goes back counts as a short step."""
        now = monotonic() if time is None else float(time)
        if not math.isfinite(now):
            raise UsageError(f"The time must be a number of seconds, not {time}.")
        last, self.time = self.time, now
        return now - last if last is not None and now > last else SHORT_STEP


class Tracker:
    """Gives ids to the boxes of one camera. Feed it every frame in order, those with nobody too.

    A box whose confidence reaches `threshold` can start a track, and a weaker one can only continue one, as
    in ByteTrack (Zhang et al., ECCV 2022). So give it the detector's weak boxes as well.
    """

    def __init__(self, threshold: float = 0.5) -> None:
        check_threshold(threshold)
        self.threshold = float(threshold)
        self._table, self._count, self._issued = np.zeros(0, tracks.TRACK), 0, 0
        self._stopwatch = Stopwatch()
        self._size: tuple[int, int] | None = None

    def update(
        self,
        people: Detections,
        time: float | None = None,
        pixels: ImageLike | None = None,
        *,
        bgr: bool = False,
    ) -> Detections:
        """The confirmed people of a frame at `time` seconds, best first, each with a `tracker_id`.

        With the frame's `pixels`, clothes help to tell people apart, and boxes are cut to the frame.
        """
        people = checked_detections(people, "Tracker.update was given")
        if pixels is None:
            return self.follow(people, time)
        pyramid = Pyramid(as_rgb(pixels, bgr=bgr))
        return self.follow(people, time, pyramid.shape[::-1], appearance.histograms(pyramid, people.xyxy))

    def follow(
        self,
        people: Detections,
        time: float | None,
        size: tuple[int, int] | None = None,
        colours: Array | None = None,
    ) -> Detections:
        """`update` for checked boxes, with the frame's width and height and their `appearance.histograms`."""
        seconds, strong = self._stopwatch.tick(time), people.confidence >= max(self.threshold, WEAK)
        if size != self._size:
            self._resize(size)
        if not self._count and not strong.any():  # most frames of most cameras
            return Detections(tracker_id=())
        boxes, confidence = people.xyxy, people.confidence
        looks = _NO_LOOKS if colours is None else appearance.looks(colours)
        if colours is not None and looks.shape != (len(boxes), appearance.SIZE):
            raise ValueError("each box needs one row of colours")
        if len(self._table) < self._count + len(boxes):
            self._table = np.resize(self._table, 2 * (self._count + len(boxes)))
        patience = LOST_SECONDS_BLIND if colours is None else LOST_SECONDS
        own = self._table[: tracks.predict(self._table[: self._count], seconds, patience)]
        taken = _match(own, people, strong, looks)
        count = tracks.correct(own, boxes, confidence, strong, looks, seconds)
        self._count = count + tracks.start(self._table[count:], boxes, confidence, strong, taken, looks)
        self._issued = tracks.confirm(self._table[: self._count], self.threshold, self._issued)
        return self._in_view()

    def forget(self) -> None:
        """End every track, as at a gap in the footage. Ids are not used again."""
        self._count = 0

    def _in_view(self) -> Detections:
        rows, frame = (
            np.empty((self._count, 6)),
            (0.0, 0.0, *map(float, self._size)) if self._size else _ENDLESS,
        )
        count = tracks.report(self._table[: self._count], self.threshold, frame, rows)
        rows = rows.take((-rows[:count, 4]).argsort(kind="stable"), axis=0)
        return Detections(rows[:, :4], rows[:, 4], rows[:, 5])

    def _resize(self, size: tuple[int, int] | None) -> None:
        """Carry the tracks over to frames of another size."""
        if size and self._size:
            across, down = np.divide(size, self._size)
            for name in ("place", "speed", "place_variance", "covariance", "speed_variance"):
                self._table[name] *= np.array([across, down, down, across]) ** (
                    2 if "variance" in name else 1
                )
        self._size = size


def _match(own: Array, people: Detections, strong: NDArray[np.bool_], looks: Floats) -> NDArray[np.bool_]:
    """Give tracks their partners at least cost, in rounds. Returns which boxes are spoken for."""
    costs, open_costs = np.empty((2, len(own), len(strong)))
    taken = people.confidence < WEAK
    tracks.price(own, people.xyxy, looks, costs)
    for round_ in tracks.ROUNDS:
        if tracks.open_pairs(round_, own, strong, taken, costs, open_costs):
            rows, columns = linear_sum_assignment(open_costs)
            tracks.pair(own, rows, columns, open_costs, taken)
    return taken
