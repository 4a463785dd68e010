"""The detector that a network's recipe makes."""

from passerby.arrays import Boxes
from passerby.detection.convnet.attribution import leanings
from passerby.detection.convnet.scanner import NetworkScanner
from passerby.detection.convnet.verdicts import Diagnosis
from passerby.detection.evidence.leanings import Leanings
from passerby.detection.evidence.result import Explanation
from passerby.detection.pyramid import Pyramid


class NetworkDetector(NetworkScanner):
    """A scanner that explains itself exactly, since its network is piecewise linear."""

    def _explain(
        self, pyramid: Pyramid, boxes: list[Boxes] | None, low: float, high: float, threshold: float
    ) -> list[Explanation]:
        diagnosis = Diagnosis(self.for_shape(pyramid.shape), pyramid, low, high, threshold)
        if boxes is not None:
            return [diagnosis.answer(box) for box in boxes]
        people = diagnosis.people[diagnosis.people.confidence >= threshold]
        return [diagnosis.person(box, row) for row, box in enumerate(people.xyxy)]

    def leanings(self) -> list[Leanings]:
        return [leanings(self.tuned_weights, str(self.recipe.network))]
