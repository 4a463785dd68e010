"""Finding what a network's search did at a box, and why."""

import math
from typing import Any

import numpy as np

from passerby.arrays import Boxes
from passerby.boxes import HEIGHT_SLACK, Detections, heights, iou
from passerby.detection.convnet.attribution import attribute
from passerby.detection.convnet.layers import (
    BLOCK,
    FEATURE,
    INPUT_STRIDE,
    LARGEST,
    RIM,
    SMALLEST,
    STRIDE,
    network_input,
    sizes,
)
from passerby.detection.convnet.octaves import Octaves, octaves
from passerby.detection.convnet.scanner import LEAST_SCORE, NetworkScanner, Places
from passerby.detection.evidence.result import (
    FOUND,
    Explanation,
    StageEvidence,
    Verdict,
    adjustment_text,
    box_text,
    chance_text,
    loose_overlaps,
    outside_heights,
    reported_row,
)
from passerby.detection.pyramid import Pyramid

_LEAST_SHOWN = np.array([-2, -3, 2, 3]) * BLOCK
"""About a place, in its octave's pixels."""


class Diagnosis:
    """One search, run again so that each box is known by the place that gave it."""

    def __init__(
        self, detector: NetworkScanner, pyramid: Pyramid, low: float, high: float, threshold: float
    ) -> None:
        self._detector, self._pyramid, self._heights, self._threshold = (
            detector,
            pyramid,
            (low, high),
            threshold,
        )
        self._scales = detector.octaves(pyramid.shape, low, max(low, high))
        self._found = detector.places(
            pyramid, self._scales.whole_sheets if low <= high else [], LEAST_SCORE, low, high
        )
        self._is_fixture = detector.fixtures.cover(pyramid, self._found.boxes)
        self._marked = self._found.scores + detector.height_scores(self._found.boxes)
        free, rule = np.flatnonzero(~self._is_fixture), detector.recipe.suppression
        boxes, self._scores = rule.apply(self._found.boxes[free], self._marked[free])
        unvoted = rule.model_copy(update={"vote_iou": np.inf}).apply(
            self._found.boxes[free], self._marked[free]
        )[0]
        rows = {self._found.boxes[row].tobytes(): int(row) for row in free}
        self._leaders = [rows[box.tobytes()] for box in unvoted]
        """For each of the people, the place whose score they carry."""
        self.people = Detections(boxes, detector.calibration(self._scores))

    def answer(self, box: Boxes) -> Explanation:
        """From the first of these questions that applies."""
        return (
            self._reported(box)
            or self._out_of_range(box)
            or self._best_candidate(box)
            or self._best_place(box)
        )

    def person(self, box: Boxes, row: int) -> Explanation:
        """For one of the `people`."""
        leader, confidence = self._leaders[row], float(self.people.confidence[row])
        if confidence >= self._threshold:
            verdict, reason = Verdict.DETECTED, f"Found with confidence {chance_text(confidence)}."
        else:
            verdict = Verdict.BELOW_THRESHOLD
            reason = f"Its confidence, {chance_text(confidence)}, is below {self._threshold:g}."
        own, marked = self._found.scores[leader], self._marked[leader]
        reason += adjustment_text(marked - own, self._scores[row] - marked)
        facts = {
            "confidence": confidence,
            "detection": self.people.xyxy[row],
            "adjustment": float(self._scores[row] - own),
        }
        return self._conclude(box, verdict, reason, self._found, leader, **facts)

    def _reported(self, box: Boxes) -> Explanation | None:
        row = reported_row(box, self.people, self._threshold)
        return None if row is None else self.person(box, row)

    def _out_of_range(self, box: Boxes) -> Explanation | None:
        height = heights(box[None])[0]
        if reason := outside_heights(height, *self._heights, HEIGHT_SLACK):
            return self._tried_alone(box, Verdict.OUT_OF_RANGE, reason)
        return None

    def _best_candidate(self, box: Boxes) -> Explanation | None:
        near = np.flatnonzero(loose_overlaps(box, self._found.boxes) >= FOUND)
        if not len(near):
            return None
        best = int(near[self._marked[near].argmax()])
        if self._is_fixture[best]:
            reason = "It lies on a fixture that the model was told is nobody."
            return self._conclude(box, Verdict.FIXTURE, reason, self._found, best)
        if best in self._leaders:
            row, verdict, what = self._leaders.index(best), Verdict.MOVED, "its box was moved to"
        else:
            overlaps = iou(self._found.boxes[[best]], self._found.boxes[self._leaders])[0]
            row = int(np.where(self._marked[self._leaders] >= self._marked[best], overlaps, -1).argmax())
            verdict, what = Verdict.MERGED, "was merged into a stronger box at"
        heir = self.people.xyxy[row]
        if loose_overlaps(box, heir[None])[0] >= FOUND:
            return self.person(box, row)
        return self._conclude(
            box,
            verdict,
            f"It was a candidate, but {what} {box_text(heir)}.",
            self._found,
            best,
            detection=heir,
        )

    def _best_place(self, box: Boxes) -> Explanation:
        """No candidate is near, so ask the places at the box's centre."""
        (octave,), (place,) = self._scales.nearest(box[None])
        bounds, block = self._scales.bounds[octave], place * STRIDE // BLOCK
        if (block < bounds[:2]).any() or (block >= bounds[2:]).any():
            return self._tried_alone(box, Verdict.NOT_SEARCHED, "The search skips that size at that place.")
        places, best = self._around(box, self._scales)
        if (score := places.scores[best]) < LEAST_SCORE:
            reason = f"Rejected: it scored {score:.2f}, and a candidate needs {LEAST_SCORE:g}."
            return self._conclude(box, Verdict.BELOW_CUT, reason, places, best, rejected_by=1)
        reason = f"The network answers there with another box, at {box_text(places.boxes[best])}."
        return self._conclude(box, Verdict.MOVED, reason, places, best, detection=places.boxes[best])

    def _tried_alone(self, box: Boxes, verdict: Verdict, reason: str) -> Explanation:
        """At the scale that suits the box, to show what a search that had it would make of it."""
        step = float(sizes(box[None])[0]) / math.sqrt(SMALLEST * LARGEST)
        places, best = self._around(box, octaves(self._pyramid.shape, step, step, 1, None))
        confidence = self._detector.calibration(places.scores[[best]])[0]
        reason = f"{reason} Tried on its own, it gets confidence {chance_text(confidence)}."
        return self._conclude(box, verdict, reason, places, best)

    def _around(self, box: Boxes, scales: Octaves) -> tuple[Places, int]:
        """Places, and the best of those next to the box's centre."""
        (octave,), (place,) = scales.nearest(box[None])
        first, last = (
            np.clip((place + way) * STRIDE // BLOCK, 0, scales.counts[octave] - 1) for way in (-1, 1)
        )
        places = self._detector.places(
            self._pyramid, scales.sheets(np.array([[octave, *first, *(last + 1)]]))
        )
        is_near = (abs(places.spots[:, :2] // STRIDE - place) <= 1).all(axis=1)
        return places, int(np.where(is_near, places.scores, -np.inf).argmax())

    def _conclude(
        self, box: Boxes, verdict: Verdict, reason: str, places: Places, row: int, **more: Any
    ) -> Explanation:
        stage, rounding = _evidence(self._detector, self._pyramid, places, row)
        reason += f" Rounding to 8 bits counts {rounding:+z.2f}."
        return Explanation.of(self._pyramid, box, verdict, reason, [stage], rounding=rounding, **more)


def _evidence(
    detector: NetworkScanner, pyramid: Pyramid, places: Places, row: int
) -> tuple[StageEvidence, float]:
    """From one patch that holds all that reaches the place. Also gives what rounding adds to its constant."""
    x, y, step = places.spots[row]
    block = np.array([x, y], int) // BLOCK
    (sheet,) = octaves(pyramid.shape, step, step, 1, None).sheets(np.array([[0, *block, *(block + 1)]]))
    corner, (columns, rows) = sheet.corners[0] + RIM, (sheet.places[0, 2:] - BLOCK) // INPUT_STRIDE + 1
    inputs = network_input(pyramid.cut(sheet.corners, sheet.steps, sheet.places, sheet.shape))[
        :rows, :columns
    ]
    across, down = ((x, y) - corner).astype(int) // STRIDE
    maps, blank = attribute(detector.tuned_weights, inputs, down, across)
    names = np.array(FEATURE.families)
    families = {name: float(maps[names == name].sum()) for name in dict.fromkeys(FEATURE.families)}
    cells = np.argwhere(maps.any(axis=0))
    footprints = (np.hstack([cells[:, ::-1], cells[:, ::-1] + 1]) * FEATURE.cell + np.tile(corner, 2)) * step
    shown = np.vstack([footprints, (np.array([x, y, x, y]) + _LEAST_SHOWN) * step])
    extent = np.r_[shown[:, :2].min(axis=0), shown[:, 2:].max(axis=0)]
    rounding = float(places.scores[row] - blank - maps.sum())
    contributions = maps.sum(axis=0)[tuple(cells.T)]
    stage = StageEvidence(
        "network on channels",
        places.boxes[row],
        extent,
        contributions,
        footprints,
        families,
        blank + rounding,
        LEAST_SCORE,
        None,
    )
    return stage, rounding
