"""Finding what a search did at a box, and why."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from passerby.arrays import Boxes, Floats, Pixels
from passerby.boxes import centres, heights, iou, with_aspect
from passerby.detection.detector import Detector, check_threshold
from passerby.detection.evidence.result import Explanation, Verdict, box_text
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.stage_evidence import StageEvidence, crop_vectors, scan_vector
from passerby.detection.sliding_window.trace import Trace
from passerby.errors import UsageError
from passerby.media.images import as_rgb

SAME = 0.9
"""At this IoU a box is taken for a candidate's own, however weak that is."""
FOUND = 0.5
"""At this IoU a detection has found the person, as in evaluation."""
NEAR = 0.6
"""At this IoU a window has had a fair look at the person."""
MAP_HEIGHT = 128
LEAST_HEIGHT, MOST_IMAGES = 4, 4
"""A box is at least so many pixels tall, and at most so many times the image's longer side."""


def explain(
    detector: Detector,
    pixels: Pixels,
    boxes: Iterable[ArrayLike] | None = None,
    min_height: float | None = None,
    max_height: float | None = None,
    threshold: float = 0.5,
) -> list[Explanation]:
    """An explanation of each box, or else of each detection, from one search of an RGB image."""
    check_threshold(threshold)
    pyramid = Pyramid(as_rgb(pixels))
    asked = None if boxes is None else [_checked(box, pyramid.shape) for box in boxes]
    low, high = detector.height_range(pyramid.shape, min_height, max_height)
    trace = Trace(detector.for_shape(pyramid.shape), pyramid, low, high)
    if asked is not None:
        return [Diagnosis(trace, box, threshold).answer() for box in asked]
    people = trace.people[trace.people.confidence >= threshold]
    return [Diagnosis(trace, box, threshold).candidate(row) for row, box in enumerate(people.xyxy)]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    trace: Trace
    box: Boxes
    threshold: float

    def answer(self) -> Explanation:
        """From the first of these questions that applies."""
        return (
            self._reported()
            or self._out_of_range()
            or self._furthest_survivor()
            or self._best_of_scan()
            or self._unsearched(Verdict.NOT_SEARCHED, "The search has no window of that size at that place.")
        )

    def candidate(self, row: int) -> Explanation:
        """For one of the trace's `people`."""
        last, confidence = self.trace.steps[-1], float(self.trace.people.confidence[row])
        source = last.source(row)
        adjustment = float(last.result.scores[row] - last.given.scores[source])
        if confidence >= self.threshold:
            verdict, reason = Verdict.DETECTED, f"Passed every stage, with confidence {_chance(confidence)}."
        else:
            verdict = Verdict.BELOW_THRESHOLD
            reason = (
                f"Passed every stage, but its confidence, {_chance(confidence)}, is below {self.threshold:g}."
            )
        marked = float(last.moved.scores[last.leaders[row]])
        changes = {
            "Its height at that place": marked - last.given.scores[source],
            "Lying within a stronger box": last.result.scores[row] - marked,
        }
        reason += "".join(f" {why} counts {by:+.2f}." for why, by in changes.items() if abs(by) >= 0.005)
        stages, box = self.trace.evidence(len(self.trace.steps) - 1, source), self.trace.people.xyxy[row]
        return self._conclude(
            verdict, reason, stages, confidence=confidence, detection=box, adjustment=adjustment
        )

    def _reported(self) -> Explanation | None:
        people = self.trace.people
        exact, loose = iou(self.box[None], people.xyxy)[0], self._overlaps(people.xyxy)
        if exact.max(initial=0) >= SAME:
            return self.candidate(int(exact.argmax()))
        loose[people.confidence < self.threshold] = 0
        return self.candidate(int(loose.argmax())) if loose.max(initial=0) >= FOUND else None

    def _out_of_range(self) -> Explanation | None:
        low, high, height = self.trace.low, self.trace.high, heights(self.box[None])[0]
        slack = math.sqrt(self.trace.detector.grid.scale_step)
        if high < low:
            searched = f"the image is too small for the minimum height, {low:.0f} px"
        elif not low / slack <= height <= high * slack:
            searched = f"the search runs from {low:.0f} to {high:.0f} px"
        else:
            return None
        return self._unsearched(Verdict.OUT_OF_RANGE, f"It is {height:.0f} px tall, and {searched}.")

    def _furthest_survivor(self) -> Explanation | None:
        """The best window near the box, at the last step that was given one."""
        for number, step in reversed(list(enumerate(self.trace.steps))):
            near = np.flatnonzero(self._overlaps(step.given.boxes) >= NEAR)
            if len(near):
                return self._follow(number, int(near[step.given.scores[near].argmax()]))
        return None

    def _follow(self, number: int, row: int) -> Explanation:
        """Onwards from a row that a step was given, for as long as its box stays on the person."""
        step = self.trace.steps[number]
        heir, is_last = step.heir(row), step is self.trace.steps[-1]
        if heir is None and is_last:
            reason = "Passed every stage, but lies on a fixture that the model was told is nobody."
            return self._conclude(Verdict.FIXTURE, reason, self.trace.evidence(number, row))
        if heir is None:
            return self._rejected(self.trace.evidence(number, row))
        box = (self.trace.people.xyxy if is_last else step.result.boxes)[heir]
        if self._overlaps(box[None])[0] >= FOUND:
            return self.candidate(heir) if is_last else self._follow(number + 1, heir)
        passed = "Passed every stage" if is_last else f"Passed stage {number + 1}"
        if step.source(heir) == row:
            verdict, reason = Verdict.MOVED, f"{passed}, but its box was moved to {box_text(box)}."
        else:
            verdict, reason = (
                Verdict.MERGED,
                f"{passed}, but was merged into a stronger box at {box_text(box)}.",
            )
        return self._conclude(verdict, reason, self.trace.evidence(number, row), detection=box)

    def _best_of_scan(self) -> Explanation | None:
        """The scan passed nothing near the box. Of windows that were all dropped early, take the nearest."""
        centre, height = centres(self.box[None])[0], heights(self.box[None])[0]
        reach, zoom = height * (1 - NEAR), math.sqrt(NEAR)
        windows, scores = self.trace.scanned(
            np.r_[centre - reach, centre + reach, height * zoom, height / zoom]
        )
        overlaps = self._overlaps(windows)
        near = np.flatnonzero(overlaps >= NEAR)
        if not len(near):
            return None
        window = windows[max(near, key=lambda row: (scores[row], overlaps[row]))]
        stage = self.trace.detector.stages[0]
        vector = scan_vector(stage.descriptor, self.trace.pyramid, window)
        return self._rejected([StageEvidence.of(stage, window, vector)])

    def _rejected(self, stages: Sequence[StageEvidence]) -> Explanation:
        verdict, why = _failure(stages) or (
            Verdict.CROWDED_OUT,
            f"stage {len(stages)} keeps only its best windows, and too many others scored higher",
        )
        return self._conclude(verdict, f"Rejected: {why}.", stages, rejected_by=len(stages))

    def _unsearched(self, verdict: Verdict, reason: str) -> Explanation:
        """The box itself goes through the stages, to show what a search that had it would make of it."""
        detector, window = self.trace.detector, with_aspect(self.box[None])
        stages: list[StageEvidence] = []
        for stage in detector.stages:
            vectors = crop_vectors(stage.descriptor, stage.descriptor.crops(self.trace.pyramid, window))
            stages.append(StageEvidence.of(stage, window[0], vectors[0], stages))
            if failure := _failure(stages):
                return self._conclude(verdict, f"{reason} Tried on its own, {failure[1]}.", stages)
            if stage.refiner:
                window = stage.refiner.refine(window, stage.descriptor.reducer.apply(vectors))
        confidence = detector.calibration(np.array([sum(stage.score for stage in stages)]))[0]
        return self._conclude(
            verdict, f"{reason} Tried on its own, it gets confidence {_chance(confidence)}.", stages
        )

    def _overlaps(self, boxes: Boxes) -> Floats:
        """IoU with the box as it is or at a person's usual width, whichever is more: arms are no miss."""
        return np.asarray(iou(np.vstack([self.box, with_aspect(self.box[None])]), boxes).max(axis=0))

    def _conclude(
        self, verdict: Verdict, reason: str, stages: Sequence[StageEvidence], **more: Any
    ) -> Explanation:
        extents = np.array([stage.extent for stage in stages])
        corner, end = extents[:, :2].min(axis=0), extents[:, 2:].max(axis=0)
        step = (end - corner)[1] / MAP_HEIGHT
        size = np.ceil((end - corner) / step - 1e-6).astype(int)
        place = np.array([[0, 0, *size]])
        planes = self.trace.pyramid.cut(corner[None] / step, np.array([step]), place, (size[1], size[0]))
        crop, region = np.ascontiguousarray(planes.transpose(1, 2, 0)), np.r_[corner, corner + size * step]
        return Explanation(self.box, verdict, reason, tuple(stages), crop, region, **more)


def _failure(stages: Sequence[StageEvidence]) -> tuple[Verdict, str] | None:
    """Why the last of these stages refuses the window, whatever other windows there are."""
    last, total = stages[-1], sum(stage.score for stage in stages)
    if last.dropped:
        return Verdict.DROPPED, f"stage {len(stages)} gave up on it at {last.dropped}"
    if total <= last.cut:
        return Verdict.BELOW_CUT, f"it scored {total:.2f} by stage {len(stages)}, whose cut is {last.cut:g}"
    return None


def _chance(confidence: float) -> str:
    return (
        "over 0.999" if confidence > 0.999 else "under 0.001" if confidence < 0.001 else f"{confidence:.3f}"
    )


def _checked(given: ArrayLike, shape: tuple[int, int]) -> Boxes:
    try:
        box = np.array(given, np.float64).reshape(4)
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"A box is four numbers, x1, y1, x2, y2, not {given!r:.60}.") from None
    name, (height, width) = "The box " + ",".join(f"{side:g}" for side in box), shape
    if not np.isfinite(box).all():
        raise UsageError(f"{name} has a side that is not a finite number.")
    if (box[2:] <= box[:2]).any():
        raise UsageError(f"{name} is empty or reversed. Give its left, top, right and bottom, in that order.")
    if (box[2:] <= 0).any() or (box[:2] >= (width, height)).any():
        raise UsageError(f"{name} lies outside the image, which is {width}x{height} pixels.")
    if (box[2:] > box[:2] + MOST_IMAGES * max(shape)).any():
        raise UsageError(f"{name} is far larger than the image, which is {width}x{height} pixels.")
    if box[3] - box[1] < LEAST_HEIGHT:
        raise UsageError(f"{name} is under {LEAST_HEIGHT} pixels tall. Give pixels, not shares of the image.")
    return box
