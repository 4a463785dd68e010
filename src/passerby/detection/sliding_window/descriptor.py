"""A window, its features and their reduction: from pixels to vectors, for a scan or for given boxes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from passerby.arrays import Array, Boxes, Integers, Planes
from passerby.detection.pyramid import Pyramid, around
from passerby.detection.sliding_window.window import Window
from passerby.features import Crops, Feature
from passerby.reduction import Reducer
from passerby.windows import View, Windows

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

    def windows(self, sheet: Planes, starts: Integers, is_lazy: bool = False) -> View:
        """The windows that start at these flat cell numbers. Lazy ones compute only what is read of them."""
        if not (is_lazy and self.reducer.only_selects):
            return self.reducer.view(self.feature.checked_maps(sheet), starts)
        maps, fill = self.feature.lazy_maps(sheet)
        windows = Windows.in_maps(maps, self.reducer.shape.layout[self.reducer.reads], starts)
        return replace(windows, fill=partial(fill, windows.values)) if fill else windows

    def describe(self, pyramid: Pyramid, boxes: Boxes) -> Array:
        """One row for each box: the vector of the window that has this person in its middle."""
        return np.concatenate(list(self.batches(pyramid, boxes)))

    def batches(self, pyramid: Pyramid, boxes: Boxes) -> Iterator[Array]:
        """The rows of `describe`, a few at a time. No boxes give one empty batch."""
        for start in range(0, max(len(boxes), 1), CROPS_PER_SHEET):
            yield self.vectors(self.crops(pyramid, boxes[start : start + CROPS_PER_SHEET]))

    def crops(self, pyramid: Pyramid, boxes: Boxes) -> Crops:
        """Each box's window, with the margin around it."""
        count, (width, height) = len(boxes), self._crop_size
        rows = -(-count // CROPS_PER_ROW) or 1
        across = -(-count // rows) or 1  # the fewest blank places
        patches = around(boxes, self.window.person_height, width, height, across)
        return Crops(
            pyramid.cut(*patches, ((-(-count // across) or 1) * height, across * width)), height, width, count
        )

    def vectors(self, crops: Crops) -> Array:
        return self.reducer.apply(self._read(crops))

    @cached_property
    def _crop_size(self) -> tuple[int, int]:
        return self.window.width + 2 * self.margin, self.window.height + 2 * self.margin

    @cached_property
    def _read(self) -> Callable[[Crops], Array]:
        cells = self.margin // self.feature.cell
        return self.feature.reader(np.add(self.reducer.shape.layout[self.reducer.reads], [0, cells, cells]))
