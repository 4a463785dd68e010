"""A report's content from the folder of a survey."""

import csv
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from passerby.arrays import Pixels
from passerby.errors import InputError, UsageError
from passerby.media.images import read_image
from passerby.media.sources import Source
from passerby.report.audit import audited
from passerby.report.content import Camera, Content, Series
from passerby.survey.backup import CROSSINGS, OWN_FILES
from passerby.survey.start_times import parse_zone
from passerby.survey.survey import FORMAT
from passerby.video.count_logs import name_cell
from passerby.video.intervals import shapes_of
from passerby.video.movement import Crossing, Summary
from passerby.video.scene import Scene
from passerby.video.streaming import as_sources

_COLUMNS = "seconds_observed", "in", "out", "peak_occupancy", "mean_dwell"


def from_survey(folder: Path, audit: int = 0, footage: Path | None = None, blur: bool = False) -> Content:
    """`footage` is where the recordings are now, if they have moved."""
    if not (folder / OWN_FILES["record"]).is_file():
        raise UsageError(f"{folder}: holds no survey. Name the --out-dir of a count by the clock.")
    try:
        return _read(folder, audit, footage, blur)
    except (OSError, ValueError, KeyError, TypeError, IndexError) as error:
        if isinstance(error, InputError | UsageError):
            raise
        raise InputError(
            f"{folder}: a file of the survey is missing, or was changed, as by a spreadsheet ({error}). "
            "Run the count again, which writes them anew."
        ) from None


def _read(folder: Path, audit: int, footage: Path | None, blur: bool) -> Content:
    files = {key: folder / name for key, name in OWN_FILES.items()}
    record, rows = json.loads(files["record"].read_bytes()), _rows(files["counts"])
    if record["format"] > FORMAT:
        raise InputError(
            f"{folder}: survey format {record['format']} is newer than {FORMAT}. Upgrade passerby."
        )
    scene, model = Scene(**record["scene"]), record["model"]
    movement = (
        Summary.model_validate_json(files["movement"].read_bytes()) if files["movement"].exists() else None
    )
    times = [*dict.fromkeys(row["start"] for row in rows), rows[-1]["end"]]
    series = []
    for kind, name in shapes_of(scene):
        own = [row for row in rows if (row["kind"], row["name"]) == (kind, name_cell(name))]
        table = np.array([[row[key] or "nan" for key in _COLUMNS] for row in own], float).reshape(
            len(times) - 1, 5
        )
        series.append(
            Series(kind, name, table, movement.dwells.get(name, {}) if movement and kind == "zone" else {})
        )
    setup = {
        "model": Path(model["name"]).name,
        "model's SHA-256": model["sha256"],
        "adapted to": model["adapted"],
    }
    camera = Camera(
        folder.resolve().name,
        scene,
        series,
        [
            setup
            | record["settings"]
            | {"people counted by their": scene.anchor, "passerby": record["version"]}
        ],
        read_image(files["view"]) if files["view"].exists() else None,
        movement,
        _audit(folder, record["settings"], scene, audit, footage, blur) if audit else (),
    )
    failures = [f"{len(record['failures'])} of the recordings could not be read whole, or were left out."]
    return Content(
        camera.name,
        [datetime.fromisoformat(own).timestamp() for own in times],
        parse_zone(record["clock"]["timezone"]),
        [camera],
        record["totals"].get("warnings", []) + failures * bool(record["failures"]),
        list(_tallies(files["comparison"], scene)) if "comparison" in record else (),
        record.get("comparison", {}),
    )


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _tallies(path: Path, scene: Scene) -> Iterator[dict[str, str]]:
    lines = {name_cell(line.name): line for line in scene.lines}
    for row in _rows(path):
        line = lines[row["name"]]
        yield row | {"name": line.name, "direction": line.direction_names[row["direction"] == "out"]}


def _audit(
    folder: Path, settings: dict[str, Any], scene: Scene, count: int, footage: Path | None, blur: bool
) -> list[tuple[Crossing, Pixels | None]]:
    if not (folder / CROSSINGS).exists():
        raise UsageError(
            f"{folder}: keeps no crossings to audit. Run the count again, and report before `passerby clean`."
        )
    moved = as_sources(footage) if footage else []

    def source_of(crossing: Crossing) -> Source:
        path = Path(crossing.source)
        alike = [own for own in moved if path.parts[-len(own.short_path.parts) :] == own.short_path.parts]
        if not alike and not path.exists():
            raise UsageError(f"{path}: is not there. Say where the recordings are now, with --footage DIR.")
        return (alike or as_sources(path))[0].corrected(settings.get("rotate", 0), settings.get("source_fps"))

    return audited(
        list(map(Crossing._make, json.loads((folder / CROSSINGS).read_bytes()))),
        count,
        scene,
        source_of,
        blur,
    )
