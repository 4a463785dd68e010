"""Folders without label files: pos/ holds cut-outs of one person each, neg/ images of nobody."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from passerby.boxes import PERSON_ASPECT
from passerby.errors import InputError
from passerby.labels.draft import Draft, Entry, Label
from passerby.labels.folder import folded
from passerby.media.images import image_size

POSITIVE_FOLDERS = {"pos", "positive", "positives"}
NEGATIVE_FOLDERS = {"neg", "negative", "negatives"}

PERSON_SHARE = 100 / 128
"""How much of a crop's height its person fills."""

_WIDEST_CROP = 0.8
_TALLEST_UNNAMED_CROP = 320


def read_crops(draft: Draft) -> bool:
    """Fill the draft and return True, if the folder holds crops, images of nobody, or both."""
    if draft.folder.within.is_file():
        return False
    root = draft.folder.root
    images = draft.files_of_split(draft.folder.images)
    positives, negatives, others = [], [], []
    for path in images:
        folders = set(folded(draft.folder.name(path.parent))) or set(folded(root.name))
        if folders & POSITIVE_FOLDERS:
            positives.append(path)
        elif folders & NEGATIVE_FOLDERS:
            negatives.append(path)
        else:
            others.append(path)
    if not positives and not negatives:
        if not _are_evidently_crops(others):
            return False
        positives, others = others, []
    for path in others:
        draft.notes.count("Images skipped for being in neither pos nor neg", draft.folder.name(path))
    _add_crops(positives, draft)
    draft.entries += [Entry(draft.photo(path)) for path in negatives]
    draft.only_people = True
    return True


def _are_evidently_crops(images: Sequence[Path]) -> bool:
    """Small, tall and all of one size, which a folder of unlabelled photos is not."""
    if not images:
        return False
    width, height = size = image_size(images[0])
    is_small_and_tall = 1.5 * width <= height <= _TALLEST_UNNAMED_CROP
    return is_small_and_tall and all(image_size(path) == size for path in images[1:])


def _add_crops(images: Sequence[Path], draft: Draft) -> None:
    for path in images:
        width, height = size = image_size(path)
        sample = replace(draft.photo(path), is_crop=True)
        if width > _WIDEST_CROP * height:
            draft.notes.count("Images skipped for being too wide for a crop of one person", sample.source)
            continue
        up = PERSON_SHARE * height / 2
        across = PERSON_ASPECT * up
        box = (width / 2 - across, height / 2 - up, width / 2 + across, height / 2 + up)
        draft.entries.append(Entry(sample, [Label("person", box, sample.source)], known_size=size))
    if len(draft.entries) < len(images) / 2:
        raise InputError(
            f"{images[0].parent}: holds whole photos, not upright crops of one person each. "
            "Crop them, or name the folder that has their label files too."
        )
