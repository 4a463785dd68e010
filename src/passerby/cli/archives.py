"""What `detect --out-dir` and a survey show while they work through an archive."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from passerby.cli.console import counted, progress, say

if TYPE_CHECKING:
    from passerby.batch.archive import Archive, Entry
    from passerby.batch.jobs import Work
    from passerby.detection.detector import Detector
    from passerby.media.sources import Source

FAILURES = "failures.log"
LOG_SECONDS = 60
"""Where there is no terminal for a bar, a line this often."""


def entries_with_progress(
    archive: "Archive", detector: "Detector", sources: Sequence["Source"], work: "Work"
) -> Iterator["Entry"]:
    started = logged = time.monotonic()
    new = kept = failed = frames = 0
    with progress() as bar, closing(archive.run(detector, sources, work)) as entries:
        task = bar.add_task("files", total=len(sources))
        for entry in entries:
            if entry.found.failure:
                say(entry.found.failure)
            failed, kept = failed + bool(entry.found.failure), kept + (not entry.is_new)
            new += entry.is_new and not entry.found.failure
            frames += entry.found.frames * entry.is_new
            if entry.is_new:
                bar.update(task, advance=1, description=entry.source.path.name)
            else:  # not as progress, or the estimate of the time left would count them as work
                bar.reset(task, completed=new + kept + failed)
            if bar.disable and time.monotonic() > logged + LOG_SECONDS:
                logged = time.monotonic()
                say(f"{new + kept + failed:,} of {counted(len(sources), 'file')}.")
            yield entry
    speed = f" ({counted(frames, 'frame')}, {frames / (time.monotonic() - started):.1f} a second)" * bool(
        frames
    )
    say(f"{counted(new, 'file')} done{speed}, {kept:,} up to date, {failed:,} failed.")


def detect_archive(
    archive: "Archive",
    detector: "Detector",
    sources: Sequence["Source"],
    work: "Work",
    errors: Sequence[Exception],
) -> int:
    """Returns the number of failures, which are also listed in the folder."""
    from passerby.atomic_write import atomic_write

    found = (entry.found.failure for entry in entries_with_progress(archive, detector, sources, work))
    failures, log = sorted([*map(str, errors), *filter(None, found)]), archive.folder / FAILURES
    if failures:
        with atomic_write(log) as temporary:
            temporary.write_text("".join(f"{line}\n" for line in failures), "utf-8", "backslashreplace")
        say(f"The failures are listed in {log}.")
    else:
        log.unlink(missing_ok=True)
    return len(failures)
