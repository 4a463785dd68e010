"""A window, its features and their reduction: from pixels to vectors, for a scan or for given boxes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from passerby.arrays import Array, Boxes, Integers, Planes
from passerby.boxes import centres, heights
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.window import Window
from passerby.features import Crops, Feature
from passerby.reduction import Reducer
from passerby.windows import View

CROPS_PER_ROW = 16
CROPS_PER_SHEET = 64


@dataclass(frozen=True, eq=False)
class Descriptor:
    window: Window
    feature: Feature
    reducer: Reducer

    @property
    def margin(self) -> int:
        """The feature's margin, in whole cells."""
        return math.ceil(self.feature.margin / self.feature.cell) * self.feature.cell

    def windows(self, sheet: Planes, starts: Integers) -> View:
        """The windows that start at these flat cell numbers."""
        return self.reducer.view(self.feature.checked_maps(sheet), starts)

    def describe(self, pyramid: Pyramid, boxes: Boxes) -> Array:
        """One row for each box: the vector of the window that has this person in its middle."""
        return np.concatenate(list(self.batches(pyramid, boxes)))

    def batches(self, pyramid: Pyramid, boxes: Boxes) -> Iterator[Array]:
        """The rows of `describe`, a few at a time. No boxes give one empty batch."""
        for start in range(0, max(len(boxes), 1), CROPS_PER_SHEET):
            yield self.vectors(self.crops(pyramid, boxes[start : start + CROPS_PER_SHEET]))

    def crops(self, pyramid: Pyramid, boxes: Boxes) -> Crops:
        """Each box's window, with the margin around it."""
        size = self.window.size + 2 * self.margin
        count = max(len(boxes), 1)
        across = math.ceil(count / math.ceil(count / CROPS_PER_ROW))  # the fewest blank places
        rows, columns = np.divmod(np.arange(len(boxes)), across)
        corners = np.column_stack([columns, rows]) * size
        shape = (math.ceil(count / across) * int(size[1]), across * int(size[0]))
        steps = heights(boxes) / self.window.person_height
        places = np.hstack([corners, np.broadcast_to(size, corners.shape)])
        sheet = pyramid.cut(centres(boxes) / steps[:, None] - size / 2, steps, places, shape)
        return Crops(sheet, int(size[1]), int(size[0]), len(boxes))

    def vectors(self, crops: Crops) -> Array:
        return self.reducer.apply(self.feature.vectors(crops, self._layout_in_crop))

    @cached_property
    def _layout_in_crop(self) -> Integers:
        cells = self.margin // self.feature.cell
        return np.asarray(self.reducer.shape.layout[self.reducer.reads] + [0, cells, cells])
