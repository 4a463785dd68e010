"""How much text is read. Each limit admits the largest real data that we know of."""

from pathlib import Path

from passerby.errors import InputError

DATA_BYTES = 600_000_000
"""Labels or results for a whole data set. COCO train2017's are 470 MB."""
IMAGE_LABEL_BYTES = 10_000_000
"""One image's labels."""
TALLY_BYTES = 50_000_000
TALLY_ROWS = 500_000
"""Tallies may be a filled-in copy of a long survey's counts."""
SETTINGS_BYTES = 250_000
"""A recipe, scene file or data.yaml. Their parsers are slow."""
SEQINFO_BYTES = 10_000
ROWS = 5_000_000
"""An hour of 40 people at 30 frames a second is 4.3 million."""
LINE_CHARACTERS = 2_000_000
JSON_CONTAINERS = 15_000_000
"""An empty list takes 3 bytes in a file and 64 in memory, so size alone is no bound."""
VALUES = 100_000
"""In one TOML, YAML or XML file; also the lines of one image's labels."""
NESTING = 32
FRAMES = 1_000_000_000
"""A year at 30 frames a second."""
SECONDS = 40_000_000
"""From a sequence's first time to its last: over a year. A count writes every interval between."""
PIXELS = 1e9
"""A box's edge. Far larger ones would overflow its area."""
LABELS_AN_IMAGE = 2_000
DETECTIONS_AN_IMAGE = 10_000
"""Matching compares every detection with every label, so the two together bound its memory."""


def check_limit(path: Path, found: int, limit: int, what: str, fix: str) -> None:
    if found > limit:
        raise InputError(f"{path}: has {found:,} {what}, and the limit is {limit:,}. {fix}")


def check_labels(path: Path, found: int, image: str) -> None:
    check_limit(
        path, found, LABELS_AN_IMAGE, f"boxes in {image}", "Cut the image into tiles, or leave it out."
    )
