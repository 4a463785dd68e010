"""The default model taught on the first half of each video, by YOLOX-nano and by itself, on the second."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import passerby
from benchmarks import yolox
from benchmarks.adapting import Decoded, Part, halves
from benchmarks.common import cpu_milliseconds, options, table
from benchmarks.counting import CLIPS
from benchmarks.video import Clip
from passerby.arrays import Pixels
from passerby.detection.detector import Detector
from passerby.evaluation import PLAIN_IOU, Protocol, curve, detect_dataset
from passerby.labels import Sample, load_dataset
from passerby.media.video import Frame, read_video

SURE, DOUBTFUL = 0.5, 0.2
"""On the clips, the teacher's boxes are people from the first confidence, and ignored from the second."""


def taught(frames: Sequence[Frame], teacher: Detector | None, min_height: float | None) -> Detector:
    started, source = time.monotonic(), Decoded(Path("first half"), Path("first half"), frames)
    model = passerby.adapt(None, [source], teacher=teacher, min_height=min_height).detector
    print(f"  {time.monotonic() - started:.0f} s: {model.site}; {model.site.teaching}", flush=True)
    return model


def f1(part: Part, model: Detector, protocol: Protocol) -> float:
    return 100 * curve(part.samples, part.detect(model), protocol).at(0.5).f1


def darkened(frames: Sequence[Pixels]) -> list[Pixels]:
    """A fifth of the light, with the noise that comes with that."""
    rng = np.random.default_rng(0)
    return [(pixels / 5 + rng.normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8) for pixels in frames]


def on_photos(shared: Path, model: Detector) -> float:
    """The best F1 on people-val of the network itself, as if it did not know that this is not its camera."""
    network = replace(model.unadapted, weights=model.taught or model.weights)
    samples = load_dataset(shared / "data/people-val").samples
    return 100 * curve(samples, detect_dataset(network, samples, 50), Protocol(aspect=None)).best_f1


def labelled(shared: Path, name: str, teacher: Detector) -> Iterator[list[object]]:
    (first, part), clip = halves(shared, name), Clip(shared, name)
    models = passerby.load(), taught(first, teacher, part.min_height), taught(first, None, part.min_height)
    night = replace(part, samples=part.samples[::3], frames=darkened(part.frames[::3]))
    for title, own in (("F1", part), ("F1, darkened", night)):
        yield [f"{name}, {title}", *(f1(own, model, Protocol()) for model in (*models, teacher))]
    yield [f"{name}, best F1 on people-val", *(on_photos(shared, model) for model in models), ""]
    work = partial(yolox.SizedYolox(shared).detect, min_height=part.min_height)
    (peer,) = cpu_milliseconds([work], part.frames[:: len(part.frames) // 60])
    runs = [clip.run(model, clip.frames[len(first) :], track=True) for model in models]
    cells = (f"{100 * curve(part.samples, found).at(0.5).f1:.1f}, {peer / ms:.1f}x" for found, ms in runs)
    yield [f"{name}, gated and tracked: F1 and speed", *cells, "1x, on whole frames"]


def unlabelled(shared: Path, name: str, teacher: Detector) -> Iterator[list[object]]:
    frames = list(read_video(path := shared / "data/clips" / name))
    first, rest = frames[: len(frames) // 2], [frame.pixels for frame in frames[len(frames) // 2 :: 3]]
    models, part = (
        (passerby.load(), taught(first, teacher, None), taught(first, None, None)),
        Part(name, [], rest, 50),
    )
    boxes = [teacher.detect(pixels, 50, threshold=DOUBTFUL) for pixels in rest]
    samples = [
        Sample(path, name, 0, own.xyxy[own.confidence >= SURE], own.xyxy[own.confidence < SURE])
        for own in boxes
    ]
    yield [
        f"{name}, 100 less F1 against the teacher",
        *(100 - f1(replace(part, samples=samples), model, PLAIN_IOU) for model in models),
        "",
    ]
    yield [f"{name}, best F1 on people-val", *(on_photos(shared, model) for model in models), ""]
    totals = [passerby.count(path, CLIPS[name][1], model) for model in (*models, teacher)]
    counts = (
        sum(line["in"] + line["out"] for line in own["lines"]) + sum(zone["visits"] for zone in own["zones"])
        for own in totals
    )
    yield [f"{name}, the count of the whole clip", *counts]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("videos", nargs="*", default=["pets-s2l1", "tud-stadtmitte", *CLIPS])
    args = parser.parse_args()
    teacher = passerby.load(yolox.weights(args.shared))
    rows = [
        row
        for name in args.videos
        for row in (unlabelled if name in CLIPS else labelled)(args.shared, name, teacher)
    ]
    table(["second half", "default", "taught", "self-taught", "the teacher"], rows)


if __name__ == "__main__":
    main()
