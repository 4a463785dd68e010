"""Detecting in a labelled data set just as `detect` would in its files."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from passerby.batch.scanning import Settings, scan
from passerby.boxes import Detections
from passerby.errors import InputError
from passerby.labels import Sample
from passerby.labels.results import as_saved
from passerby.media.search import find_sources
from passerby.media.sources import Photo, Source

if TYPE_CHECKING:
    from passerby.detection.detector import Detector


def detect_samples(
    detector: "Detector", samples: Sequence[Sample], settings: Settings
) -> Iterator[Detections]:
    """Each sample's people. A sequence runs from its start, with its own timestamps."""
    for sequence, run in groupby(samples, lambda sample: sample.sequence):
        own = list(run)
        sources = [_source(sequence)] if sequence else [Photo(s.path, Path(s.path.name)) for s in own]
        with closing(scan(detector, sources, {}, settings)) as outcomes:
            for sample in own:
                outcome = next((o for o in outcomes if not o.result or o.result.frame == sample.frame), None)
                if outcome is None or outcome.result is None:
                    raise InputError(
                        outcome.failure if outcome else f"{sample.path}: ends before its labels do."
                    )
                yield as_saved(outcome.result.people)


def _source(sequence: Path) -> Source:
    sources, errors = find_sources([sequence.parent if sequence.is_dir() else sequence])
    if len(sources) != 1 or not sources[0].is_sequence:
        raise errors[0] if errors else InputError(f"{sequence}: cannot be read as one sequence.")
    return sources[0]
