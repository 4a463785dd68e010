"""PASCAL 1.00 text labels, as the INRIA and Penn-Fudan sets ship them."""

import re
from pathlib import Path

from passerby.labels.crops import NEGATIVE_FOLDERS
from passerby.labels.draft import NO_BOX, Draft, Entry, Label
from passerby.text import limits
from passerby.text.numbers import number
from passerby.text.reading import read_lines, read_text

_HEADING = re.compile(r"PASCAL Annotation Version 1\.00|^Image filename\s*:", re.MULTILINE | re.IGNORECASE)
_PAIR = r"\(([^(),]*),([^(),]*)\)"
_FILE_NAME = re.compile(r'Image filename\s*:\s*"(.*)"', re.IGNORECASE)
_SIZE = re.compile(r"Image size[^:]{0,40}:\s*(\d+)\s*x\s*(\d+)", re.IGNORECASE)
_ORIGIN = re.compile(rf"Top left pixel co-ordinates\s*:\s*{_PAIR}", re.IGNORECASE)
_CLASS = re.compile(r'"(.+?)"')
_CORNERS = re.compile(rf":\s*{_PAIR}\s*-\s*{_PAIR}")


def read_pascal(draft: Draft) -> bool:
    """Fill the draft and return True, if the folder holds PASCAL 1.00 labels."""
    files = [path for path in draft.folder.label_files(".txt") if _HEADING.search(read_text(path, limit=512))]
    if not files:
        return False
    chosen = draft.files_of_split(files)
    for path in chosen:
        _read_file(path, draft)
    if not draft.folder.within.is_file():
        # INRIA keeps its photos of nobody in neg/, beside annotations/.
        homes = {path.parent.parent for path in chosen}
        labelled = {entry.sample.path for entry in draft.entries}
        draft.entries += [
            Entry(draft.photo(path))
            for path in draft.folder.images
            if path.parent.name.lower() in NEGATIVE_FOLDERS
            and path.parent.parent in homes
            and path not in labelled
        ]
    draft.count_unlabelled(others=files)
    return True


def _read_file(path: Path, draft: Draft) -> None:
    lines = read_lines(path, limits.IMAGE_LABEL_BYTES, limits.VALUES)
    text = "\n".join(line for _, line in lines)
    name = match[1] if (match := _FILE_NAME.search(text)) else ""
    image = draft.folder.image_for(path, name)
    if image is None:
        draft.missing.append(name or path.stem)
        return
    first_pixel = number(match[1]) if (match := _ORIGIN.search(text)) else 1  # INRIA says 0, Penn-Fudan 1
    labels = [
        _label(line, first_pixel, f"{draft.folder.name(path)} line {line_number}")
        for line_number, line in lines
        if line.lower().startswith("bounding box")
    ]
    size = (number(match[1]), number(match[2])) if (match := _SIZE.search(text)) else None
    draft.entries.append(Entry(draft.photo(image), labels, size))


def _label(line: str, first_pixel: float, origin: str) -> Label:
    name = match[1] if (match := _CLASS.search(line)) else None
    if not (match := _CORNERS.search(line)):
        return Label(name, NO_BOX, origin)
    left, top, right, bottom = (number(edge) - first_pixel for edge in match.groups())
    # The last pixel is included. Equal edges are a stray click, not a one-pixel person.
    return Label(name, (left, top, right + (right > left), bottom + (bottom > top)), origin)
