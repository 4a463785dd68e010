"""What every detector does: pixels, heights and perhaps regions go in, and `Detections` come out."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from passerby.arrays import Boxes, Regions
from passerby.boxes import HEIGHT_SLACK, PERSON_ASPECT, Detections, centres
from passerby.detection.evidence.occlusion import explain_by_occlusion
from passerby.detection.evidence.result import Explanation, checked_box
from passerby.detection.pyramid import Pyramid
from passerby.errors import InputError, UsageError
from passerby.media.images import MAX_PIXELS, ImageLike, as_rgb
from passerby.threads import one_blas_thread

SMALLEST_DEFAULT_HEIGHT = 50
DEFAULT_HEIGHT_SHARE = 1 / 20
NEARLY_WHOLE = 0.7
"""Regions that would cost more than this share of the whole image are not worth the risk of a miss."""


class Detector:
    """Finds people. Get one from `passerby.load` or `passerby.train`. Threads may share it.

    A kind of detector implements `search`. Checking the arguments, gating, tracking and counting are shared.
    """

    @property
    def is_thread_safe(self) -> bool:
        return True

    @property
    def description(self) -> str:
        return type(self).__name__

    @property
    def takes_regions(self) -> bool:
        """Whether motion gating can save it any work."""
        return True

    def detect(
        self,
        image: ImageLike,
        min_height: float | None = None,
        max_height: float | None = None,
        threshold: float = 0.5,
        *,
        regions: ArrayLike | None = None,
        bgr: bool = False,
    ) -> Detections:
        """The people in an RGB uint8 array, a Pillow image or an image file, best first.

        `min_height` and `max_height` bound the search, in pixels; see `height_range`. `threshold` is the
        least confidence to report, and 0 gives every candidate. Set `bgr` for an array from OpenCV.

        `regions` are rows of x1, y1, x2, y2, each perhaps with its own least and greatest height. The search
        covers the people who lie within one of them, and reports only boxes whose centre does.
        """
        check_threshold(threshold)
        pyramid = Pyramid(as_rgb(image, bgr=bgr))
        low, high = self.height_range(pyramid.shape, min_height, max_height)
        if regions is None:
            return self.for_view(pyramid).search(pyramid, low, high, None, threshold)
        checked = _checked_regions(regions, low, high)
        people = self.for_view(pyramid).search(pyramid, low, high, checked, threshold)
        middles = centres(people.xyxy)[:, None]
        inside = np.asarray(((middles >= checked[:, :2]) & (middles <= checked[:, 2:4])).all(axis=2))
        return people[np.flatnonzero(inside.any(axis=1))]

    def search(
        self, pyramid: Pyramid, low: float, high: float, regions: Regions | None = None, threshold: float = 0
    ) -> Detections:
        """`detect` for checked arguments. The boxes are cut to the image, and come best first.

        It may also search beyond the regions, where that costs little more.
        """
        raise NotImplementedError

    def fits(self, pyramid: Pyramid) -> bool | None:
        """Whether this is the view that it is adapted to. None if it knows none, or cannot tell."""
        return None

    @property
    def elsewhere(self) -> "Detector":
        """What searches a view that does not fit. The first use tells the user."""
        return self

    def for_view(self, pyramid: Pyramid) -> "Detector":
        return self.elsewhere if self.fits(pyramid) is False else self

    def height_range(
        self, shape: tuple[int, int], min_height: float | None = None, max_height: float | None = None
    ) -> tuple[float, float]:
        """The least and greatest height searched in an image of (height, width); reversed if nobody fits.

        By default the search runs from 50 pixels, or a twentieth of the image if that is more, up to
        the tallest person who fits.
        """
        check_heights(min_height, max_height)
        ceiling = max_height or math.inf
        low = min_height or min(default_min_height(shape), ceiling)
        return low, min(ceiling, shape[0], shape[1] / PERSON_ASPECT)

    def video_height_range(
        self, shape: tuple[int, int], min_height: float | None = None, max_height: float | None = None
    ) -> tuple[float, float]:
        """In video the search starts from 50 pixels on frames of any size, since gating pays for it."""
        low, high = self.height_range(shape, min_height, max_height)
        return (low if min_height else min(low, SMALLEST_DEFAULT_HEIGHT)), high

    def explain(
        self,
        image: ImageLike,
        box: ArrayLike,
        min_height: float | None = None,
        max_height: float | None = None,
        threshold: float = 0.5,
        *,
        bgr: bool = False,
    ) -> Explanation:
        """Why `detect`, with the same settings, finds a person at x1, y1, x2, y2, or why it does not."""
        return self.explain_all(as_rgb(image, bgr=bgr), [box], min_height, max_height, threshold)[0]

    def explain_all(
        self,
        image: ImageLike,
        boxes: Sequence[ArrayLike] | None = None,
        min_height: float | None = None,
        max_height: float | None = None,
        threshold: float = 0.5,
    ) -> list[Explanation]:
        """An explanation of each box, or else of each detection."""
        check_threshold(threshold)
        pyramid = Pyramid(as_rgb(image))
        asked = None if boxes is None else [checked_box(box, pyramid.shape) for box in boxes]
        low, high = self.height_range(pyramid.shape, min_height, max_height)
        with one_blas_thread:
            return self.for_view(pyramid)._explain(pyramid, asked, low, high, threshold)

    def _explain(
        self, pyramid: Pyramid, boxes: list[Boxes] | None, low: float, high: float, threshold: float
    ) -> list[Explanation]:
        """An estimate that needs only `search`. A kind that can take its scores apart overrides this."""
        return explain_by_occlusion(self.search, pyramid, boxes, low, high, threshold)

    def __repr__(self) -> str:
        return f"<Detector: {self.description or 'no description'}>"


def default_min_height(shape: tuple[int, int]) -> float:
    return max(SMALLEST_DEFAULT_HEIGHT, shape[0] * DEFAULT_HEIGHT_SHARE)


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise UsageError(f"The threshold must be from 0 to 1, not {threshold}.")


def check_heights(low: float | None, high: float | None) -> None:
    for name, limit in (("minimum", low), ("maximum", high)):
        if limit is not None and not 0 < limit < math.inf:
            raise UsageError(f"The {name} height must be a positive number of pixels, not {limit}.")
    if low and high and low > high:
        raise UsageError(f"The minimum height, {low:g}, is above the maximum, {high:g}.")


def check_enlargement(shape: tuple[int, int], low: float, person_height: float) -> None:
    """For a search that scales the image until a person `low` tall is `person_height` tall."""
    height, width = shape
    enough = person_height * math.sqrt(height * width / MAX_PIXELS)
    if low < enough:
        raise InputError(
            f"A search of {width}x{height} pixels from a height of {low:g} would enlarge them past "
            f"{MAX_PIXELS // 10**6} megapixels. Raise the minimum height to {math.ceil(enough)} or more."
        )


def within_heights(people: Detections, low: float, high: float) -> Detections:
    """For a detector that answers at every size. Seen from above, a person can be wider than tall."""
    size = people.xyxy[:, 2:] - people.xyxy[:, :2]
    return people[(size.max(axis=1) * HEIGHT_SLACK >= low) & (size[:, 1] <= high * HEIGHT_SLACK)]


def _checked_regions(given: ArrayLike, low: float, high: float) -> Regions:
    fault = UsageError(
        "A region is x1, y1, x2, y2 in pixels, perhaps followed by its least and greatest height."
    )
    try:
        rows = np.array(given, np.float64, ndmin=2)
    except (TypeError, ValueError):
        raise fault from None
    if not rows.size:
        return np.empty((0, 6))
    if rows.shape[1:] not in ((4,), (6,)) or np.isnan(rows).any() or (rows[:, 2:4] < rows[:, :2]).any():
        raise fault
    heights = rows[:, 4:] if rows.shape[1] == 6 else np.tile([low, high], (len(rows), 1))
    return np.hstack([rows[:, :4], np.maximum(heights, [low, 0])]).clip(-1e9, 1e9)
