"""Checking a reader's draft against the images, before any long work depends on it."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from passerby.boxes import as_boxes
from passerby.errors import InputError
from passerby.labels.dataset import Sample
from passerby.labels.draft import Draft, Entry
from passerby.labels.notes import EXAMPLES, some
from passerby.media.images import image_size
from passerby.text import limits

_SIZE_SLACK = 2
"""Pixels by which a label file may misstate an image's size: tools round differently."""


def checked_samples(draft: Draft, person_classes: Collection[str]) -> list[Sample]:
    """The draft's samples with their usable boxes. What is left out goes into the draft's notes."""
    where = draft.folder.within
    if draft.missing:
        raise InputError(
            f"{where}: labelled images are missing: {len(draft.missing):,} ({some(draft.missing)}). "
            "Put them in the data set's folder, or remove their labels."
        )
    for entry in draft.entries:
        limits.check_labels(where, len(entry.labels), entry.sample.source)
    uses = Counter((entry.sample.source, entry.sample.frame) for entry in draft.entries)
    if repeated := [source for (source, _), count in uses.items() if count > 1]:
        raise InputError(
            f"{where}: images are labelled more than once: {some(repeated)}. "
            "Name the one label file or folder to use, or remove the copies."
        )
    samples = []
    for entry, size in zip(draft.entries, _sizes(draft), strict=True):
        stated = entry.stated_size
        if stated and stated[0] > 0 and stated[1] > 0 and math.dist(stated, size) > _SIZE_SLACK:
            draft.notes.count(
                "Images skipped for having been resized or rotated since they were labelled",
                f"{entry.sample.source} is {size[0]}x{size[1]} and labelled as {stated[0]:g}x{stated[1]:g}",
            )
        else:
            samples.append(_with_boxes(entry, size, person_classes, draft))
    if not samples:
        raise InputError(" ".join([f"{where}: has no usable labelled images.", *draft.notes.lines()]))
    return samples


def _sizes(draft: Draft) -> list[tuple[int, int]]:
    sizes, failures = [], []
    for entry in draft.entries:
        try:
            sizes.append(entry.known_size or image_size(entry.sample.path))
        except InputError as error:
            failures.append(str(error))
    if failures:
        raise InputError(
            f"{draft.folder.within}: labelled images cannot be read: {len(failures):,}. "
            "Replace them, or remove them and their labels.\n" + "\n".join(failures[:EXAMPLES])
        )
    return sizes


def _with_boxes(entry: Entry, size: tuple[int, int], person_classes: Collection[str], draft: Draft) -> Sample:
    people: list[Sequence[float]] = []
    ignore: list[Sequence[float]] = []
    someone_unplaced = False
    for label in entry.labels:
        if label.name is not None and label.name not in person_classes:
            continue
        box = label.box
        if entry.in_fractions:
            box = [fraction * side for fraction, side in zip(box, size * 2, strict=True)]
        if fault := _fault(box, size) or ("of no known class" if label.name is None else None):
            draft.notes.count(f"Unusable boxes, {fault}", label.origin)
            someone_unplaced = True
        else:
            (ignore if label.ignore else people).append(box)
    if someone_unplaced and draft.split == "train":
        # The person could be anywhere, so no part of this image is known to be background.
        ignore.append((0, 0, *size))
    return replace(entry.sample, people=as_boxes(people), ignore=as_boxes(ignore))


def is_box(box: Sequence[float]) -> bool:
    return all(abs(edge) <= limits.PIXELS for edge in box)


def _fault(box: Sequence[float], size: tuple[int, int]) -> str | None:
    if not is_box(box):
        return "not four valid numbers"
    left, top, right, bottom = box
    if right - left < 1 or bottom - top < 1:
        return "under a pixel wide or tall"
    if right <= 0 or bottom <= 0 or left >= size[0] or top >= size[1]:
        return "outside the image"
    return None
