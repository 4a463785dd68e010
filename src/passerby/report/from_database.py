"""A report's content from the database of `watch`, which holds no pictures and no places."""

import json
import sqlite3
from pathlib import Path

import numpy as np

from passerby.database.file import meta
from passerby.database.reading import Table, setups
from passerby.report.content import OBSERVED, Camera, Content, Series
from passerby.video.scene import Scene


def from_database(title: str, database: sqlite3.Connection, counts: Table) -> Content:
    span, cameras = (counts.edges[0], counts.edges[-1]), []
    in_force = setups(database, *span)
    for name in dict.fromkeys(shape.camera for shape in counts.shapes):
        facts = (
            {
                "model": Path(own.model).name,
                "model's SHA-256": own.model_sha256,
                **json.loads(own.settings),
                "passerby": own.version,
            }
            for own in in_force
            if own.camera == name
        )
        series = [
            _series(database, counts, column)
            for column, shape in enumerate(counts.shapes)
            if shape.camera == name
        ]
        cameras.append(
            Camera(
                name,
                counts.scenes.get(name, Scene()),
                series,
                list({str(own): own for own in facts}.values()),
            )
        )
    warnings = [
        f"The lines or zones of {own.name} were changed during this time. The latest are shown."
        for own in cameras
        if len({setup.scene for setup in in_force if setup.camera == own.name}) > 1
    ]
    if meta(database).get("rolled_up_until", 0) > span[0] and any(
        own.kind == "zone" for own in counts.shapes
    ):
        warnings.append(
            "The lengths of single visits are no longer stored for all of this time. Their mean is."
        )
    return Content(title, counts.edges, counts.zone, cameras, warnings)


def _series(database: sqlite3.Connection, counts: Table, column: int) -> Series:
    shape, sums = counts.shapes[column], counts.sums[:, column]
    milliseconds, came, went, peak, dwell, timed = sums.T
    rows = np.column_stack(
        [milliseconds / 1000, came, went, peak, dwell / 1000 / np.where(timed, timed, np.nan)]
    )
    rows[~sums.any(axis=1), OBSERVED + 1 :] = np.nan
    query = (
        "SELECT CAST(dwell AS INTEGER), count(*) FROM named_events WHERE camera = ? AND kind = ? "
        "AND name = ? AND time >= ? AND time < ? AND dwell NOTNULL GROUP BY 1"
    )
    dwells = (
        database.execute(query, (*shape, counts.edges[0], counts.edges[-1])) if shape.kind == "zone" else ()
    )
    return Series(shape.kind, shape.name, rows, dict(dwells))
