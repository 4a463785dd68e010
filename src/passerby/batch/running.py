"""A whole run: streaming the sources, saving their drawings, and adding up what happened."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from passerby.detection.detector import Detector
from passerby.errors import OutputError, PasserbyError
from passerby.labels.results import Result
from passerby.media.drawing import draw
from passerby.media.sources import Source
from passerby.media.writing import write_image
from passerby.text.outputs import set_aside
from passerby.video.anonymising import anonymised, without_people
from passerby.video.settings import Settings
from passerby.video.streaming import DetectedFrame, stream_sources

if TYPE_CHECKING:
    from passerby.video.counting import Counter


@dataclass
class Summary:
    frames: int = 0
    people: int = 0
    """Boxes over all frames: somebody seen in ten frames counts ten times."""
    failures: int = 0
    seconds: float = 0.0
    heights: tuple[float, float] | None = None
    """The shortest and tallest person looked for in any frame."""

    def add(self, frame: DetectedFrame, low: float, high: float) -> None:
        self.frames += 1
        self.people += len(frame.people)
        if low <= high:
            ends = (low, high, *(self.heights or ()))
            self.heights = min(ends), max(ends)


def run(
    detector: Detector,
    sources: Sequence[Source],
    drawings: Mapping[Source, Path],
    settings: Settings,
    on_result: Callable[[Result], None],
    on_failure: Callable[[str], None],
    counter: "Counter | None" = None,
    blur: bool = False,
) -> Summary:
    """Hand over each frame's result and each failure's message, in order. No failure stops the rest.

    A drawn video also shows the `counter`, which `on_result` is to keep up to date.
    """
    summary, start = Summary(), time.perf_counter()
    photos = {source.name: path for source, path in drawings.items() if not source.is_sequence}
    videos = {source.name: path for source, path in drawings.items() if source.is_sequence}
    sequences = {source.name: source for source in sources if source.is_sequence}
    unsaved: dict[str, OutputError] = {}

    def fail(error: PasserbyError) -> None:
        summary.failures += 1
        on_failure(str(error))

    def draw_photo(frame: DetectedFrame) -> None:
        try:
            if frame.source in photos:
                pixels = without_people(frame, frame.people.xyxy) if blur else frame.pixels
                write_image(photos[frame.source], draw(pixels, frame.people))
        except OutputError as error:
            unsaved[frame.source] = error

    def handed_over(frames: Iterator[DetectedFrame]) -> Iterator[DetectedFrame]:
        for frame in frames:
            heights = detector.video_height_range if frame.source in sequences else detector.height_range
            summary.add(frame, *heights(frame.size[::-1], settings.min_height, settings.max_height))
            on_result(frame.result)
            if frame.source in unsaved:
                fail(unsaved.pop(frame.source))
            yield frame

    with (
        closing(stream_sources(sources, detector, settings, fail, draw_photo)) as frames,
        ExitStack() as blurring,
    ):
        for name, found in groupby(frames, lambda frame: frame.source):
            if blur and name in videos:  # it is closed first, as it may be reading `frames` on another thread
                threads = 1 if sequences[name].is_live else settings.threads
                own = handed_over(blurring.enter_context(closing(anonymised(found, threads))))
            else:
                own = handed_over(found)
            try:
                if name in videos:
                    from passerby.video.overlay import draw_video  # photos do without all that it imports

                    if sequences[name].is_endless:
                        set_aside(videos[name])
                    draw_video(videos[name], own, counter, settings.threads)
            except OutputError as error:
                fail(error)
            deque(own, 0)
    summary.seconds = time.perf_counter() - start
    return summary
