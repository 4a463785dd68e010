"""Labels as a format's reader hands them over: parsed, but not yet checked against the images."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from passerby.labels.dataset import Sample, Split
from passerby.labels.folder import Folder
from passerby.labels.notes import Notes
from passerby.labels.splits import files_of_split, split_of

NO_BOX = (math.nan,) * 4


@dataclass(frozen=True)
class Label:
    name: str | None
    """Its class. None if that cannot be told, in which case it may be a person."""
    box: Sequence[float]
    """x1, y1, x2, y2, with NaN for what could not be read."""
    origin: str
    """Where the user can find it, to repair it."""
    ignore: bool = False


@dataclass(frozen=True)
class Entry:
    """A sample without its boxes, and the labels that they will come from."""

    sample: Sample
    labels: Sequence[Label] = ()
    stated_size: tuple[float, float] | None = None
    """The image's width and height according to the label file."""
    known_size: tuple[int, int] | None = None
    """Its real width and height, if the reader has already looked."""
    in_fractions: bool = False
    """Whether boxes are fractions of the image's size, not pixels."""


@dataclass
class Draft:
    """What a reader is asked for, and what it has found."""

    folder: Folder
    split: Split
    entries: list[Entry] = field(default_factory=list)
    classes: dict[str, str] = field(default_factory=dict)
    """The declared class names, by number."""
    only_people: bool = False
    """The format has no class names to choose from."""
    missing: list[str] = field(default_factory=list)
    """Images that are labelled but not there."""
    notes: Notes = field(default_factory=Notes)

    def photo(self, path: Path) -> Sample:
        return Sample(path, self.folder.name(path))

    def files_of_split(self, files: Sequence[Path], listed: Mapping[Path, str] = {}) -> list[Path]:
        """A file's split is the one that it is `listed` in, or else the one that its path names."""
        if self.folder.within.is_file():
            return list(files)
        splits = {path: listed.get(path) or split_of(self.folder.name(path)) for path in files}
        return files_of_split(splits, self.split, self.folder.within, self.notes)

    def count_unlabelled(self, others: Iterable[Path] = ()) -> None:
        """Note the images beside the labelled ones that neither they nor the label files `others` cover."""
        labelled = {entry.sample.path for entry in self.entries}
        folders = {path.parent for path in labelled}
        stems = {path.stem for path in others}
        for path in self.folder.images:
            if path.parent in folders and path not in labelled and path.stem not in stems:
                self.notes.count("Images skipped for having no label file", self.folder.name(path))
