"""The answer for one box."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from passerby.arrays import Boxes, Floats, Pixels
from passerby.boxes import Detections, iou, with_aspect
from passerby.detection.evidence.painting import overlay, spread
from passerby.detection.pyramid import Pyramid
from passerby.errors import UsageError
from passerby.media.drawing import as_png

SAME = 0.9
"""At this IoU a box is taken for a candidate's own, however weak that is."""
FOUND = 0.5
"""At this IoU a detection has found the person, as in evaluation."""
MAP_HEIGHT, MAX_MAP_WIDTH = 128, 2048
LEAST_HEIGHT, MOST_IMAGES = 4, 4
"""A box is at least so many pixels tall, and at most so many times the image's longer side."""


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
    NOT_FOUND = "not-found"
    """A detector that cannot be traced has no candidate there."""


@dataclass(frozen=True, eq=False)
class StageEvidence:
    """What a stage added to a window's score: `constant`, plus a contribution from each feature value."""

    name: str
    window: Boxes
    """The box that the stage took for the person."""
    extent: Boxes
    """The box that it read, which has a margin."""
    contributions: Floats
    footprints: Boxes
    """Where in the image each contribution comes from."""
    families: dict[str, float]
    """The contributions, summed by family."""
    constant: float
    cut: float | None
    dropped: str | None
    """Where a classifier gave up on the window. `score` then runs only up to there."""

    @property
    def score(self) -> float:
        return float(self.contributions.sum() + self.constant)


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
    rounding: float = 0.0
    """The part of `constant` that comes of running a network in 8 bits."""
    is_estimate: bool = False
    """If so, `score` is the confidence, and `evidence` is how far it fell as each part was hidden."""

    @classmethod
    def of(
        cls,
        pyramid: Pyramid,
        box: Boxes,
        verdict: Verdict,
        reason: str,
        stages: Sequence[StageEvidence],
        **more: Any,
    ) -> Self:
        """With a crop of all that the stages read."""
        extents = np.array([stage.extent for stage in stages])
        corner, end = extents[:, :2].min(axis=0), extents[:, 2:].max(axis=0)
        step = max((end - corner) / [MAX_MAP_WIDTH, MAP_HEIGHT])
        size = np.ceil((end - corner) / step - 1e-6).astype(int)
        place = np.array([[0, 0, *size]])
        planes = pyramid.cut(corner[None] / step, np.array([step]), place, (size[1], size[0]))
        crop, region = np.ascontiguousarray(planes.transpose(1, 2, 0)), np.r_[corner, corner + size * step]
        return cls(box, verdict, reason, tuple(stages), crop, region, **more)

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
            "estimate": self.is_estimate,
            "confidence": self.confidence,
            "detection": None if self.detection is None else self.detection.tolist(),
            "rejected_by": self.rejected_by,
            "score": self.score,
            "constant": self.constant,
            "adjustment": self.adjustment,
            "rounding": self.rounding,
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

    def _repr_png_(self) -> bytes:
        """What a notebook shows: the crop, and its evidence beside it."""
        return as_png(np.hstack([self.crop.repeat(2, axis=0).repeat(2, axis=1), self.overlay(2)]))

    def __repr__(self) -> str:
        return f"<Explanation of {box_text(self.box)}: {self.reason}>"


def box_text(box: Boxes) -> str:
    """As --box takes it."""
    return ",".join(f"{side:z.0f}" for side in box)


def outside_heights(height: float, low: float, high: float, slack: float) -> str | None:
    """Why a box of this height was not looked for, if it was not."""
    if high < low:
        searched = f"the image is too small for the minimum height, {low:.0f} px"
    elif not low / slack <= height <= high * slack:
        searched = f"the search runs from {low:.0f} to {high:.0f} px"
    else:
        return None
    return f"It is {height:.0f} px tall, and {searched}."


def loose_overlaps(box: Boxes, boxes: Boxes) -> Floats:
    """IoU with the box as it is or at a person's usual width, whichever is more: arms are no miss."""
    return np.asarray(iou(np.vstack([box, with_aspect(box[None])]), boxes).max(axis=0))


def reported_row(box: Boxes, people: Detections, threshold: float) -> int | None:
    """Which of a search's people a box asks about: a candidate's own box, or else near a detection."""
    exact, loose = iou(box[None], people.xyxy)[0], loose_overlaps(box, people.xyxy)
    if exact.max(initial=0) >= SAME:
        return int(exact.argmax())
    loose[people.confidence < threshold] = 0
    return int(loose.argmax()) if loose.max(initial=0) >= FOUND else None


def adjustment_text(for_height: float, for_cover: float) -> str:
    """Sentences for what was added to a score after the stages."""
    changes = {"Its height at that place": for_height, "Lying within a stronger box": for_cover}
    return "".join(f" {why} counts {by:+.2f}." for why, by in changes.items() if abs(by) >= 0.005)


def chance_text(confidence: float) -> str:
    return (
        "over 0.999" if confidence > 0.999 else "under 0.001" if confidence < 0.001 else f"{confidence:.3f}"
    )


def checked_box(given: ArrayLike, shape: tuple[int, int]) -> Boxes:
    try:
        box = np.array(given, np.float64).reshape(4)
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"A box is four numbers, x1, y1, x2, y2, not {given!r:.60}.") from None
    name, (height, width) = "The box " + ",".join(f"{side:g}" for side in box), shape
    if not np.isfinite(box).all():
        raise UsageError(f"{name} has a side that is not a finite number.")
    if (box[2:] <= box[:2]).any():
        raise UsageError(f"{name} is empty or reversed. Give its left, top, right and bottom, in that order.")
    if (box[2:] <= 0).any() or (box[:2] >= (width, height)).any():
        raise UsageError(f"{name} lies outside the image, which is {width}x{height} pixels.")
    if (box[2:] > box[:2] + MOST_IMAGES * max(shape)).any():
        raise UsageError(f"{name} is far larger than the image, which is {width}x{height} pixels.")
    if box[3] - box[1] < LEAST_HEIGHT:
        raise UsageError(f"{name} is under {LEAST_HEIGHT} pixels tall. Give pixels, not shares of the image.")
    return box
