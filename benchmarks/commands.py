"""Wall time of each command and public function, on a small input and on a large one."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import passerby
from benchmarks.common import options, table
from passerby.evaluation import curve
from passerby.labels import load_dataset
from passerby.labels.results import open_results, read_results
from passerby.media.video import read_video
from passerby.media.writing import VideoWriter
from passerby.sample import CLIP

LINE = "--line 384,0,384,576"
CLOCK = "--start 2026-03-02T08:00Z"
COMMANDS = {
    "`detect` on a photo": "detect photo.jpg",
    "`detect --draw` on a photo": "detect photo.jpg --draw drawn.jpg",
    "`detect` on a folder": "detect photos --threshold 0 --out found.jsonl",
    "`detect` on a video": "detect video.mp4 --out people.csv",
    "`count`": f"count video.mp4 {LINE}",
    "`count --draw`": f"count video.mp4 {LINE} --draw drawn.mp4",
    "`count --draw --blur`": f"count video.mp4 {LINE} --draw drawn.mp4 --blur",
    "`count --detections`": f"count --detections tracks.jsonl {LINE}",
    "`count` as a survey": f"count video.mp4 {LINE} {CLOCK} --out-dir survey",
    "the same again": f"count video.mp4 {LINE} {CLOCK} --out-dir survey",
    "`report --audit 10`": "report survey --out report.html --audit 10",
    "`clean`": "clean survey",
    "`explain`": "explain photo.jpg --out why.png",
    "`evaluate`": "evaluate photos",
    "`evaluate --detections`": "evaluate photos --detections found.jsonl",
    "`adapt --frames 0`": "adapt video.mp4 --frames 0 --out adapted.safetensors",
}


def make_inputs(shared: Path, folder: Path, large: bool) -> None:
    """No setting was tuned on these sizes. The large video is a station hall, enlarged."""
    frames = [
        frame.pixels
        for frame in islice(read_video(shared / "data/clips/concourse.mp4" if large else CLIP), 250)
    ]
    (folder / "photos").symlink_to((shared / "data" / ("people-train" if large else "cctv-val")).resolve())
    Image.fromarray(frames[-1]).resize((8000, 6000) if large else (768, 576)).save(folder / "photo.jpg")
    with VideoWriter(folder / "video.mp4") as writer:
        for index, pixels in enumerate(islice(frames, 250 if large else 50)):
            sized = (
                Image.fromarray(pixels).resize((1920, 1080), Image.Resampling.BILINEAR) if large else pixels
            )
            writer.write(np.asarray(sized), index / (25 if large else 10))
    tracked = [frame.result for frame in passerby.stream(CLIP, track=True)]
    with open_results(folder / "tracks.jsonl") as results:
        for index, result in enumerate(islice(cycle(tracked + tracked[::-1]), 36_000 if large else 50)):
            results.write(replace(result, frame=index, time=index / 10))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command(arguments: str, folder: Path, **environment: str) -> float:
    line, own = [sys.executable, "-m", "passerby", *arguments.split()], os.environ | environment
    return seconds(lambda: subprocess.run(line, cwd=folder, env=own, capture_output=True, check=True))


def starts(folder: Path) -> Iterator[tuple[str, str]]:
    """The median of a few runs each."""
    cache, firsts = folder / "cache", []
    run = partial(command, folder=folder, NUMBA_CACHE_DIR=str(cache))
    for _ in range(3):
        shutil.rmtree(cache, ignore_errors=True)
        firsts.append(run("detect photo.jpg"))
    yield "the first `detect` after installing", f"{np.median(firsts):.1f} s"
    for arguments in ("--help", "models", "demo"):
        yield f"`passerby {arguments}`", f"{np.median([command(arguments, folder) for _ in range(3)]):.2f} s"


def functions() -> Iterator[tuple[str, Callable[[], object]]]:
    """Each works on the inputs in the current folder."""
    detector, scene = passerby.load(), passerby.Scene(lines=[passerby.Line((384, 0), (384, 576))])
    tracks, samples = read_results("tracks.jsonl"), load_dataset("photos").samples
    box, frames = detector.detect("photo.jpg").xyxy[0], list(islice(read_video("video.mp4"), 250))
    found = [result.people for result in read_results("found.jsonl")]

    def each(update: Callable[..., object], rows: Iterator[tuple[object, ...]]) -> None:
        for row in rows:
            update(*row)

    def tracking(update: Callable[..., object]) -> None:
        each(update, ((result.people, result.time) for result in tracks))

    yield "`load` and `save`", lambda: passerby.save(passerby.load(), "saved.safetensors")
    yield "`Detector.detect`", partial(detector.detect, "photo.jpg")
    yield "`Detector.explain`", partial(detector.explain, "photo.jpg", box)
    yield "`stream`", lambda: sum(1 for _ in passerby.stream("video.mp4"))
    yield "`count`", partial(passerby.count, "video.mp4", scene)
    yield (
        "`VideoDetector`, up to 250 frames",
        lambda: each(
            passerby.VideoDetector(detector, track=True).update, ((f.pixels, f.time) for f in frames)
        ),
    )
    yield "`Tracker`", lambda: tracking(passerby.Tracker().update)
    yield (
        "`Counter`",
        lambda: tracking(passerby.Counter(passerby.Scene(size=(768, 576), lines=scene.lines)).update),
    )
    yield "`read_results`", partial(read_results, "tracks.jsonl")
    yield "`load_dataset`", partial(load_dataset, "photos")
    yield "`curve`", partial(curve, samples, found)


def function_times(folder: Path) -> dict[str, float]:
    with chdir(folder):
        return {title: seconds(work) for title, work in functions()}


def main() -> None:
    shared = options(__doc__).parse_args().shared
    with TemporaryDirectory() as one, TemporaryDirectory() as other:
        small, large = Path(one), Path(other)
        make_inputs(shared, small, large=False)
        make_inputs(shared, large, large=True)
        for arguments in COMMANDS.values():  # so that every kernel is cached
            command(arguments, small)
        function_times(small)
        shutil.rmtree(small / "survey")
        table(["start", "time"], starts(small))
        rows = (
            [title, *(f"{command(arguments, folder):.2f} s" for folder in (small, large))]
            for title, arguments in COMMANDS.items()
        )
        table(["command", "small", "large"], rows)
        times = function_times(small), function_times(large)
        table(["function", "small", "large"], ([t, *(f"{own[t]:.3f} s" for own in times)] for t in times[0]))


if __name__ == "__main__":
    main()
