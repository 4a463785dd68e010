"""COCO label files, in COCO's own layout and in those that CVAT and Roboflow export."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from passerby.errors import InputError
from passerby.labels.draft import NO_BOX, Draft, Entry, Label
from passerby.text.documents import read_json
from passerby.text.numbers import id_text, is_set, number
from passerby.text.reading import read_text

_HEAD_BYTES = 1 << 16
_SECTION = re.compile(r'"(images|annotations|categories)"\s*:\s*\[')


def read_coco(draft: Draft) -> bool:
    """Fill the draft and return True, if the folder holds COCO labels."""
    files = coco_files(draft.folder.label_files(".json"))
    for path in draft.files_of_split(files):
        content = read_json(path)
        try:
            _read_file(path, content, draft)
        except InputError:
            raise
        except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else "a part has the wrong type"
            raise InputError(f"{path}: not a whole COCO label file ({cause}). Export it again.") from error
    return bool(files)


def coco_files(files: Sequence[Path]) -> list[Path]:
    """Those of the JSON files that hold COCO boxes."""
    found = list(filter(_looks_like_coco, files))
    # COCO ships captions and keypoints for the same images beside the boxes.
    return [path for path in found if path.name.startswith("instances")] or found


def _looks_like_coco(path: Path) -> bool:
    head = read_text(path, limit=_HEAD_BYTES)
    sections = set(_SECTION.findall(head))
    if path.stat().st_size <= _HEAD_BYTES:
        sections.discard("categories")  # all that Label Studio's notes.json has, beside YOLO labels
    return bool(sections) and not head.lstrip().startswith("[")


def _read_file(path: Path, content: Any, draft: Draft) -> None:
    classes = coco_classes(content)
    draft.classes.update(classes)
    labels = defaultdict(list)
    for annotation in content["annotations"]:
        labels[id_text(annotation["image_id"])].append(annotation)
    if len({id_text(image["id"]) for image in content["images"]}) < len(content["images"]):
        raise InputError(f"{path}: several images have the same id, so their boxes cannot be told apart.")
    for image in content["images"]:
        name, key = image["file_name"], id_text(image["id"])
        found = draft.folder.image_named(name, path)
        own = [_label(annotation, classes, name) for annotation in labels.pop(key, [])]
        if found is None:
            draft.missing.append(name)
            continue
        sample = replace(draft.photo(found), image_id=int(key) if key.isdecimal() else None)
        draft.entries.append(Entry(sample, own, (number(image.get("width")), number(image.get("height")))))
    for key, strays in labels.items():
        for _ in strays:
            draft.notes.count("Unusable boxes, of an image that is not listed", f"image_id {key}")


def coco_classes(content: Any) -> dict[str, str]:
    """The names of the categories, by id."""
    used = {id_text(annotation.get("category_id", "person")) for annotation in content.get("annotations", ())}
    categories = content.get("categories")
    if not categories:
        return {key: key for key in used}
    # Roboflow lists the project itself as an unused category above the others.
    parents = {category.get("supercategory") for category in categories if id_text(category["id"]) in used}
    return {
        id_text(category["id"]): str(category["name"]).strip()
        for category in categories
        if id_text(category["id"]) in used or category["name"] not in parents
    }


def _label(annotation: Any, classes: dict[str, str], image_name: str) -> Label:
    try:
        left, top, width, height = map(number, annotation["bbox"])
        box: tuple[float, ...] = (left, top, left + width, top + height)
    except (KeyError, TypeError, ValueError):
        box = NO_BOX
    return Label(
        classes.get(id_text(annotation.get("category_id", "person"))),
        box,
        f"{image_name} annotation {annotation.get('id', 'without an id')}",
        ignore=any(is_set(annotation.get(flag)) for flag in ("iscrowd", "ignore")),
    )
