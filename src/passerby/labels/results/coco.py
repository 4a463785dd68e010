"""COCO results: one JSON list with an entry a person."""

import json
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any, TextIO

from passerby.errors import InputError
from passerby.labels.notes import some
from passerby.labels.results.coco_ids import CocoIds
from passerby.labels.results.result import (
    BOX_DECIMALS,
    Key,
    Result,
    Writer,
    as_saved,
    corners,
    detection_row,
    frame_and_time,
    parsing,
    result_from,
    saved_ids,
)
from passerby.text import limits
from passerby.text.documents import read_json
from passerby.text.numbers import id_text

_END = "\n]\n"


class CocoWriter(Writer):
    """Entries also get their source and frame: an image_id means nothing without a label file."""

    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._ids = CocoIds()
        self._separator = "\n"
        self._put("[" + _END)

    def write(self, result: Result) -> None:
        people = as_saved(result.people)
        boxes = people.xywh.round(BOX_DECIMALS).tolist()
        ids = self._ids.next(result.source)
        image_id = ids.image if result.image_id is None else result.image_id
        where = {"source": result.source, "frame": result.frame, "time": result.time}
        entries = [
            json.dumps(
                {"image_id": image_id, "category_id": ids.category, "bbox": box, "score": score, **where}
                | ({} if track is None else {"track_id": track})
            )
            for box, score, track in zip(boxes, people.confidence.tolist(), saved_ids(people), strict=True)
        ]
        if entries:
            # Writing over the closing bracket keeps the file valid even if the process is killed.
            self._file.seek(self._file.tell() - len(_END))
            self._put(self._separator + ",\n".join(entries) + _END)
            self._separator = ",\n"


def read_coco(path: Path, person_ids: Collection[str]) -> list[Result]:
    entries = read_json(path)
    if not isinstance(entries, list):
        raise InputError(f"{path}: COCO results are a list of detections. Is this a label file?")
    limits.check_limit(path, len(entries), limits.ROWS, "entries", "Split it.")
    found = []
    for number, entry in enumerate(entries, start=1):
        with parsing(path, f"entry {number}", "image_id, bbox and score"):
            left, top, width, height = map(float, entry["bbox"])
            row = detection_row(corners(left, top, width, height), entry["score"], entry.get("track_id"))
            is_ours = (
                "source" in entry and "frame" in entry
            )  # all people, whatever each label file calls them
            found.append((None if is_ours else id_text(entry.get("category_id")), _key(entry), row))
    categories = {category for category, _, _ in found if category is not None}
    wanted = categories & set(person_ids) if len(categories) > 1 else categories
    if categories and not wanted:
        raise InputError(
            f"{path}: has the categories {some(sorted(categories))}, but a person is "
            f"{some(list(person_ids))}. Keep only the people in it."
        )
    rows = defaultdict(list)
    for category, key, row in found:
        if category is None or category in wanted:
            rows[key].append(row)
    return [result_from(key, own) for key, own in rows.items()]


def _key(entry: Any) -> Key:
    image_id = id_text(entry["image_id"])
    return Key(
        str(entry.get("source") or entry.get("file_name") or ("" if image_id.isdecimal() else image_id)),
        *frame_and_time(entry.get("frame"), entry.get("time")),
        int(image_id) if image_id.isdecimal() else None,
    )
