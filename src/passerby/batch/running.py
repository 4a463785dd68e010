"""A whole run: scanning the sources, saving drawn video, and adding up what happened."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from passerby.arrays import Pixels
from passerby.batch.scanning import Outcome, Settings, scan
from passerby.errors import OutputError
from passerby.labels.results import Result
from passerby.media.drawing import draw
from passerby.media.sources import Source
from passerby.media.writing import VideoWriter

if TYPE_CHECKING:
    from passerby.detection.detector import Detector


Paint: TypeAlias = Callable[[Pixels, Result], Pixels]
"""Draws one frame of a sequence, right after its result was handed over."""


def paint_boxes(pixels: Pixels, result: Result) -> Pixels:
    return draw(pixels, result.people)


@dataclass
class Summary:
    frames: int = 0
    people: int = 0
    """Boxes over all frames: somebody seen in ten frames counts ten times."""
    failures: int = 0
    seconds: float = 0.0
    heights: tuple[float, float] | None = None
    """The shortest and tallest person looked for in any frame."""

    def add(self, outcome: Outcome) -> None:
        self.failures += outcome.failure is not None
        if outcome.result:
            self.frames += 1
            self.people += len(outcome.result.people)
        if outcome.heights:
            ends = outcome.heights + (self.heights or ())
            self.heights = min(ends), max(ends)


def run(
    detector: "Detector",
    sources: Sequence[Source],
    drawings: Mapping[Source, Path],
    settings: Settings,
    on_result: Callable[[Result], None],
    on_failure: Callable[[str], None],
    paint: Paint = paint_boxes,
) -> Summary:
    """Hand over each frame's result and each failure's message, in order. No failure stops the rest."""
    summary, start = Summary(), time.perf_counter()
    with closing(scan(detector, sources, drawings, settings)) as scanned:
        for source, own in groupby(scanned, lambda outcome: outcome.source):
            with closing(_filming(source, own, drawings.get(source), settings.threads, paint)) as outcomes:
                for outcome in outcomes:
                    summary.add(outcome)
                    if outcome.result:
                        on_result(outcome.result)
                    if outcome.failure:
                        on_failure(outcome.failure)
    summary.seconds = time.perf_counter() - start
    return summary


def _filming(
    source: Source, outcomes: Iterator[Outcome], path: Path | None, threads: int | None, paint: Paint
) -> Generator[Outcome, None, None]:
    """Pass one source's outcomes on, saving their drawings as a video that survives Ctrl-C."""
    if path and source.is_sequence:
        try:
            with VideoWriter(path, threads) as video:
                for outcome in outcomes:
                    yield outcome
                    if outcome.result and outcome.pixels is not None:
                        video.write(paint(outcome.pixels, outcome.result), outcome.result.time)
        except OutputError as error:
            yield Outcome(source, failure=str(error))
    yield from outcomes
