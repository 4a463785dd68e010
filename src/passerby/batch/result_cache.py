"""A folder of results, with a stamp for each that says what it was made from."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from passerby.atomic_write import temporary_path
from passerby.batch.jobs import Findings, Work, digest_of
from passerby.detection.detector import Detector
from passerby.detection.models import model_identity
from passerby.errors import InputError, UsageError
from passerby.media.sources import FrameFolder, Source

OWN_FOLDER = ".passerby"
_END_BYTES = 1 << 16


def mirrored(sources: Sequence[Source]) -> Iterator[Path]:
    """Each one's path below the nearest folder that holds all that the user named."""
    ups = (source.path.joinpath(*[".."] * len(source.short_path.parts)) for source in sources)
    roots = set(map(os.path.abspath, ups))
    try:
        common = os.path.commonpath(roots)
    except ValueError:
        raise UsageError("The inputs are on several drives. Give each drive its own --out-dir.") from None
    return (Path(os.path.relpath(source.path, common)) for source in sources)


def by_content(source: Source) -> Path:
    """A name that holds wherever the file lies."""
    return Path(f"{source.path.stem[:40]}-{fingerprint(source)[:16]}")


def fingerprint(source: Source) -> str:
    """Each file's size, time and both ends. Reading weeks of video to be sure would take hours."""
    digest = hashlib.sha256(str(source.rate).encode() if isinstance(source, FrameFolder) else b"")
    if source.rotate or source.source_fps:
        digest.update(f"{source.rotate} {source.source_fps}".encode())
    for path in source.files():
        with suppress(OSError):  # the job says what is wrong with it
            status = path.stat()
            digest.update(f"{status.st_size} {status.st_mtime_ns}".encode())
            if path == source.path and path.is_file():
                with path.open("rb") as file:
                    digest.update(file.read(_END_BYTES))
                    file.seek(max(status.st_size - _END_BYTES, 0))
                    digest.update(file.read())
    return digest.hexdigest()


def stamped_facts(folder: Path) -> Iterator[dict[str, Any]]:
    """The `Findings.facts` of each result in a folder."""
    for path in sorted((folder / OWN_FOLDER / "stamps").glob("*/*")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            yield dict(json.loads(path.read_text("ascii"))["findings"]["facts"])


def remove_results(folder: Path, suffix: str) -> int:
    """Delete the results with this suffix, and all that is kept about them. Returns how many there were."""
    if not folder.is_dir():
        return 0
    with _locked(folder):
        results = [*folder.glob(f"*{suffix}"), *folder.glob(f"*{suffix}.outdated")]
        for path in results:
            path.unlink()
    shutil.rmtree(folder / OWN_FOLDER)
    with suppress(OSError):  # it holds something of the user's
        folder.rmdir()
    return len(results)


def _locked(folder: Path) -> AbstractContextManager[object]:
    (folder / OWN_FOLDER).mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder.absolute() / OWN_FOLDER / "lock").acquire(blocking=False)
    except Timeout:
        raise UsageError(f"{folder}: another run is writing there. Wait for it, or stop it.") from None


class ResultCache:
    """A stamp holds its result's digest, so a kill between writing the two only costs that result."""

    def __init__(self, folder: Path, detector: Detector, work: Work) -> None:
        self.folder, self._own = folder, folder.absolute() / OWN_FOLDER
        settings = {key: value for key, value in asdict(work.settings).items() if key != "threads"}
        self._recipe = {
            "version": version("passerby"),
            "model": model_identity(detector),
            "settings": settings,
        }

    @contextmanager
    def opened(self) -> Iterator[None]:
        """For one run at a time, which clears away the unfinished files of any that was killed."""
        with _locked(self.folder):
            shutil.rmtree(self._own / "drafts", ignore_errors=True)
            (self._own / "drafts").mkdir(exist_ok=True)
            try:
                yield
            finally:
                shutil.rmtree(self._own / "drafts", ignore_errors=True)

    def temporary_path(self) -> Path:
        return temporary_path(self._own / "drafts")

    def stamp(self, source: Source) -> dict[str, Any]:
        """Take it before the work, so that a file that is still being recorded is done again."""
        return self._recipe | {"input": os.path.realpath(source.path), "content": fingerprint(source)}

    def lookup(self, target: Path, stamp: dict[str, Any]) -> Findings | None:
        """What a run found, if its result is there and still right. InputError if it is another input's."""
        try:
            old = json.loads(self._stamp_path(target).read_text("ascii"))
            found, other = Findings(**old["findings"]), old["input"]
            is_same = old["content"] == stamp["content"]
            if is_same and all(old[key] == value for key, value in self._recipe.items()):
                return (
                    found if not found.failure and digest_of(self.folder / target) == found.digest else None
                )
        except (OSError, ValueError, KeyError, TypeError):
            return None
        if (
            not is_same
            and other != stamp["input"]
            and Path(other).exists()
            and (self.folder / target).exists()
        ):
            raise InputError(f"{self.folder / target} is the result of {other}. Use another --out-dir.")
        return None

    def commit(self, target: Path, stamp: dict[str, Any], found: Findings, temporary: Path) -> None:
        new_stamp = self.temporary_path()
        new_stamp.write_text(json.dumps(stamp | {"findings": asdict(found)}), "ascii")
        for written, path in ((new_stamp, self._stamp_path(target)), (temporary, self.folder / target)):
            path.parent.mkdir(parents=True, exist_ok=True)
            written.replace(path)
        self._outdated(target).unlink(missing_ok=True)

    def set_aside(self, target: Path) -> None:
        """A result that is out of date and could not be made anew must not pass for the current one."""
        if (self.folder / target).is_file():
            (self.folder / target).replace(self._outdated(target))

    def _outdated(self, target: Path) -> Path:
        return self.folder / f"{target}.outdated"

    def _stamp_path(self, target: Path) -> Path:
        # By a digest, because a name that just fits the file system has no room for more.
        name = hashlib.sha256(os.fsencode(target.as_posix())).hexdigest()
        return self._own / "stamps" / name[:2] / name[2:32]
