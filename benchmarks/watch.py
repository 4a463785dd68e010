"""`passerby watch` on real RTSP streams: cameras on one core, kills, a simulated week, and a year's report.

It runs on Linux, with mediamtx on the PATH.
"""

import os
import random
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import httpx
import numpy as np

import passerby
from benchmarks import yolox
from benchmarks.common import options, table
from benchmarks.counting import LINES, crossings
from benchmarks.rtsp import free_port, on_air
from benchmarks.video import Clip, empty_scene
from passerby.database.file import QUARTER
from passerby.database.records import AreaState, Setup
from passerby.database.writing import Writer
from passerby.video.following import Follower
from passerby.video.scene_file import write_scene
from passerby.video.settings import Settings
from passerby.watch import occupancy
from passerby.watch.recorder import Recorder
from passerby.watch.site_file import Area

SCENE = passerby.Scene(size=(768, 576)).with_flags(lines=LINES)
LEAD_IN, TOKEN, DAY = 120, "a-token-for-the-benchmark", 86_400
"""Frames of nobody come first, while the cameras connect."""
COMMAND = sys.executable, "-m", "passerby"


def encode(clip: Clip, path: Path) -> None:
    """As a camera would: H.264 without B-frames, and a key frame every two seconds."""
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", 10, options={"preset": "veryfast", "bf": "0", "g": "20"})
        stream.width, stream.height = clip.frames[0].size
        for frame in (*empty_scene(clip)[:LEAD_IN], *clip.frames):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(frame.pixels, format="rgb24")))
        output.mux(stream.encode(None))


@contextmanager
def watching(
    folder: Path, port: int, cameras: int, more: str = ""
) -> Iterator[tuple[subprocess.Popen, httpx.Client]]:
    """On one core, and killed at the end."""
    write_scene(folder / "scene.toml", SCENE)
    text = 'format = 1\ndatabase = "counts.db"\ntimezone = "Europe/London"\n'
    text += f'dashboard = {{ port = 0, token = "{TOKEN}" }}\n'
    for number in range(cameras):
        text += f'[[cameras]]\nname = "{number}"\nsource = "rtsp://127.0.0.1:{port}/camera"\n'
        text += f'scene = "scene.toml"\n{more}\n'
    (folder / "site.toml").write_text(text)
    command = (
        "taskset",
        "--cpu-list",
        str(max(os.sched_getaffinity(0))),
        *COMMAND,
        "watch",
        folder / "site.toml",
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            origin = process.stdout.readline().partition("?")[0]
            yield process, httpx.Client(base_url=origin, params={"token": TOKEN}, trust_env=False)
        finally:
            process.kill()


def ask(folder: Path, sql: str) -> list[tuple]:
    with closing(sqlite3.connect(folder / "counts.db")) as database:
        return database.execute(sql).fetchall()


def megabytes(process: int, key: str) -> int:
    return int(Path(f"/proc/{process}/status").read_text().partition(key)[2].split()[0]) // 1024


def cpu_seconds(process: int) -> float:
    return sum(map(int, Path(f"/proc/{process}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def load(video: Path, cameras: int, model: Path | None) -> list[object]:
    more, port = f'model = "{model}"\nmotion = "off"' if model else "", free_port()
    with TemporaryDirectory() as name, on_air(video, port) as sending:
        with watching(folder := Path(name), port, cameras, more) as (process, client):
            time.sleep(LEAD_IN / 10)
            started, before = time.monotonic(), cpu_seconds(process.pid)
            sending.join()
            share = (cpu_seconds(process.pid) - before) / (time.monotonic() - started)
            time.sleep(3)
            own, peak = client.get("api/status").json()["cameras"], megabytes(process.pid, "VmHWM:")
        counted = ask(folder, "SELECT count(*) FROM events")[0][0] / cameras
    dropped = [100 * each["dropped"] / each["frames"] for each in own]
    title = "YOLOX-nano, whole frames" if model else "default"
    return [title, cameras, f"{min(dropped):.1f} to {max(dropped):.1f}", f"{share:.0%}", peak, counted]


def kills(video: Path) -> str:
    """The cameras' server is restarted after every fifth."""
    rng, port, stored, lost, longest = random.Random(0), free_port(), [], 0, 0.0
    with TemporaryDirectory() as name:
        for _ in range(4):
            with on_air(video, port, loops=True):
                for _ in range(5):
                    with watching(folder := Path(name), port, 2) as (_, client):
                        while {own["state"] for own in client.get("api/status").json()["cameras"]} != {
                            "counting"
                        }:
                            time.sleep(0.1)
                        time.sleep(rng.uniform(1, 4))
                        stored, killed = ask(folder, "SELECT * FROM events"), time.time()
                    lost += len(set(stored) - set(ask(folder, "SELECT * FROM events")))
                    longest = max(longest, killed - ask(folder, "SELECT max(end) FROM observed")[0][0])
        ((events, in_quarters, stretches),) = ask(
            folder,
            "SELECT (SELECT count(*) FROM events), sum(came + went), "
            "(SELECT count(*) FROM observed) FROM quarters",
        )
    return (
        f"20 kills of 2 cameras: {events} events, {in_quarters} in the quarter hours, {lost} lost, "
        f"{stretches} stretches observed, and at most {longest:.1f} s before a kill not stored."
    )


def week(clip: Clip, folder: Path) -> str:
    """All that follows detection, on PETS again and again at a frame a second."""
    observations, area = (
        clip.observe(passerby.load(), 10),
        Area(name="a", lines=[{"camera": "a", "line": "line 1"}]),
    )
    follower, recorder = Follower(Settings(), looks_ahead=True), Recorder(SCENE, Setup(*"abcdef"), None)
    state, sizes, origin = AreaState(time.time()), [], time.time()
    with Writer(folder / "week.db") as writer:
        for second, seen in zip(range(7 * DAY), cycle(observations)):
            for result in follower.push(seen._replace(result=replace(seen.result, time=second))):
                recorder.add(result, origin)
            if second % 300 == 299:
                batch = recorder.take()[0]
                state = occupancy.advance(area, state, batch, (), origin + second, UTC)
                writer.waiting.extend(batch)
                writer.commit()
            sizes += [megabytes(os.getpid(), "VmRSS:")] if second % DAY == DAY - 1 else []
    return (
        f"Growth in memory after each day of a simulated week, in MB: {[size - sizes[0] for size in sizes]}."
    )


def year(folder: Path) -> Iterator[list[object]]:
    """Of 12 cameras, each with a line and a zone that have about 1,000 events a day."""
    rng, end = np.random.default_rng(0), int(time.time()) // QUARTER * QUARTER
    Writer(folder / "counts.db").close()
    with closing(sqlite3.connect(folder / "counts.db")) as database, database:
        database.execute("INSERT INTO meta VALUES ('timezone', 'Europe/London')")
        database.execute("INSERT INTO observed VALUES (1, 1, ?, ?, 1, NULL)", (end - 365 * DAY, end))
        for shape in range(24):
            database.execute(
                "INSERT INTO shapes VALUES (?, ?, ?, 'door')",
                (shape + 1, str(shape // 2), ("line", "zone")[shape % 2]),
            )
        for start in range(end - 365 * DAY, end, QUARTER):
            counts = rng.poisson(10 * (7 < start % DAY / 3600 < 20), (24, 3)).tolist()
            rows = (
                (start, n + 1, came, went, n % 2 * peak // 3, n % 2 * went * rng.integers(9000), n % 2 * went)
                for n, (came, went, peak) in enumerate(counts)
            )
            database.executemany(
                "INSERT INTO quarters VALUES (?, ?, 900000, ?, ?, ?, ?, ?)",
                (tuple(map(int, row)) for row in rows),
            )
    for interval in (QUARTER, 3600, DAY):
        started = time.monotonic()
        subprocess.run(
            [
                *COMMAND,
                "report",
                folder / "counts.db",
                "--out",
                folder / "c.csv",
                "--interval",
                str(interval),
            ],
            check=True,
            stderr=subprocess.DEVNULL,
        )
        seconds = time.monotonic() - started
        yield [
            f"`report --interval {interval}`: {(folder / 'c.csv').read_bytes().count(10) - 1:,} rows",
            f"{seconds:.2f}",
        ]
    with watching(folder, free_port(), 12) as (_, client):
        time.sleep(4)
        yield [
            "the dashboard's day",
            f"{client.get('api/day').raise_for_status().elapsed.total_seconds():.2f}",
        ]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("parts", nargs="*", default=["load", "peer", "kills", "week", "year"])
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        clip, video = Clip(args.shared, "pets-s2l1"), Path(name) / "pets.mp4"
        if {"load", "peer", "kills"} & set(args.parts):
            encode(clip, video)
        peer = yolox.weights(args.shared).absolute()
        runs = [(12, None), (24, None)] * ("load" in args.parts) + [(5, peer)] * ("peer" in args.parts)
        if runs:
            print(f"`passerby count` finds {crossings(passerby.count(video, SCENE)).sum()} crossings.")
            heading = ["model", "cameras", "dropped, %", "of one core", "peak MB", "crossings a camera"]
            table(heading, (load(video, *run) for run in runs))
        for part, work in (("kills", lambda: kills(video)), ("week", lambda: week(clip, Path(name)))):
            if part in args.parts:
                print(work(), flush=True)
        if "year" in args.parts:
            table(["a year of 12 cameras", "seconds"], year(Path(name)))


if __name__ == "__main__":
    main()
