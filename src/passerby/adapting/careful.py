"""A detector at its best: each frame is searched at several sizes and mirrored, and the boxes are fused."""

import numpy as np

from passerby.arrays import Regions
from passerby.boxes import Detections, iou
from passerby.detection.detector import Detector, within_heights
from passerby.detection.pyramid import Pyramid
from passerby.detection.suppression import Suppression
from passerby.threads import ordered_map

PASSES = (1.4, True), (1.0, False), (1.0, True), (0.7, False)
"""The zoom of each, and whether it is mirrored. The first takes about as long as all the others."""
LEAST = 0.02
SAME_PERSON = 0.5

_FUSION = Suppression(max_iou=SAME_PERSON, max_cover=1, vote_iou=SAME_PERSON, vote_scale=0.3)


class Careful(Detector):
    """A box's confidence is its mean over the passes that could have seen somebody of its size."""

    def __init__(self, detector: Detector, threads: int | None) -> None:
        self._detector, self._threads = detector, threads if detector.is_thread_safe else 1

    @property
    def description(self) -> str:
        return self._detector.description

    @property
    def is_thread_safe(self) -> bool:
        return self._detector.is_thread_safe

    @property
    def takes_regions(self) -> bool:
        return False

    def search(
        self, pyramid: Pyramid, low: float, high: float, regions: Regions | None = None, threshold: float = 0
    ) -> Detections:
        mirror = Pyramid(np.ascontiguousarray(pyramid.pixels[:, ::-1]))

        def one_pass(how: tuple[float, bool]) -> Detections:
            zoom, is_mirrored = how
            found = self._detector.search(mirror if is_mirrored else pyramid, low / zoom, high, None, LEAST)
            flipped = found.xyxy[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [pyramid.shape[1], 0] * 2
            return Detections(flipped, found.confidence) if is_mirrored else found

        passes = list(ordered_map(one_pass, PASSES, self._threads))
        boxes, _ = _FUSION.apply(
            np.vstack([own.xyxy for own in passes]), np.concatenate([own.confidence for own in passes])
        )
        votes = np.array(
            [((iou(boxes, own.xyxy) > SAME_PERSON) * own.confidence).max(axis=1, initial=0) for own in passes]
        )
        size = (boxes[:, 2:] - boxes[:, :2]).max(axis=1, initial=0)
        could = np.array([(size >= low / zoom) | (zoom >= 1) for zoom, _ in PASSES])
        confidence = (votes * could).sum(axis=0) / could.sum(axis=0)
        order = (-confidence).argsort(kind="stable")
        return within_heights(Detections(boxes, confidence)[order[confidence[order] >= threshold]], low, high)
