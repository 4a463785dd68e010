"""The work on one input of an archive. It runs the same on a thread here and on a worker elsewhere."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from io import TextIOWrapper
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeAlias

from passerby.atomic_write import flush_to_disk
from passerby.detection.detector import Detector
from passerby.errors import InputError
from passerby.labels.results import writer_for
from passerby.media.sources import Source
from passerby.video.settings import Settings
from passerby.video.streaming import stream_sources

Check: TypeAlias = Callable[[], None]
"""Called at every frame. It raises if the run has been stopped."""


@dataclass
class Findings:
    frames: int = 0
    people: int = 0
    failure: str | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    """Whatever else the work wants remembered, in the types of JSON."""
    digest: str = ""
    """Of the file that was written."""


class Work(Protocol):
    """What to make of an input. The file may depend only on the input, the model and these settings."""

    @property
    def suffix(self) -> str: ...

    @property
    def settings(self) -> Settings: ...

    def write(
        self, detector: Detector, source: Source, name: str, file: BinaryIO, check: Check
    ) -> Findings: ...


@dataclass(frozen=True)
class Job:
    source: Source
    """With absolute paths."""
    name: str
    """As the user gave it."""
    temporary: Path


@dataclass(frozen=True)
class Detecting:
    """A result file, as `detect --out` writes it."""

    suffix: str
    settings: Settings

    def write(self, detector: Detector, source: Source, name: str, file: BinaryIO, check: Check) -> Findings:
        text, found = TextIOWrapper(file, "utf-8", "backslashreplace", ""), Findings()
        writer = writer_for(Path(f"results{self.suffix}"))(text)
        with text, closing(stream_sources([source], detector, self.settings)) as frames:
            try:
                for frame in frames:
                    check()
                    writer.write(replace(frame.result, source=name))
                    found.frames, found.people = found.frames + 1, found.people + len(frame.people)
            except InputError as error:
                return Findings(failure=str(error))
        return found


def do(detector: Detector, work: Work, jobs: Sequence[Job], check: Check) -> list[Findings]:
    """Write each job's temporary file. An OSError is the output's fault; an input's is in its findings."""
    return [_do_one(detector, work, job, check) for job in jobs]


def _do_one(detector: Detector, work: Work, job: Job, check: Check) -> Findings:
    try:
        with job.temporary.open("wb") as file:
            found = work.write(detector, job.source, job.name, file, check)
    except OSError:
        raise
    except Exception as error:  # one odd file in a million must not end a run of weeks
        return Findings(failure=f"{job.name}: failed unexpectedly ({error!r}).")
    flush_to_disk(job.temporary)
    failure = found.failure and found.failure.replace(job.source.name, job.name)
    return replace(found, failure=failure, digest=digest_of(job.temporary))


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
