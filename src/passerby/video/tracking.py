"""Following people from frame to frame, whichever detector found them."""

import math
from importlib import import_module
from time import monotonic

import numpy as np
import scipy

from passerby.arrays import Array, Boxes, Floats, Mask
from passerby.boxes import Detections, checked_detections
from passerby.detection.detector import check_threshold
from passerby.detection.pyramid import Pyramid
from passerby.errors import UsageError
from passerby.media.images import ImageLike, as_rgb
from passerby.video import appearance, tracks

WEAK = 0.02
"""The least confidence with which a box can continue a track."""
LOST_SECONDS, LOST_SECONDS_BLIND = 4.0, 1.5
"""A hidden person can get their id back this long: with colours to know them by, and without."""
TRIAL_SECONDS = 0.15
"""A new track is reported once it has been seen twice, over this long."""
LONGEST_STEP = 1.5
"""Seconds. In longer a walker could be anybody nearby, so only those who stand still keep their ids."""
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

    A track is reported once its boxes' mean confidence has reached `threshold`. Weaker boxes then continue
    it, as in ByteTrack (Zhang et al., ECCV 2022). So give it the detector's weak boxes as well.
    """

    def __init__(self, threshold: float = 0.5, *, trial_seconds: float = TRIAL_SECONDS) -> None:
        check_threshold(threshold)
        import_module("scipy.optimize")  # slow, so neither for a report nor in the middle of a stream
        self.threshold, self._trial_seconds = float(threshold), trial_seconds
        self._table, self._count, self._issued, self._started = np.zeros(0, tracks.TRACK), 0, 0, 0
        self._stopwatch, self._has_looks = Stopwatch(), False
        self._size: tuple[int, int] | None = None
        self._frame: tracks.Frame = _ENDLESS

    @property
    def table(self) -> Array:
        """The rows of `tracks.TRACK`."""
        return self._table[: self._count]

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
        size, colours = None, None
        if pixels is not None:
            pyramid = Pyramid(as_rgb(pixels, bgr=bgr))
            size, colours = pyramid.shape[::-1], appearance.histograms(pyramid, people.xyxy)
        self.step(people, self._stopwatch.tick(time), size, colours)
        return self.in_view()

    def step(
        self,
        people: Detections,
        seconds: float,
        size: tuple[int, int] | None = None,
        colours: Array | None = None,
        shift: tuple[float, float] = (0, 0),
    ) -> None:
        """Take in checked boxes, `seconds` after the last, with the frame's size and their histograms.

        `shift` is how far the frame has moved from the ground on which the tracks are kept.
        """
        boxes, confidence, least = (
            people.xyxy,
            people.confidence,
            max(tracks.START_SHARE * self.threshold, WEAK),
        )
        if size != self._size:
            self._resize(size)
        if not self._count and confidence.max(initial=0) < least:  # most frames of most cameras
            return
        looks, self._has_looks = (
            _NO_LOOKS if colours is None else appearance.looks(colours),
            colours is not None,
        )
        if colours is not None and looks.shape != (len(boxes), appearance.SIZE):
            raise ValueError("each box needs one row of colours")
        if size:
            self._frame = 0.0 - shift[0], 0.0 - shift[1], float(size[0] - shift[0]), float(size[1] - shift[1])
        boxes, is_still = boxes - shift * 2 if any(shift) else boxes, seconds > LONGEST_STEP
        if len(self._table) < self._count + len(boxes):
            self._table = np.resize(self._table, 2 * (self._count + len(boxes)))
        patience = LOST_SECONDS if self._has_looks else LOST_SECONDS_BLIND
        if is_still:
            self.table["speed"], seconds, patience = 0, SHORT_STEP, 0.0
            self._keep(self.table["unseen"] == 0)
        self._count = tracks.predict(self.table, seconds, patience, self._frame)
        strong, taken = confidence >= max(self.threshold, WEAK), confidence < WEAK
        _match(self.table, boxes, strong, taken, looks, self._frame)
        tracks.correct(self.table, boxes, confidence, strong, looks, self._frame, seconds)
        if is_still:
            self._keep(self.table["unseen"] == 0)
        count = tracks.start(
            self._table[self._count :], boxes, confidence, least, taken, looks, self._started
        )
        self._count, self._started = self._count + count, self._started + count
        self.confirm(*((0.0, 1) if is_still else (self._trial_seconds, 2)))

    def confirm(self, seconds: float, sightings: int) -> None:
        """Give each track that has shown enough the id of a lost track that it joins, or a new one."""
        table, new = self.table, np.empty(self._count, np.int64)
        if not len(new := new[: tracks.proven(table, self.threshold, seconds, sightings, new)]):
            return
        costs, stays = np.empty((len(new), len(table))), np.ones(len(table), bool)
        tracks.price_joins(table, new, self._has_looks, costs)
        for row, earlier in zip(*scipy.optimize.linear_sum_assignment(costs), strict=True):
            if costs[row, earlier] < 0:
                table["id"][new[row]], stays[earlier] = table["id"][earlier], False
            else:
                table["id"][new[row]] = self._issued = self._issued + 1
        self._keep(stays)

    def in_view(self) -> Detections:
        """The confirmed people, on the ground."""
        if not self._count:
            return Detections(tracker_id=())
        rows = np.empty((self._count, 6))
        return best_first(rows[: tracks.report(self.table, self.threshold, self._frame, rows)])

    def forget(self) -> None:
        """End every track, as at a gap in the footage. Ids are not used again."""
        self._count = 0

    def _keep(self, stays: Mask) -> None:
        kept = self.table[stays]
        self._table[: len(kept)], self._count = kept, len(kept)

    def _resize(self, size: tuple[int, int] | None) -> None:
        """Carry the tracks over to frames of another size."""
        if size and self._size:
            across, down = np.divide(size, self._size)
            for name in (name for name, _, *shape in tracks.TRACK.descr if shape == [(4,)]):
                self._table[name] *= np.array([across, down, down, across]) ** (
                    2 if "variance" in name else 1
                )
        self._size, self._frame = size, _ENDLESS


def best_first(rows: Floats) -> Detections:
    """From rows of a box, a confidence and an id."""
    rows = rows.take((-rows[:, 4]).argsort(kind="stable"), axis=0)
    return Detections(rows[:, :4], rows[:, 4], rows[:, 5])


def _match(own: Array, boxes: Boxes, strong: Mask, taken: Mask, looks: Floats, frame: tracks.Frame) -> None:
    """Give tracks their partners at least cost, in rounds, and mark those boxes as `taken`."""
    costs, open_costs = np.empty((2, len(own), len(strong)))
    tracks.price(own, boxes, looks, frame, costs)
    for round_ in tracks.ROUNDS:
        if tracks.open_pairs(round_, own, strong, taken, costs, open_costs):
            rows, columns = scipy.optimize.linear_sum_assignment(open_costs)
            tracks.pair(own, rows, columns, open_costs, taken)
