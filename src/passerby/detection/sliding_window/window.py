"""The fixed-size view through which a stage looks at one person."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from passerby.arrays import Floats, Integers
from passerby.boxes import PERSON_ASPECT
from passerby.parts import Settings


class Window(Settings):
    """Sizes in the window's own pixels. The person stands in its middle."""

    width: int = Field(ge=8, le=256)
    height: int = Field(ge=16, le=256)
    person_height: float = Field(ge=8)

    @model_validator(mode="after")
    def _holds_the_person(self) -> Self:
        if self.person_height > self.height:
            raise ValueError("person_height must not exceed height")
        return self

    @property
    def person_width(self) -> float:
        return self.person_height * PERSON_ASPECT

    @property
    def size(self) -> Integers:
        return np.array([self.width, self.height])

    @property
    def person(self) -> Floats:
        return np.array([self.person_width, self.person_height])
