"""The counts of footage that has since gone. Recorders delete their oldest files as a matter of course."""

import json
import logging
import shutil
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from passerby.atomic_write import atomic_write
from passerby.video.intervals import GAP

OWN_FILES = {
    "counts": "counts.csv",
    "chart": "chart.png",
    "record": "survey.json",
    "comparison": "comparison.csv",
    "view": "view.jpg",
    "movement": "movement.json",
}
SIGHTINGS = "sightings"
CROSSINGS = f"{SIGHTINGS}/crossings.json"

_log = logging.getLogger("passerby")


def back_up(record: Path, spans: Sequence[tuple[float, float]]) -> None:
    """Copy the survey that is there into a folder of its own, if it observed any time outside `spans`."""
    try:
        observed = json.loads(record.read_bytes())["observed"]
        before = [[datetime.fromisoformat(edge).timestamp() for edge in span] for span in observed]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return
    if all(any(low - GAP < start and end < high + GAP for low, high in spans) for start, end in before):
        return
    folder = next(path for n in count(1) if not (path := record.with_name(f"earlier-{n}")).exists())
    folder.mkdir()
    for path in filter(Path.exists, map(record.with_name, OWN_FILES.values())):
        with atomic_write(folder / path.name) as temporary:
            shutil.copyfile(path, temporary)
    _log.info(f"The last survey here observed times that this one does not, so it is kept in {folder}.")
