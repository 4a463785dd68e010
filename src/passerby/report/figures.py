"""The report's pictures, as addresses that hold their own data. No name is drawn in one."""

from collections.abc import Sequence
from datetime import timedelta, tzinfo
from io import BytesIO

import numpy as np
from matplotlib import colormaps, ticker
from matplotlib.figure import Figure
from PIL import Image
from scipy.ndimage import gaussian_filter

from passerby.media.drawing import as_png, data_url
from passerby.report.content import CAME, OBSERVED, WENT, Series
from passerby.survey.chart import clock_ticks, draw_counts
from passerby.video.movement import Summary


def chart(series: Series, edges: Sequence[float], zone: tzinfo | None) -> str:
    figure = Figure(figsize=(9.5, 2.3), dpi=140, layout="constrained")
    axes = figure.subplots()
    draw_counts(axes, edges, series.rows[:, [CAME, WENT]], series.rows[:, OBSERVED])
    if zone:
        axes.set_xticks(*clock_ticks(edges[0], edges[-1], zone), fontsize=8)
    else:
        axes.xaxis.set_major_locator(ticker.FixedLocator(edges, 10))
        axes.xaxis.set_major_formatter(lambda seconds, _: str(timedelta(seconds=round(seconds))))
    axes.set_xlim(edges[0], edges[-1])
    figure.savefig(png := BytesIO(), format="png")
    return data_url(png.getvalue(), "png")


def heat_map(movement: Summary) -> str:
    """To be stretched over the view. Its scale is the square root, so that no bench outshines all."""
    heat = Image.fromarray(gaussian_filter(np.array(movement.heat, np.float32), 1))
    fine = np.asarray(heat.resize((256, 256), Image.Resampling.BICUBIC)).clip(0)
    level = np.sqrt(fine / max(fine.max(), 1e-9))
    colours = colormaps["plasma"](level, bytes=True)
    colours[..., 3] = np.interp(level, (0.05, 0.5), (0, 200))
    return data_url(as_png(colours), "png")
