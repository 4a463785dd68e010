"""JSON Lines results: one line for every image or frame, even with nobody in it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from passerby.labels.results.result import (
    Fault,
    Key,
    Result,
    Writer,
    as_saved,
    detection_row,
    frame_and_time,
    parsing,
    result_from,
)
from passerby.text import limits
from passerby.text.reading import read_lines


class _Notes(BaseModel, allow_inf_nan=False):
    """What a tracked frame says of itself, where that is not the usual."""

    pixel_aspect: float = Field(default=1, ge=0.1, le=10)
    shift: tuple[float, float] = (0, 0)
    fault: Fault | None = None
    checks: dict[str, Annotated[float, Field(ge=0, le=1e9)]] = {}


_USUAL = dict(_Notes())


class JsonLinesWriter(Writer):
    def write(self, result: Result) -> None:
        people = as_saved(result.people)
        detections = [
            {"box": box, "confidence": confidence}
            for box, confidence in zip(people.xyxy.tolist(), people.confidence.tolist(), strict=True)
        ]
        line: dict[str, Any] = {"source": result.source, "frame": result.frame, "time": result.time}
        if people.tracker_id is not None:
            for detection, tracker_id in zip(detections, people.tracker_id.tolist(), strict=True):
                detection["id"] = tracker_id
            if result.size:
                line["size"] = result.size
            line |= {name: own for name, usual in _USUAL.items() if (own := getattr(result, name)) != usual}
        self._put(json.dumps({**line, "detections": detections}) + "\n")


def read_json_lines(path: Path) -> list[Result]:
    results = []
    for number, line in read_lines(path):
        with parsing(
            path, f"line {number}", "source, frame and detections, each with a box and a confidence"
        ):
            record = json.loads(line)
            key = Key(
                str(record["source"]),
                *frame_and_time(record.get("frame"), record.get("time")),
                size=_size(record.get("size")),
            )
            rows = [
                detection_row(each["box"], each["confidence"], each.get("id"))
                for each in record["detections"]
            ]
            notes = _Notes(**{name: record[name] for name in _USUAL if name in record})
        results.append(replace(result_from(key, rows), **dict(notes)))
    return results


def _size(size: Any) -> tuple[int, int] | None:
    if size is None:
        return None
    width, height = map(int, size)
    if min(width, height) < 1 or max(width, height) > limits.PIXELS:
        raise ValueError("a size is a width and a height above 0")
    return width, height
