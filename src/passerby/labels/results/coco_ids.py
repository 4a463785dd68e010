"""Numbering images and people as the COCO label file beside them does, so that pycocotools can score us."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from passerby.errors import InputError
from passerby.labels.classes import is_person
from passerby.labels.coco import coco_classes, coco_files
from passerby.labels.splits import split_of
from passerby.text.documents import read_json
from passerby.text.reading import path_parts

_PERSON = 1
"""In COCO itself."""
_LEVELS = 3
"""How far above an image its label file may be: CVAT has images/train/a.jpg beside annotations/."""


class Ids(NamedTuple):
    image: int | str
    category: int | str


class CocoIds:
    def __init__(self) -> None:
        self._searched: set[Path] = set()
        self._listed: defaultdict[tuple[Path, tuple[str, ...]], list[tuple[str | None, Ids]]]
        self._listed = defaultdict(list)
        self._highest = 0

    def next(self, source: str) -> Ids:
        """Those of the nearest label file that lists the image, or else a number not yet in use."""
        path = Path(os.path.abspath(source))  # noqa: PTH100 (drops ".." without following links)
        parts = path_parts(path)
        for level, folder in enumerate(path.parents[:_LEVELS], start=1):
            self._search(folder)
            own_split = split_of(str(path.parent.relative_to(folder)))
            for length in range(level, 0, -1):
                listed = self._listed.get((folder, parts[-length:]), [])
                found = {ids for split, ids in listed if None in (split, own_split) or split == own_split}
                if len(found) == 1:
                    return found.pop()
        self._highest += 1
        return Ids(self._highest, _PERSON)

    def _search(self, folder: Path) -> None:
        if folder in self._searched:
            return
        self._searched.add(folder)
        # These files were not asked for, so a fault in one is no reason to stop detecting.
        faults = InputError, OSError, KeyError, TypeError, ValueError, AttributeError, OverflowError
        with suppress(*faults, RecursionError):
            files = [*folder.glob("*.json"), *folder.glob("annotations/*.json")]
            for file in coco_files([path for path in files if path.is_file()]):
                content = read_json(file)
                split, category = split_of(file.name), _person_category(content)
                for image in content["images"]:
                    ids = Ids(_as_written(image["id"]), category)
                    for name in {path_parts(image["file_name"]), _seen_from(folder, image["file_name"])}:
                        self._listed[folder, name].append((split, ids))
                    self._highest = max(self._highest, int(ids.image) if str(ids.image).isdecimal() else 0)


def _as_written(key: Any) -> int | str:
    """pycocotools tells 7 from "7"."""
    return key if isinstance(key, str) else int(key)


def _person_category(content: Any) -> int | str:
    classes = coco_classes(content)
    people = [key for key, name in classes.items() if is_person(name) or len(classes) == 1]
    keys = (_as_written(category["id"]) for category in content.get("categories") or ())
    return next((key for key in keys if str(key) in people), _PERSON)


def _seen_from(folder: Path, name: str) -> tuple[str, ...]:
    """The end of a name that leads to a file from here, as it may be a path on somebody else's computer."""
    parts = path_parts(name)
    tails = [parts[-length:] for length in range(min(len(parts), _LEVELS), 1, -1)]
    return next((tail for tail in tails if os.path.isdir(folder.joinpath(*tail[:-1]))), parts[-1:])  # noqa: PTH112
