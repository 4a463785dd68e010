"""Pictures of some crossings, for a reader to check."""

import random
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import dropwhile, takewhile

import numpy as np

from passerby.arrays import Pixels
from passerby.errors import InputError
from passerby.media.blurring import blurred
from passerby.media.sources import Source
from passerby.media.video import Frame
from passerby.threads import ordered_map, thread_count
from passerby.video.anonymising import SECONDS, anonymised
from passerby.video.movement import Crossing
from passerby.video.overlay import thumbnail
from passerby.video.scene import Scene

_MOST_THREADS = 4
"""Each holds up to a second of frames."""


def audited(
    crossings: Sequence[Crossing],
    count: int,
    scene: Scene,
    source_of: Callable[[Crossing], Source],
    blur: bool,
) -> list[tuple[Crossing, Pixels | None]]:
    """The draw is seeded, so that nobody can try again for a better one."""
    drawn = sorted(random.Random(0).sample(crossings, min(count, len(crossings))))
    threads = min(thread_count(None), _MOST_THREADS)
    return list(ordered_map(lambda own: (own, _picture(own, scene, source_of(own), blur)), drawn, threads))


def _picture(crossing: Crossing, scene: Scene, source: Source, blur: bool) -> Pixels | None:
    with suppress(InputError):
        if frames := _around(source, crossing, SECONDS if blur else 0.01):
            frame = min(
                anonymised(frames) if blur else frames, key=lambda own: abs(own.seconds - crossing.seconds)
            )
            if blur:  # the person may be one that only the count's own model sees
                frame = replace(frame, pixels=blurred(frame.pixels, np.array([crossing.box])))
            return thumbnail(frame, crossing, scene) if frame.size == scene.size else None
    return None


def _around(source: Source, crossing: Crossing, reach: float) -> list[Frame]:
    """Seeking goes by the stated rate. Where that does not give this frame's time, it reads from frame 0."""
    low, high = crossing.seconds - reach - 1e-3, crossing.seconds + reach + 1e-3
    start = int(crossing.frame * max(low - SECONDS, 0) / max(crossing.seconds, SECONDS))
    for first in dict.fromkeys((start, 0)):
        with closing(source.read(first)) as every:
            frames = list(
                takewhile(lambda own: own.seconds <= high, dropwhile(lambda own: own.seconds < low, every))
            )
        if any(own.index == crossing.frame and abs(own.seconds - crossing.seconds) < 0.01 for own in frames):
            break
    return frames
