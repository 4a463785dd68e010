"""How frames are searched: the options that every front shares."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from pydantic import Field, PositiveFloat

from passerby.detection.detector import check_heights, check_threshold
from passerby.errors import UsageError
from passerby.parts import Settings as Table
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


class DetectionOptions(Table):
    """The options that a count depends on, as a scene file holds them."""

    model: str = "default"
    person_class: tuple[str | int, ...] = ()
    min_height: PositiveFloat | None = None
    max_height: PositiveFloat | None = None
    threshold: float = Field(default=0.5, ge=0, le=1)
    motion: Motion = "auto"
    rotate: Literal[0, 90, 180, 270] = 0
    source_fps: PositiveFloat | None = None

    def for_tracking(self, threads: int | None = None, fps: float | None = None) -> Settings:
        return Settings(self.min_height, self.max_height, self.threshold, threads, self.motion, True, fps)
