"""Pascal VOC labels: one XML file an image."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from passerby.labels.draft import Draft, Entry, Label
from passerby.labels.folder import folded
from passerby.labels.splits import choose_split
from passerby.text.documents import read_xml
from passerby.text.numbers import is_set, number
from passerby.text.reading import read_lines, read_text

_ROOT_TAG = re.compile(r"<annotation[\s>]", re.IGNORECASE)


def read_voc(draft: Draft) -> bool:
    """Fill the draft and return True, if the folder holds Pascal VOC labels."""
    xml_files = draft.folder.label_files(".xml")
    files = [path for path in xml_files if _ROOT_TAG.search(read_text(path, limit=4096))]
    if not files:
        return False
    for path in _listed(draft.files_of_split(files), draft):
        _read_file(path, draft)
    draft.count_unlabelled(others=files)
    return True


def _listed(files: Sequence[Path], draft: Draft) -> Sequence[Path]:
    """The files of the wanted split, where ImageSets/Main has lists of them."""
    lists = {
        path.stem.lower(): path
        for path in draft.folder.files
        if folded(draft.folder.name(path.parent)) == ("imagesets", "main") and path.suffix.lower() == ".txt"
    }
    if "trainval" in lists:
        lists.setdefault("train", lists["trainval"])
    present = lists.keys() & {"train", "val", "test"}
    if not present or draft.folder.within.is_file():
        return files
    chosen = lists[choose_split(present, draft.split, draft.folder.root, draft.notes)]
    listed = {folded(line) for _, line in read_lines(chosen)}
    # CVAT lists names with their subfolders, VOC without.
    return [
        path
        for path in files
        if folded(path.stem) in listed or folded(draft.folder.name(path.with_suffix("")))[1:] in listed
    ]


def _read_file(path: Path, draft: Draft) -> None:
    root = read_xml(path)
    name = root.findtext("filename", "").strip()
    image = draft.folder.image_for(path, name)
    if image is None:
        draft.missing.append(name or path.stem)
        return
    labels = [
        _label(element, f"{draft.folder.name(path)} object {index}")
        for index, element in enumerate(root.findall("object"), start=1)
    ]
    size = number(root.findtext("size/width")), number(root.findtext("size/height"))
    draft.entries.append(Entry(draft.photo(image), labels, size))


def _label(element: Element, origin: str) -> Label:
    left, top, right, bottom = (
        number(element.findtext(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax")
    )
    # VOC counts pixels from 1 and includes the last. Equal edges are a stray click, not a one-pixel person.
    box = (left - (right > left), top - (bottom > top), right, bottom)
    difficult = is_set(element.findtext("difficult"))
    return Label(element.findtext("name", "").strip() or None, box, origin, difficult)
