"""YOLO labels: one text file an image, with or without a data.yaml."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from passerby.errors import InputError
from passerby.labels.draft import NO_BOX, UNLABELLED, Draft, Entry, Label
from passerby.labels.folder import folded, is_image, walk
from passerby.labels.rows import Row, read_rows
from passerby.labels.splits import choose_split, split_of
from passerby.text import limits
from passerby.text.documents import read_yaml
from passerby.text.reading import file_named, path_parts, read_lines, read_text

_SETTINGS_KEY = re.compile(r"""^[{ \t"']*(names|train|val|test)["']?\s*:""", re.MULTILINE | re.IGNORECASE)
_NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
_LONGEST_PATH = 4096
_LARGEST_FRACTION = 2
"""Boxes may stick out of the image, but numbers beyond this are pixels."""


def read_yolo(draft: Draft) -> bool:
    """Fill the draft and return True, if the folder holds YOLO labels."""
    folder = draft.folder
    settings_file = _settings_file(folder.label_files(".yaml", ".yml"))
    if settings_file is None and folder.within.is_file():
        return False
    settings = _read_settings(settings_file) if settings_file else {}
    images = _listed_images(settings_file, settings, draft) if settings_file else None
    finder = _LabelFinder()
    if images is None:
        images = folder.images
        if not any(map(finder.find, images)):
            return False
        images = draft.files_of_split(images)
        settings = settings or _settings_above(folder.root)
    draft.classes = _classes(settings, draft)
    for image in images:
        if label_file := finder.find(image):
            rows = list(filter(_is_label, read_rows(label_file, limits.IMAGE_LABEL_BYTES, limits.VALUES)))
            name, has_keypoints = folder.name(label_file), "kpt_shape" in settings
            labels = [_label(row, f"{name} line {row.line}", draft.classes, has_keypoints) for row in rows]
            draft.entries.append(Entry(draft.photo(image), labels, in_fractions=True))
        else:
            draft.notes.count(UNLABELLED, folder.name(image))
    for path in finder.without_image(images, {path.stem for path in folder.images}):
        draft.notes.count("Label files skipped for having no image", folder.name(path))
    return True


class _LabelFinder:
    """Finds an image's label file, under labels/ in place of images/ or else beside it, in any case."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[tuple[str, ...], Path]] = {}

    def find(self, image: Path) -> Path | None:
        found = (self._listing(folder).get(folded(image.stem)) for folder in self._folders(image))
        return next(filter(None, found), None)

    def without_image(self, images: Sequence[Path], stems: set[str]) -> list[Path]:
        used = set(filter(None, map(self.find, images)))
        folders = {path.parent for path in used if "labels" in folded(path.parent)}
        files = (path for folder in sorted(folders) for path in self._listing(folder).values())
        return [path for path in files if path not in used and path.stem not in stems]

    def _folders(self, image: Path) -> list[Path]:
        parts = image.parent.parts
        for index in reversed(range(len(parts))):
            if parts[index].lower() in ("images", "jpegimages"):
                twins = (Path(*parts[:index], name, *parts[index + 1 :]) for name in ("labels", "Labels"))
                return [*twins, image.parent]
        return [image.parent, image.parent / "labels"]

    def _listing(self, folder: Path) -> dict[tuple[str, ...], Path]:
        if folder not in self._listings:
            self._listings[folder] = {
                folded(path.stem): path
                for path in sorted(folder.glob("*.[tT][xX][tT]"))
                if path.name.lower() not in _NAME_LISTS and not path.name.startswith(".")
            }
        return self._listings[folder]


def _settings_file(files: Sequence[Path]) -> Path | None:
    found = [path for path in files if _SETTINGS_KEY.search(read_text(path, limit=limits.SETTINGS_BYTES))]
    found = [path for path in found if path.stem.lower() in ("data", "dataset")] or found
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} both describe a data set. Name the one to use.")
    return found[0] if found else None


def _settings_above(root: Path) -> dict[str, Any]:
    """The data.yaml that names the classes, when only a part such as valid/ or images/val/ was given."""
    while split_of(root.name) or root.name.lower() == "images":
        root = root.parent
        if path := file_named(root, "data.yaml"):
            return _read_settings(path)
    return {}


def _read_settings(path: Path) -> dict[str, Any]:
    settings = read_yaml(path)
    if not isinstance(settings, dict):
        raise InputError(f"{path}: expected keys such as train, val and names.")
    return {key.lower(): value for key, value in settings.items()}


def _classes(settings: dict[str, Any], draft: Draft) -> dict[str, str]:
    names = settings.get("names")
    if not isinstance(names, dict | list):
        name_list = next((path for path in draft.folder.files if path.name.lower() in _NAME_LISTS), None)
        names = [line for _, line in read_lines(name_list, limits.SETTINGS_BYTES)] if name_list else []
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {str(index): str(name).strip() for index, name in pairs}


def _listed_images(path: Path, settings: dict[str, Any], draft: Draft) -> list[Path] | None:
    """The images of the wanted split, or None if data.yaml has no splits."""
    splits = {
        name: [str(place) for place in (value if isinstance(value, list) else [value])]
        for key, value in settings.items()
        if (name := split_of(key)) and value and value not in ("null", "~")
    }
    if not splits:
        return None
    bases = [path.parent / str(settings.get("path", "")).replace("\\", "/"), path.parent]
    if draft.split == "test" and "val" in splits and "test" in splits:
        # Roboflow lists a test split whether or not it exported one.
        absent = [place for place in splits["test"] if _locate(place, bases) is None]
        if absent == splits["test"]:
            draft.notes.remark(f"The test split, {absent[0]}, is not there, so the val split is used.")
            del splits["test"]
    images: list[Path] = []
    for place in dict.fromkeys(splits[choose_split(splits, draft.split, path, draft.notes)]):
        found = _locate(place, bases)
        if found is None:
            raise InputError(f"{path}: lists {place}, which is not there. Correct the path.")
        if found.is_dir():
            images += filter(is_image, walk(found))
            continue
        for _, name in read_lines(found):
            if image := _locate(name, [found.parent, *bases]):
                images.append(image)
            else:
                draft.missing.append(name)
    return list(dict.fromkeys(images))


def _locate(place: str, bases: Sequence[Path]) -> Path | None:
    """A listed path as written, or without the leading folders that it had where it was exported."""
    written, parts = place.replace("\\", "/"), path_parts(place)
    if len(place) > _LONGEST_PATH:
        return None
    tails = ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]
    # Roboflow writes ../train/images for a folder beside data.yaml.
    spellings = [tails[0], written, *tails[1:]] if written.startswith("../") else [written, *tails]
    if written.startswith("/") or ":" in written:
        spellings += parts[-1:]
    candidates = (Path(os.path.normpath(base / spelling)) for spelling in spellings for base in bases)
    return next(filter(os.path.exists, candidates), None)


def _is_label(row: Row) -> bool:
    """False for a comment or a heading. Other text is a damaged label: it must not pass for nobody."""
    is_heading = row.cells[0].lower().startswith("class") and all(map(math.isnan, row.numbers))
    return not is_heading and not row.cells[0].startswith("#")


def _label(row: Row, origin: str, classes: dict[str, str], has_keypoints: bool) -> Label:
    kind, *values = row.numbers
    key = f"{kind:.0f}" if kind.is_integer() else None
    name = classes.get(key) if classes and key else key
    if row.may_be_split and len(values) > 4:
        return Label(name, NO_BOX, origin)
    if len(values) in (4, 5) or (has_keypoints and len(values) > 4):  # a fifth is a confidence or a track
        x, y, width, height = values = values[:4]
        box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    elif len(values) >= 6 and len(values) % 2 == 0:  # an outline
        box = (min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2]))
    else:
        return Label(name, NO_BOX, origin)
    are_fractions = all(abs(value) <= _LARGEST_FRACTION for value in values)
    return Label(name, box if are_fractions else NO_BOX, origin)
