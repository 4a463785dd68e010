"""The table of tracks, and a frame's steps on it. Distances are in a person's own size, times in seconds.

The settings were chosen on tud-stadtmitte, mot16-04 and mot16-11, at their own frame rates and at a third.
"""

import math

import numpy as np

from passerby.arrays import Array
from passerby.jit import kernel, summing_kernel
from passerby.video import appearance

CONFIRM_SECONDS, TENTATIVE_SECONDS = 0.15, 0.2
"""A new track is reported after this long, and dropped if it is missed this long before that."""
SURE = 0.7
"""It is reported at once if its confidence is this share of the way from the threshold to 1."""
COAST_SECONDS = 0.25
"""A hidden person is reported this long, where their motion leads, if they were seen for longer."""
CONFIDENCE_SECONDS, LOOK_SECONDS = 0.3, 1.0

BOX_ERROR = 0.035, 0.035, 0.06, 0.06
"""The deviation of a box's x, y, height and width."""
START_SPEED = 0.8, 0.3, 0.1, 0.04
"""A walker covers about 0.8 heights a second."""
WANDER = 0.35, 0.17, 0.085, 0.085
"""How much the speed changes in a second."""
GATE = 16.0
"""Squared deviations. A right match is this far off once in a thousand times."""
LOOK_WEIGHT, MIN_LIKENESS = 40.0, 0.55
"""The cost of looking wholly different, in squared deviations; and how alike a returning person must look."""

X, Y, HEIGHT, WIDTH = range(4)
TRACK = np.dtype(
    [
        *((name, float, 4) for name in ("place", "speed", "place_variance", "covariance", "speed_variance")),
        ("look", float, appearance.SIZE),
        *((name, float) for name in ("confidence", "age", "unseen")),
        *((name, np.int64) for name in ("id", "partner", "was_recent")),
    ]
)
"""A constant-velocity Kalman filter for each of x, y, height and width. The id is 0 until it is confirmed.
The partner is its box in this frame, or -1."""

CONFIRMED_TO_STRONG, RECENT_TO_WEAK, NEW_TO_STRONG = ROUNDS = range(3)


@kernel
def predict(tracks: Array, seconds: float, patience: float) -> int:
    """Move the tracks on, and drop those unseen for longer than `patience`. Returns how many are left."""
    count = 0
    for i in range(len(tracks)):
        track = tracks[i]
        if track["unseen"] + seconds > patience:
            continue
        size = _size(track)
        for k in range(4):
            noise, drift = (WANDER[k] * size) ** 2 * seconds, track["speed_variance"][k]
            track["place"][k] += seconds * track["speed"][k]
            track["place_variance"][k] += seconds * (
                2 * track["covariance"][k] + seconds * (drift + noise / 3)
            )
            track["covariance"][k] += seconds * (drift + noise / 2)
            track["speed_variance"][k] += noise
        for k in (HEIGHT, WIDTH):
            track["place"][k] = max(track["place"][k], 1.0)
        track["partner"], track["was_recent"] = -1, track["unseen"] < TENTATIVE_SECONDS
        track["age"] += seconds
        track["unseen"] += seconds
        tracks[count] = track
        count += 1
    return count


@kernel
def price(tracks: Array, boxes: Array, looks: Array, costs: Array) -> None:
    """costs (tracks, boxes): what pairing two costs over leaving both alone, or 0 if that is the better.

    It is twice the negative log-likelihood, so that a vague track does not win by being vague. The width has
    no part in it, as it changes with every step. `looks` may have no rows.
    """
    for i in range(len(tracks)):
        track = tracks[i]
        for j, box in enumerate(boxes):
            place, distance, vagueness = _place(box), 0.0, 1.0
            for k in (X, Y, HEIGHT):
                error = (BOX_ERROR[k] * _size(track)) ** 2
                variance = track["place_variance"][k] + error
                distance += (place[k] - track["place"][k]) ** 2 / variance
                vagueness *= variance / error
            costs[i, j] = 0
            if distance < GATE:
                likeness = _dot(track["look"], looks[j]) if len(looks) else 1.0
                if track["was_recent"] or likeness > MIN_LIKENESS:
                    costs[i, j] = min(distance + math.log(vagueness) - GATE - LOOK_WEIGHT * likeness, 0)


@kernel
def open_pairs(round_: int, tracks: Array, strong: Array, taken: Array, costs: Array, out: Array) -> bool:
    """out: the costs of the pairs that this round may make, and 0 for the rest. Returns whether any is."""
    is_any = False
    for i in range(len(tracks)):
        track = tracks[i]
        plays = track["partner"] < 0 and (track["id"] == 0) == (round_ == NEW_TO_STRONG)
        plays = plays and (round_ != RECENT_TO_WEAK or track["was_recent"] != 0)
        for j in range(len(taken)):
            out[i, j] = (
                costs[i, j] if plays and not taken[j] and strong[j] != (round_ == RECENT_TO_WEAK) else 0
            )
            is_any |= out[i, j] < 0
    return is_any


@kernel
def pair(tracks: Array, rows: Array, columns: Array, costs: Array, taken: Array) -> None:
    for i, row in enumerate(rows):
        if costs[row, columns[i]] < 0:
            tracks[row]["partner"], taken[columns[i]] = columns[i], True


@kernel
def correct(
    tracks: Array, boxes: Array, confidence: Array, strong: Array, looks: Array, seconds: float
) -> int:
    """Learn from each track's partner, and drop new tracks that were missed. Returns how many are left."""
    count = 0
    for i in range(len(tracks)):
        track = tracks[i]
        j = track["partner"]
        if j >= 0:
            _correct_place(track, _place(boxes[j]), 1.0 if strong[j] else 2.0)
            # Quick to believe, and slow to doubt.
            doubt, before = 1 - math.exp(-seconds / CONFIDENCE_SECONDS), track["confidence"]
            track["confidence"] = max(confidence[j], before + doubt * (confidence[j] - before))
            track["unseen"] = 0
            if len(looks):
                _blend(track["look"], looks[j], (1 - math.exp(-seconds / LOOK_SECONDS)) * confidence[j] ** 4)
        if track["id"] or track["unseen"] < TENTATIVE_SECONDS:
            tracks[count] = track
            count += 1
    return count


@kernel
def start(room: Array, boxes: Array, confidence: Array, strong: Array, taken: Array, looks: Array) -> int:
    """A track in `room` for each strong box that is left. Returns how many."""
    count = 0
    for j, box in enumerate(boxes):
        if strong[j] and not taken[j]:
            track, place = room[count], _place(box)
            size = max(place[HEIGHT], place[WIDTH])
            for k in range(4):
                track["place"][k], track["speed"][k], track["covariance"][k] = place[k], 0, 0
                track["place_variance"][k] = (BOX_ERROR[k] * size) ** 2
                track["speed_variance"][k] = (START_SPEED[k] * size) ** 2
            for k in range(appearance.SIZE):
                track["look"][k] = looks[j, k] if len(looks) else 0
            track["confidence"], track["age"], track["unseen"], track["id"] = confidence[j], 0, 0, 0
            count += 1
    return count


@kernel
def confirm(tracks: Array, threshold: float, issued: int) -> int:
    """Give the next ids to the new tracks that have shown enough. Returns the last id issued."""
    for i in range(len(tracks)):
        track = tracks[i]
        is_sure = track["confidence"] >= threshold + SURE * (1 - threshold)
        if not (track["id"] or track["unseen"]) and (is_sure or track["age"] >= CONFIRM_SECONDS):
            issued += 1
            track["id"] = issued
    return issued


@kernel
def report(tracks: Array, threshold: float, frame: tuple[float, ...], out: Array) -> int:
    """A row of out (n, 6) for each person in view: the box, cut to the frame, the confidence and the id."""
    count = 0
    for i in range(len(tracks)):
        track, row = tracks[i], out[count]
        place, unseen = track["place"], track["unseen"]
        for axis, side in enumerate((place[WIDTH], place[HEIGHT])):
            row[axis] = max(place[axis] - side / 2, frame[axis])
            row[axis + 2] = min(place[axis] + side / 2, frame[axis + 2])
        in_view = max(row[2] - row[0], 0) * max(row[3] - row[1], 0) / (place[WIDTH] * place[HEIGHT])
        row[4], row[5] = track["confidence"] * (1 - 0.4 * min(unseen / COAST_SECONDS, 1)), track["id"]
        is_coasting = unseen <= COAST_SECONDS < track["age"] - unseen and in_view > 0.9
        count += track["id"] > 0 and row[4] >= threshold and (is_coasting if unseen else in_view > 0)
    return count


@kernel
def _correct_place(track: Array, place: tuple[float, float, float, float], doubt: float) -> None:
    size = _size(track)
    for k in range(4):
        error = (BOX_ERROR[k] * size * doubt) ** 2
        variance, miss = track["place_variance"][k] + error, place[k] - track["place"][k]
        track["place"][k] += track["place_variance"][k] / variance * miss
        track["speed"][k] += track["covariance"][k] / variance * miss
        track["speed_variance"][k] -= track["covariance"][k] ** 2 / variance
        track["covariance"][k] *= error / variance
        track["place_variance"][k] *= error / variance


@kernel
def _place(box: Array) -> tuple[float, float, float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, max(box[3] - box[1], 1.0), max(box[2] - box[0], 1.0)


@kernel
def _size(track: Array) -> float:
    """Seen from above, a person can be wider than tall."""
    return float(max(track["place"][HEIGHT], track["place"][WIDTH]))


@kernel
def _blend(look: Array, new: Array, share: float) -> None:
    for k in range(len(look)):
        look[k] += share * (new[k] - look[k])
    scale = 1 / max(math.sqrt(_dot(look, look)), 1e-9)
    for k in range(len(look)):
        look[k] *= scale


@summing_kernel
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total
