"""What an adapted model knows about its one camera."""

import math
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from passerby.detection import fingerprint
from passerby.detection.perspective import Perspective
from passerby.parts import Settings


class Teaching(Settings):
    """How a network was fine-tuned on the camera's footage."""

    teacher: str | None = Field(max_length=200)
    """None if it taught itself."""
    frames: PositiveInt
    before: float
    after: float
    """Its F1 against the teacher's boxes, in per cent, on footage that was held out."""

    def __str__(self) -> str:
        return (
            f"agreement with {self.teacher or 'its own careful search'} on held-out footage, as F1: "
            f"{self.before:.1f} before, {self.after:.1f} after"
        )


class Site(Settings):
    size: tuple[PositiveInt, PositiveInt]
    """The frame's width and height."""
    scale_step: float = Field(ge=1.01, le=2)
    """In place of the recipe's."""
    thin: float | None = Field(default=None, gt=0, lt=1)
    """In place of the recipe's, for the boxes that enter the last stage."""
    perspective: Perspective | None = None
    fixtures: int = Field(default=0, ge=0, le=1000)
    tuned: bool = False
    """Whether the last stage has a correction for this camera's people and background."""
    teaching: Teaching | None = None
    """If it has a network of its own."""
    view: str | None = Field(default=None, pattern=fingerprint.PATTERN)
    """The view's fingerprint. Models of format 1 have none."""

    seconds: NonNegativeFloat = 0
    """Of footage that it learned from."""
    tracks: NonNegativeInt = 0
    labels: Literal["model-labelled"] = "model-labelled"
    """Where the tracks and the background came from."""
    given_boxes: NonNegativeInt = 0
    """People from the user's own label file."""

    @model_validator(mode="after")
    def _check_view(self) -> Self:
        if self.view and len(self.view) != 4 * math.prod(fingerprint.grid(self.size[::-1])):
            raise ValueError("the view's fingerprint does not fit its size")
        return self

    def __str__(self) -> str:
        parts = {
            "a network": self.teaching,
            "heights": self.perspective,
            "looks": self.tuned,
            f"fixtures ({self.fixtures})": self.fixtures,
        }
        learned = ", ".join(name for name, has in parts.items() if has) or "nothing"
        given = f", given boxes: {self.given_boxes:,}" if self.given_boxes else ""
        return (
            f"{self.size[0]}x{self.size[1]} frames; learned {learned} from {self.seconds:.0f} s "
            f"({self.labels} tracks: {self.tracks:,}{given})"
        )
