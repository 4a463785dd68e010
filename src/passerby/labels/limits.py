"""How much text is read. Each limit admits the largest real data that we know of; see docs/labels.md."""

from pathlib import Path

from passerby.errors import InputError

DATA_BYTES = 600_000_000
"""Labels or results for a whole data set. COCO train2017's are 470 MB."""
SHEET_BYTES = 10_000_000
"""Manual tallies, or one image's labels."""
SETTINGS_BYTES = 250_000
"""A recipe, scene file, data.yaml or seqinfo.ini. Their parsers are slow."""
ROWS = 5_000_000
"""An hour of 40 people at 30 frames a second is 4.3 million."""
LINE_CHARACTERS = 2_000_000
NESTING = 32
FRAMES = 100_000_000
"""Over a month at 30 frames a second."""
LABELS_AN_IMAGE = 2_000
DETECTIONS_AN_IMAGE = 10_000
"""Matching compares every detection with every label, so the two together bound its memory."""


def check_limit(path: Path, found: int, limit: int, what: str, fix: str) -> None:
    if found > limit:
        raise InputError(f"{path}: has {found:,} {what}, and the limit is {limit:,}. {fix}")
