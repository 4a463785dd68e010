"""Where each tracked person was at a moment, judged from their boxes before and after it."""

import numpy as np

from passerby.arrays import Array
from passerby.boxes import Detections
from passerby.jit import kernel
from passerby.video.tracking import LOST_SECONDS, best_first

PLACE_SECONDS, SIZE_SECONDS = 0.3, 0.7
"""A box's centre, and its size, are averaged over so long each way."""
_LEAST_SAMPLES = 2
TIME, SERIAL, ID, CONFIDENCE, PLACE, COLUMNS = 0, 1, 2, 3, 4, 8
"""A sighting: when, of which track, its id or 0, the box's confidence, and its x, y, height and width."""


class History:
    """The recent sightings of all tracks."""

    def __init__(self) -> None:
        self._rows, self._count = np.empty((64, COLUMNS)), 0

    def add(self, table: Array, confidence: Array, time: float) -> None:
        """Note the `Tracker`'s table after a frame. With no confidences, only the ids that it has given."""
        if len(self._rows) < self._count + len(table):
            self._rows = np.resize(self._rows, (2 * (self._count + len(table)), COLUMNS))
        self._count = _add(table, confidence, time, self._rows, self._count)

    def people(self, time: float, threshold: float) -> Detections:
        """Moments must be asked for in order, since what lies far behind is dropped."""
        rows = self._rows[: self._count]
        if len(rows) and rows[0, TIME] < time - LOST_SECONDS - 1:
            rows = rows[rows[:, TIME] >= time - LOST_SECONDS]
            self._rows[: len(rows)], self._count = rows, len(rows)
        rows = rows.take(rows[:, ID].argsort(kind="stable"), axis=0)
        people = np.empty((len(rows), 6))
        return best_first(people[: _people_at(rows, time, threshold, people)])


@kernel
def _add(table: Array, confidence: Array, time: float, rows: Array, count: int) -> int:
    """Append to the first `count` of rows. Returns how many there are then."""
    for i in range(len(table)):
        track = table[i]
        if track["partner"] >= 0 and len(confidence):
            row, count = rows[count], count + 1
            row[TIME], row[SERIAL], row[ID] = time, track["serial"], 0
            row[CONFIDENCE] = confidence[track["partner"]]
            for k in range(4):
                row[PLACE + k] = track["last_place"][k]
        for j in range(count - 1, -1, -1):
            if rows[j, SERIAL] == track["serial"]:
                if rows[j, ID] == track["id"]:
                    break
                rows[j, ID] = track["id"]
    return count


@kernel
def _people_at(rows: Array, time: float, threshold: float, out: Array) -> int:
    """A row of out (n, 6) for each id in rows, which are sorted by id and time. Returns how many.

    Somebody is there from their first box to their last, gaps included, if it is near to a strong one.
    """
    count = end = 0
    while end < len(rows):
        start, before, after = end, 0.0, 0.0
        while end < len(rows) and rows[end, ID] == rows[start, ID]:
            before = max(before, rows[end, CONFIDENCE] * (rows[end, TIME] <= time))
            after = max(after, rows[end, CONFIDENCE] * (rows[end, TIME] >= time))
            end += 1
        own, found = rows[start:end], out[count]
        room = min(time - own[0, TIME], own[-1, TIME] - time)
        if not own[0, ID] or room < 0 or after < threshold * 0.5 or max(before, after) < threshold:
            continue
        for axis in range(2):
            centre = _mean(own, PLACE + axis, time, min(room, PLACE_SECONDS))
            half = _mean(own, PLACE + 3 - axis, time, min(room, SIZE_SECONDS)) / 2
            found[axis], found[axis + 2] = centre - half, centre + half
        found[4], found[5] = (
            max(_mean(own, CONFIDENCE, time, min(room, PLACE_SECONDS)), threshold),
            own[0, ID],
        )
        count += 1
    return count


@kernel
def _mean(own: Array, column: int, time: float, reach: float) -> float:
    """Of a column, with straight lines between the sightings, under a triangle that is centred on `time`."""
    total, row, samples = 0.0, 0, _LEAST_SAMPLES
    for sighting in own:  # over two samples for each, or a box that flickers would alias into a zigzag
        samples += abs(sighting[TIME] - time) < reach
    for sample in range(-samples, samples + 1):
        moment = time + reach * sample / samples
        while row < len(own) - 2 and own[row + 1, TIME] < moment:
            row += 1
        first, second = own[row], own[min(row + 1, len(own) - 1)]
        share = (moment - first[TIME]) / max(second[TIME] - first[TIME], 1e-9)
        total += (samples + 1 - abs(sample)) * (first[column] + share * (second[column] - first[column]))
    return total / (samples + 1) ** 2
