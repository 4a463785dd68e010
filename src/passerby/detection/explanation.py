"""Why a detector takes a box for a person, or why it does not."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from passerby.detection.evidence.result import Explanation, StageEvidence, Verdict
from passerby.detection.models import DetectorLike, as_detector
from passerby.media.images import ImageLike

__all__ = ["Explanation", "StageEvidence", "Verdict", "explain"]


def explain(
    detector: DetectorLike,
    pixels: ImageLike,
    boxes: Iterable[ArrayLike] | None = None,
    min_height: float | None = None,
    max_height: float | None = None,
    threshold: float = 0.5,
) -> list[Explanation]:
    """An explanation of each box, or else of each detection, from one search of the image."""
    asked = None if boxes is None else list(boxes)
    return as_detector(detector).explain_all(pixels, asked, min_height, max_height, threshold)
