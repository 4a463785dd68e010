"""Which of a network's classes mean a person."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from passerby.detection.onnx.layouts import Layout
from passerby.errors import UsageError
from passerby.labels.notes import some

PERSON_NAMES = frozenset({"person", "persons", "people", "pedestrian", "pedestrians", "human"})
_MOST_CLASSES = 100_000


class NoPersonClassError(UsageError):
    """The user must say which class is meant."""


def person_classes(path: Path, layout: Layout, names: Mapping[int, str], asked: Sequence[str]) -> list[int]:
    """The numbers of those `asked` for by name or number, or else of the obvious ones."""
    count = layout.classes or (max(names) + 1 if names else None)
    coco_count, coco_person = layout.coco_person
    known = {number: name for number, name in names.items() if 0 <= number < (count or 0)}
    if all(
        name == f"LABEL_{number}" or name.removeprefix("class") == str(number)
        for number, name in known.items()
    ):
        known = {coco_person: "person"} if count == coco_count else {0: "person"} if count == 1 else {}
        choices = f"a number from 0 to {count - 1}" if count else "the class's number, which in COCO is 0"
    else:
        choices = f"one of: {some([repr(name)[1:-1][:40] for name in known.values()], limit=20)}"
    chosen: set[int] = set()
    for wish in map(str.strip, asked):
        found = {number for number, name in known.items() if name.strip().casefold() == wish.casefold()}
        if not found and wish.isdecimal() and len(wish) < 10 and int(wish) < (count or _MOST_CLASSES):
            found = {int(wish)}
        if not found:
            raise UsageError(f"{path}: has no class {wish!r:.40}. Give --class {choices}.")
        chosen |= found
    chosen = chosen or {number for number, name in known.items() if name.strip().casefold() in PERSON_NAMES}
    if not chosen:
        cause = "no class is called person" if known else "does not name its classes"
        raise NoPersonClassError(f"{path}: {cause}. Give --class {choices}.")
    return sorted(chosen)
