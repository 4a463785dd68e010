"""Pascal VOC labels: one XML file an image."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from passerby.labels.draft import Draft, Entry, Label
from passerby.labels.folder import folded
from passerby.labels.splits import split_of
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
    for path in draft.files_of_split(files, _listed(files, draft)):
        _read_file(path, draft)
    draft.count_unlabelled(others=files)
    return True


def _listed(files: Sequence[Path], draft: Draft) -> dict[Path, str]:
    """Each file's split, by the lists in the ImageSets/Main beside its Annotations."""
    lists = [
        (path, split)
        for path in draft.folder.files
        if folded(path)[-3:-1] == ("imagesets", "main") and (split := split_of(path.stem))
    ]
    by_name, by_stem = {}, {}
    # The last list wins, so what trainval.txt shares with val.txt is never trained on.
    for path, split in sorted(lists, key=lambda pair: ("train", "val", "test").index(pair[1])):
        home, names = path.parents[2].parts, {folded(line) for _, line in read_lines(path)}
        for file in (file for file in files if file.parts[: len(home)] == home):
            # CVAT lists names with their subfolders, VOC without.
            name = folded("/".join([*file.parts[len(home) + 1 : -1], file.stem]))
            if name in names:
                by_name[file] = split
            elif name[-1:] in names:
                by_stem[file] = split
    return by_stem | by_name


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
