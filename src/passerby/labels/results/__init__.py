"""Saving and reading detections, in the format that a file's extension names."""

import logging
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from passerby.errors import InputError, UsageError
from passerby.labels.results.coco import CocoWriter, read_coco
from passerby.labels.results.jsonl import JsonLinesWriter, read_json_lines
from passerby.labels.results.mot import MotWriter, read_mot
from passerby.labels.results.result import Result, Writer, as_saved
from passerby.labels.results.table import CsvWriter, read_csv
from passerby.labels.results.torn import without_torn_line
from passerby.labels.spreadsheet import refuse_workbook
from passerby.text import limits
from passerby.text.outputs import open_outputs

__all__ = ["Result", "Writer", "as_saved", "check_format", "open_results", "read_results", "writer_for"]

_WRITERS: dict[str, type[Writer]] = {
    ".jsonl": JsonLinesWriter,
    ".csv": CsvWriter,
    ".json": CocoWriter,
    ".txt": MotWriter,
}


def _extension(path: Path) -> str:
    if path.suffix.lower() not in _WRITERS:
        raise UsageError(
            f"{path}: the extension names no result format. "
            "Use .jsonl (JSON Lines), .csv, .json (COCO results) or .txt (MOT)."
        )
    return path.suffix.lower()


def writer_for(path: Path) -> type[Writer]:
    return _WRITERS[_extension(path)]


def check_format(path: Path | None, sequences: int) -> None:
    """Raise UsageError unless the file can hold this many sequences. A photo counts as a sequence."""
    if path is not None and _extension(path) == ".txt" and sequences != 1:
        raise UsageError(
            f"{path}: a MOT file has no file names, so it holds exactly one video or sequence. "
            "Use .jsonl, .csv or .json for these inputs."
        )


@contextmanager
def open_results(path: str | os.PathLike[str] | None, keep: bool = False) -> Iterator[Writer]:
    """A writer of results; None is JSON Lines on standard output. The file is valid after every write.

    With `keep`, a file that is already there is kept under another name.
    """
    if path is None:
        yield JsonLinesWriter(sys.stdout)
        return
    path = Path(path)
    writer = writer_for(path)
    with open_outputs({path: ""}, keep) as files:
        yield writer(files[path])


def read_results(path: str | os.PathLike[str], person_ids: Collection[str] = ()) -> list[Result]:
    """The results in a file. Only JSON Lines records the frames with nobody in them.

    `person_ids` are the categories to keep from COCO results that have several; by default COCO's own.
    """
    path = Path(path)
    refuse_workbook(path)
    extension = _extension(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if (content := without_torn_line(path, extension)) is None:
        results = _read(path, extension, person_ids)
    else:
        with TemporaryDirectory() as folder:
            (whole := Path(folder, f"whole{extension}")).write_bytes(content)
            try:
                results = _read(whole, extension, person_ids)
            except InputError as error:
                raise InputError(str(error).replace(str(whole), str(path))) from None
        logging.getLogger("passerby").warning(f"{path}: its last line is cut short, so it is left out.")
    _check_extent(path, results)
    return results


def _read(path: Path, extension: str, person_ids: Collection[str]) -> list[Result]:
    if extension == ".json":
        return read_coco(path, person_ids or ["1"])
    return {".jsonl": read_json_lines, ".csv": read_csv, ".txt": read_mot}[extension](path)


def _check_extent(path: Path, results: list[Result]) -> None:
    boxes: Counter[tuple[str, int, int | None]] = Counter()
    times = defaultdict(list)
    for result in results:
        boxes[result.source, result.frame, result.image_id] += len(result.people)
        if result.time is not None:
            times[result.source].append(result.time)
    for (source, frame, image_id), count in boxes.most_common(1):
        image = f"image {image_id}" if image_id is not None else f"{source} frame {frame}".strip()
        fix = "Keep only the most confident."
        limits.check_limit(path, count, limits.DETECTIONS_AN_IMAGE, f"boxes in {image}", fix)
    for source, own in times.items():
        if max(own) - min(own) > limits.SECONDS:
            raise InputError(
                f"{path}: the times of {source} run from {min(own):g} to {max(own):g}, over the limit of "
                f"{limits.SECONDS:,} apart. Give them in seconds."
            )
