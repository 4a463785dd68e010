"""The `upright` model up close: what each stage adds and costs, false alarms, and large frames."""

import cProfile
import pstats
import resource
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import passerby
from benchmarks.common import cpu_milliseconds, measure, options, some_frames, table
from passerby.detection.pyramid import Pyramid
from passerby.labels import load_dataset
from passerby.training.corpus import hold_out

KERNELS = {
    "resampling": ("_build", "_cut"),
    "channel maps": ("_channels",),
    "trees": ("_sweep", "_follow"),
    "HOG and LBP": ("_hog", "_l2_hys", "_brightness", "_patterns", "_histograms"),
    "the network": ("forward", "<method 'dot' of 'numpy.ndarray' objects>"),
    "gathering vectors": ("_gather",),
}
SIZES = ((640, 480), (1280, 720), (1920, 1080), (3840, 2160))


def scaling(detector: passerby.Detector, shared: Path) -> Iterator[list[object]]:
    """A frame repeated to each size, so that the crowd is as dense in all."""
    frames = some_frames(shared, "tud-stadtmitte", 3)
    first = 0.0
    for width, height in SIZES:
        tiled = [np.array(Image.fromarray(np.tile(f, (5, 6, 1))).crop((0, 0, width, height))) for f in frames]
        [ms] = cpu_milliseconds([partial(detector.detect, min_height=100)], tiled)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024  # Linux counts in KiB
        first = first or ms / (width * height)
        yield [f"{width}x{height}", f"{ms / (width * height) / first:.2f}x", f"{peak} MB"]


def stages(detector: passerby.Detector, shared: Path) -> Iterator[list[object]]:
    frames, photos = (
        some_frames(shared, "tud-stadtmitte", 20),
        load_dataset(shared / "data/inria-test").samples,
    )
    prefixes = [replace(detector, stages=detector.stages[: n + 1]) for n in range(len(detector.stages))]
    times = cpu_milliseconds([partial(each.detect, min_height=100) for each in prefixes], frames)
    for each, ms in zip(prefixes, times, strict=True):
        survivors = np.mean([len(each.candidates(Pyramid(pixels), 100, 480).scores) for pixels in frames])
        yield [
            str(each.stages[-1].recipe),
            100 * measure(each, photos, 100).lamr,
            round(100 * ms / times[-1]),
            round(survivors),
        ]


def profile(detector: passerby.Detector, shared: Path) -> list[float]:
    frames = some_frames(shared, "tud-stadtmitte", 40)
    with cProfile.Profile() as profiler:
        for pixels in frames:
            detector.detect(pixels, min_height=100)
    stats = pstats.Stats(profiler).get_stats_profile()
    own = {name: entry.tottime for name, entry in stats.func_profiles.items()}
    shares = [100 * sum(own.get(name, 0) for name in names) / stats.total_tt for names in KERNELS.values()]
    return [*shares, 100 - sum(shares)]


def main() -> None:
    shared, detector = options(__doc__).parse_args().shared, passerby.load("upright")
    table(["frame, from 100 px", "time a pixel", "the process's peak memory"], scaling(detector, shared))
    table(
        ["up to and including", "inria-test LAMR", "share of the time, %", "boxes passed on"],
        stages(detector, shared),
    )
    table([f"{name}, %" for name in (*KERNELS, "Python and NumPy")], [profile(detector, shared)])

    samples, rng = (
        load_dataset(shared / "data/inria-train").samples,
        np.random.default_rng(detector.card.seed),
    )
    empty = [
        sample for sample in hold_out(samples, detector.recipe.holdout, rng)[1] if not len(sample.people)
    ]
    point = measure(detector, empty, 100).at(0.5)
    print(f"\n{point.false_alarms} false alarms in {len(empty)} held-out empty photos ({point.fppi:.3f}).")


if __name__ == "__main__":
    main()
