"""The search over windows: stages, then suppression, then calibration."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from passerby.arrays import Boxes, Floats, Regions
from passerby.boxes import Detections
from passerby.classifiers.linear import Linear
from passerby.detection.calibration import Calibration
from passerby.detection.card import Card
from passerby.detection.detector import NEARLY_WHOLE, Detector, check_enlargement
from passerby.detection.fixtures import Fixtures
from passerby.detection.pyramid import Pyramid
from passerby.detection.site import Site
from passerby.detection.sliding_window.grid import Grid, Levels
from passerby.detection.sliding_window.recipe import Recipe
from passerby.detection.sliding_window.scan_plan import plan, plan_blocks
from passerby.detection.sliding_window.stage import Candidates, Stage
from passerby.threads import one_blas_thread


@lru_cache(maxsize=64)
def _warn_of_size(own: tuple[int, int], other: tuple[int, int]) -> None:
    logging.getLogger("passerby").warning(
        "The model is adapted to a camera of %dx%d pixels. On %dx%d it runs unadapted.",
        *own,
        *other,
    )


@dataclass(frozen=True, eq=False, repr=False)
class Scanner(Detector):
    """The first stage scores every window, and each later one adds to the scores of the survivors."""

    recipe: Recipe
    stages: tuple[Stage, ...]
    calibration: Calibration = field(default_factory=Calibration)
    card: Card = field(default_factory=Card)
    site: Site | None = None
    """The camera that it is adapted to, if any."""
    fixtures: Fixtures = field(default_factory=Fixtures)

    @property
    def description(self) -> str:
        return self.recipe.description

    def for_shape(self, shape: tuple[int, int]) -> Self:
        """What searches frames of this (height, width): itself, unless it is adapted to another size."""
        if self.site is None or self.site.size == shape[::-1]:
            return self
        _warn_of_size(self.site.size, shape[::-1])
        return self.unadapted

    @cached_property
    def unadapted(self) -> Self:
        """The model that this one was adapted from."""
        pairs = zip(self.stages, self.recipe.stages, strict=False)
        stages = tuple(
            replace(stage, recipe=recipe, tuning=None, perspective=None) for stage, recipe in pairs
        )
        return replace(self, stages=stages, site=None, fixtures=Fixtures())

    def adapted(self, site: Site, tuning: Linear | None = None, fixtures: Fixtures | None = None) -> Self:
        """The unadapted model with what was learned about one camera."""
        stages = list(self.unadapted.stages)
        stages[0] = replace(stages[0], perspective=site.perspective)
        stages[-1] = replace(stages[-1], tuning=tuning)
        if site.thin and len(stages) > 1:
            stages[-2] = stages[-2].thinned(site.thin)
        fixtures = fixtures or Fixtures()
        site = site.model_copy(update={"tuned": tuning is not None, "fixtures": len(fixtures)})
        return replace(self, stages=tuple(stages), site=site, fixtures=fixtures)

    def search(
        self, pyramid: Pyramid, low: float, high: float, regions: Regions | None = None, threshold: float = 0
    ) -> Detections:
        if regions is not None and not len(regions):
            return Detections()
        model = self.for_shape(pyramid.shape)
        with one_blas_thread:
            boxes, scores = self.recipe.suppression.apply(*model.candidates(pyramid, low, high, regions))
        confidence = self.calibration(scores)
        kept = confidence >= threshold
        return Detections(np.minimum(np.maximum(boxes[kept], 0), pyramid.shape[::-1] * 2), confidence[kept])

    def candidates(
        self, pyramid: Pyramid, low: float, high: float, regions: Regions | None = None
    ) -> Candidates:
        """Every window that passes all the stages, with its raw score, before suppression."""
        levels = self.levels(pyramid.shape, low, high)
        blocks = None if regions is None else levels.covering(regions)
        if blocks is None or levels.share(blocks) > NEARLY_WHOLE:
            sheets = plan(self.grid, *pyramid.shape, low, high)
        else:
            sheets = plan_blocks(levels, blocks)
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
        if low <= high:
            check_enlargement(shape, low, self.grid.window.person_height)
        return self.grid.levels(shape, low, high)

    @cached_property
    def grid(self) -> Grid:
        first, scan = self.stages[0].descriptor, self.recipe.scan
        grid = Grid(first.window, first.feature.cell, first.margin, scan.stride, scan.scale_step)
        site = self.site
        return replace(grid, scale_step=site.scale_step, perspective=site.perspective) if site else grid
