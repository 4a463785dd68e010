"""Why a box is taken for a person, or is not: the search traced back, and its scores taken apart."""

from passerby.detection.explanation.evidence import StageEvidence
from passerby.detection.explanation.inquiry import explain
from passerby.detection.explanation.result import Explanation, Verdict

__all__ = ["Explanation", "StageEvidence", "Verdict", "explain"]
