"""Result files whose last line was cut short by a crash."""

import json
from pathlib import Path

from passerby.text import limits

_END_BYTES = 1 << 22
_OWN_STARTS = {".jsonl": b"{", ".json": b'[\n{"image_id"', ".csv": b"source,frame,time,", ".txt": b""}


def without_torn_line(path: Path, extension: str) -> bytes | None:
    """The content up to the last whole record, if it is as we write it and ends in part of one."""
    with path.open("rb") as file:
        start, size = file.read(32), file.seek(0, 2)
        if size > limits.DATA_BYTES or not start.startswith(_OWN_STARTS[extension]) or b"\0" in start:
            return None
        file.seek(max(size - _END_BYTES, 0))
        *before, last = file.read().rsplit(b"\n", 2)
        if not before or not _is_torn(last, before[-1], extension):
            return None
        file.seek(0)
        content = file.read(size - len(last))
    return content.rstrip(b",\n") + b"]" if extension == ".json" else content


def _is_torn(last: bytes, previous: bytes, extension: str) -> bool:
    if extension == ".json":
        return not (last.strip() or previous.strip()).endswith(b"]")
    if not last.strip():
        return False
    if extension == ".jsonl":
        try:
            json.loads(last)
        except (ValueError, RecursionError):
            return True
        return False
    is_own = extension == ".csv" or previous.endswith(b",-1,-1,-1")
    return is_own and last.count(b",") < previous.count(b",")
