"""The files of a data set, and finding the image that a label file means."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from natsort import natsorted

from passerby.errors import InputError
from passerby.labels.notes import some
from passerby.labels.splits import split_of
from passerby.media.images import IMAGE_SUFFIXES
from passerby.text.reading import path_parts

# Pascal VOC keeps masks here, under the names of the photos.
_MASK_FOLDERS = {"segmentationclass", "segmentationobject"}


def walk(root: Path) -> list[Path]:
    """Every visible file under a folder, in natural order. Links to folders are followed."""

    def files(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
        if (real := folder.resolve()) in above:
            return
        try:
            entries = natsorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"{folder}: cannot be listed ({error.strerror}).") from error
        for entry in entries:
            if entry.name.startswith(".") or entry.name in ("__MACOSX", "lost+found"):
                continue
            if entry.is_dir():
                yield from files(Path(entry.path), above | {real})
            else:
                yield Path(entry.path)

    return list(files(root, frozenset()))


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def folded(name: str | Path) -> tuple[str, ...]:
    """A path's parts as a file system that ignores case compares them."""
    return tuple(part.casefold() for part in path_parts(name))


class Folder:
    """A data set's folder, listed once. `within` is the file or subfolder whose labels are wanted."""

    def __init__(self, root: Path, within: Path) -> None:
        self.root = root
        self.within = within

    @cached_property
    def files(self) -> list[Path]:
        return walk(self.root)

    @cached_property
    def images(self) -> list[Path]:
        return [
            path for path in self.files if is_image(path) and path.parent.name.lower() not in _MASK_FOLDERS
        ]

    def label_files(self, *suffixes: str) -> list[Path]:
        files = [self.within] if self.within.is_file() else self.files
        return [
            path for path in files if path.suffix.lower() in suffixes and path.is_relative_to(self.within)
        ]

    def name(self, path: Path) -> str:
        """The path from the data set's folder."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    def image_named(self, name: str, label_file: Path) -> Path | None:
        """The image that a label file calls `name`, which may be a path on somebody else's computer."""
        for base in (label_file.parent, self.root):
            if os.path.isfile(path := base / name.replace("\\", "/")):  # noqa: PTH113 (never raises)
                return path
        if not (wanted := folded(name)):
            return None
        found = [
            path for path in self._by_stem.get(Path(wanted[-1]).stem, []) if folded(path.name) == wanted[-1:]
        ]
        if len(wanted) > 1 and wanted[-2] in self._folder_names:
            # pos/1.jpg is missing, not moved, when all that there is is neg/1.jpg.
            found = [path for path in found if folded(path.parent.name) == wanted[-2:-1]]
        return self._nearest(found, label_file, wanted)

    def image_for(self, label_file: Path, name: str) -> Path | None:
        """The image of a one-image label file. Its own name goes first: the `name` inside is often stale."""
        namesakes = self._by_stem.get("".join(folded(label_file.stem)), [])
        return self._nearest(namesakes, label_file, folded(name)) or self.image_named(name, label_file)

    def _nearest(self, images: Sequence[Path], label_file: Path, wanted: tuple[str, ...]) -> Path | None:
        split = split_of(self.name(label_file))
        if split is not None:
            images = [path for path in images if split_of(self.name(path.parent)) in (split, None)]
        if len(images) <= 1:
            return images[0] if images else None
        label_parts = folded(self.name(label_file))

        def closeness(image: Path) -> tuple[bool, int, int, int]:
            parts = folded(self.name(image))
            return (
                split_of(self.name(image.parent)) == split,
                len(set(parts[:-1]) & set(label_parts[:-1])),
                sum(parts[-length:] == wanted[-length:] for length in range(1, len(wanted) + 1)),
                -len(parts),
            )

        best = max(map(closeness, images))
        nearest = [path for path in images if closeness(path) == best]
        if len(nearest) > 1:
            raise InputError(
                f"{label_file}: could mean any of {some([self.name(path) for path in nearest])}. "
                "Move the copies out of the data set."
            )
        return nearest[0]

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in self.images:
            index["".join(folded(path.stem))].append(path)
        return index

    @cached_property
    def _folder_names(self) -> set[str]:
        return {"".join(folded(path.parent.name)) for path in self.images}
