"""Telling one camera from another by a glimpse of its view, so that a survey never mixes or replaces two."""

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from passerby.arguments import spread
from passerby.arrays import Floats, Pixels
from passerby.batch.result_cache import stamped_facts
from passerby.errors import InputError, UsageError
from passerby.media.sources import Source

Glimpse: TypeAlias = Sequence[int]

SIZE = 24, 18
"""In grey: enough to tell two cameras apart, and too little to show a person."""
SAME_VIEW = 0.5
"""The correlation of two glimpses, or of their edges, from which they are of one camera."""
KEPT = 8
"""So many glimpses stand for a survey. They are spread over it, to have both day and night."""


def glimpse(pixels: Pixels) -> list[int]:
    return list(Image.fromarray(pixels).convert("L").resize(SIZE, Image.Resampling.BOX).tobytes())


def is_same_view(first: Glimpse, second: Glimpse) -> bool:
    """A blank picture could be of any."""
    pictures = [np.reshape(each, SIZE[::-1]).astype(float) for each in (first, second)]
    edges = [np.hypot(*np.gradient(np.log(picture + 8))) for picture in pictures]
    return (
        _is_blank(first)
        or _is_blank(second)
        or max(_correlation(*pictures), _correlation(*edges)) >= SAME_VIEW
    )


def recorded(glimpses: Sequence[Glimpse]) -> list[str]:
    """What survey.json holds of them."""
    return [bytes(each).hex() for each in spread([each for each in glimpses if not _is_blank(each)], KEPT)]


def check_same_camera(record: Path, sightings: Path, sources: Sequence[Source]) -> None:
    """Raise UsageError if the folder holds the survey of another camera, finished or not."""
    old: list[Glimpse] = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        old = [list(own) for own in map(bytes.fromhex, json.loads(record.read_bytes())["views"])]
    old = old or [facts["glimpse"] for facts in stamped_facts(sightings) if "glimpse" in facts]
    old = spread([each for each in old if len(each) == SIZE[0] * SIZE[1] and not _is_blank(each)], KEPT)
    new = []
    for source in spread(sources, KEPT) if old else ():
        with suppress(InputError), closing(source.read()) as frames:
            new.append(glimpse(next(frames).pixels))
    new = [each for each in new if not _is_blank(each)]
    if new and not any(is_same_view(first, second) for first in old for second in new):
        raise UsageError(
            f"{record.parent}: holds the survey of a camera with another view, which this one would replace. "
            "Give each camera its own --out-dir."
        )


def _is_blank(own: Glimpse) -> bool:
    return bool(np.std(own) < 2)


def _correlation(first: Floats, second: Floats) -> float:
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1]) if first.std() and second.std() else 0.0
