"""The detector: stages, then suppression, then calibration."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL.Image import Image

from passerby.arrays import Array, Boxes, Floats, Integers
from passerby.boxes import PERSON_ASPECT, Detections
from passerby.classifiers.linear import Linear
from passerby.detection.calibration import Calibration
from passerby.detection.card import Card
from passerby.detection.fixtures import Fixtures
from passerby.detection.pyramid import Pyramid
from passerby.detection.site import Site
from passerby.detection.sliding_window.grid import Grid, Levels
from passerby.detection.sliding_window.recipe import Recipe
from passerby.detection.sliding_window.scan_plan import plan, plan_blocks
from passerby.detection.sliding_window.stage import Candidates, Stage
from passerby.errors import InputError, UsageError
from passerby.media.images import MAX_PIXELS, as_rgb

if TYPE_CHECKING:
    from passerby.detection.explanation import Explanation

SMALLEST_DEFAULT_HEIGHT = 50
DEFAULT_HEIGHT_SHARE = 1 / 20


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise UsageError(f"The threshold must be from 0 to 1, not {threshold}.")


@lru_cache(maxsize=64)
def _warn_of_size(own: tuple[int, int], other: tuple[int, int]) -> None:
    logging.getLogger("passerby").warning(
        "The model is adapted to a camera of %dx%d pixels. On %dx%d it runs unadapted.",
        *own,
        *other,
    )


@dataclass(frozen=True, eq=False, repr=False)
class Detector:
    """A trained model. Get one from `passerby.load` or `passerby.train`. Threads may share it."""

    recipe: Recipe
    stages: tuple[Stage, ...]
    calibration: Calibration = field(default_factory=Calibration)
    card: Card = field(default_factory=Card)
    site: Site | None = None
    """The camera that it is adapted to, if any."""
    fixtures: Fixtures = field(default_factory=Fixtures)

    def detect(
        self,
        image: Array | Image | str | Path,
        min_height: float | None = None,
        max_height: float | None = None,
        threshold: float = 0.5,
        *,
        bgr: bool = False,
    ) -> Detections:
        """The people in an RGB uint8 array, a Pillow image or an image file, best first.

        `min_height` and `max_height` bound the search, in pixels; see `height_range`. `threshold` is the
        least confidence to report, and 0 gives every candidate. Set `bgr` for an array from OpenCV.
        """
        check_threshold(threshold)
        pyramid = Pyramid(as_rgb(image, bgr=bgr))
        low, high = self.height_range(pyramid.shape, min_height, max_height)
        people = self.for_shape(pyramid.shape).search(pyramid, low, high)
        return people[people.confidence >= threshold]

    def for_shape(self, shape: tuple[int, int]) -> Detector:
        """What searches frames of this (height, width): itself, unless it is adapted to another size."""
        if self.site is None or self.site.size == shape[::-1]:
            return self
        _warn_of_size(self.site.size, shape[::-1])
        return self.unadapted

    @cached_property
    def unadapted(self) -> Detector:
        """The model that this one was adapted from."""
        pairs = zip(self.stages, self.recipe.stages, strict=False)
        stages = tuple(
            replace(stage, recipe=recipe, tuning=None, perspective=None) for stage, recipe in pairs
        )
        return replace(self, stages=stages, site=None, fixtures=Fixtures())

    def adapted(self, site: Site, tuning: Linear | None = None, fixtures: Fixtures | None = None) -> Detector:
        """The unadapted model with what was learned about one camera."""
        stages = list(self.unadapted.stages)
        stages[0] = replace(stages[0], perspective=site.perspective)
        stages[-1] = replace(stages[-1], tuning=tuning)
        if site.thin and len(stages) > 1:
            stages[-2] = stages[-2].thinned(site.thin)
        fixtures = fixtures or Fixtures()
        site = site.model_copy(update={"tuned": tuning is not None, "fixtures": len(fixtures)})
        return replace(self, stages=tuple(stages), site=site, fixtures=fixtures)

    def explain(
        self,
        image: Array | Image | str | Path,
        box: Sequence[float] | Array,
        min_height: float | None = None,
        max_height: float | None = None,
        threshold: float = 0.5,
        *,
        bgr: bool = False,
    ) -> Explanation:
        """Why `detect`, with the same settings, finds a person at x1, y1, x2, y2, or why it does not."""
        from passerby.detection.explanation import explain

        return explain(self, as_rgb(image, bgr=bgr), [box], min_height, max_height, threshold)[0]

    def height_range(
        self, shape: tuple[int, int], min_height: float | None = None, max_height: float | None = None
    ) -> tuple[float, float]:
        """The least and greatest height searched in an image of (height, width); reversed if nobody fits.

        By default the search runs from 50 pixels, or a twentieth of the image if that is more, up to
        the tallest person who fits.
        """
        for name, limit in (("minimum", min_height), ("maximum", max_height)):
            if limit is not None and not 0 < limit < math.inf:
                raise UsageError(f"The {name} height must be a positive number of pixels, not {limit}.")
        ceiling = max_height or math.inf
        low = min_height or min(max(SMALLEST_DEFAULT_HEIGHT, shape[0] * DEFAULT_HEIGHT_SHARE), ceiling)
        if low > ceiling:
            raise UsageError(f"The minimum height, {low:g}, is above the maximum, {ceiling:g}.")
        return low, min(ceiling, shape[0], shape[1] / PERSON_ASPECT)

    def search(self, pyramid: Pyramid, low: float, high: float, blocks: Integers | None = None) -> Detections:
        """Every candidate, merged and calibrated, in the whole image or in some blocks of its `levels`."""
        if blocks is not None and not len(blocks):
            return Detections()
        boxes, scores = self.recipe.suppression.apply(*self.candidates(pyramid, low, high, blocks))
        return Detections(np.clip(boxes, 0, pyramid.shape[::-1] * 2), self.calibration(scores))

    def candidates(
        self, pyramid: Pyramid, low: float, high: float, blocks: Integers | None = None
    ) -> Candidates:
        """Every window that passes all the stages, with its raw score, before suppression."""
        levels = self.levels(pyramid.shape, low, high)
        sheets = plan(self.grid, *pyramid.shape, low, high) if blocks is None else plan_blocks(levels, blocks)
        found = self.stages[0].scan(pyramid, sheets, levels.windows)
        for stage in self.stages[1:]:
            if len(found.scores):
                found = stage.rescore(pyramid, found, levels.windows)
        if len(self.fixtures):
            free = ~self.fixtures.cover(pyramid, found.boxes)
            found = Candidates(found.boxes[free], found.scores[free])
        return Candidates(found.boxes, found.scores + self.height_scores(found.boxes)) if self.site else found

    def height_scores(self, boxes: Boxes) -> Floats:
        """What an adapted model adds to each box's score for its height at its place."""
        perspective = self.site.perspective if self.site else None
        return perspective.log_odds(boxes) / self.calibration.slope if perspective else np.zeros(len(boxes))

    def levels(self, shape: tuple[int, int], low: float, high: float) -> Levels:
        """The windows that a search of an image of (height, width) has."""
        height, width = shape
        enough = self.grid.window.person_height * math.sqrt(height * width / MAX_PIXELS)
        if low < enough and low <= high:
            raise InputError(
                f"A search of {width}x{height} pixels from a height of {low:g} would enlarge them past "
                f"{MAX_PIXELS // 10**6} megapixels. Raise the minimum height to {math.ceil(enough)} or more."
            )
        return self.grid.levels(shape, low, high)

    @cached_property
    def grid(self) -> Grid:
        first, scan = self.stages[0].descriptor, self.recipe.scan
        grid = Grid(first.window, first.feature.cell, first.margin, scan.stride, scan.scale_step)
        site = self.site
        return replace(grid, scale_step=site.scale_step, perspective=site.perspective) if site else grid

    def __repr__(self) -> str:
        return f"<Detector: {self.recipe.description or 'no description'}>"
