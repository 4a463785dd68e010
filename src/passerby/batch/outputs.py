"""Deciding where everything will be written, and that no input is in the way, before work starts."""

import os
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from pathlib import Path

from passerby.errors import UsageError
from passerby.labels.results import check_format
from passerby.media.images import IMAGE_SUFFIXES
from passerby.media.sources import FrameFolder, Source
from passerby.media.video import VIDEO_SUFFIXES
from passerby.media.writing import WRITABLE_PHOTOS, WRITABLE_VIDEOS


def plan_outputs(
    sources: Sequence[Source], out: Path | None, draw: Path | None, also_read: Iterable[Path] = ()
) -> dict[Source, Path]:
    """The file for each source's drawing. UsageError if an output cannot or must not be written."""
    check_format(out, len(sources))
    drawings = _drawings(sources, draw) if draw else {}
    inputs = [*also_read, *(file for source in sources for file in source.files())]
    check_outputs([*filter(None, [out]), *drawings.values()], inputs)
    return drawings


def check_outputs(outputs: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Raise UsageError unless every output can be written without harm to an input or another output."""
    if not outputs:
        return
    read = {_identity(path): path for path in inputs}
    written: dict[Hashable, Path] = {}
    for path in outputs:
        identity = _identity(path)
        if identity in read:
            raise UsageError(f"{path}: would overwrite the input {read[identity]}. Write somewhere else.")
        if identity in written:
            raise UsageError(f"{path}: is the same file as the output {written[identity]}. Remove the link.")
        written[identity] = path
        _check_writable(path)


def _identity(path: Path) -> Hashable:
    """Equal for all names of one file: through links, and in any case where the file system ignores it."""
    real = Path(os.path.realpath(path))
    try:
        status = real.stat()
    except OSError:
        return real
    return (status.st_dev, status.st_ino) if status.st_ino else real


def _check_writable(path: Path) -> None:
    nearest = next(place for place in (path, *path.absolute().parents) if os.access(place, os.F_OK))
    if nearest == path and path.is_dir():
        raise UsageError(f"{path}: is a folder, where a file is to be written. Choose another name.")
    if nearest != path and not nearest.is_dir():
        raise UsageError(f"{path}: cannot be written, as {nearest} is not a folder. Choose another place.")
    if not os.access(nearest, os.W_OK):
        raise UsageError(f"{path}: cannot be written, as {nearest} is read-only. Choose another place.")


def _drawings(sources: Sequence[Source], draw: Path) -> dict[Source, Path]:
    suffix = draw.suffix.lower()
    if draw.is_dir() or suffix not in IMAGE_SUFFIXES | VIDEO_SUFFIXES:
        return _in_folder(sources, draw)
    if len(sources) > 1:
        raise UsageError(f"{draw}: one file cannot show {len(sources)} inputs. Give --draw a folder.")
    for source in sources:
        kind, allowed = ("video", WRITABLE_VIDEOS) if source.is_sequence else ("photo", WRITABLE_PHOTOS)
        if suffix not in allowed:
            raise UsageError(f"{draw}: a {kind} is drawn to {', '.join(allowed)} or a folder, not {suffix}.")
    return dict.fromkeys(sources, draw)


def _in_folder(sources: Sequence[Source], folder: Path) -> dict[Source, Path]:
    """Each source keeps its name if it can; later ones of the same name get -2, -3 and so on."""
    wanted = {source: folder / _drawing_name(source) for source in sources}
    reserved = {_spelling(path) for path in wanted.values()}
    numbers: dict[str, count[int]] = {}
    drawings = {}
    for source, path in wanted.items():
        if (spelling := _spelling(path)) in numbers:
            numbered = (path.with_stem(f"{path.stem}-{number}") for number in numbers[spelling])
            drawings[source] = next(other for other in numbered if _spelling(other) not in reserved)
        else:
            drawings[source], numbers[spelling] = path, count(2)
    return drawings


def _drawing_name(source: Source) -> Path:
    name = Path(*(part for part in source.short_path.parts if part != ".."))
    if isinstance(source, FrameFolder):
        return name.with_name(f"{name.name}.mp4")
    if source.is_sequence:
        return name.with_suffix(".mp4")
    return name if name.suffix.lower() in WRITABLE_PHOTOS else name.with_suffix(".jpg")


def _spelling(path: Path) -> str:
    """Equal for names that macOS or Windows would take for one."""
    return unicodedata.normalize("NFC", str(path)).casefold()
