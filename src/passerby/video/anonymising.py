"""Finding all who must be hidden in a picture or a video. It errs towards hiding.

It searches on its own, with the default model, so that no threshold or height of the user's uncovers anybody.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from passerby.arrays import Boxes, Mask, Pixels
from passerby.boxes import iou, widened
from passerby.detection.detector import Detector
from passerby.detection.models import load
from passerby.media.blurring import blurred
from passerby.media.video import Frame
from passerby.threads import read_ahead
from passerby.video.settings import Settings
from passerby.video.streaming import DetectedFrame

LEAST_CONFIDENCE, LEAST_HEIGHT = 0.1, 36
"""Nobody shorter can be recognised."""
SECONDS = 0.5
"""A place is hidden from so long before somebody is seen there until so long after."""
SAME_PLACE = 0.5

F = TypeVar("F", bound=Frame)


class Hiding(NamedTuple, Generic[F]):
    frame: F
    boxes: Boxes
    moving: Mask | None


def possible_people(frame: Frame) -> Boxes:
    found = _detector().detect(frame.squared().pixels, _least_height(frame), threshold=LEAST_CONFIDENCE)
    return widened(found.xyxy, 1 / frame.stretch)


def without_people(frame: Frame, known: Boxes) -> Pixels:
    """Of a picture that stands alone."""
    return blurred(frame.pixels, np.vstack([known, possible_people(frame)]))


def anonymised(frames: Iterable[F], threads: int | None = 1) -> Generator[F, None, None]:
    """One sequence's frames with the people blurred, each a moment late. A second thread may search."""
    with closing(read_ahead(hidings(frames), threads)) as found:
        for own in found:
            yield replace(own.frame, pixels=blurred(own.frame.pixels, *own[1:]))


def hidings(frames: Iterable[F]) -> Iterator[Hiding[F]]:
    waiting, seen = deque[Hiding[F]](), deque[tuple[float, Boxes]]()

    def settled() -> Hiding[F]:
        own = waiting.popleft()
        boxes, now = own.boxes, own.frame.seconds
        while seen[0][0] < now - SECONDS:
            seen.popleft()
        for time, others in sorted(seen, key=lambda pair: abs(pair[0] - now)):
            if abs(time - now) <= SECONDS:
                boxes = np.vstack([boxes, others[iou(others, boxes).max(axis=1, initial=0) < SAME_PLACE]])
        return own._replace(boxes=boxes)

    for own in _searched(frames):
        waiting.append(own)
        seen.append((own.frame.seconds, own.boxes))
        while waiting[0].frame.seconds < own.frame.seconds - SECONDS:
            yield settled()
    while waiting:
        yield settled()


def _searched(frames: Iterable[F]) -> Iterator[Hiding[F]]:
    from passerby.video.observing import Observer  # photos do without all that it imports

    observer = None
    for frame in frames:
        observer = observer or Observer(
            _detector(), Settings(_least_height(frame), threshold=LEAST_CONFIDENCE)
        )
        boxes = observer.observe(frame).result.people.xyxy
        known = [frame.people.xyxy] if isinstance(frame, DetectedFrame) else []
        moving = observer.foreground
        yield Hiding(frame, np.vstack([*known, boxes]), None if moving is None else moving.copy())


def _least_height(frame: Frame) -> float:
    """More in a photo of many megapixels, which could not be searched otherwise."""
    return float(max(LEAST_HEIGHT, (frame.size[0] * frame.size[1]) ** 0.5 / 60))


@cache
def _detector() -> Detector:
    return load()
