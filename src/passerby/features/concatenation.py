"""Several features side by side."""

import math
from itertools import accumulate

import numpy as np
from pydantic import Field, SerializeAsAny, model_serializer

from passerby.arrays import Array, Integers, Planes, as_real
from passerby.features.base import Feature


class Concatenation(Feature):
    """The vectors of `parts`, one after another. A recipe writes it as a list of features.

    Its grid is the finest that all parts fit. A part with smaller cells gets more channels instead.
    """

    kind: str = "concatenation"
    parts: tuple[SerializeAsAny[Feature], ...] = Field(min_length=1)

    @classmethod
    def of(cls, *parts: Feature) -> "Concatenation":
        return cls(parts=parts, cell=math.lcm(*(part.cell for part in parts)))

    @model_serializer
    def _as_list(self) -> list[SerializeAsAny[Feature]]:
        return list(self.parts)

    def __str__(self) -> str:
        return " + ".join(map(str, self.parts))

    @property
    def groups(self) -> list[tuple[str, int]]:
        return [(part.kind, part.channels * (self.cell // part.cell) ** 2) for part in self.parts]

    @property
    def channels(self) -> int:
        return sum(count for _, count in self.groups)

    @property
    def margin(self) -> int:
        return max(part.margin for part in self.parts)

    def layout(self, height: int, width: int) -> Integers:
        blocks = []
        for part, first in zip(self.parts, accumulate((n for _, n in self.groups), initial=0), strict=False):
            ratio = self.cell // part.cell
            channel, row, column = part.layout(height, width).T
            folded = (channel * ratio + row % ratio) * ratio + column % ratio
            blocks.append(np.column_stack([first + folded, row // ratio, column // ratio]))
        return np.concatenate(blocks)

    def maps(self, planes: Planes) -> Array:
        rows, columns = self.grid_shape(planes)
        stack = []
        for part in self.parts:
            ratio = self.cell // part.cell
            own = part.checked_maps(planes).reshape(part.channels, rows, ratio, columns, ratio)
            stack.append(own.transpose(0, 2, 4, 1, 3).reshape(part.channels * ratio**2, rows, columns))
        all_bytes = all(maps.dtype == np.uint8 for maps in stack)
        return np.concatenate(stack if all_bytes else [as_real(maps) for maps in stack])
