"""What the benchmarks share: the data sets, options, timing and tables."""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from passerby.arrays import Pixels
from passerby.detection.bundled import MODELS
from passerby.detection.models import DetectorLike
from passerby.evaluation import Curve, curve, detect_dataset
from passerby.evaluation.pairing import pair_results
from passerby.labels import Sample, load_dataset
from passerby.labels.dataset import read_pixels
from passerby.labels.results import read_results

MIN_HEIGHTS = {
    "inria-test": 100,
    "usc-a": 55,
    "pets-s2l1": 55,
    "pets-s3mf1": 55,
    "tud-stadtmitte": 100,
    "mot16-11": 55,
    "mot16-04": 55,
}


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--shared", type=_data_folder, default="../shared", help="the folder that holds data/ and reference/"
    )
    return parser


def _data_folder(name: str) -> Path:
    if not Path(name, "data").is_dir():
        raise SystemExit(
            f"{name}: has no data sets. docs/figures.md lists those that this benchmark reads. "
            "To rerun a paper on the data as its authors publish it, run: python -m benchmarks.papers"
        )
    return Path(name)


def with_models(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("models", nargs="*", default=MODELS.names(), help="by default, all bundled models")
    return parser


def some_frames(shared: Path, name: str, count: int) -> list[Pixels]:
    """Frames spread evenly over a data set."""
    samples = load_dataset(shared / "data" / name).samples
    return list(read_pixels(samples[:: len(samples) // count][:count]))


def measure(detector: DetectorLike, samples: Sequence[Sample], min_height: float) -> Curve:
    """What `passerby evaluate --motion off` measures: frame by frame."""
    return curve(samples, detect_dataset(detector, samples, min_height, motion="off"))


def saved_curve(
    shared: Path, peer: str, name: str, samples: Sequence[Sample], rows: slice = slice(None)
) -> Curve:
    """A peer's saved detections for a whole data set, scored on some of its rows."""
    path = shared / "reference" / f"{peer}.{name}.jsonl"
    return curve(samples[rows], pair_results(samples, read_results(path), path)[0][rows])


def cpu_milliseconds(works: Sequence[Callable[[Pixels], object]], frames: Sequence[Pixels]) -> list[float]:
    """Each work's CPU time a frame on one thread: the median of three passes, after a warm-up."""

    def one_pass(work: Callable[[Pixels], object]) -> float:
        work(frames[0])
        started = time.process_time()
        for pixels in frames:
            work(pixels)
        return 1000 * (time.process_time() - started) / len(frames)

    with threadpool_limits(1):
        return np.median([[one_pass(work) for work in works] for _ in range(3)], axis=0).tolist()


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("\n| " + " | ".join(header) + " |\n" + "| --- " * len(header) + "|")
    for row in rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
