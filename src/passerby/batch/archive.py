"""A run over an archive: one file for each input, doing only what is missing."""

import errno
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from passerby.batch.jobs import Findings, Job, Work
from passerby.batch.result_cache import ResultCache, by_content, mirrored
from passerby.batch.workers import Pool, local_pool
from passerby.detection.detector import Detector
from passerby.errors import InputError, OutputError, UsageError
from passerby.media.sources import Source
from passerby.threads import thread_count

PHOTOS_PER_BATCH = 16
"""Sending a job to a cluster costs about as much as a small photo."""
_NAME_FAULTS = (errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EINVAL, errno.EILSEQ)
"""These concern one result's name. Any other fault of the output would be every result's."""


class Entry(NamedTuple):
    source: Source
    found: Findings
    path: Path | None
    """Its file. None if it failed and left nothing of use."""
    is_new: bool


@dataclass(frozen=True)
class Archive:
    folder: Path
    scheduler: str | None = None
    """A Dask scheduler's address. Without one, the work is done on threads."""
    threads: int | None = None
    mirrors: bool = True
    """Whether files lie as their inputs do. If not they go by content, and survive any regrouping."""

    def __post_init__(self) -> None:
        if self.scheduler and not find_spec("distributed"):
            raise UsageError("--scheduler needs the `cluster` extra. To add it, run: pip install distributed")

    def run(self, detector: Detector, sources: Sequence[Source], work: Work) -> Generator[Entry, None, None]:
        """An entry for each source, in the order that they finish. OutputError if the disk is full."""
        if live := next((source for source in sources if source.is_live), None):
            raise UsageError(f"{live.name}: a live source has no end, so it makes no archive. Use --out.")
        cache = ResultCache(self.folder, detector, work)
        places = mirrored(sources) if self.mirrors else map(by_content, sources)
        try:
            with cache.opened(), self._pool(detector, work, len(sources)) as pool:
                yield from _Run(cache, work).entries(sources, places, pool)
        except OSError as error:
            fault = "the disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "cannot be written"
            raise OutputError(
                f"{self.folder}: {fault} ({error.strerror}). "
                "The results so far are whole, and the same command goes on from there."
            ) from error

    def _pool(self, detector: Detector, work: Work, inputs: int) -> AbstractContextManager[Pool]:
        threads = thread_count(self.threads)
        each = 1 if self.scheduler else max(threads // inputs, 1)
        work = replace(work, settings=replace(work.settings, threads=each))  # type: ignore[type-var]
        if self.scheduler:
            from passerby.batch.cluster import cluster_pool

            return cluster_pool(detector, work, self.scheduler)
        return local_pool(detector, work, threads)


class _Run:
    def __init__(self, cache: ResultCache, work: Work) -> None:
        self._cache, self._work = cache, work
        self._pending: dict[Path, tuple[Source, Path, dict[str, Any]]] = {}

    def entries(self, sources: Sequence[Source], places: Iterable[Path], pool: Pool) -> Iterator[Entry]:
        missing = []
        for source, place in zip(sources, places, strict=True):
            target = f"{place}{self._work.suffix}"
            try:
                if found := self._cache.lookup(Path(target), self._cache.stamp(source)):
                    yield Entry(source, found, self._cache.folder / target, is_new=False)
                else:
                    missing.append((source, target))
            except InputError as error:
                yield Entry(source, Findings(failure=f"{source.name}: {error}"), None, is_new=True)
        size = min(len(missing) // (4 * max(pool.threads(), 1)) + 1, PHOTOS_PER_BATCH)
        for job, found in pool.finished(self._batches(missing, size)):
            yield self._settle(job, found)

    def _batches(self, missing: Sequence[tuple[Source, str]], size: int) -> Iterator[list[Job]]:
        batch = []
        for source, target in missing:
            batch.append(job := Job(source.absolute(), source.name, self._cache.temporary_path()))
            self._pending[job.temporary] = source, Path(target), self._cache.stamp(source)
            if source.is_sequence or len(batch) == size:
                yield batch
                batch = []
        yield batch

    def _settle(self, job: Job, found: Findings) -> Entry:
        source, target, stamp = self._pending.pop(job.temporary)
        try:
            if found.frames or not found.failure:
                self._cache.commit(target, stamp, found, job.temporary)
                return Entry(source, found, self._cache.folder / target, is_new=True)
            self._cache.set_aside(target)
        except OSError as error:
            if error.errno not in _NAME_FAULTS:
                raise
            found = Findings(
                failure=found.failure or f"{source.name}: {target} cannot be written ({error.strerror})."
            )
        with suppress(OSError):
            job.temporary.unlink()
        return Entry(source, found, None, is_new=True)
