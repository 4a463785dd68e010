"""The table of tracks, and a frame's steps on it. Distances are in a person's own size, times in seconds.

The settings were chosen on tud-stadtmitte, mot16-04 and mot16-11, at their own frame rates and at lower ones.
"""

import math

import numpy as np

from passerby.arrays import Array
from passerby.jit import kernel, summing_kernel
from passerby.video import appearance

RECENT_SECONDS = 0.35
"""A track that is unseen for longer is lost. No single box can continue it, but a new track can join it."""
START_SHARE = 0.7
"""A box of this share of the threshold starts a track on trial."""
COAST_SECONDS = 0.25
"""A hidden person is reported this long, where their motion leads, if they were seen for longer."""
CONFIDENCE_SECONDS, LOOK_SECONDS = 0.3, 1.0

BOX_ERROR = 0.045, 0.035, 0.05, 0.06
"""The deviation of a box's x, y, height and width."""
CUT_DOUBT = 2.0
"""It is so many times larger where the frame cuts the box."""
START_SPEED = 0.8, 0.3, 0.1, 0.04
"""A walker covers about 0.8 heights a second."""
WANDER = 0.3, 0.14, 0.07, 0.07
"""How much the speed changes in a second."""
RUNNING, WALKING, JITTER = 3.0, 1.3, 0.3
"""The most heights a second of somebody in view, and of somebody lost; and how far a box can be off."""
WIDTHS_TALL = 1.7
"""Seen from above, a person's size is so many of their widths."""
GATE = 13.0
"""Squared deviations. A right match is this far off once in two hundred times."""
SAME_PLACE = 0.5
"""A box with this IoU is matched even so, as when somebody bends down or a box takes in a neighbour."""
OUTLIER = 2.5
"""A box that is more deviations off than this counts for less."""
LOOK_WEIGHT, ALIKE = 100.0, 0.84
"""What looking wholly different costs, in squared deviations; and the likeness that costs nothing. A person
is about 0.95 like themselves, and 0.45 to 0.9 like another."""
JOIN_GATE = 17.0
"""As `GATE`, for a new track and a lost one."""
HIDDEN_SHARE = 0.3, 0.85
"""A box of this share of a walker's height, with their top and their width, has the legs hidden."""
_UNKNOWN = 0.9
"""The likeness of boxes without colours."""
WHOLE_ASPECT = 0.5
"""A narrower box is of a whole person, however tall their track thought them."""

X, Y, HEIGHT, WIDTH = range(4)
TRACK = np.dtype(
    [
        *((name, float, 4) for name in ("place", "speed", "place_variance", "covariance", "speed_variance")),
        *((name, float, 4) for name in ("first_place", "last_place")),
        ("look", float, appearance.SIZE),
        *((name, float) for name in ("confidence", "evidence", "age", "unseen", "look_weight")),
        *((name, np.int64) for name in ("serial", "id", "sightings", "partner", "is_recent")),
    ]
)
"""A constant-velocity Kalman filter for each of x, y, height and width. The id is 0 while it is on trial.
The evidence is its recent mean confidence, with misses as 0. The partner is its box in this frame, or -1."""

CONFIRMED_TO_STRONG, CONFIRMED_TO_WEAK, ON_TRIAL = ROUNDS = range(3)
Place = tuple[float, float, float, float]
Frame = tuple[float, float, float, float]


@kernel
def predict(tracks: Array, seconds: float, patience: float, frame: Frame) -> int:
    """Move the tracks on, and drop those that have left or are lost for good. Returns how many are left."""
    count = 0
    for i in range(len(tracks)):
        track = tracks[i]
        track["is_recent"] = track["unseen"] == 0 or track["unseen"] + seconds <= RECENT_SECONDS
        size = _size(track["place"])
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
            track["speed"][k] *= track["is_recent"]
        track["partner"] = -1
        track["age"] += seconds
        track["unseen"] += seconds
        is_inside = frame[0] < track["place"][X] < frame[2] and frame[1] < track["place"][Y] < frame[3]
        if track["is_recent"] or (track["id"] > 0 and track["unseen"] <= patience and is_inside):
            tracks[count] = track
            count += 1
    return count


@kernel
def price(tracks: Array, boxes: Array, looks: Array, frame: Frame, costs: Array) -> None:
    """costs (tracks, boxes): what pairing two costs over leaving both alone, or 0 if that is the better.

    It is twice the negative log-likelihood, so that a vague track does not win by being vague. The width has
    no part in it, as it changes with every step. `looks` may have no rows.
    """
    costs.fill(0)
    for i in range(len(tracks)):
        track, size = tracks[i], _size(tracks[i]["place"])
        for j in range(len(boxes) if track["is_recent"] else 0):
            place, distance, vagueness = _whole(track, boxes[j], frame), 0.0, 1.0
            overlaps = _iou(place, track["place"]) > SAME_PLACE
            if not (overlaps or _can_reach(track, place[X], place[Y], RUNNING * track["unseen"])):
                continue
            for k in (X, Y, HEIGHT):
                error = (BOX_ERROR[k] * size) ** 2
                variance = track["place_variance"][k] + error * _doubt(boxes[j], frame, k) ** 2
                distance += (place[k] - track["place"][k]) ** 2 / variance
                vagueness *= variance / error
            if distance < GATE or overlaps:
                likeness = _dot(track["look"], looks[j]) if len(looks) else _UNKNOWN
                cost = distance + math.log(vagueness) - GATE + LOOK_WEIGHT * (ALIKE - likeness)
                costs[i, j] = min(cost, -1 / (2 + max(cost, 0)) if overlaps else 0)


@kernel
def open_pairs(round_: int, tracks: Array, strong: Array, taken: Array, costs: Array, out: Array) -> bool:
    """out: the costs of the pairs that this round may make, and 0 for the rest. Returns whether any is."""
    is_any = False
    for i in range(len(tracks)):
        plays = tracks[i]["partner"] < 0 and (tracks[i]["id"] == 0) == (round_ == ON_TRIAL)
        for j in range(len(taken)):
            is_offered = round_ == ON_TRIAL or strong[j] == (round_ == CONFIRMED_TO_STRONG)
            out[i, j] = costs[i, j] if plays and is_offered and not taken[j] else 0
            is_any |= out[i, j] < 0
    return is_any


@kernel
def pair(tracks: Array, rows: Array, columns: Array, costs: Array, taken: Array) -> None:
    for i, row in enumerate(rows):
        if costs[row, columns[i]] < 0:
            tracks[row]["partner"], taken[columns[i]] = columns[i], True


@kernel
def correct(
    tracks: Array, boxes: Array, confidence: Array, strong: Array, looks: Array, frame: Frame, seconds: float
) -> None:
    """Learn from each track's partner."""
    for i in range(len(tracks)):
        track, j = tracks[i], tracks[i]["partner"]
        share, seen = 1 - math.exp(-seconds / CONFIDENCE_SECONDS), confidence[j] if j >= 0 else 0.0
        track["evidence"] += min(max(share, 1 / (track["sightings"] + 1)), 0.5) * (seen - track["evidence"])
        if j < 0:
            continue
        place, size = _whole(track, boxes[j], frame), _size(track["place"])
        for k in range(4):
            doubt = _doubt(boxes[j], frame, k) * (1 if strong[j] else 2)
            _correct_place(track, k, place[k], (BOX_ERROR[k] * size * doubt) ** 2)
        if place[HEIGHT] > _place(boxes[j])[HEIGHT]:  # nothing is known of it, so it must not drift
            track["speed"][HEIGHT] = 0
        # Quick to believe, and slow to doubt.
        track["confidence"] = max(seen, track["confidence"] + share * (seen - track["confidence"]))
        track["unseen"] = 0
        track["sightings"] += 1
        if len(looks):
            weight = seen**2
            track["look_weight"] = track["look_weight"] * math.exp(-seconds / LOOK_SECONDS * weight) + weight
            _blend(track["look"], looks[j], weight / track["look_weight"])


@kernel
def start(
    room: Array, boxes: Array, confidence: Array, least: float, taken: Array, looks: Array, serial: int
) -> int:
    """A track on trial in `room` for each box from `least` that is left. Returns how many."""
    count = 0
    for j, box in enumerate(boxes):
        if confidence[j] >= least and not taken[j]:
            track, place = room[count], _place(box)
            for k in range(4):
                track["place"][k] = track["first_place"][k] = track["last_place"][k] = place[k]
                track["speed"][k] = track["covariance"][k] = 0
                track["place_variance"][k] = (BOX_ERROR[k] * _size(place)) ** 2
                track["speed_variance"][k] = (START_SPEED[k] * _size(place)) ** 2
            for k in range(appearance.SIZE):
                track["look"][k] = looks[j, k] if len(looks) else 0
            track["confidence"] = track["evidence"] = confidence[j]
            track["age"], track["unseen"], track["look_weight"] = 0, 0, confidence[j] ** 2 / 2
            track["serial"], track["id"], track["sightings"], track["partner"] = serial + count, 0, 1, j
            count += 1
    return count


@kernel
def proven(tracks: Array, threshold: float, seconds: float, sightings: int, out: Array) -> int:
    """out: the rows of the tracks on trial that have shown enough, for this long. Returns how many."""
    count = 0
    for i in range(len(tracks)):
        track, out[count] = tracks[i], i
        has_lasted = track["age"] >= seconds - 1e-6 and track["sightings"] >= sightings
        count += not (track["id"] or track["unseen"]) and has_lasted and track["evidence"] >= threshold
    return count


@kernel
def price_joins(tracks: Array, new: Array, has_looks: bool, costs: Array) -> None:
    """costs (new, tracks), as in `price`: of taking each of these rows for a track that was lost."""
    costs.fill(0)
    for i, row in enumerate(new):
        later = tracks[row]
        for j in range(len(tracks)):
            earlier, gap = tracks[j], tracks[j]["unseen"] - later["age"]
            x, y = later["first_place"][X], later["first_place"][Y]
            overlaps = _iou(later["first_place"], earlier["last_place"]) > SAME_PLACE
            if not earlier["id"] or gap < 1e-6 or not (overlaps or _can_reach(earlier, x, y, WALKING * gap)):
                continue
            distance, vagueness = 0.0, 1.0
            for k in (X, Y, HEIGHT):
                error = (BOX_ERROR[k] * _size(earlier["place"])) ** 2
                variance = earlier["place_variance"][k] + later["place_variance"][k] + 4 * error
                distance += (later["place"][k] - earlier["place"][k]) ** 2 / variance
                vagueness *= variance / error
            likeness = _dot(earlier["look"], later["look"]) if has_looks else _UNKNOWN
            distance = min(distance, JOIN_GATE / 2) if overlaps else distance
            if distance < JOIN_GATE:
                costs[i, j] = min(
                    distance + math.log(vagueness) - JOIN_GATE + LOOK_WEIGHT * (ALIKE - likeness), 0
                )


@kernel
def report(tracks: Array, threshold: float, frame: Frame, out: Array) -> int:
    """A row of out (n, 6) for each person in view: the box, cut to the frame, the confidence and the id."""
    count = 0
    for i in range(len(tracks)):
        track, row = tracks[i], out[count]
        unseen = track["unseen"]
        place = track["place"] if unseen else track["last_place"]  # the filter lags behind whoever turns
        for axis, side in enumerate((place[WIDTH], place[HEIGHT])):
            row[axis] = max(place[axis] - side / 2, frame[axis])
            row[axis + 2] = min(place[axis] + side / 2, frame[axis + 2])
        in_view = max(row[2] - row[0], 0) * max(row[3] - row[1], 0) / (place[WIDTH] * place[HEIGHT])
        row[4], row[5] = track["confidence"] * (1 - 0.4 * min(unseen / COAST_SECONDS, 1)), track["id"]
        is_coasting = unseen <= COAST_SECONDS < track["age"] - unseen and in_view > 0.9
        count += track["id"] > 0 and row[4] >= threshold and (is_coasting if unseen else in_view > 0)
    return count


@kernel
def _whole(track: Array, box: Array, frame: Frame) -> Place:
    """The box's place; or if it shows this walker with their legs hidden, that of all of them."""
    (x, y, height, width), own = _place(box), track["place"]
    is_walker = track["age"] > RECENT_SECONDS and own[WIDTH] * WIDTHS_TALL < own[HEIGHT]
    is_short = HIDDEN_SHARE[0] < height / own[HEIGHT] < HIDDEN_SHARE[1] and box[3] < frame[3] - 1
    has_top = abs(box[1] - (own[Y] - own[HEIGHT] / 2)) < 0.12 * own[HEIGHT] and width > 0.7 * own[WIDTH]
    if is_walker and is_short and has_top and width > WHOLE_ASPECT * height:
        return x, box[1] + own[HEIGHT] / 2, own[HEIGHT], width
    return x, y, height, width


@kernel
def _doubt(box: Array, frame: Frame, k: int) -> float:
    axis = 0 if k in (X, WIDTH) else 1
    return CUT_DOUBT if box[axis] < frame[axis] + 1 or box[axis + 2] > frame[axis + 2] - 1 else 1.0


@kernel
def _can_reach(track: Array, x: float, y: float, heights: float) -> bool:
    last = track["last_place"]
    return bool((x - last[X]) ** 2 + (y - last[Y]) ** 2 < ((heights + JITTER) * _size(last)) ** 2)


@kernel
def _iou(first: Array | Place, second: Array | Place) -> float:
    across = (first[WIDTH] + second[WIDTH]) / 2 - abs(first[X] - second[X])
    down = (first[HEIGHT] + second[HEIGHT]) / 2 - abs(first[Y] - second[Y])
    shared = max(min(across, first[WIDTH], second[WIDTH]), 0) * max(
        min(down, first[HEIGHT], second[HEIGHT]), 0
    )
    return float(shared / (first[WIDTH] * first[HEIGHT] + second[WIDTH] * second[HEIGHT] - shared))


@kernel
def _correct_place(track: Array, k: int, seen: float, error: float) -> None:
    miss = seen - track["place"][k]
    error *= max(abs(miss) / (OUTLIER * math.sqrt(track["place_variance"][k] + error)), 1.0)
    variance = track["place_variance"][k] + error
    track["last_place"][k] = seen
    track["place"][k] += track["place_variance"][k] / variance * miss
    track["speed"][k] += track["covariance"][k] / variance * miss
    track["speed_variance"][k] -= track["covariance"][k] ** 2 / variance
    track["covariance"][k] *= error / variance
    track["place_variance"][k] *= error / variance


@kernel
def _place(box: Array) -> Place:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, max(box[3] - box[1], 1.0), max(box[2] - box[0], 1.0)


@kernel
def _size(place: Array | Place) -> float:
    return float(max(place[HEIGHT], WIDTHS_TALL * place[WIDTH]))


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
