"""What Python costs a gated, tracked frame of pets-s2l1, and whether one thread is one thread.

Nothing here limits the threads of BLAS or of ONNX Runtime: that is passerby's to do.
"""

import cProfile
import gc
import pstats
import time
from collections.abc import Callable, Sequence

from numba.core.dispatcher import Dispatcher

import passerby
from benchmarks import yolox
from benchmarks.common import options, table
from passerby.media.video import Frame, read_video

LIBRARY_CALLS = "onnxruntime_pybind11_state.run", "method 'dot'"
"""Compiled work beside our kernels: a network, and BLAS. All else in NumPy counts as Python."""


def python_share(work: Callable[[], object]) -> tuple[float, int]:
    """Per cent of the time under cProfile, and the calls."""
    kernels = {each.py_func.__code__ for each in gc.get_objects() if isinstance(each, Dispatcher)}
    places = {(code.co_filename, code.co_name) for code in kernels}
    with cProfile.Profile() as profiler:
        work()
    stats = pstats.Stats(profiler)
    compiled = sum(
        own
        for (file, _, name), (_, _, own, _, _) in stats.stats.items()
        if (file, name) in places or any(call in name for call in LIBRARY_CALLS)
    )
    return 100 * (1 - compiled / stats.total_tt), stats.total_calls


def cpu_over_wall(work: Callable[[], object]) -> str:
    cpu, wall = time.process_time(), time.perf_counter()
    work()
    return f"{(time.process_time() - cpu) / (time.perf_counter() - wall):.2f}"


def row(detector: passerby.Detector, frames: Sequence[Frame], video: str) -> list[object]:
    def follow() -> None:
        camera = passerby.VideoDetector(detector, 55, track=True)
        for frame in frames:
            camera.update(frame.pixels, frame.time)

    follow()
    share, calls = python_share(follow)
    works = (
        lambda: [detector.detect(frame.pixels, 55) for frame in frames[::8]],
        follow,
        lambda: sum(1 for _ in passerby.stream(video, detector, min_height=55, track=True, threads=1)),
    )
    return [share, round(calls / len(frames)), *map(cpu_over_wall, works)]


def main() -> None:
    shared = options(__doc__).parse_args().shared
    video = str(shared / "data/pets-s2l1/video.avi")
    frames, models = (
        list(read_video(video)),
        {"`default`": "default", "`upright`": "upright", "YOLOX-nano": yolox.weights(shared)},
    )
    table(
        [
            "model",
            "Python and NumPy, %",
            "calls a frame",
            "CPU over wall time: `detect`",
            "`update`",
            "`stream`",
        ],
        ([title, *row(passerby.load(model), frames, video)] for title, model in models.items()),
    )


if __name__ == "__main__":
    main()
