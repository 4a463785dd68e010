"""Wall time of whole commands: start-up, the first run's compilation, and a second thread."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from benchmarks.common import options, some_frames, table


def seconds(*arguments: object, cache: Path, repeats: int = 3) -> float:
    """The best of a few runs of `passerby ARGUMENTS`."""
    command = [sys.executable, "-m", "passerby", *map(str, arguments)]
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run(
            command, env=os.environ | {"NUMBA_CACHE_DIR": str(cache)}, capture_output=True, check=True
        )
        runs.append(time.perf_counter() - started)
    return min(runs)


def main() -> None:
    args = options(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cache, photo = folder / "cache", folder / "photo.jpg"
        Image.fromarray(some_frames(args.shared, "tud-stadtmitte", 1)[0]).save(photo)
        rows = [
            ("`passerby --help`", f"{seconds('--help', cache=cache):.2f} s"),
            ("`detect` on one photo, first run", f"{seconds('detect', photo, cache=cache, repeats=1):.1f} s"),
            (
                "`detect` on one photo, later runs",
                f"{(start := seconds('detect', photo, cache=cache)):.2f} s",
            ),
        ]
        video = ("detect", args.shared / "data/pets-s2l1/video.avi", "--min-height", 55, "--motion", "off")
        one, two = (
            seconds(*video, "--threads", n, "--out", folder / f"{n}.jsonl", cache=cache, repeats=2)
            for n in (1, 2)
        )
        same = (folder / "1.jsonl").read_bytes() == (folder / "2.jsonl").read_bytes()
        gain = f"{one / two:.2f}x, or {(one - start) / (two - start):.2f}x without start-up"
        rows += [
            ("`detect` on pets-s2l1, `--motion off --threads 1`", f"{one:.1f} s"),
            ("the same, `--threads 2`", f"{two:.1f} s ({gain}; {'same' if same else 'OTHER'} results)"),
        ]
    table(["command", "wall time"], rows)


if __name__ == "__main__":
    main()
