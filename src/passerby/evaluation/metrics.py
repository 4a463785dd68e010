"""The trade between misses and false alarms over a data set, and the figures that sum it up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from passerby.arrays import Floats, Integers, Mask
from passerby.boxes import Detections
from passerby.evaluation.matching import PEDESTRIAN, Protocol, match
from passerby.labels.dataset import Sample

LAMR_FPPI = np.logspace(-2, 0, 9)
"""The rates of false positives per image over which the miss rate is averaged."""

_LEAST_MISS_RATE = 1e-10  # keeps the logarithm finite, as in the Caltech benchmark's code


@dataclass(frozen=True)
class OperatingPoint:
    """The outcome of keeping the detections at or above one threshold. Rates are fractions."""

    threshold: float
    hits: int
    false_alarms: int
    detection_rate: float
    """The share of people who are found: recall."""
    false_detection_rate: float
    """The share of detections that are false: one minus precision."""
    fppi: float
    """False positives per image."""
    f1: float


@dataclass(frozen=True, eq=False)
class Curve:
    """Every detection that counts, best first. All figures are fractions, not percentages."""

    confidence: Floats
    hit: Mask
    people: int
    frames: int
    ignored_labels: int = 0
    """The labels' own ignore regions, and the people too short for the protocol."""

    @cached_property
    def _kept(self) -> Integers:
        """How many detections each possible threshold keeps, from none to all. Ties stay together."""
        starts = np.flatnonzero(np.diff(self.confidence, prepend=np.inf))
        return np.append(starts, len(self.confidence))

    @cached_property
    def _hits(self) -> Integers:
        hits: Integers = np.append(0, np.cumsum(self.hit))[self._kept]
        return hits

    @property
    def recall(self) -> Floats:
        """The detection rate at each point of the curve. The first point keeps nothing."""
        return self._hits / max(self.people, 1)

    @property
    def fppi(self) -> Floats:
        """False positives per image at each point of the curve."""
        return (self._kept - self._hits) / max(self.frames, 1)

    @property
    def lamr(self) -> float:
        """Log-average miss rate, from 0.01 to 1 false positives per image."""
        misses = [max(1 - self.detection_rate_at(fppi), _LEAST_MISS_RATE) for fppi in LAMR_FPPI]
        return float(np.exp(np.log(misses).mean()))

    @property
    def average_precision(self) -> float:
        """The area under the envelope of precision over recall."""
        precision = self._hits[1:] / self._kept[1:]
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float((np.diff(self.recall) * envelope).sum())

    @property
    def best_f1(self) -> float:
        return float((2 * self._hits / np.maximum(self._kept + self.people, 1)).max())

    def detection_rate_at(self, fppi: float) -> float:
        """The detection rate at the last point with at most this many false positives per image."""
        return float(self.recall[self.fppi <= fppi * (1 + 1e-12)].max(initial=0))

    def at(self, threshold: float) -> OperatingPoint:
        kept = self.hit[self.confidence >= threshold]
        hits = int(kept.sum())
        false_alarms = len(kept) - hits
        return OperatingPoint(
            threshold,
            hits,
            false_alarms,
            detection_rate=hits / max(self.people, 1),
            false_detection_rate=false_alarms / max(len(kept), 1),
            fppi=false_alarms / max(self.frames, 1),
            f1=2 * hits / max(len(kept) + self.people, 1),
        )


def curve(
    samples: Sequence[Sample], detections: Sequence[Detections], protocol: Protocol = PEDESTRIAN
) -> Curve:
    """Match each sample's detections to its labels. Confidences may be any real scores."""
    confidences, hits = [np.empty(0)], [np.empty(0, dtype=bool)]
    people = labels = 0
    for sample, found in zip(samples, detections, strict=True):
        matches = match(sample, found, protocol)
        confidences.append(found.confidence[~matches.ignored])
        hits.append(matches.hit[~matches.ignored])
        people += int(matches.counted.sum())
        labels += len(sample.people) + len(sample.ignore)
    confidence = np.concatenate(confidences)
    order = np.argsort(-confidence, kind="stable")
    return Curve(confidence[order], np.concatenate(hits)[order], people, len(samples), labels - people)
