"""How frames are searched: the options that every front shares."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from passerby.detection.detector import check_heights, check_threshold
from passerby.errors import UsageError
from passerby.threads import thread_count

Motion: TypeAlias = Literal["auto", "on", "off", "blobs"]


@dataclass(frozen=True)
class Settings:
    """Archives and surveys store these names, to know which of their results are still right."""

    min_height: float | None = None
    max_height: float | None = None
    threshold: float = 0.5
    threads: int | None = None
    motion: Motion = "auto"
    track: bool = False
    fps: float | None = None
    """Of a sequence, work on at most about this many frames a second."""

    def __post_init__(self) -> None:
        check_heights(self.min_height, self.max_height)
        check_threshold(self.threshold)
        if self.threads is not None:
            thread_count(self.threads)
        if self.motion not in get_args(Motion):
            raise UsageError(f"motion must be 'auto', 'on', 'off' or 'blobs', not {self.motion!r}.")
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise UsageError(f"fps must be a number of frames a second above 0, not {self.fps}.")
