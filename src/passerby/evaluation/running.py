"""Running a detector over a labelled data set, just as `detect` would over its files."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from passerby.boxes import Detections
from passerby.detection.detector import Detector
from passerby.detection.models import DetectorLike, as_detector
from passerby.errors import InputError
from passerby.labels.dataset import Sample, read_pixels
from passerby.labels.results import as_saved
from passerby.media.search import find_sources
from passerby.media.sources import Photo, Relay, Source
from passerby.media.video import Frame
from passerby.video.settings import Motion, Settings
from passerby.video.streaming import stream_sources


def detect_dataset(
    detector: DetectorLike,
    samples: Sequence[Sample],
    min_height: float | None = None,
    max_height: float | None = None,
    *,
    motion: Motion = "auto",
    track: bool = False,
    threshold: float = 0.5,
    threads: int | None = None,
) -> list[Detections]:
    """Every candidate in each sample, as `passerby evaluate` finds them and as a result file holds them.

    `threshold` matters only with `track`, where it decides which boxes start a track.
    """
    settings = Settings(min_height, max_height, threshold, threads, motion, track)
    return list(detect_samples(as_detector(detector), samples, settings))


def detect_samples(detector: Detector, samples: Sequence[Sample], settings: Settings) -> Iterator[Detections]:
    """`detect_dataset`, a sample at a time."""
    untracked = replace(settings, threshold=0, track=False)
    for sequence, run in groupby(samples, lambda sample: sample.sequence):
        own = list(run)
        if sequence and (settings.track or settings.motion != "off"):
            yield from _in_sequence(detector, sequence, own, settings if settings.track else untracked)
        else:  # only the labelled frames need searching
            frames = (Frame(pixels, 0, None) for pixels in read_pixels(own))
            photos = [Photo(sample.path, Path(sample.path.name)) for sample in own]
            sources: Sequence[Source] = [Relay.of(str(sequence), frames)] if sequence else photos
            yield from (as_saved(frame.people) for frame in stream_sources(sources, detector, untracked))


def _in_sequence(
    detector: Detector, sequence: Path, samples: Sequence[Sample], settings: Settings
) -> Iterator[Detections]:
    """It runs from its start, with its own timestamps."""
    wanted, found = {sample.frame for sample in samples}, dict[int, Detections]()
    with closing(stream_sources([_source(sequence)], detector, settings)) as frames:
        for sample in samples:
            while sample.frame not in found:
                if (frame := next(frames, None)) is None:
                    raise InputError(f"{sample.path}: ends before its labels do.")
                if frame.index in wanted:
                    found[frame.index] = as_saved(frame.people)
            yield found[sample.frame]


def _source(sequence: Path) -> Source:
    sources, errors = find_sources([sequence.parent if sequence.is_dir() else sequence])
    if len(sources) != 1 or not sources[0].is_sequence:
        raise errors[0] if errors else InputError(f"{sequence}: cannot be read as one sequence.")
    return sources[0]
