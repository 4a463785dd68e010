"""Finding what a search did at a box, and why."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from passerby.arrays import Boxes
from passerby.boxes import PERSON_ASPECT, centres, heights, with_aspect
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
from passerby.detection.sliding_window.stage_evidence import crop_vectors, scan_vector, stage_evidence
from passerby.detection.sliding_window.trace import Trace

NEAR = 0.6
"""At this IoU a window has had a fair look at the person."""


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
            verdict, reason = (
                Verdict.DETECTED,
                f"Passed every stage, with confidence {chance_text(confidence)}.",
            )
        else:
            verdict = Verdict.BELOW_THRESHOLD
            reason = f"Passed every stage, but its confidence, {chance_text(confidence)}, is below "
            reason += f"{self.threshold:g}."
        marked = float(last.moved.scores[last.leaders[row]])
        reason += adjustment_text(marked - last.given.scores[source], last.result.scores[row] - marked)
        stages, box = self.trace.evidence(len(self.trace.steps) - 1, source), self.trace.people.xyxy[row]
        return self._conclude(
            verdict, reason, stages, confidence=confidence, detection=box, adjustment=adjustment
        )

    def _reported(self) -> Explanation | None:
        row = reported_row(self.box, self.trace.people, self.threshold)
        return None if row is None else self.candidate(row)

    def _out_of_range(self) -> Explanation | None:
        low, high, height = self.trace.low, self.trace.high, heights(self.box[None])[0]
        slack = math.sqrt(self.trace.detector.grid.scale_step)
        reason = outside_heights(height, low, high, slack)
        return self._unsearched(Verdict.OUT_OF_RANGE, reason) if reason else None

    def _furthest_survivor(self) -> Explanation | None:
        """The best window near the box, at the last step that was given one."""
        for number, step in reversed(list(enumerate(self.trace.steps))):
            near = np.flatnonzero(loose_overlaps(self.box, step.given.boxes) >= NEAR)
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
        if loose_overlaps(self.box, box[None])[0] >= FOUND:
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
        zoom = math.sqrt(NEAR)
        reach = height * (1 - NEAR + zoom * np.array([PERSON_ASPECT, 1]) / 2)
        windows, scores = self.trace.scanned(
            np.r_[centre - reach, centre + reach, height * zoom, height / zoom]
        )
        overlaps = loose_overlaps(self.box, windows)
        near = np.flatnonzero(overlaps >= NEAR)
        if not len(near):
            return None
        window = windows[max(near, key=lambda row: (scores[row], overlaps[row]))]
        stage = self.trace.detector.stages[0]
        vector = scan_vector(stage.descriptor, self.trace.pyramid, window)
        return self._rejected([stage_evidence(stage, window, vector)])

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
            stages.append(stage_evidence(stage, window[0], vectors[0], stages))
            if failure := _failure(stages):
                return self._conclude(verdict, f"{reason} Tried on its own, {failure[1]}.", stages)
            if stage.refiner:
                window = stage.refiner.refine(window, stage.descriptor.reducer.apply(vectors))
        confidence = detector.calibration(np.array([sum(stage.score for stage in stages)]))[0]
        return self._conclude(
            verdict, f"{reason} Tried on its own, it gets confidence {chance_text(confidence)}.", stages
        )

    def _conclude(
        self, verdict: Verdict, reason: str, stages: Sequence[StageEvidence], **more: Any
    ) -> Explanation:
        return Explanation.of(self.trace.pyramid, self.box, verdict, reason, stages, **more)


def _failure(stages: Sequence[StageEvidence]) -> tuple[Verdict, str] | None:
    """Why the last of these stages refuses the window, whatever other windows there are."""
    last, total = stages[-1], sum(stage.score for stage in stages)
    if last.dropped:
        return Verdict.DROPPED, f"stage {len(stages)} gave up on it at {last.dropped}"
    if last.cut is not None and total <= last.cut:
        return Verdict.BELOW_CUT, f"it scored {total:.2f} by stage {len(stages)}, whose cut is {last.cut:g}"
    return None
