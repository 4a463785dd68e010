"""A shape's counts by hour, weekday and day, its peak hour, and the times that were not observed."""

from collections.abc import Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from passerby.arrays import Floats
from passerby.report.content import CAME, OBSERVED, WENT, Series
from passerby.survey.comparison import WHOLE

HOUR = 3600
LEAST_FOR_A_RATE = 900
"""Seconds. Less footage is not scaled up to an hour."""

Key = TypeVar("Key", bound=Hashable)


class Period(NamedTuple, Generic[Key]):
    key: Key
    observed: float
    came: int | None
    went: int | None
    rate: float | None
    """Crossings both ways, or visits, for each hour observed."""


def volume(series: Series) -> Floats:
    return np.nan_to_num(series.rows[:, CAME] + (series.kind == "line") * series.rows[:, WENT])


def summed(series: Series, keys: Sequence[Key]) -> list[Period[Key]]:
    """Over the intervals of each key, in the order that the keys first come."""
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    groups, rows = [places[key] for key in keys], series.rows
    columns = ~np.isnan(rows[:, CAME]), *np.nan_to_num(rows[:, [OBSERVED, CAME, WENT]]).T, volume(series)
    sums = np.transpose([np.bincount(groups, column) for column in columns]).tolist()
    return [
        Period(
            key,
            seconds,
            int(came),
            int(went),
            HOUR * total / seconds if seconds >= LEAST_FOR_A_RATE else None,
        )
        if seen
        else Period(key, 0, None, None, None)
        for key, (seen, seconds, came, went, total) in zip(places, sums, strict=True)
    ]


def peak_hour(series: Series, edges: Sequence[float]) -> tuple[float, int] | None:
    """The start of the busiest 60 minutes that were observed whole, and their volume."""
    bounds = np.array(edges)
    ends = bounds.searchsorted(bounds + HOUR).clip(max=len(bounds) - 1)
    observed, total = (np.r_[0, own.cumsum()] for own in (series.rows[:, OBSERVED], volume(series)))
    is_whole = (bounds[ends] == bounds + HOUR) & (observed[ends] - observed >= WHOLE * HOUR)
    volumes = np.where(is_whole, total[ends] - total, -1)
    return (edges[int(volumes.argmax())], int(volumes.max())) if is_whole.any() else None


def gaps(series: Series, edges: Sequence[float]) -> list[tuple[float, float, float]]:
    """Each run of intervals that lack footage: its start, its end, and the seconds that are missing."""
    missing = np.diff(edges) - series.rows[:, OBSERVED]
    turns = np.flatnonzero(np.diff(np.r_[False, missing > (1 - WHOLE) * np.diff(edges), False])).tolist()
    return [
        (edges[a], edges[b], float(missing[a:b].sum())) for a, b in zip(turns[::2], turns[1::2], strict=True)
    ]
