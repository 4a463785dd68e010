"""From the files, folders and patterns that a user names to the sources in them."""

import glob
import os
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias

from natsort import natsorted, ns

from passerby.errors import InputError, UsageError
from passerby.media.addresses import SCHEMES, scheme_of, without_secrets
from passerby.media.images import IMAGE_SUFFIXES, image_size, is_animated
from passerby.media.live import Live, is_live_address
from passerby.media.seqinfo import SequenceInfo, frame_indices, read_seqinfo
from passerby.media.sources import FrameFolder, Photo, Source, Video
from passerby.media.video import VIDEO_SUFFIXES

_Found: TypeAlias = Iterator[Source | InputError]

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def find_sources(inputs: Iterable[str | os.PathLike[str]]) -> tuple[list[Source], list[InputError]]:
    """The sources in the order named, each once, and an error for each input that leads to none.

    A live source comes alone: UsageError if there is any other input.
    """
    names = [os.fspath(name) for name in inputs]
    if live := next(filter(is_live_address, names), None):
        if len(names) > 1:
            raise UsageError(
                f"{without_secrets(live)}: a live source must be the only input. Run one process a camera."
            )
        return [Live.at(live)], []
    sources: dict[Path, Source] = {}
    errors = []
    for name in names:
        for found in _expand(name):
            if isinstance(found, InputError):
                errors.append(found)
            else:
                sources.setdefault(found.path.absolute(), found)
    return list(sources.values()), errors


def _expand(name: str) -> list[Source | InputError]:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises for a name such as ~old.jpg
    if name and os.path.isdir(path):  # noqa: PTH112 - Path's own raises where permission is lacking
        found = list(_walk(path, path, set()))
        return found or [InputError(f"{name}: there are no photos or videos in this folder.")]
    if name and os.path.lexists(path):
        return [_file(path, Path(path.name))]
    shown = without_secrets(name)  # it may be a mistyped address
    if scheme_of(name):
        return [InputError(f"{shown}: an address must start with {'://, '.join(SCHEMES)}://.")]
    if _is_pattern(name):
        return list(_matches(path)) or [InputError(f"{shown}: no photo or video matches this pattern.")]
    return [InputError(f"{shown}: no such file or folder.")]


def _is_pattern(name: str) -> bool:
    return any(character in name for character in "*?[")


def _matches(pattern: Path) -> _Found:
    root = Path(*takewhile(lambda part: not _is_pattern(part), pattern.parts))
    visited: set[Path] = set()
    sequences: set[Path] = set()
    for path in _in_order(map(Path, glob.glob(str(pattern), recursive=True))):  # noqa: PTH207
        if sequences.isdisjoint(path.parents):
            for found in _walk(path, root, visited):
                if isinstance(found, FrameFolder):
                    sequences.add(found.path)
                yield found


def _walk(path: Path, root: Path, visited: set[Path]) -> _Found:
    """The sources at or below a path. `visited` stops a link to a parent from looping."""
    short_path = path.relative_to(root)
    if any(map(_is_junk, short_path.parts)):
        return
    try:
        if not path.is_dir():
            if path.suffix.lower() in IMAGE_SUFFIXES or path.suffix.lower() in VIDEO_SUFFIXES:
                yield _file(path, short_path)
        elif (real := path.resolve()) not in visited:
            visited.add(real)
            if sequence := _sequence(path, short_path if short_path.name else Path(real.name)):
                yield sequence
            else:
                for child in _in_order(path.iterdir()):
                    yield from _walk(child, root, visited)
    except OSError as error:
        yield InputError(f"{path}: cannot be read ({error.strerror}).")
    except InputError as error:
        yield error


def _is_junk(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name in _SYSTEM_FOLDERS


def _in_order(paths: Iterable[Path]) -> list[Path]:
    """2 comes before 10. The plain sort settles ties, such as a.jpg and A.jpg."""
    return natsorted(sorted(paths), alg=ns.PATH | ns.IGNORECASE)


def _file(path: Path, short_path: Path) -> Source:
    return Photo(path, short_path) if _is_photo(path) else Video(path, short_path)


def _is_photo(path: Path) -> bool:
    suffix = path.suffix.lower()
    try:
        if suffix == ".gif":
            return not is_animated(path)
        if suffix in IMAGE_SUFFIXES or suffix in VIDEO_SUFFIXES:
            return suffix in IMAGE_SUFFIXES
        return bool(image_size(path))
    except InputError:  # FFmpeg gets a try, and reports what is wrong
        return False


def _sequence(folder: Path, short_path: Path) -> FrameFolder | None:
    """The folder as a MOT sequence: frames in img1, or where seqinfo.ini says."""
    info = read_seqinfo(folder)
    settings = info or SequenceInfo()
    frames = folder / settings.frame_folder
    if not frames.is_dir():
        return None
    images = _in_order(
        path for path in frames.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and not _is_junk(path.name)
    )
    # Without settings or labels, img1 may be just a folder of photos: its neighbours must not be lost.
    alone = [child for child in folder.iterdir() if not _is_junk(child.name)] == [frames]
    marked = info is not None or (folder / "gt").is_dir() or (folder / "det").is_dir()
    if not images or not (marked or (alone and all(image.stem.isdecimal() for image in images))):
        return None
    return FrameFolder(
        folder, short_path, images, frame_indices(images, settings if marked else None), settings.frame_rate
    )
