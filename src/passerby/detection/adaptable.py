"""What any detector can know about one camera, and the wrapper for those that we did not train."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from passerby.arrays import Regions
from passerby.boxes import Detections
from passerby.classifiers.linear import Linear
from passerby.detection import fingerprint
from passerby.detection.detector import Detector
from passerby.detection.fixtures import Fixtures
from passerby.detection.pyramid import Pyramid
from passerby.detection.site import Site

OTHER_VIEW = (
    "The model is adapted to another view: this is another camera, or it was turned. So it runs unadapted. "
    "Adapt it again to this view."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Adaptable(Detector):
    site: Site | None = None
    """The camera that it is adapted to, if any."""
    fixtures: Fixtures = field(default_factory=Fixtures)

    @property
    def unadapted(self) -> Self:
        """The model that this one was adapted from."""
        raise NotImplementedError

    def adapted(self, site: Site, tuning: Linear | None = None, fixtures: Fixtures | None = None) -> Self:
        """The unadapted model with what was learned about one camera. `tuning` scores `describe`'s rows."""
        raise NotImplementedError

    def site_settings(self, knows_heights: bool) -> dict[str, float]:
        """How it would scan once adapted, as fields of `Site`."""
        raise NotImplementedError

    def with_fixtures(self, fixtures: Fixtures) -> Self:
        site = self.site and self.site.model_copy(update={"fixtures": len(fixtures)})
        return replace(self, site=site, fixtures=fixtures)

    def for_shape(self, shape: tuple[int, int]) -> Self:
        """What searches frames of this (height, width): itself, unless it is adapted to another size."""
        if self.site is None or self.site.size == shape[::-1]:
            return self
        _warn_of_size(self.site.size, shape[::-1])
        return self.unadapted

    def fits(self, pyramid: Pyramid) -> bool | None:
        site = self.site
        return (
            fingerprint.shows(site.view, pyramid)
            if site and site.view and site.size[::-1] == pyramid.shape
            else None
        )

    @cached_property
    def elsewhere(self) -> Detector:
        logging.getLogger("passerby").warning(OTHER_VIEW)
        return self.unadapted


@dataclass(frozen=True, eq=False, repr=False)
class AdaptedDetector(Adaptable):
    """An ONNX model or a user's own, less the fixtures. A box of an unlikely height loses confidence."""

    base: Detector

    @property
    def is_thread_safe(self) -> bool:
        return self.base.is_thread_safe

    @property
    def description(self) -> str:
        return self.base.description

    @property
    def takes_regions(self) -> bool:
        return self.base.takes_regions

    @cached_property
    def unadapted(self) -> Self:
        return replace(self, site=None, fixtures=Fixtures())

    def adapted(self, site: Site, tuning: Linear | None = None, fixtures: Fixtures | None = None) -> Self:
        return replace(self, **site_fields(site, None, fixtures))

    def site_settings(self, knows_heights: bool) -> dict[str, float]:
        return {"scale_step": 2}

    def height_range(
        self, shape: tuple[int, int], min_height: float | None = None, max_height: float | None = None
    ) -> tuple[float, float]:
        return self.base.height_range(shape, min_height, max_height)

    def search(
        self, pyramid: Pyramid, low: float, high: float, regions: Regions | None = None, threshold: float = 0
    ) -> Detections:
        own, found = self.for_shape(pyramid.shape), self.base.search(pyramid, low, high, regions, threshold)
        found = found[~own.fixtures.cover(pyramid, found.xyxy)] if len(own.fixtures) else found
        if not (own.site and own.site.perspective):
            return found
        # Its scores are not known to be chances, so none is raised.
        weighed = found.confidence * np.exp(own.site.perspective.log_odds(found.xyxy).clip(max=0))
        confidence = weighed / (weighed + 1 - found.confidence)
        order = (-confidence).argsort(kind="stable")
        return Detections(found.xyxy, confidence)[order[confidence[order] >= threshold]]


def adaptable(detector: Detector) -> Adaptable:
    return detector if isinstance(detector, Adaptable) else AdaptedDetector(detector)


def site_fields(site: Site, tuning: Linear | None, fixtures: Fixtures | None) -> dict[str, Any]:
    fixtures = fixtures or Fixtures()
    return {
        "site": site.model_copy(update={"tuned": tuning is not None, "fixtures": len(fixtures)}),
        "fixtures": fixtures,
    }


@lru_cache(maxsize=64)
def _warn_of_size(own: tuple[int, int], other: tuple[int, int]) -> None:
    message = "The model is adapted to a camera of %dx%d pixels. On %dx%d it runs unadapted."
    logging.getLogger("passerby").warning(message, *own, *other)
