"""Laying a report out."""

import calendar
import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from passerby.atomic_write import atomic_text
from passerby.media.drawing import as_jpeg, data_url
from passerby.report import figures, periods
from passerby.report.content import CAME, MEAN_DWELL, PEAK, WENT, Camera, Content, Series
from passerby.video.scene import Line

MOST_ROWS = 100
"""More intervals are charted, but listed only by the day."""
DWELL_BOUNDS = 0, 2, 5, 10, 30, 60, 120, 300, 900, 3600


def write_report(path: Path, content: Content) -> None:
    """Every name is escaped, and the page's own policy lets it run and load nothing."""
    pages = Environment(
        loader=PackageLoader("passerby.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    layout = _Layout(content)
    pages.filters |= {
        "clock": layout.clock,
        "duration": _duration,
        "number": lambda own: "not observed" if own is None else f"{own:,.0f}",
        "jpeg": lambda pixels: data_url(as_jpeg(pixels), "jpeg"),
        "heat_map": figures.heat_map,
        "arrow": _arrow,
        "points": lambda own: " ".join(f"{x:.0f},{y:.0f}" for x, y in own),
        "when": lambda text: layout.clock(datetime.fromisoformat(text).timestamp()),
    }
    cameras = [(camera, [layout.shape(camera, own) for own in camera.series]) for camera in content.cameras]
    text = pages.get_template("report.html").render(
        report=content, cameras=cameras, version=version("passerby")
    )
    with atomic_text(path) as file:
        file.write(text)


class _Layout:
    def __init__(self, content: Content) -> None:
        self._edges, self._zone = content.edges, content.zone
        self._step = float(np.median(np.diff(self._edges)))
        self._starts = (
            [datetime.fromtimestamp(edge, self._zone) for edge in self._edges[:-1]] if self._zone else []
        )

    def clock(self, moment: float, seconds: bool = False) -> str:
        if not self._zone:
            return str(timedelta(seconds=int(moment)))
        form = "%a %d %b %Y, %H:%M" + ":%S" * (seconds or self._step % 60 > 0)
        return datetime.fromtimestamp(moment, self._zone).strftime(form)

    def shape(self, camera: Camera, series: Series) -> dict[str, Any]:
        line = next((own for own in camera.scene.lines if ("line", own.name) == series[:2]), None)
        starts, rows = self._starts, series.rows
        hours = (
            periods.summed(series, [own.hour for own in starts])
            if starts and not periods.HOUR % self._step
            else []
        )
        weekdays = periods.summed(series, [own.weekday() for own in starts]) if starts else []
        if len(rows) <= MOST_ROWS or not starts:
            listed = [(self.clock(own.key), own[1:]) for own in periods.summed(series, self._edges[:-1])]
        else:
            listed = [
                (f"{own.key:%a %d %b %Y}", own[1:])
                for own in periods.summed(series, [own.date() for own in starts])
            ]
        timed = np.where(np.isnan(rows[:, MEAN_DWELL]), 0, rows[:, WENT])
        return {
            "kind": series.kind,
            "name": series.name,
            "ways": line.direction_names
            if line
            else ("in", "out")
            if series.kind == "line"
            else ("arrived", "left"),
            "total": periods.summed(series, [0] * len(rows))[0],
            "peak_hour": periods.peak_hour(series, self._edges),
            "gaps": periods.gaps(series, self._edges),
            "chart": figures.chart(series, self._edges, self._zone),
            "step": self._step,
            "listed": [periods.Period(label, *own) for label, own in listed],
            "by_day": len(listed) != len(rows),
            "hours": [(f"{own.key:02}:00", own) for own in sorted(hours)],
            "weekdays": [(calendar.day_name[own.key], own) for own in sorted(weekdays)],
            "most_at_once": None if np.isnan(rows[:, CAME]).all() else np.nan_to_num(rows[:, PEAK]).max(),
            "mean_dwell": np.nan_to_num(rows[:, MEAN_DWELL]) @ timed / timed.sum() if timed.any() else None,
            "dwells": _dwell_classes(series.dwells),
        }


def _dwell_classes(dwells: Mapping[int, int]) -> list[tuple[str, int]]:
    visits: Iterable[float] = (
        np.bincount([bisect_right(DWELL_BOUNDS, own) - 1 for own in dwells], list(dwells.values()))
        if dwells
        else []
    )
    uppers = [f"to {_duration(own)}" for own in DWELL_BOUNDS[1:]] + ["or more"]
    return [
        (f"{_duration(low)} {high}", int(n))
        for low, high, n in zip(DWELL_BOUNDS, uppers, visits, strict=False)
    ]


def _duration(seconds: float) -> str:
    if seconds < 60:
        return f"{round(seconds, 1):g} s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(round(seconds / 60) if minutes >= 60 else minutes, 60)
    parts = ((hours, "h"), (minutes, "min"), (0 if hours else rest, "s"))
    return " ".join(f"{number:,} {unit}" for number, unit in parts if number)


def _arrow(line: Line, length: float) -> list[tuple[float, float]]:
    """From the middle of the line towards "in"."""
    (x1, y1), (x2, y2) = line.segment
    x, y, scale = (x1 + x2) / 2, (y1 + y2) / 2, length / math.dist(*line.segment)
    return [(x, y), (x - (y2 - y1) * scale, y + (x2 - x1) * scale)]
