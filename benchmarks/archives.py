"""Whole commands on archives made from pets-s2l1: on one and two Dask workers, and as the archive grows."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client
from PIL import Image

from benchmarks.common import options, table
from passerby.media.video import read_video
from passerby.media.writing import VideoWriter

FILES, SECONDS = 24, 30
SURVEY = "--name-pattern", "%Y%m%d_%H%M%S", "--timezone", "UTC", "--line", "384,0,384,576"


def timed(*arguments: object) -> tuple[float, float, float]:
    """A command's wall seconds, CPU seconds and peak megabytes."""
    started, quiet = time.monotonic(), subprocess.DEVNULL
    command = [sys.executable, "-m", "passerby", *map(str, arguments), "--min-height", "55"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=quiet, stderr=quiet).pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@contextmanager
def cluster(workers: int) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    scheduler = ["scheduler", "--host", address, "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", "--host", "127.0.0.1"]
    with ExitStack() as stack:
        for role in (scheduler, *[worker] * workers):
            command = [sys.executable, "-m", "dask", *role, "--no-dashboard"]
            stack.callback(stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)).kill)
        with Client(address, timeout=60) as client:
            client.wait_for_workers(workers)
        yield address


def make_videos(video: Path, folder: Path) -> Path:
    with VideoWriter(folder / "piece.mp4") as writer:
        for frame in islice(read_video(video), 10 * SECONDS):
            writer.write(frame.pixels, frame.time)
    (videos := folder / "videos").mkdir()
    for number in range(FILES):
        start = datetime(2026, 1, 1) + timedelta(seconds=SECONDS * number)
        (videos / f"{start:%Y%m%d_%H%M%S}.mp4").hardlink_to(folder / "piece.mp4")
    return videos


def scaling(videos: Path, out: Path) -> Iterator[list[object]]:
    for name, command in (("detect", ["detect", videos]), ("count", ["count", videos, *SURVEY])):
        seconds = []
        for workers in (1, 2):
            shutil.rmtree(out, ignore_errors=True)
            with cluster(workers) as address:
                seconds.append(timed(*command, "--out-dir", out, "--scheduler", address)[0])
        yield [f"`{name}`", *(f"{each:.1f} s" for each in seconds), f"{seconds[0] / seconds[1]:.2f}x"]


def cost(videos: Path, out: Path) -> Iterator[list[object]]:
    for rate in (10, 5):
        shutil.rmtree(out, ignore_errors=True)
        command = "count", videos, *SURVEY, "--out-dir", out, "--threads", 1, "--fps", rate
        (_, whole, memory), (_, again, _) = timed(*command), timed(*command)
        hours = json.loads((out / "survey.json").read_text())["seconds_observed"] / 3600
        stored = sum(path.stat().st_size for path in out.rglob("*.gz")) / 1e6 / hours
        yield [
            rate,
            f"{whole / hours:.0f} s",
            f"{again / hours:.0f} s",
            f"{stored:.0f} MB",
            f"{memory:.0f} MB",
        ]


def growth(video: Path, folder: Path) -> Iterator[list[object]]:
    photos = [folder / f"{number}.jpg" for number in range(20)]
    for path, frame in zip(photos, islice(read_video(video), 0, None, 40), strict=True):
        Image.fromarray(frame.pixels).save(path)
    for count in (1000, 10_000):
        (images := folder / f"{count} images").mkdir()
        for number in range(count):
            (images / f"{number}.jpg").hardlink_to(photos[number % len(photos)])
        command = "detect", images, "--out-dir", folder / f"{count} results"
        (seconds, _, memory), (again, _, _) = timed(*command), timed(*command)
        yield [f"{count:,}", f"{1000 * seconds / count:.1f} ms", f"{memory:.0f} MB", f"{again:.1f} s"]


def main() -> None:
    video = options(__doc__).parse_args().shared / "data/pets-s2l1/video.avi"
    with TemporaryDirectory() as name:
        folder = Path(name)
        videos = make_videos(video, folder)
        timed("detect", folder / "piece.mp4", "--track")  # so that the kernels are cached
        table(["command", "one worker", "two workers", "speed"], scaling(videos, folder / "out"))
        table(
            ["`--fps`", "CPU an hour", "to recount it", "sightings an hour", "peak memory"],
            cost(videos, folder / "out"),
        )
        table(["images", "a file", "peak memory", "to find all up to date"], growth(video, folder))


if __name__ == "__main__":
    main()
