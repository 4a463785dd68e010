"""The default model and `thorough` beside YOLOX-nano, sized, in one run: accuracy, false alarms and speed."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import passerby
from benchmarks import yolox
from benchmarks.common import MIN_HEIGHTS, cpu_milliseconds, options, some_frames, table
from benchmarks.video import Clip, empty_scene
from passerby.detection.models import DetectorLike
from passerby.evaluation import Protocol, curve, detect_dataset
from passerby.labels import Sample, load_dataset
from passerby.training.corpus import hold_out

BY_LAMR = "inria-test", "usc-a"
BY_F1 = "pets-s2l1", "tud-stadtmitte", "mot16-11", "mot16-04", "cctv-val", "people-val"
"""The last two have people in every pose, so their boxes keep their own widths. They start at 50 px."""


def accuracy(shared: Path, detectors: Sequence[DetectorLike]) -> Iterator[list[object]]:
    for name in (*BY_LAMR, *BY_F1):
        samples, protocol = (
            load_dataset(shared / "data" / name).samples,
            Protocol() if name in MIN_HEIGHTS else Protocol(aspect=None),
        )
        found = (detect_dataset(each, samples, MIN_HEIGHTS.get(name, 50), motion="off") for each in detectors)
        curves = [curve(samples, each, protocol) for each in found]
        if name in BY_LAMR:
            yield [f"{name}, LAMR", *(100 * each.lamr for each in curves)]
        else:
            yield [name, *(f"{100 * c.best_f1:.1f} ({100 * c.at(0.5).f1:.1f})" for c in curves)]


def photos_of_nobody(shared: Path, people_full: Path) -> list[Sample]:
    """people-val's, and if the largest training set is at hand, those that training held out."""
    samples = list(load_dataset(shared / "data/people-val").samples)
    if people_full.is_dir():
        model, folders = (
            passerby.load(),
            (people_full, shared / "data/cctv-train", shared / "data/inria-train"),
        )
        trained_on = [sample for folder in folders for sample in load_dataset(folder).samples]
        samples += hold_out(trained_on, model.recipe.holdout, np.random.default_rng(model.card.seed))[1]
    return [sample for sample in samples if not len(sample.people) and not len(sample.ignore)]


def speed(shared: Path) -> Iterator[list[object]]:
    model, peer, pets = passerby.load(), yolox.SizedYolox(shared), Clip(shared, "pets-s2l1")

    def whole_frames(name: str, model: passerby.Detector = model) -> list[float]:
        works = [partial(each.detect, min_height=MIN_HEIGHTS[name]) for each in (model, peer)]
        return cpu_milliseconds(works, some_frames(shared, name, 60))

    def row(title: str, own: float, other: float) -> list[object]:
        return [title, f"{own:.2f} ms", f"{other:.1f} ms", f"{other / own:.1f}x"]

    yield row("640x480 from 100 px", *whole_frames("tud-stadtmitte"))
    yield row("pets-s2l1, whole frames", *(times := whole_frames("pets-s2l1")))
    yield row("the same, gated and tracked", pets.run(model, track=True)[1], times[1])
    yield row(
        "that view with nobody in it, gated and tracked",
        pets.run(model, empty_scene(pets), track=True)[1],
        times[1],
    )
    yield row("`thorough` on pets-s2l1, whole frames", *whole_frames("pets-s2l1", passerby.load("thorough")))


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--people-full", type=Path, default=Path("build/people-full"))
    args = parser.parse_args()
    table(["CPU a frame", "`default`", yolox.TITLE, "speed"], speed(args.shared))
    detectors = passerby.load(), passerby.load("thorough"), yolox.SizedYolox(args.shared)
    table(
        ["best F1 (F1 at 0.5), or LAMR", "`default`", "`thorough`", yolox.TITLE],
        accuracy(args.shared, detectors),
    )
    empty = photos_of_nobody(args.shared, args.people_full)
    alarms = (curve(empty, detect_dataset(each, empty, 100)).at(0.5).fppi for each in detectors)
    print(
        "\nFalse alarms a photo, in {} photos of nobody: {:.3f}, thorough {:.3f}, the peer {:.3f}.".format(
            len(empty), *alarms
        )
    )


if __name__ == "__main__":
    main()
