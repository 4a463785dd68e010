"""Deciding which classes mean a person."""

from collections.abc import Sequence

from passerby.errors import UsageError
from passerby.labels.draft import Draft
from passerby.labels.notes import some


def is_person(name: str) -> bool:
    # PASCAL 1.00 files say PASperson, PASpersonWalking, PASpersonStanding and so on.
    return name.casefold() in ("person", "pedestrian") or name.casefold().startswith("pasperson")


def person_classes(draft: Draft, asked: Sequence[str]) -> set[str]:
    """The class names to take as people: those `asked` for by name or number, or else the obvious ones."""
    used = {label.name for entry in draft.entries for label in entry.labels if label.name is not None}
    names = sorted(used | set(draft.classes.values()))
    if draft.only_people or not names:
        return used
    listed = some(names, limit=20)
    if asked:
        chosen: set[str] = set()
        for wish in asked:
            found = {name for name in names if name.casefold() == wish.strip().casefold()}
            if not found and wish in draft.classes:
                found = {draft.classes[wish]}
            if not found:
                draft.notes.count("Classes asked for that the labels do not have", wish)
            chosen |= found
        if not chosen:
            raise UsageError(
                f"{draft.folder.within}: has no class {some(asked)}. Give --class one of: {listed}."
            )
        return chosen
    if obvious := set(filter(is_person, names)):
        return obvious
    if len(names) > 1:
        raise UsageError(
            f"{draft.folder.within}: no class is called person. "
            f"Say with --class which of these mean a person: {listed}."
        )
    draft.notes.remark(f"The only class, {names[0]}, is taken to mean a person.")
    return set(names)
