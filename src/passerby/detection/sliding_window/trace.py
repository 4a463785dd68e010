"""A search run again a stage at a time, keeping track of where each box came from.

Detection keeps no such records, to stay fast. They are recovered from the stages' own methods, by running
those with box regression and merging switched off.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from passerby.arrays import Boxes, Integers, Regions
from passerby.boxes import Detections, as_boxes, intersections
from passerby.detection.evidence.result import StageEvidence
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.descriptor import CROPS_PER_SHEET
from passerby.detection.sliding_window.scan_plan import plan, plan_blocks
from passerby.detection.sliding_window.scanner import Scanner
from passerby.detection.sliding_window.stage import Stage
from passerby.detection.sliding_window.stage_evidence import crop_vectors, scan_vector, stage_evidence
from passerby.detection.suppression import Candidates, Suppression


@dataclass(frozen=True, eq=False)
class Step:
    """A stage's work, or that of the final suppression."""

    given: Candidates
    """For the scan, only the windows that it passed."""
    passed: Integers
    """The rows of `given` that were not rejected,"""
    moved: Candidates
    """with their new scores, and after box regression."""
    rule: Suppression | None
    leaders: Integers
    """The rows of `moved` that were not merged into another,"""
    result: Candidates
    """as they go on."""

    @classmethod
    def of(cls, given: Candidates, passed: Integers, moved: Candidates, rule: Suppression | None) -> Step:
        if rule is None:
            return cls(given, passed, moved, rule, np.arange(len(passed)), moved)
        order = np.argsort(-moved.scores, kind="stable")
        unvoted = rule.model_copy(update={"vote_iou": np.inf}).apply(*moved)[0]
        leaders = order[_rows_of(unvoted, moved.boxes[order])]
        return cls(given, passed, moved, rule, leaders, Candidates(*rule.apply(*moved)))

    def source(self, row: int) -> int:
        """The row of `given` whose score a row of `result` carries."""
        return int(self.passed[self.leaders[row]])

    def heir(self, row: int) -> int | None:
        """The row of `result` that a row of `given` became or was merged into; None if it was rejected."""
        if row not in self.passed:
            return None
        own = int(np.argmax(self.passed == row))
        if self.rule is None or own in self.leaders:
            return int(np.argmax(self.leaders == own))
        boxes, scores = self.moved
        touching = intersections(boxes[self.leaders], boxes[[own]])[:, 0] > 0
        rivals = np.flatnonzero(touching & (scores[self.leaders] >= scores[own]))
        pairs = ((int(rival), [self.leaders[rival], own]) for rival in rivals)
        return next(rival for rival, pair in pairs if len(self.rule.apply(boxes[pair], scores[pair])[1]) == 1)


class Trace:
    """What `Scanner.search` does with the same arguments. `steps` are the stages, then suppression."""

    def __init__(self, detector: Scanner, pyramid: Pyramid, low: float, high: float) -> None:
        self.detector, self.pyramid, self.low, self.high = detector, pyramid, low, high
        self.levels = detector.levels(pyramid.shape, low, high)
        self.steps: list[Step] = []
        for stage in detector.stages:
            self.steps.append(self._step(stage))
        given = self.steps[-1].result
        # An adapted model goes on to refuse its fixtures, and to mark down odd heights.
        left = detector.candidates(pyramid, low, high) if detector.site or detector.fixtures else given
        self.steps.append(
            Step.of(given, _rows_of(left.boxes, given.boxes), left, detector.recipe.suppression)
        )
        boxes, scores = self.steps[-1].result
        self.people = Detections(np.clip(boxes, 0, pyramid.shape[::-1] * 2), detector.calibration(scores))

    def evidence(self, step: int, row: int) -> list[StageEvidence]:
        """From each stage up to this step, for a row that the step was given."""
        earlier = self.evidence(step - 1, self.steps[step - 1].source(row)) if step else []
        if step == len(self.detector.stages):
            return earlier
        stage, windows = self.detector.stages[step], self.steps[step].given.boxes
        if step:
            # Among the same crops as in the search, since its place on their sheet can change the last bit.
            first = row - row % CROPS_PER_SHEET
            crops = stage.descriptor.crops(self.pyramid, windows[first : first + CROPS_PER_SHEET])
            vector = crop_vectors(stage.descriptor, crops)[row - first]
        else:
            vector = scan_vector(stage.descriptor, self.pyramid, windows[row])
        return [*earlier, stage_evidence(stage, windows[row], vector, earlier)]

    def scanned(self, region: Regions) -> Candidates:
        """The scan's windows in a row of `Regions`, with their scores, whether it passed them or not."""
        stage, boxes, scores = self.detector.stages[0], [as_boxes()], [np.empty(0, np.float32)]
        for sheet in plan_blocks(self.levels, self.levels.covering(region[None])):
            planes = self.pyramid.cut(sheet.corners, sheet.steps, sheet.places, sheet.shape)
            boxes.append(sheet.boxes(sheet.starts))
            scores.append(stage.score(stage.descriptor.windows(planes, sheet.starts)))
        return Candidates(np.concatenate(boxes), np.concatenate(scores))

    def _step(self, stage: Stage) -> Step:
        moved = self._run(stage.thinned(None))
        unmoved = self._run(stage.unmoving()) if stage.refiner or stage.perspective else moved
        given = self.steps[-1].result if self.steps else unmoved
        return Step.of(given, _rows_of(unmoved.boxes, given.boxes), moved, stage.thinning)

    def _run(self, stage: Stage) -> Candidates:
        if not self.steps:
            sheets = plan(self.detector.grid, *self.pyramid.shape, self.low, self.high)
            return stage.scan(self.pyramid, sheets, self.levels.windows)
        given = self.steps[-1].result
        return stage.rescore(self.pyramid, given, self.levels.windows) if len(given.scores) else given


def _rows_of(some: Boxes, every: Boxes) -> Integers:
    """Where each of some boxes first appears among all."""
    rows = {box.tobytes(): row for row, box in reversed(list(enumerate(every)))}
    return np.array([rows[box.tobytes()] for box in some], int)
