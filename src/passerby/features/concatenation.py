"""Several features side by side."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import accumulate

import numpy as np
from pydantic import Field, SerializeAsAny, model_serializer

from passerby.arrays import Array, Floats, Integers, Planes, as_real
from passerby.features.base import Crops, Feature, Fill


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

    @property
    def families(self) -> list[str]:
        return [name for p in self.parts for name in p.families for _ in range((self.cell // p.cell) ** 2)]

    @property
    def directions(self) -> Floats:
        return np.concatenate([part.directions.repeat((self.cell // part.cell) ** 2) for part in self.parts])

    def layout(self, height: int, width: int) -> Integers:
        blocks = []
        for part, first in self._first_channels():
            ratio = self.cell // part.cell
            channel, row, column = part.layout(height, width).T
            folded = (channel * ratio + row % ratio) * ratio + column % ratio
            own = np.column_stack([first + folded, row // ratio, column // ratio])
            blocks.append(own[np.argsort(folded, kind="stable")])  # channel by channel, as reductions expect
        return np.concatenate(blocks)

    def maps(self, planes: Planes) -> Array:
        rows, columns = self.grid_shape(planes)
        stack = []
        for part in self.parts:
            ratio = self.cell // part.cell
            own = part.checked_maps(planes).reshape(part.channels, rows, ratio, columns, ratio)
            stack.append(own.transpose(0, 2, 4, 1, 3).reshape(part.channels * ratio**2, rows, columns))
        return np.concatenate(self._of_one_type(stack))

    def lazy_maps(self, planes: Planes) -> tuple[Array, Fill | None]:
        if any(part.cell != self.cell for part in self.parts):
            return super().lazy_maps(planes)
        stack, fills = zip(*(part.lazy_maps(planes) for part in self.parts), strict=True)
        ends = np.cumsum([0, *(own.size for own in stack)]).tolist()

        def fill(values: Array, starts: Integers, offsets: Integers) -> None:
            for own, first, last in zip(fills, ends, ends[1:], strict=False):
                if own:
                    own(values[first:last], starts, offsets[(offsets >= first) & (offsets < last)] - first)

        return np.concatenate(self._of_one_type(list(stack))), fill

    def vectors(self, crops: Crops, layout: Integers) -> Array:
        return self.reader(layout)(crops)

    def reader(self, layout: Integers) -> Callable[[Crops], Array]:
        """Each part computes its own dimensions, which must lie together. A part with none is skipped."""
        return partial(self._joined, [part.reader(own) for part, own in self._unfolded(layout) if len(own)])

    def _joined(self, readers: list[Callable[[Crops], Array]], crops: Crops) -> Array:
        return np.concatenate(self._of_one_type([read(crops) for read in readers]), axis=1)

    def footprints(self, layout: Integers) -> Integers:
        return np.concatenate([part.footprints(own) for part, own in self._unfolded(layout)])

    def _unfolded(self, layout: Integers) -> Iterator[tuple[Feature, Integers]]:
        """Each part, and its rows of a layout in its own channels and cells."""
        for part, first in self._first_channels():
            ratio = self.cell // part.cell
            own = layout[(layout[:, 0] >= first) & (layout[:, 0] < first + part.channels * ratio**2)]
            channel, down, across = np.unravel_index(own[:, 0] - first, (part.channels, ratio, ratio))
            yield part, np.column_stack([channel, own[:, 1] * ratio + down, own[:, 2] * ratio + across])

    def _first_channels(self) -> Iterator[tuple[Feature, int]]:
        return zip(self.parts, accumulate((count for _, count in self.groups), initial=0), strict=False)

    def _of_one_type(self, blocks: list[Array]) -> list[Array]:
        return blocks if self._gives_bytes else [as_real(block) for block in blocks]

    @cached_property
    def _gives_bytes(self) -> bool:
        blank = np.zeros((3, self.cell, self.cell), np.uint8)
        return all(part.checked_maps(blank).dtype == np.uint8 for part in self.parts)
