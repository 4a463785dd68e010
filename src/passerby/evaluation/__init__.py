"""Scoring detections against labels."""

from passerby.evaluation.matching import PLAIN_IOU, Matches, Protocol, match
from passerby.evaluation.metrics import Curve, OperatingPoint, curve
from passerby.evaluation.running import detect_dataset

__all__ = ["PLAIN_IOU", "Curve", "Matches", "OperatingPoint", "Protocol", "curve", "detect_dataset", "match"]
