"""JSON Lines results: one line for every image or frame, even with nobody in it."""

import json
from pathlib import Path

from passerby.labels.results.result import Key, Result, Writer, as_saved, detection_row, parsing, result_from
from passerby.labels.text import read_lines


class JsonLinesWriter(Writer):
    def write(self, result: Result) -> None:
        people = as_saved(result.people)
        detections = [
            {"box": box, "confidence": confidence}
            for box, confidence in zip(people.xyxy.tolist(), people.confidence.tolist(), strict=True)
        ]
        line = {"source": result.source, "frame": result.frame, "time": result.time, "detections": detections}
        self._put(json.dumps(line) + "\n")


def read_json_lines(path: Path) -> list[Result]:
    results = []
    for number, line in read_lines(path):
        with parsing(
            path, f"line {number}", "source, frame and detections, each with a box and a confidence"
        ):
            record = json.loads(line)
            time = record.get("time")
            key = Key(
                str(record["source"]), int(record.get("frame") or 0), None if time is None else float(time)
            )
            rows = [detection_row(each["box"], each["confidence"]) for each in record["detections"]]
        results.append(result_from(key, rows))
    return results
