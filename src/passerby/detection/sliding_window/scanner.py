"""The search over windows: stages, then suppression, then calibration."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Regions
from passerby.boxes import Detections
from passerby.classifiers.linear import Linear
from passerby.detection.adaptable import site_fields
from passerby.detection.detector import NEARLY_WHOLE, check_enlargement
from passerby.detection.fixtures import Fixtures
from passerby.detection.pyramid import Pyramid
from passerby.detection.site import Site
from passerby.detection.sliding_window.grid import Grid, Levels
from passerby.detection.sliding_window.recipe import Recipe
from passerby.detection.sliding_window.scan_plan import plan, plan_blocks
from passerby.detection.sliding_window.stage import Stage
from passerby.detection.suppression import Candidates
from passerby.detection.trained import TrainedDetector
from passerby.stored import under
from passerby.threads import one_blas_thread
from passerby.windows import Windows

COARSE_STEP = 1.19
"""With the heights known, a scan that regresses its boxes loses nothing at four scales an octave."""


@dataclass(frozen=True, eq=False, repr=False)
class Scanner(TrainedDetector):
    """The first stage scores every window, and each later one adds to the scores of the survivors."""

    recipe: Recipe
    stages: tuple[Stage, ...]

    file_format = 1

    @cached_property
    def unadapted(self) -> Self:
        pairs = zip(self.stages, self.recipe.stages, strict=False)
        stages = tuple(
            replace(stage, recipe=recipe, tuning=None, perspective=None) for stage, recipe in pairs
        )
        return replace(self, stages=stages, site=None, fixtures=Fixtures())

    def adapted(self, site: Site, tuning: Linear | None = None, fixtures: Fixtures | None = None) -> Self:
        stages = list(self.unadapted.stages)
        stages[0] = replace(stages[0], perspective=site.perspective)
        stages[-1] = replace(stages[-1], tuning=tuning)
        if site.thin and len(stages) > 1:
            stages[-2] = stages[-2].thinned(site.thin)
        return replace(self, stages=tuple(stages), **site_fields(site, tuning, fixtures))

    def site_settings(self, knows_heights: bool) -> dict[str, float]:
        stages, settings = self.stages, {"scale_step": self.recipe.scan.scale_step}
        if knows_heights and stages[0].refiner:
            settings["scale_step"] = max(settings["scale_step"], COARSE_STEP)
        if (
            knows_heights and len(stages) > 1 and stages[-2].refiner
        ):  # its boxes are on their people: verify one each
            settings["thin"] = min(self.recipe.suppression.max_iou, stages[-2].recipe.thin or 0.99)
        return settings

    def examples(self, pyramid: Pyramid, low: float, high: float) -> Candidates:
        return replace(self, stages=(*self.stages[:-1], self.stages[-1].unmoving())).candidates(
            pyramid, low, high
        )

    def describe(self, pyramid: Pyramid, boxes: Boxes, low: float) -> Array:
        return self.stages[-1].descriptor.describe(pyramid, boxes)

    def last_scores(self, vectors: Array) -> Floats:
        return self.stages[-1].score(Windows.of(vectors))

    def arrays(self) -> dict[str, Array]:
        return {
            name: array
            for i, stage in enumerate(self.stages)
            for name, array in under(i, stage.arrays()).items()
        }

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
        return self.at_site(pyramid, found)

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
