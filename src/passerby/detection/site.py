"""What an adapted model knows about its one camera."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from passerby.detection.perspective import Perspective
from passerby.parts import Settings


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

    seconds: NonNegativeFloat = 0
    """Of footage that it learned from."""
    tracks: NonNegativeInt = 0
    labels: Literal["model-labelled"] = "model-labelled"
    """Where the tracks and the background came from."""
    given_boxes: NonNegativeInt = 0
    """People from the user's own label file."""

    def __str__(self) -> str:
        parts = {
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
