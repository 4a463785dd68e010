"""Choosing the part of a data set that is meant for training, or for testing."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from passerby.errors import InputError
from passerby.labels.dataset import Split
from passerby.labels.notes import Notes
from passerby.text.reading import path_parts

NO_SPLIT = "Skipped for being in no split"

_FILLER = r"(?:obj|data(?:set)?|images?|imgs?|labels?|annotations?|set|(?:auto)?split)"
"""As in CVAT's obj_train_data. Any other word, as in train_station, makes it an ordinary name."""
_SPLIT_NAME = re.compile(
    rf"(?:{_FILLER}[-_ ])?(train|val|test)(?:ing|id|idation|val|-dev)?[-_ ]?\d*(?:[-_ ]?{_FILLER})?"
)
_PREFERRED: dict[Split, tuple[str | None, ...]] = {"train": ("train", None), "test": ("test", "val", None)}


def split_of(name: str) -> str | None:
    """Train, val or test, if a folder in this relative path or a word in a JSON file's name says so."""
    words = list(path_parts(name.lower()))
    if words and words[-1].endswith(".json"):
        words += re.split(r"[-_. ]", words.pop())
    return next((match[1] for word in words if (match := _SPLIT_NAME.fullmatch(word))), None)


def choose_split(present: Collection[str | None], split: Split, where: Path, notes: Notes) -> str | None:
    """Which of the splits present to read. None stands for the files in no split, which fill in for one."""
    usable = [name for name in _PREFERRED[split] if name in present]
    if not usable and len(present) != 1:
        raise InputError(f"{where}: has no {split} split. Name the folder or label file to use.")
    chosen = usable[0] if usable else next(iter(present))
    if not usable:
        notes.remark(f"There is no {split} split, so the {chosen} split is used.")
    elif chosen is None and len(present) > 1:
        notes.remark(f"There is no {split} split, so the files that are in no split are used.")
    return chosen


def files_of_split(splits: Mapping[Path, str | None], split: Split, where: Path, notes: Notes) -> list[Path]:
    """The files of one split, given each file's; all of them if there are no splits."""
    chosen = choose_split(set(splits.values()), split, where, notes) if splits else None
    for path in (path for path, own in splits.items() if own is None and chosen is not None):
        notes.count(NO_SPLIT, path.name)
    return [path for path, own in splits.items() if own == chosen]
