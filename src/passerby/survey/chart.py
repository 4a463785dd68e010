"""A chart of a survey: "in" upwards and "out" downwards, with missing footage shaded."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from pathlib import Path

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from passerby.arrays import Floats
from passerby.media.fonts import FAMILY, font_for
from passerby.survey.comparison import WHOLE, Compared
from passerby.survey.rows import DAY, Rows, edges

MAX_PANELS, MAX_TICKS = 12, 14
_STEPS = (1, 2, 5, 10, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21_600, 43_200)
COLOURS = {"in": "#0b6b7a", "out": "#e8690b"}


def draw_chart(path: Path, rows: Rows, compared: Sequence[Compared], title: str) -> None:
    """As PNG, with a panel for each of the first shapes."""
    shapes = rows.shapes[:MAX_PANELS]
    figure = Figure(figsize=(12, 0.9 + 2.4 * len(shapes)), dpi=110, layout="constrained")
    panels = figure.subplots(len(shapes), sharex=True, squeeze=False)[:, 0]
    for number, (axes, (kind, name)) in enumerate(zip(panels, shapes, strict=True), 1):
        own = [interval.of((kind, name)) for interval in rows.intervals]
        counts = np.array([(row.came, row.went) if row else (np.nan, np.nan) for row in own])
        draw_counts(
            axes, rows.edges, counts, np.array([interval.observed[kind] for interval in rows.intervals])
        )
        _tallies(axes, rows, [each for each in compared if (kind, each.sample.name) == ("line", name)])
        ways = next((line.directions for line in rows.lines if ("line", line.name) == (kind, name)), None)
        _title(axes, number, kind, name + (" (in: {}; out: {})".format(*ways) if ways else ""))
    panels[-1].set_xticks(*clock_ticks(rows.edges[0], rows.edges[-1], rows.zone))
    panels[-1].set(xlim=(rows.edges[0], rows.edges[-1]), xlabel=f"time in {rows.zone}")
    keys = {
        label: handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.suptitle(title, parse_math=False)
    figure.savefig(path, format="png")


def _title(axes: Axes, number: int, kind: str, name: str) -> None:
    font = font_for(frozenset(name))
    label = name if font else f"number {number} in the counts (no installed font can draw its name)"
    label += " (visits)" if kind == "zone" else ""
    axes.set_title(label, loc="left", parse_math=False, family=font.name if font else FAMILY)


def clock_ticks(first: float, last: float, zone: tzinfo) -> tuple[list[float], list[str]]:
    """At round times of the local clock. Matplotlib's own go astray where that clock changes."""
    step = next((step for step in _STEPS if (last - first) / step <= MAX_TICKS), DAY)
    moments = [moment for moment in edges(first, last, step, zone) if first <= moment <= last]
    moments = moments[:: len(moments) // (MAX_TICKS + 2) + 1]
    times = [datetime.fromtimestamp(moment, zone) for moment in moments]
    clock = "%a" if step == DAY else "%H:%M" if step >= 60 else "%H:%M:%S"
    days = [f"{time:%Y-%m-%d}" if place == 0 else f"{time:%m-%d}" for place, time in enumerate(times)]
    is_new = [place == 0 or time.date() != times[place - 1].date() for place, time in enumerate(times)]
    return moments, [
        f"{time:{clock}}\n{day * new}" for time, day, new in zip(times, days, is_new, strict=True)
    ]


def draw_counts(axes: Axes, bounds: Sequence[float], counts: Floats, observed: Floats) -> None:
    """`counts` has in and out for each interval, or NaN without footage. `observed` is in seconds."""
    for values, (label, colour) in zip((np.nan_to_num(counts) * [1, -1]).T, COLOURS.items(), strict=True):
        axes.stairs(values, bounds, fill=True, color=colour, label=label)
    missing = np.isnan(counts[:, 0])
    for label, mask, colour in (
        ("no footage", missing, "0.75"),
        ("partly observed", ~missing & (observed < WHOLE * np.diff(bounds)), "0.92"),
    ):
        if mask.any():
            shade = axes.stairs(mask, bounds, fill=True, color=colour, label=label, zorder=0)
            shade.set_transform(axes.get_xaxis_transform())
    axes.axhline(0, color="0.3", linewidth=0.6)
    axes.update_datalim([(bounds[0], -1), (bounds[0], 1)])  # or an empty axis shows fractions
    axes.autoscale_view()
    axes.set_ylabel("people")
    axes.yaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    axes.spines[["top", "right"]].set_visible(False)


def _tallies(axes: Axes, rows: Rows, compared: Sequence[Compared]) -> None:
    """Those that are of exactly one row, and so can be read against its bar."""
    following = dict(zip(rows.edges, rows.edges[1:], strict=False))
    if samples := [each.sample for each in compared if following.get(each.sample.start) == each.sample.end]:
        manual = [sample.manual * (1 if sample.direction == "in" else -1) for sample in samples]
        middles = [(sample.start + sample.end) / 2 for sample in samples]
        axes.plot(
            middles, manual, "o", color="black", markerfacecolor="white", markersize=5, label="manual tally"
        )
