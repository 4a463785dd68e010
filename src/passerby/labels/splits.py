"""Choosing the part of a data set that is meant for training, or for testing."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from passerby.errors import InputError
from passerby.labels.dataset import Split
from passerby.labels.notes import Notes
from passerby.text.reading import path_parts

_SPLIT_NAME = re.compile(r"(train|val|test)(?:ing|id|idation|val)?\d*")
_PREFERRED: dict[Split, tuple[str, ...]] = {"train": ("train",), "test": ("test", "val")}


def split_of(name: str) -> str | None:
    """Train, val or test, if a folder in this relative path or a word in a JSON file's name says so."""
    words = list(path_parts(name.lower()))
    if words and words[-1].endswith(".json"):
        words += re.split(r"[-_. ]", words.pop())
    return next((match[1] for word in words if (match := _SPLIT_NAME.fullmatch(word))), None)


def choose_split(present: Collection[str], split: Split, where: Path, notes: Notes) -> str:
    """Which of the splits present to read. A lone split serves either purpose, with a note."""
    for name in _PREFERRED[split]:
        if name in present:
            return name
    if len(present) != 1:
        raise InputError(f"{where}: has no {split} split. Name the folder or label file to use.")
    (only,) = present
    notes.remark(f"There is no {split} split, so the {only} split is used.")
    return only


def files_of_split(
    files: Sequence[Path], name: Callable[[Path], str], split: Split, where: Path, notes: Notes
) -> list[Path]:
    """The label files of one split, told by their relative `name`s; all of them if there are no splits."""
    splits = [split_of(name(path)) for path in files]
    present = {each for each in splits if each is not None}
    if not present or (len(present) == 1 and None in splits):
        return list(files)
    chosen = choose_split(present, split, where, notes)
    for path, each in zip(files, splits, strict=True):
        if each is None:
            notes.count("Label files skipped, being in no split", name(path))
    return [path for path, each in zip(files, splits, strict=True) if each == chosen]
