"""Whether the released models find in photos exactly what they did then. It needs the git history."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import options, table
from passerby.labels import load_dataset

RELEASE = "8e722de"


def results(model: Path, photos: list[Path], source: Path) -> list[bytes]:
    command = [sys.executable, "-m", "passerby", "detect", *map(str, photos), "--model", str(model)]
    command += ["--min-height", "100", "--threshold", "0"]
    own = os.environ | {"PYTHONPATH": str(source)}
    return subprocess.run(command, env=own, capture_output=True, check=True).stdout.splitlines()


def main() -> None:
    photos = [
        sample.path
        for sample in load_dataset(options(__doc__).parse_args().shared / "data/inria-test").samples[::6]
    ]
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE, "src"], capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        released, rows = Path(folder, "src"), []
        for model in sorted(released.glob("passerby/models/*.safetensors")):
            pairs = zip(results(model, photos, released), results(model, photos, Path("src")), strict=True)
            rows.append(
                [f"`{model.stem}`", f"{sum(before == now for before, now in pairs)} of {len(photos)}"]
            )
    table(["model", "photos with the same result, byte for byte"], rows)


if __name__ == "__main__":
    main()
