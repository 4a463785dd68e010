"""The figures of several detectors side by side, as a table or as JSON."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from passerby.evaluation.matching import Protocol
from passerby.evaluation.metrics import Curve


def figures(curve: Curve, threshold: float) -> dict[str, float]:
    """The measures in percent, as papers give them; `fppi` and the two counts are plain numbers."""
    point = curve.at(threshold)
    return {
        "lamr": 100 * curve.lamr,
        "ap": 100 * curve.average_precision,
        "best_f1": 100 * curve.best_f1,
        "dr": 100 * point.detection_rate,
        "fdr": 100 * point.false_detection_rate,
        "fppi": point.fppi,
        "f1": 100 * point.f1,
        "hits": point.hits,
        "false_alarms": point.false_alarms,
    }


def as_json(name: str, curves: Mapping[str, Curve], threshold: float, protocol: Protocol) -> dict[str, Any]:
    counts = next(iter(curves.values()))
    return {
        "data": name,
        "frames": counts.frames,
        "people": counts.people,
        "ignored_labels": counts.ignored_labels,
        "protocol": asdict(protocol),
        "threshold": threshold,
        "results": [{"name": detector, **figures(curve, threshold)} for detector, curve in curves.items()],
    }


def as_table(curves: Mapping[str, Curve], threshold: float) -> Table:
    columns = {"lamr": "LAMR %", "ap": "AP %", "best_f1": "best F1 %", "dr": "DR %", "fdr": "FDR %"}
    columns["fppi"] = "FP/frame"
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.caption = f"DR, FDR and FP/frame are at threshold {threshold:g}."
    table.caption_justify = "left"
    table.add_column("detector", overflow="fold")
    for heading in columns.values():
        table.add_column(heading, justify="right", no_wrap=True)
    for name, curve in curves.items():
        measured = figures(curve, threshold)
        table.add_row(Text(name), *(f"{measured[key]:.{3 if key == 'fppi' else 2}f}" for key in columns))
    return table
