"""What a report says, wherever it comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, NamedTuple

from passerby.arrays import Floats, Pixels
from passerby.video.movement import Crossing, Summary
from passerby.video.scene import Scene

OBSERVED, CAME, WENT, PEAK, MEAN_DWELL = range(5)


class Series(NamedTuple):
    kind: str
    name: str
    rows: Floats
    """For each interval, the five columns above. Counts are NaN where nothing was observed."""
    dwells: Mapping[int, int]
    """How many visits lasted each whole number of seconds."""


@dataclass(frozen=True)
class Camera:
    name: str
    scene: Scene
    series: Sequence[Series]
    setups: Sequence[Mapping[str, Any]]
    """The model and the settings, for each time that they changed."""
    view: Pixels | None = None
    movement: Summary | None = None
    audit: Sequence[tuple[Crossing, Pixels | None]] = ()
    """The picture is None where the footage could not be read."""


@dataclass(frozen=True)
class Content:
    title: str
    edges: Sequence[float]
    zone: tzinfo | None
    """Without one, times are seconds from the start of the footage."""
    cameras: Sequence[Camera]
    warnings: Sequence[str] = ()
    tallies: Sequence[Mapping[str, str]] = ()
    """The rows of comparison.csv."""
    comparison: Mapping[str, Any] = field(default_factory=dict)
