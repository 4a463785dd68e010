"""The answer for one box."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from passerby.arrays import Boxes, Floats, Pixels
from passerby.detection.evidence.painting import overlay
from passerby.detection.sliding_window.stage_evidence import StageEvidence, spread


class Verdict(StrEnum):
    DETECTED = "detected"
    BELOW_THRESHOLD = "below-threshold"
    MERGED = "merged"
    """Into a stronger neighbour."""
    MOVED = "moved"
    """Its window went on, but regression or voting took the box elsewhere."""
    DROPPED = "dropped"
    """By a classifier, before its last tree."""
    BELOW_CUT = "below-cut"
    CROWDED_OUT = "crowded-out"
    """By a stage's cap on survivors."""
    FIXTURE = "fixture"
    OUT_OF_RANGE = "out-of-range"
    NOT_SEARCHED = "not-searched"


@dataclass(frozen=True, eq=False)
class Explanation:
    """`score` is `constant` plus the sum of `evidence`, and also `constant` plus the sum of `families`."""

    box: Boxes
    """The box that was asked about."""
    verdict: Verdict
    reason: str
    stages: tuple[StageEvidence, ...]
    """Those that the window reached."""
    crop: Pixels
    """All that those stages read."""
    region: Boxes
    """Where `crop` and `evidence` lie in the image."""
    confidence: float | None = None
    """As `detect` reports it. None unless the window ended as a candidate of its own."""
    detection: Boxes | None = None
    """The box that the window ended as, or was merged into."""
    rejected_by: int | None = None
    """The number of the stage, from 1."""
    adjustment: float = 0.0
    """What was added after the stages: for lying within a stronger box, or for its height at its place."""

    @property
    def score(self) -> float:
        """The raw score, which calibration turns into the confidence."""
        return self.totals[-1] + self.adjustment

    @property
    def totals(self) -> list[float]:
        """The score so far after each stage, which is what its cut applies to."""
        return list(accumulate(stage.score for stage in self.stages))

    @property
    def constant(self) -> float:
        """The part of the score that is owed to no pixel."""
        return sum(stage.constant for stage in self.stages) + self.adjustment

    @property
    def families(self) -> dict[str, float]:
        """What each family of features adds to the score."""
        names = dict.fromkeys(name for stage in self.stages for name in stage.families)
        return {name: sum(stage.families.get(name, 0.0) for stage in self.stages) for name in names}

    @cached_property
    def evidence(self) -> Floats:
        """What each pixel of `crop` adds to the score."""
        shape = self.crop.shape[0], self.crop.shape[1]
        maps = (spread(stage.contributions, self.in_crop(stage.footprints), shape) for stage in self.stages)
        return sum(maps, np.zeros(shape))

    def in_crop(self, boxes: Boxes) -> Boxes:
        """Boxes of the image, in the pixels of `crop`."""
        scale = len(self.crop) / (self.region[3] - self.region[1])
        return np.asarray((boxes - np.tile(self.region[:2], 2)) * scale)

    def overlay(self, zoom: int = 2) -> Pixels:
        """The crop in grey and enlarged, with evidence for a person in orange and against in blue."""
        return overlay(self.crop, self.evidence, zoom)

    def as_dict(self) -> dict[str, Any]:
        """Everything but the crop, in the types of JSON."""
        stages = [
            {
                "name": stage.name,
                "window": stage.window.tolist(),
                "score": stage.score,
                "total": total,
                "cut": stage.cut,
                "dropped_at": stage.dropped,
                "constant": stage.constant,
                "families": stage.families,
            }
            for stage, total in zip(self.stages, self.totals, strict=True)
        ]
        return {
            "box": self.box.tolist(),
            "verdict": self.verdict.value,
            "reason": self.reason,
            "confidence": self.confidence,
            "detection": None if self.detection is None else self.detection.tolist(),
            "rejected_by": self.rejected_by,
            "score": self.score,
            "constant": self.constant,
            "adjustment": self.adjustment,
            "families": self.families,
            "stages": stages,
            "region": self.region.tolist(),
            "evidence": self.evidence.round(8).tolist(),
        }

    def signed(self, value: float) -> str:
        """With enough decimals for this score's terms: a gate's trees have very small votes."""
        small = max(map(abs, self.families.values())) < 0.1
        return f"{value:+z.{4 if small else 2}f}"

    def __str__(self) -> str:
        terms = self.families | {"constant": self.constant}
        listed = ", ".join(f"{name} {self.signed(value)}" for name, value in terms.items())
        return f"{box_text(self.box)}: {self.reason}\n   Score {self.signed(self.score)} = {listed}"

    def __repr__(self) -> str:
        return f"<Explanation of {box_text(self.box)}: {self.reason}>"


def box_text(box: Boxes) -> str:
    """As --box takes it."""
    return ",".join(f"{side:z.0f}" for side in box)
