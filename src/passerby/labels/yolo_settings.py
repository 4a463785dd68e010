"""What describes a YOLO data set: Ultralytics' data.yaml, Darknet's obj.data, or bare lists of images."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from passerby.errors import InputError
from passerby.labels.folder import Folder, is_image, walk
from passerby.labels.splits import split_of
from passerby.text import limits
from passerby.text.documents import read_yaml
from passerby.text.reading import file_named, path_parts, read_lines, read_text

NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")

_KEY = re.compile(r"""^[{ \t"']*(names|train|val|valid|test)["']?\s*[:=]""", re.MULTILINE | re.IGNORECASE)
_LONGEST_PATH = 4096


@dataclass(frozen=True)
class YoloSettings:
    path: Path
    """The file, or the folder if there is none."""
    values: dict[str, Any] = field(default_factory=dict)

    @property
    def splits(self) -> dict[str | None, list[str]]:
        """The folders, images and lists of images in each. CVAT's subsets may have any name: None."""
        splits = defaultdict(list)
        for key, value in self.values.items():
            for place in map(str, value if isinstance(value, list) else [value]):
                is_list = place.lower().endswith(".txt") and key != "names"
                if place not in ("", "null", "~") and (split_of(key) or is_list):
                    splits[split_of(key)].append(place)
        return dict(splits)

    def images(self, split: str | None) -> Iterator[Path | str]:
        """Each image of the split, or the name of what is not there."""
        for place in self.splits[split]:
            if (found := self.locate(place)) is None:
                yield place
            elif found.is_dir() or is_image(found):
                yield from filter(is_image, walk(found) if found.is_dir() else [found])
            else:
                yield from (self.locate(name, found.parent) or name for _, name in read_lines(found))

    def locate(self, place: str, *near: Path) -> Path | None:
        """A listed path as written, or without the leading folders that it had where it was exported."""
        if len(place) > _LONGEST_PATH:
            return None
        home = self.path if self.path.is_dir() else self.path.parent
        bases = [*near, home / str(self.values.get("path", "")).replace("\\", "/"), home]
        written, parts = place.replace("\\", "/"), path_parts(place)
        tails = ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]
        # Roboflow writes ../train/images for a folder beside data.yaml, and CVAT data/train.txt.
        spellings = [tails[0], written, *tails[1:]] if written.startswith("../") else [written, *tails]
        if written.startswith("/") or ":" in written or written.lower().endswith((".txt", ".names")):
            spellings += parts[-1:]
        candidates = (Path(os.path.normpath(base / spelling)) for spelling in spellings for base in bases)
        return next(filter(os.path.exists, candidates), None)

    def classes(self, folder: Folder) -> dict[str, str]:
        names = self.values.get("names")
        if not isinstance(names, dict | list):
            known = (path for path in folder.files if path.name.lower() in NAME_LISTS)
            file = (names and self.locate(names)) or next(known, None)
            names = [line for _, line in read_lines(file, limits.SETTINGS_BYTES)] if file else []
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {str(index): str(name).strip() for index, name in pairs}


def read_settings(folder: Folder) -> YoloSettings | None:
    """None if a file was named that describes no data set."""
    for suffixes in ((".yaml", ".yml"), (".data",)):
        if path := _settings_file(folder.label_files(*suffixes)):
            return _read(path)
    if folder.within.is_file():
        return None
    beside = [path for path in folder.files if path.parent == folder.root]
    images = {path.stem for path in beside if is_image(path)}
    lists = [path for path in beside if path.suffix.lower() == ".txt" and path.stem not in images]
    values: dict[str, Any] = {path.stem: path.name for path in lists if split_of(path.stem)}
    return YoloSettings(folder.root, values) if values else _above(folder.root)


def _settings_file(files: Sequence[Path]) -> Path | None:
    found = [path for path in files if _KEY.search(read_text(path, limit=limits.SETTINGS_BYTES))]
    found = [path for path in found if path.stem.lower() in ("data", "dataset")] or found
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} both describe a data set. Name the one to use.")
    return found[0] if found else None


def _above(root: Path) -> YoloSettings:
    """Without the splits, for when only a part such as valid/ or images/val/ was given."""
    part = root
    while split_of(part.name) or part.name.lower() == "images":
        part = part.parent
        if path := file_named(part, "data.yaml") or file_named(part, "obj.data"):
            values = _read(path).values
            return YoloSettings(path, {key: values[key] for key in ("names", "kpt_shape") if key in values})
    return YoloSettings(root)


def _read(path: Path) -> YoloSettings:
    if path.suffix.lower() == ".data":
        lines = (line.partition("=") for _, line in read_lines(path, limits.SETTINGS_BYTES))
        values = {key.strip(): value.strip() for key, _, value in lines if not key.startswith(("#", ";"))}
    elif not isinstance(values := read_yaml(path), dict):
        raise InputError(f"{path}: expected keys such as train, val and names.")
    return YoloSettings(path, {key.lower(): value for key, value in values.items()})
