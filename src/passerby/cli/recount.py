"""`count --detections`: the jobs that count saved boxes."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from passerby.cli.console import say
from passerby.errors import InputError

if TYPE_CHECKING:
    from passerby.labels.results import Result
    from passerby.media.sources import Source
    from passerby.video.count_report import Report
    from passerby.video.settings import Settings

Job: TypeAlias = tuple[str, Callable[[], int | None]]
"""A sequence's name, and the call that counts it. That may return a number of failures it has reported."""


def recounts(
    report: "Report",
    path: Path,
    saved: Mapping[str, list["Result"]],
    sources: Sequence["Source"],
    drawings: Mapping["Source", Path],
    settings: "Settings",
    blur: bool,
) -> list[Job]:
    """Files that carry on from one another, as a survey's do, make one job."""
    from passerby.media.video import UNTIMED_RATE
    from passerby.video.recounting import recount, recount_video, tracks_of
    from passerby.video.seams import seam_offset

    def results_of(part: "Source | str") -> list["Result"]:
        return saved[part] if isinstance(part, str) else tracks_of(part, saved, len(sources) == 1)

    def count(chain: Sequence[tuple["Source | str", float]]) -> None:
        for part, offset in chain:
            if isinstance(part, str):
                recount(report, saved[part], settings, offset)
            else:
                recount_video(report, part, results_of(part), settings, drawings.get(part), offset, blur)

    if not sources and any(results[0].size is None for results in saved.values()):
        say(f"{path}: has no frame size to check the lines and zones against. Name the video to check them.")
    if not sources and any(results[0].time is None for results in saved.values()):
        say(f"{path}: has no timestamps, so it is taken at {UNTIMED_RATE:g} a second. See --source-fps.")
    chains: list[list[tuple[Source | str, float]]] = []
    parts: Sequence[Source | str] = sources or list(saved)
    for part in parts:
        offset = None
        with suppress(InputError):  # its job reports it
            offset = seam_offset(results_of(chains[-1][-1][0]), results_of(part)) if chains else None
        if offset is None:
            chains.append([(part, 0.0)])
        else:
            chains[-1].append((part, chains[-1][-1][1] + offset))
    return [(getattr(chain[0][0], "name", str(chain[0][0])), partial(count, chain)) for chain in chains]
