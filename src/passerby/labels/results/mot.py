"""MOTChallenge results: one row a person, for one sequence, with frames and pixels counted from 1."""

from collections import defaultdict
from pathlib import Path
from typing import TextIO

from passerby.errors import UsageError
from passerby.labels.mot_rows import read_mot_rows
from passerby.labels.results.result import (
    UNTRACKED,
    Key,
    Result,
    Writer,
    as_saved,
    corners,
    detection_row,
    parsing,
    result_from,
)


class MotWriter(Writer):
    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._source: str | None = None

    def write(self, result: Result) -> None:
        if self._source not in (None, result.source):
            raise UsageError(
                f"{self._file.name}: a MOT file holds one sequence, so {result.source} cannot follow "
                f"{self._source}. Use .jsonl, .csv or .json."
            )
        self._source = result.source
        people = as_saved(result.people)
        ids = [UNTRACKED] * len(people) if people.tracker_id is None else people.tracker_id.tolist()
        rows = [
            f"{result.frame + 1},{track},{x + 1:.2f},{y + 1:.2f},{width:.2f},{height:.2f},"
            f"{score!r},-1,-1,-1\n"
            for (x, y, width, height), score, track in zip(
                people.xywh.tolist(), people.confidence.tolist(), ids, strict=True
            )
        ]
        self._put("".join(rows))


def read_mot(path: Path) -> list[Result]:
    rows = defaultdict(list)
    for number, frame, fields in read_mot_rows(path):
        with parsing(path, f"line {number}", "frame, id, left, top, width, height, confidence"):
            if len(fields) < 7:
                raise ValueError(f"it has only {len(fields)} columns")
            track, left, top, width, height, confidence = fields[1:7]
            box = corners(left - 1, top - 1, width, height)
            rows[frame].append(detection_row(box, confidence, track))
    return [result_from(Key("", frame), rows[frame]) for frame in sorted(rows)]
