"""Following people from frame to frame. Distances are in a person's own heights, and times in seconds.

The settings were chosen on tud-stadtmitte and mot16-11, at their own frame rates and at a third.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from passerby.arrays import Array, Boxes, Floats, Mask
from passerby.boxes import PERSON_ASPECT, Detections, centres, from_centres, heights, iou
from passerby.video import appearance

WEAK, STRONG, START, SURE = 0.02, 0.5, 0.8, 0.97
"""The confidence that a box needs to continue a track, to find a lost one, to start one, to confirm it."""
CONFIRM_SECONDS, TENTATIVE_SECONDS = 0.15, 0.2
"""A new track is reported after this long, and dropped if it is missed this long before that."""
COAST_SECONDS = 0.25
"""A hidden person is reported this long, where their motion leads, if they were seen for longer."""
LOST_SECONDS = 3.0
"""A hidden person can get their id back this long."""
CONFIDENCE_SECONDS, LOOK_SECONDS = 0.3, 1.0

BOX_ERROR = np.array([0.035, 0.035, 0.06])
"""The deviation of a box's x, y and height."""
START_SPEED = np.array([0.8, 0.3, 0.1])
"""A walker covers about 0.8 heights a second."""
WANDER = np.array([0.35, 0.17, 0.085])
"""How much the speed changes in a second."""
GATE = 16.0
"""Squared deviations. A right match is this far off once in a thousand times."""
LOOK_WEIGHT, MIN_LIKENESS = 40.0, 0.55
"""The cost of looking wholly different, in squared deviations; and how alike a returning person must look."""

_TRACK = np.dtype(
    [
        *((name, float, 3) for name in ("place", "speed", "place_variance", "covariance", "speed_variance")),
        ("look", float, appearance.SIZE),
        *((name, float) for name in ("confidence", "age", "unseen")),
        ("id", np.int64),
    ]
)
"""A constant-velocity Kalman filter for each of x, y and height. The id is 0 until it is confirmed."""


class Tracker:
    """Matches strong boxes first and weak ones after, as ByteTrack does (Zhang et al., ECCV 2022)."""

    def __init__(self) -> None:
        self._tracks = np.zeros(0, _TRACK)
        self._issued = 0

    def update(self, found: Detections, looks: Floats, seconds: float, shape: tuple[int, int]) -> Detections:
        """The confirmed people, given the boxes and `appearance.looks` of a frame `seconds` later."""
        if not len(self._tracks) and not (found.confidence >= START).any():  # most frames of most cameras
            return Detections(tracker_id=np.empty(0, np.int64))
        tracks = self._tracks[self._tracks["unseen"] + seconds <= LOST_SECONDS]
        recent = tracks["unseen"] < TENTATIVE_SECONDS
        _predict(tracks, seconds)
        places = np.column_stack([centres(found.xyxy), heights(found.xyxy)])
        costs, strong = _costs(tracks, recent, places, looks), found.confidence >= STRONG
        partner = np.full(len(tracks), -1)
        confirmed, free = tracks["id"] > 0, np.ones(len(found), bool)
        for rows, columns in ((confirmed, strong), (confirmed & recent, ~strong), (~confirmed, strong)):
            _assign(costs, rows & (partner < 0), columns & free, partner)
            free[partner[partner >= 0]] = False
        matched, own = partner >= 0, partner[partner >= 0]
        tracks[matched] = _corrected(tracks[matched], places[own], found.confidence[own], looks[own], seconds)
        new = np.flatnonzero(free & (found.confidence >= START))
        tracks = tracks[confirmed | (tracks["unseen"] < TENTATIVE_SECONDS)]
        if len(new):
            tracks = np.append(tracks, _started(places[new], found.confidence[new], looks[new]))
        ready = (tracks["id"] == 0) & (tracks["unseen"] == 0)
        ready &= (tracks["age"] >= CONFIRM_SECONDS) | (tracks["confidence"] >= SURE)
        tracks["id"][ready] = self._issued + 1 + np.arange(ready.sum())
        self._issued += int(ready.sum())
        self._tracks = tracks
        return _visible(tracks, shape)

    def forget(self) -> None:
        """End every track, as at a gap in the footage. Ids are not used again."""
        self._tracks = self._tracks[:0]

    def rescale(self, across: float, down: float) -> None:
        """Carry the tracks over to frames of another size."""
        for name, power in (
            ("place", 1),
            ("speed", 1),
            ("place_variance", 2),
            ("covariance", 2),
            ("speed_variance", 2),
        ):
            self._tracks[name] *= np.array([across, down, down]) ** power


def _predict(tracks: Array, seconds: float) -> None:
    noise = (WANDER * tracks["place"][:, 2:]) ** 2 * seconds
    tracks["place"] += seconds * tracks["speed"]
    tracks["place"][:, 2].clip(1, out=tracks["place"][:, 2])
    tracks["place_variance"] += seconds * (
        2 * tracks["covariance"] + seconds * (tracks["speed_variance"] + noise / 3)
    )
    tracks["covariance"] += seconds * (tracks["speed_variance"] + noise / 2)
    tracks["speed_variance"] += noise
    tracks["age"] += seconds
    tracks["unseen"] += seconds


def _costs(tracks: Array, recent: Mask, places: Floats, looks: Floats) -> Floats:
    """Twice the negative log-likelihood of each pair, so that a vague track does not win by being vague."""
    error = (BOX_ERROR * tracks["place"][:, 2:]) ** 2
    variance = tracks["place_variance"] + error
    distance = ((places - tracks["place"][:, None]) ** 2 / variance[:, None]).sum(axis=2)
    likeness = tracks["look"] @ looks.T
    costs = distance + np.log(variance / error).sum(axis=1, keepdims=True) + LOOK_WEIGHT * (1 - likeness)
    return np.where((distance < GATE) & (recent[:, None] | (likeness > MIN_LIKENESS)), costs, np.inf)


def _assign(costs: Floats, rows: Mask, columns: Mask, partner: Array) -> None:
    """Pair these tracks and boxes at least cost. A pair dearer than leaving both alone is not made."""
    gains = np.minimum(costs[rows][:, columns] - (GATE + LOOK_WEIGHT), 0)
    if gains.any():
        row, column = linear_sum_assignment(gains)
        made = gains[row, column] < 0
        partner[np.flatnonzero(rows)[row[made]]] = np.flatnonzero(columns)[column[made]]


def _corrected(tracks: Array, places: Floats, confidence: Floats, looks: Floats, seconds: float) -> Array:
    error = (BOX_ERROR * tracks["place"][:, 2:]) ** 2 * np.where(confidence >= STRONG, 1, 4)[:, None]
    variance, miss = tracks["place_variance"] + error, places - tracks["place"]
    tracks["place"] += tracks["place_variance"] / variance * miss
    tracks["speed"] += tracks["covariance"] / variance * miss
    tracks["speed_variance"] -= tracks["covariance"] ** 2 / variance
    tracks["covariance"] *= error / variance
    tracks["place_variance"] *= error / variance
    # Quick to believe, and slow to doubt.
    doubt = 1 - np.exp(-seconds / CONFIDENCE_SECONDS)
    tracks["confidence"] = np.maximum(
        confidence, tracks["confidence"] + doubt * (confidence - tracks["confidence"])
    )
    tracks["look"] += (
        (1 - np.exp(-seconds / LOOK_SECONDS)) * confidence[:, None] ** 4 * (looks - tracks["look"])
    )
    tracks["look"] /= np.linalg.norm(tracks["look"], axis=1, keepdims=True)
    tracks["unseen"] = 0
    return tracks


def _started(places: Floats, confidence: Floats, looks: Floats) -> Array:
    tracks = np.zeros(len(places), _TRACK)
    tracks["place"], tracks["confidence"], tracks["look"] = places, confidence, looks
    tracks["place_variance"] = (BOX_ERROR * places[:, 2:]) ** 2
    tracks["speed_variance"] = (START_SPEED * places[:, 2:]) ** 2
    return tracks


def _visible(tracks: Array, shape: tuple[int, int]) -> Detections:
    place, unseen = tracks["place"], tracks["unseen"]
    boxes: Boxes = from_centres(place[:, :2], place[:, 2:] * [PERSON_ASPECT, 1])
    clipped = np.clip(boxes, 0, [shape[1], shape[0]] * 2)
    in_view = np.diagonal(iou(boxes, clipped)) > np.where(unseen > 0, 0.9, 0)
    coasting = (unseen <= COAST_SECONDS) & (tracks["age"] - unseen > COAST_SECONDS)
    confidence = tracks["confidence"] * (1 - 0.4 * np.minimum(unseen / COAST_SECONDS, 1))
    rows = np.flatnonzero((tracks["id"] > 0) & in_view & ((unseen == 0) | coasting))
    rows = rows[np.argsort(-confidence[rows], kind="stable")]
    return Detections(clipped[rows], confidence[rows], tracks["id"][rows])
