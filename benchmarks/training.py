"""Train the sliding-window recipes on inria-train on one thread. This is how those models are made."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import options, table
from passerby.detection.bundled import RECIPES
from passerby.detection.recipes import read_recipe
from passerby.detection.sliding_window.recipe import Recipe


def train(recipe: str, data: Path, folder: Path) -> list[str]:
    out = folder / f"{recipe}.safetensors"
    arguments = ["train", str(data), "--recipe", recipe, "--out", str(out), "--threads", "1"]
    process = subprocess.Popen([sys.executable, "-m", "passerby", *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"training {recipe} failed")
    minutes, gigabytes = (
        (usage.ru_utime + usage.ru_stime) / 60,
        usage.ru_maxrss / 2**20,
    )  # Linux counts in KiB
    return [f"`{recipe}`", f"{minutes:.1f} min", f"{gigabytes:.1f} GB", f"{out.stat().st_size / 1e6:.2f} MB"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument(
        "recipes",
        nargs="*",
        default=[name for name in RECIPES.names() if isinstance(read_recipe(name), Recipe)],
    )
    parser.add_argument("--out", type=Path, default=Path("build"), help="the folder for the models")
    args = parser.parse_args()
    rows = [train(recipe, args.shared / "data/inria-train", args.out) for recipe in args.recipes]
    table(["recipe", "CPU time", "peak memory", "file"], rows)


if __name__ == "__main__":
    main()
