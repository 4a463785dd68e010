"""Running a detector over labelled images."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeAlias

from passerby.arrays import Pixels
from passerby.boxes import Detections
from passerby.labels.dataset import Sample, read_pixels
from passerby.labels.results import as_saved

MapFunction: TypeAlias = Callable[[Callable[[Pixels], Detections], Iterable[Pixels]], Iterable[Detections]]


class FindsPeople(Protocol):
    def detect(
        self, image: Pixels, *, min_height: float | None, max_height: float | None, threshold: float
    ) -> Detections: ...


def detect_dataset(
    detector: FindsPeople,
    samples: Sequence[Sample],
    min_height: float | None = None,
    max_height: float | None = None,
    map_function: MapFunction = map,
) -> list[Detections]:
    """Every candidate in each sample, exactly as a result file would hold it.

    `map_function` works like `map`; pass another to use threads or to show progress.
    """

    def detect(pixels: Pixels) -> Detections:
        return as_saved(detector.detect(pixels, min_height=min_height, max_height=max_height, threshold=0))

    return list(map_function(detect, read_pixels(samples)))
