"""The detector that a recipe makes."""

from passerby.arrays import Boxes
from passerby.detection.evidence.leanings import Leanings
from passerby.detection.evidence.result import Explanation
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.scanner import Scanner
from passerby.detection.sliding_window.stage_evidence import stage_leanings
from passerby.detection.sliding_window.trace import Trace
from passerby.detection.sliding_window.verdicts import Diagnosis


class WindowDetector(Scanner):
    """A scanner that explains itself exactly, by tracing its own search."""

    def _explain(
        self, pyramid: Pyramid, boxes: list[Boxes] | None, low: float, high: float, threshold: float
    ) -> list[Explanation]:
        trace = Trace(self.for_shape(pyramid.shape), pyramid, low, high)
        if boxes is not None:
            return [Diagnosis(trace, box, threshold).answer() for box in boxes]
        people = trace.people[trace.people.confidence >= threshold]
        return [Diagnosis(trace, box, threshold).candidate(row) for row, box in enumerate(people.xyxy)]

    def leanings(self) -> list[Leanings]:
        return [stage_leanings(stage, number) for number, stage in enumerate(self.stages, 1)]
