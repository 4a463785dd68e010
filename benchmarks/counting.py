"""Counts with default settings: on pets-s2l1 at several frame rates, on the clips, and on spoiled footage."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import passerby
from benchmarks.common import options, table
from benchmarks.video import Clip
from passerby.labels.results import Result
from passerby.video.counting import Totals, count_results
from passerby.video.scene import Scene

LINES = [f"{x},0,{x},576" for x in (192, 384, 576)] + [f"0,{y},768,{y}" for y in (230, 300, 400)]
"""Three upright and three level lines across the whole frame."""
SPOILED_LINES = 250, 300, 350, 500, 550, 600, 650
SPOILED = {
    "clean": {},
    "repeated": {},
    "wrong-rate": {"source_fps": 2.5},
    "narrow-pixels": {},
    "shaken": {},
    "sideways": {"rotate": 90},
    "4k": {},
    "cut-feet": {},
}
CLIPS = {
    "concourse.mp4": ("33, and 7 cut by the edge", Scene().with_flags("480,0,480,540")),
    "overhead.avi": ("8", Scene().with_flags("0,240,640,240")),
    "office.mp4": (
        "13, 21, 19, 11, 26 and 11 s",
        Scene().with_flags(zones="300,250,700,250,700,431,300,431"),
    ),
}


def crossings(totals: Totals) -> np.ndarray:
    return np.array([line[way] for line in totals["lines"] for way in ("in", "out")])


def rates(clip: Clip) -> Iterator[list[object]]:
    scene, pairs = Scene().with_flags(lines=LINES), zip(clip.frames, clip.truth, strict=True)
    expected = crossings(
        count_results([Result("", f.index, f.time, p, size=f.size) for f, p in pairs], scene)
    )
    for fps in (10, 5, 2, 1):
        counted = crossings(passerby.count(clip.samples[0].path, scene, fps=fps))
        yield [
            fps,
            f"{counted.sum()} of {expected.sum()}",
            100 * abs(counted - expected).sum() / expected.sum(),
        ]


def clips(shared: Path) -> Iterator[list[object]]:
    for name, (truth, scene) in CLIPS.items():
        row = [name, truth]
        for model in ("default", "upright"):
            counter, frames = (
                passerby.Counter(scene),
                passerby.stream(shared / "data/clips" / name, model, track=True),
            )
            events = [*(event for frame in frames for event in counter.add(frame.result)), *counter.finish()]
            dwells = [
                f"{event.dwell:.0f}"
                for event in sorted(events, key=lambda own: own.time)
                if event.dwell is not None
            ]
            counted = f"{', '.join(dwells)} s" if scene.zones else str(len(events))
            row.append(counted + ", with a warning" * ("warnings" in counter.totals()))
        yield row


def spoiled(shared: Path) -> Iterator[list[object]]:
    with TemporaryDirectory() as folder:
        subprocess.run([sys.executable, shared / "tools/spoil.py", folder], check=True)
        for name, own in SPOILED.items():
            width, bottom = 0.5 if name == "narrow-pixels" else 1, 299 if name == "cut-feet" else 576
            scene = Scene(lines=[passerby.Line((x * width, 0), (x * width, bottom)) for x in SPOILED_LINES])
            yield [name, int(crossings(passerby.count(f"{folder}/{name}.mp4", scene, **own)).sum())]


def main() -> None:
    shared = options(__doc__).parse_args().shared
    table(
        ["frames a second", "crossings", "error summed over lines and directions, %"],
        rates(Clip(shared, "pets-s2l1")),
    )
    table(["clip", "true count, model-labelled", "`default`", "`upright`"], clips(shared))
    table(["footage", "crossings, of 57"], spoiled(shared))


if __name__ == "__main__":
    main()
