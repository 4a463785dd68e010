"""Telling which labelled image each saved result is of.

A result names its source as it was typed, from a working folder that the file does not record.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from passerby.boxes import Detections
from passerby.errors import InputError
from passerby.labels.dataset import Sample
from passerby.labels.notes import Notes, some
from passerby.labels.results import Result
from passerby.text.reading import path_parts


def pair_results(
    samples: Sequence[Sample], results: Sequence[Result], file: Path
) -> tuple[list[Detections], list[str]]:
    """Each sample's detections, and notes on what `file` lacks or has to spare."""
    if not results:
        raise InputError(
            f"{file}: holds no detections. Save them with --threshold 0 to keep every candidate."
        )
    notes = Notes()
    if all(not result.source and result.image_id is not None for result in results):
        rows = _rows_by_image_id(samples, results, file)
    else:
        rows = _rows_by_source(samples, results, file, notes)
    paired: dict[int, Result] = {}
    strays: dict[str, None] = {}
    for row, result in zip(rows, results, strict=True):
        if row is None:
            strays[_name(result)] = None
        elif row in paired:
            raise InputError(
                f"{file}: {_name(paired[row])} and {_name(result)} both match frame {samples[row].frame} of "
                f"{samples[row].source}. Keep one result for each image or frame."
            )
        else:
            paired[row] = result
    if not paired:
        raise InputError(
            f"{file}: none of its results ({some(list(strays), 2)}) is of a labelled image or sequence "
            f"(such as {samples[0].source}). Detect on this data set's own files."
        )
    for name in strays:
        notes.count("Results left out for having no labels", name)
    for row, sample in enumerate(samples):
        if row not in paired:
            name = f"{sample.source} frame {sample.frame}" if sample.sequence else sample.source
            notes.count("Images or frames with no result, counted as nobody found", name)
    return [
        paired[row].people if row in paired else Detections() for row in range(len(samples))
    ], notes.lines()


def _name(result: Result) -> str:
    return result.source or (
        "an unnamed sequence" if result.image_id is None else f"image_id {result.image_id}"
    )


def _rows_by_image_id(samples: Sequence[Sample], results: Sequence[Result], file: Path) -> list[int | None]:
    rows = {sample.image_id: row for row, sample in enumerate(samples) if sample.image_id is not None}
    if len(rows) < sum(sample.image_id is not None for sample in samples):
        raise InputError(f"{file}: its image ids occur in several label files. Name the one to evaluate on.")
    return [None if result.image_id is None else rows.get(result.image_id) for result in results]


def _rows_by_source(
    samples: Sequence[Sample], results: Sequence[Result], file: Path, notes: Notes
) -> list[int | None]:
    places = _Places(samples)
    sources = dict.fromkeys(result.source for result in results)
    matched = places.match(sources, file)
    if not matched and (matched := places.match_moved(sources)):
        notes.remark(f"Matched by name only: {next(iter(matched))} is not a path into this data set.")
    for source, options in matched.items():
        if len(options) > 1:
            raise InputError(
                f"{file}: {source or 'its unnamed sequence'} could be any of "
                f"{some(sorted(map(str, options)))}. Evaluate on one, or detect from their common folder."
            )
    rows: list[int | None] = []
    for result in results:
        if result.source not in matched:
            rows.append(None)
            continue
        (place,) = matched[result.source]
        frames = places.rows[place]
        if result.frame not in frames and result.frame > max(frames):
            raise InputError(
                f"{file}: has results for frame {result.frame}, but {place} ends at frame {max(frames)}. "
                "They seem to be of other footage."
            )
        rows.append(frames.get(result.frame))
    return rows


class _Places:
    """The paths that a result may name: a photo, a frame's own file, a sequence, or the folder around it."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.rows: defaultdict[Path, dict[int, int]] = defaultdict(dict)
        """For each place, the row in `samples` of each of its frames."""
        self._by_source: dict[tuple[str, ...], Path] = {}
        for row, sample in enumerate(samples):
            if not sample.in_video:
                self.rows[sample.path][0] = row
            if sample.sequence:
                self.rows[sample.sequence][sample.frame] = row
                self.rows[sample.sequence.parent][sample.frame] = row
            self._by_source[path_parts(sample.source)] = sample.sequence or sample.path
        self._by_real_path: defaultdict[Path, set[Path]] = defaultdict(set)
        self._by_ending: defaultdict[tuple[str, ...], set[Path]] = defaultdict(set)
        for place in self.rows:
            real = place.resolve()
            self._by_real_path[real].add(place)
            for parts in {path_parts(place.absolute()), path_parts(real)}:
                for start in range(len(parts)):
                    self._by_ending[parts[start:]].add(place)
        # A MOT file names no source, and "." names none that can be told from elsewhere.
        self._by_ending[()] = set(self._by_source.values())

    def match(self, sources: Collection[str], file: Path) -> dict[str, set[Path]]:
        """The places that each source may mean, by whichever reading of the file explains the most of it."""
        readings = [{source: self._named(path_parts(source)) for source in sources}]
        for folder in (Path(), file.parent):
            readings.append({source: self._seen_from(folder, source) for source in sources})
        readings.append({source: self._by_ending.get(_tidy(source), set()) for source in sources})

        def places_settled(reading: dict[str, set[Path]]) -> tuple[int, bool]:
            settled = {place for options in reading.values() if len(options) == 1 for place in options}
            return len(settled), any(reading.values())

        return {source: options for source, options in max(readings, key=places_settled).items() if options}

    def match_moved(self, sources: Collection[str]) -> dict[str, set[Path]]:
        """Sources that end in a sample's own name, as they do when they were saved from a copy elsewhere."""
        matched = {}
        for source in sources:
            parts = _tidy(source)
            options = next(filter(None, (self._named(parts[start:]) for start in range(len(parts)))), set())
            if options and not any(_is_another(Path(source), place) for place in options):
                matched[source] = options
        return matched

    def _named(self, parts: tuple[str, ...]) -> set[Path]:
        return {self._by_source[parts]} if parts in self._by_source else set()

    def _seen_from(self, folder: Path, source: str) -> set[Path]:
        if not source or not os.path.exists(path := folder / source):  # noqa: PTH110 (never raises)
            return set()
        return {path.absolute()} & self.rows.keys() or self._by_real_path.get(path.resolve(), set())


def _tidy(source: str) -> tuple[str, ...]:
    return path_parts(os.path.normpath(source.replace("\\", "/")))


def _is_another(source: Path, place: Path) -> bool:
    """Whether the source is there to be seen, and plainly no copy of the place."""

    def sizes(path: Path) -> list[int]:
        return sorted(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))

    try:
        return sizes(source) != sizes(place)
    except (OSError, ValueError):
        return False
