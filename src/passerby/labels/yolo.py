"""YOLO labels: one text file an image, and none for an image of nobody."""

import math
from collections.abc import Sequence
from pathlib import Path

from passerby.errors import InputError
from passerby.labels.draft import NO_BOX, Draft, Entry, Label
from passerby.labels.folder import folded
from passerby.labels.rows import Row, read_rows
from passerby.labels.splits import NO_SPLIT, choose_split, split_of
from passerby.labels.yolo_settings import NAME_LISTS, YoloSettings, read_settings
from passerby.text import limits

_LARGEST_FRACTION = 2
"""Boxes may stick out of the image, but numbers beyond this are pixels."""


def read_yolo(draft: Draft) -> bool:
    """Fill the draft and return True, if the folder holds YOLO labels."""
    folder, finder = draft.folder, _LabelFinder()
    if (settings := read_settings(folder)) is None:
        return False
    if settings.path.is_dir() and not any(map(finder.find, folder.images)):
        return False
    images = _listed_images(settings, finder, draft) if settings.splits else _found_images(finder, draft)
    if not images and not draft.missing:
        return False
    draft.classes, has_keypoints = settings.classes(folder), "kpt_shape" in settings.values
    for image in images:
        labels = []
        if label_file := finder.find(image):
            rows = filter(_is_label, read_rows(label_file, limits.IMAGE_LABEL_BYTES, limits.VALUES))
            name = folder.name(label_file)
            labels = [_label(row, f"{name} line {row.line}", draft.classes, has_keypoints) for row in rows]
        else:
            draft.notes.count("Images taken as background for having no label file", folder.name(image))
        draft.entries.append(Entry(draft.photo(image), labels, in_fractions=True))
    for path in finder.without_image(images, {path.stem for path in folder.images}):
        draft.notes.count("Label files skipped for having no image", folder.name(path))
    return True


class _LabelFinder:
    """Finds an image's label file, under labels/ in place of images/ or else beside it, in any case."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[tuple[str, ...], Path]] = {}

    def find(self, image: Path) -> Path | None:
        found = (self._listing(folder).get(folded(image.stem)) for folder in self._folders(image))
        return next(filter(None, found), None)

    def without_image(self, images: Sequence[Path], stems: set[str]) -> list[Path]:
        used = set(filter(None, map(self.find, images)))
        folders = {path.parent for path in used if "labels" in folded(path.parent)}
        files = (path for folder in sorted(folders) for path in self._listing(folder).values())
        return [path for path in files if path not in used and path.stem not in stems]

    def _folders(self, image: Path) -> list[Path]:
        parts = image.parent.parts
        for index in reversed(range(len(parts))):
            if parts[index].lower() in ("images", "jpegimages"):
                twins = (Path(*parts[:index], name, *parts[index + 1 :]) for name in ("labels", "Labels"))
                return [*twins, image.parent]
        return [image.parent, image.parent / "labels"]

    def _listing(self, folder: Path) -> dict[tuple[str, ...], Path]:
        if folder not in self._listings:
            self._listings[folder] = {
                folded(path.stem): path
                for path in sorted(folder.glob("*.[tT][xX][tT]"))
                if path.name.lower() not in NAME_LISTS and not path.name.startswith(".")
            }
        return self._listings[folder]


def _found_images(finder: _LabelFinder, draft: Draft) -> list[Path]:
    """Without lists, a folder belongs to the data set if it or one above it has a labelled image."""
    folder = draft.folder
    homes = {image.parent for image in folder.images if finder.find(image)}
    splits = {split_of(folder.name(home)) for home in homes}
    images = []
    for image in folder.images:
        # Drawings and plots are often saved below the data set's own folder.
        is_inside = image.parent in homes or not (homes - {folder.root}).isdisjoint(image.parents)
        if is_inside and split_of(folder.name(image)) in splits:
            images.append(image)
        elif homes:
            draft.notes.count("Images skipped for being in a folder with no labels", folder.name(image))
    return draft.files_of_split(images)


def _listed_images(settings: YoloSettings, finder: _LabelFinder, draft: Draft) -> list[Path]:
    def is_labelled(split: str | None) -> bool:
        return any(isinstance(image, Path) and finder.find(image) for image in settings.images(split))

    splits = settings.splits
    # Roboflow lists a test split whether or not it exported one, and COCO's has no labels.
    if draft.split == "test" and "val" in splits and "test" in splits and not is_labelled("test"):
        draft.notes.remark(
            f"The test split, {splits.pop('test')[0]}, has no labels, so the val split is used."
        )
    chosen = choose_split(splits, draft.split, settings.path, draft.notes)
    for place in splits[chosen]:
        if settings.locate(place) is None:
            raise InputError(f"{settings.path}: lists {place}, which is not there. Correct the path.")
    for place in splits.get(None, []) if chosen else []:
        draft.notes.count(NO_SPLIT, place)
    listed = dict.fromkeys(settings.images(chosen))
    draft.missing += [name for name in listed if isinstance(name, str)]
    images = [image for image in listed if isinstance(image, Path)]
    if not draft.missing and not any(map(finder.find, images)):
        raise InputError(
            f"{settings.path}: no image in {splits[chosen][0]} has a label file. "
            "Put the labels under labels/ in place of images/, or beside the images."
        )
    if chosen in ("val", "test") and "train" in splits and set(splits[chosen]) & set(splits["train"]):
        draft.notes.remark(
            f"The {chosen} split is also listed for training, so scores on it flatter a model."
        )
    return images


def _is_label(row: Row) -> bool:
    """False for a comment or a heading. Other text is a damaged label: it must not pass for nobody."""
    is_heading = row.cells[0].lower().startswith("class") and all(map(math.isnan, row.numbers))
    return not is_heading and not row.cells[0].startswith("#")


def _label(row: Row, origin: str, classes: dict[str, str], has_keypoints: bool) -> Label:
    kind, *values = row.numbers
    key = f"{kind:.0f}" if kind.is_integer() else None
    name = classes.get(key) if classes and key else key
    if row.may_be_split and len(values) > 4:
        return Label(name, NO_BOX, origin)
    if len(values) in (4, 5) or (has_keypoints and len(values) > 4):  # a fifth is a confidence or a track
        x, y, width, height = values = values[:4]
        box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    elif len(values) >= 6 and len(values) % 2 == 0:  # an outline
        box = (min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2]))
    else:
        return Label(name, NO_BOX, origin)
    are_fractions = all(abs(value) <= _LARGEST_FRACTION for value in values)
    return Label(name, box if are_fractions else NO_BOX, origin)
