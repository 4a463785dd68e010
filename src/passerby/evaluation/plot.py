"""Miss rate against false positives per image, on the log-log axes of the pedestrian literature."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from passerby.errors import UsageError
from passerby.evaluation.metrics import LAMR_FPPI, Curve
from passerby.labels.folder import is_image
from passerby.media.contact_sheet import SIGNATURE

PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")

_FPPI_RANGE = (1e-3, 1e1)
_MISS_TICKS = (0.5, 1, 2, 5, 10, 20, 30, 50, 70, 100)
_LINE_STYLES = ("-", "--", "-.", ":")


def check_plot_path(path: Path) -> None:
    """Raise UsageError if a plot evidently cannot go there."""
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise UsageError(f"{path}: a plot is saved as one of {', '.join(PLOT_SUFFIXES)}.")
    if path.is_dir() or any(parent.is_file() for parent in path.parents):
        raise UsageError(f"{path}: is not a place for a file. Choose another.")


def is_plot(path: Path) -> bool:
    """Whether an existing file may be an earlier plot or contact sheet, and is surely not a photo."""
    if not is_image(path):
        return True
    with path.open("rb") as file:
        head = file.read(1024)
    return b"Matplotlib" in head or SIGNATURE.encode() in head  # both sign their PNG files


def plot_curves(curves: Mapping[str, Curve], path: Path, title: str = "") -> None:
    """Save the curves in one picture, best first in the legend."""
    from matplotlib.figure import Figure  # slow to import, and needs no display

    check_plot_path(path)
    figure = Figure(figsize=(7, 5), dpi=150, layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log", xlim=_FPPI_RANGE)
    axes.axvspan(LAMR_FPPI[0], LAMR_FPPI[-1], color="0.95", zorder=0)

    least_miss = min(100 * (1 - curve.detection_rate_at(_FPPI_RANGE[1])) for curve in curves.values())
    lowest = max((tick for tick in _MISS_TICKS if tick < min(least_miss, 20)), default=_MISS_TICKS[0])
    for rank, (name, curve) in enumerate(sorted(curves.items(), key=lambda item: item[1].lamr)):
        # Log axes have no zero. The last miss rate holds from where the detections run out.
        fppi = np.append(np.maximum(curve.fppi, _FPPI_RANGE[0] / 10), max(_FPPI_RANGE[1], curve.fppi[-1]))
        miss = np.maximum(100 * (1 - np.append(curve.recall, curve.recall[-1])), lowest)
        style = _LINE_STYLES[rank % len(_LINE_STYLES)]
        axes.step(
            fppi, miss, where="post", linestyle=style, label=f"{100 * curve.lamr:.1f} %  {_plain(name)}"
        )

    ticks = [tick for tick in _MISS_TICKS if tick >= lowest]
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_yticks([], minor=True)
    axes.set_ylim(lowest / 1.05, 105)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="False positives per image", ylabel="Miss rate (%)", title=_plain(title))
    axes.grid(color="0.85", linewidth=0.6)
    axes.legend(title="Log-average miss rate (shaded range)", alignment="left", loc="best")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error


def _plain(text: str) -> str:
    """Matplotlib reads what lies between two dollar signs as a formula."""
    return text.replace("$", r"\$")
