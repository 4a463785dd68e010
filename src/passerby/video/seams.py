"""Telling, from saved tracks, which files carry on from the one before, as those of a survey do."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile

import numpy as np

from passerby.labels.results import Result
from passerby.video.intervals import PATIENCE
from passerby.video.tracks import JITTER, WALKING, WIDTHS_TALL


def seam_offset(earlier: Sequence[Result], later: Sequence[Result]) -> float | None:
    """The time of the earlier file at which the later one's clock reads 0; None if it does not carry on.

    It does if the two have ids in common, and each of those walks on from where it was. Separate videos
    both count their ids from 1, for people who are elsewhere.
    """
    shared = _ids(earlier) & _ids(later)
    steps = [after.seconds - before.seconds for before, after in pairwise(earlier[-2:])]
    offset = earlier[-1].seconds + min([*steps, 1.0]) - later[0].seconds
    ends = _first_boxes(
        takewhile(lambda each: each.seconds > earlier[-1].seconds - PATIENCE, reversed(earlier))
    )
    starts = _first_boxes(takewhile(lambda each: each.seconds < later[0].seconds + PATIENCE, later))
    if not shared or not shared <= ends.keys() & starts.keys():
        return None
    for (left, before), (came, after) in ((ends[track], starts[track]) for track in shared):
        size = max(before[3] - before[1], WIDTHS_TALL * (before[2] - before[0]))
        if math.dist(before, after) / math.sqrt(2) > size * (JITTER + WALKING * (came + offset - left)):
            return None
    return offset


def _ids(results: Iterable[Result]) -> set[int]:
    return set(_first_boxes(results))


def _first_boxes(results: Iterable[Result]) -> dict[int, tuple[float, list[float]]]:
    boxes: dict[int, tuple[float, list[float]]] = {}
    for result in (each for each in results if each.people.tracker_id is not None):
        for track, box in zip(
            np.asarray(result.people.tracker_id).tolist(), result.people.xyxy.tolist(), strict=True
        ):
            boxes.setdefault(track, (result.seconds, box))
    return boxes
