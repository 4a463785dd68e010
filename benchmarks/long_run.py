"""Memory over 100,000 gated and tracked frames: a busy part of the sample clip, over and over. Linux only."""

import resource
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import passerby
from benchmarks.common import table
from passerby.media.video import read_video
from passerby.sample import CLIP


def rows() -> Iterator[list[object]]:
    parts = [frame.pixels[150:270, 520:680].copy() for frame in read_video(CLIP)]
    camera, last_id = passerby.VideoDetector(passerby.load(), 65, track=True), 0
    for done, pixels in enumerate(islice(cycle(parts), 100_000), 1):
        last_id = camera.update(pixels, done / 10).tracker_id.max(initial=last_id)
        if done in (1000, 10_000, 100_000):
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            yield [f"{done:,}", f"{last_id:,}", pages * resource.getpagesize() / 1e6]


if __name__ == "__main__":
    table(["after frames", "ids given", "resident MB"], rows())
