"""A user's own object with a `detect` method, as a detector."""

import inspect
from typing import Any, Protocol

import numpy as np

from passerby.arrays import Regions
from passerby.boxes import Detections, areas, checked_detections
from passerby.detection.detector import Detector, default_min_height, within_heights
from passerby.detection.pyramid import Pyramid
from passerby.errors import UsageError

_OPTIONS = ("min_height", "max_height", "threshold", "regions")


class FindsPeople(Protocol):
    def detect(self, *arguments: Any, **options: Any) -> Any:
        """`Detections` for an RGB array. It is also given those of `Detector.detect`'s options it names."""


class CustomDetector(Detector):
    """Whatever of the heights and the threshold the object does not apply itself is applied after it."""

    def __init__(self, finder: FindsPeople) -> None:
        self._finder = finder
        signature = inspect.signature(finder.detect)
        takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
        self._options = [name for name in _OPTIONS if takes_any or name in signature.parameters]
        try:
            signature.bind(None, **dict.fromkeys(self._options))
        except TypeError as error:
            raise UsageError(
                f"{self.description}.detect must take the pixels, and may take {', '.join(_OPTIONS)} "
                f"({error})."
            ) from None

    @property
    def description(self) -> str:
        return type(self._finder).__name__

    @property
    def is_thread_safe(self) -> bool:
        return False

    @property
    def takes_regions(self) -> bool:
        return "regions" in self._options

    def height_range(
        self, shape: tuple[int, int], min_height: float | None = None, max_height: float | None = None
    ) -> tuple[float, float]:
        """Our default least height is there to save time. It must not take away what the object finds."""
        low, high = super().height_range(shape, min_height, max_height)
        return (low if min_height else 0), high

    def search(
        self, pyramid: Pyramid, low: float, high: float, regions: Regions | None = None, threshold: float = 0
    ) -> Detections:
        if regions is not None and not len(regions):
            return Detections()
        shortest = low or min(default_min_height(pyramid.shape), high)
        values = dict(zip(_OPTIONS, (shortest, max(high, shortest), threshold, regions), strict=True))
        found = self._finder.detect(pyramid.pixels, **{name: values[name] for name in self._options})
        people = checked_detections(found, f"{self.description}.detect returned")
        people = Detections(people.xyxy.clip(0, pyramid.shape[::-1] * 2), people.confidence)
        people = people[np.argsort(-people.confidence, kind="stable")]
        people = people[(people.confidence >= threshold) & (areas(people.xyxy) > 0)]
        return within_heights(
            people,
            0 if "min_height" in self._options else low,
            np.inf if "max_height" in self._options else high,
        )
