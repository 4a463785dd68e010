"""Recognising a data set's format and reading it."""

import os
from pathlib import Path

from passerby.arguments import OneOrMore, listed
from passerby.errors import InputError
from passerby.labels.checks import checked_samples
from passerby.labels.classes import person_classes
from passerby.labels.coco import read_coco
from passerby.labels.crops import read_crops
from passerby.labels.dataset import Dataset, Split
from passerby.labels.draft import Draft
from passerby.labels.folder import Folder
from passerby.labels.mot import read_mot
from passerby.labels.pascal import read_pascal
from passerby.labels.voc import read_voc
from passerby.labels.yolo import read_yolo
from passerby.text.documents import read_json

# Surest first: any text file beside an image could be YOLO's, and pos/ and neg/ may have label files.
_READERS = (read_coco, read_mot, read_voc, read_pascal, read_yolo, read_crops)

_LABEL_FOLDERS = {"annotation", "annotations", "labels", "gt"}


def load_dataset(path: str | Path, person_class: OneOrMore[str] = (), split: Split = "train") -> Dataset:
    """Read and check the labelled images in a folder, or those of one label file.

    `person_class` names the classes that mean a person, if they are not called person or pedestrian.
    Where the data set has splits, `split` picks train, or else test or failing that val. For training,
    an image with an unusable box gets an ignore region over all of it, so that it yields no negatives.
    """
    given = Path(os.path.abspath(path))  # noqa: PTH100 (drops ".." but keeps the user's name for a link)
    if not given.exists():
        raise InputError(f"{path}: no such file or folder.")
    root = given if given.is_dir() else given.parent
    if root.name.lower() in _LABEL_FOLDERS:
        root = root.parent
    draft = Draft(Folder(root, given), split)
    if not any(read(draft) for read in _READERS):
        if given.is_file() and given.suffix.lower() == ".json":
            read_json(given)  # names the cause, if it is damaged
        raise InputError(
            f"{path}: found no labels. Expected COCO JSON, Pascal VOC XML, YOLO, MOT (gt/gt.txt) or "
            "PASCAL 1.00 text with their images, or folders pos and neg."
        )
    people = person_classes(draft, listed(person_class))
    samples = checked_samples(draft, people)
    person_ids = [key for key, name in draft.classes.items() if name in people]
    return Dataset(root.name, samples, draft.notes.lines(), person_ids)
