"""Why a box is taken for a person, or is not: the search traced back, and its scores taken apart."""

from passerby.detection.evidence.result import Explanation, Verdict
from passerby.detection.sliding_window.stage_evidence import StageEvidence
from passerby.detection.sliding_window.verdicts import explain

__all__ = ["Explanation", "StageEvidence", "Verdict", "explain"]
