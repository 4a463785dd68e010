"""Numbering images as the COCO label file beside them does, so that other tools can score our results."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from passerby.errors import InputError
from passerby.labels.coco import coco_files
from passerby.labels.splits import split_of
from passerby.text.documents import read_json
from passerby.text.reading import path_parts

_LEVELS = 3
"""How far above an image its label file may be: CVAT has images/train/a.jpg beside annotations/."""


class ImageIds:
    def __init__(self) -> None:
        self._searched: set[Path] = set()
        self._listed: defaultdict[tuple[Path, tuple[str, ...]], list[tuple[str | None, int]]]
        self._listed = defaultdict(list)
        self._highest = 0

    def next(self, source: str) -> int:
        """The image's id in the nearest label file that lists it, or else a number not yet in use."""
        path = Path(os.path.abspath(source))  # noqa: PTH100 (drops ".." without following links)
        parts = path_parts(path)
        for level, folder in enumerate(path.parents[:_LEVELS], start=1):
            self._search(folder)
            own_split = split_of(str(path.parent.relative_to(folder)))
            for length in range(level, 0, -1):
                listed = self._listed.get((folder, parts[-length:]), [])
                ids = {number for split, number in listed if None in (split, own_split) or split == own_split}
                if len(ids) == 1:
                    return ids.pop()
        self._highest += 1
        return self._highest

    def _search(self, folder: Path) -> None:
        if folder in self._searched:
            return
        self._searched.add(folder)
        # These files were not asked for, so a fault in one is no reason to stop detecting.
        with suppress(InputError, OSError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
            files = [*folder.glob("*.json"), *folder.glob("annotations/*.json")]
            for file in coco_files([path for path in files if path.is_file()]):
                for image in read_json(file)["images"]:
                    number = int(image["id"])
                    self._listed[folder, path_parts(image["file_name"])].append((split_of(file.name), number))
                    self._highest = max(self._highest, number)
