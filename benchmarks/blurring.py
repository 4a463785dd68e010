"""How many of the labelled people `--blur` hides, and how much of the picture that takes."""

import time

import numpy as np

from benchmarks.common import options, table
from passerby.labels import load_dataset, read_pixels
from passerby.media.blurring import blurred
from passerby.media.video import Frame
from passerby.video.anonymising import hidings

RATES = {"pets-s2l1": 10, "tud-stadtmitte": 25}
COVERED = 0.95
"""Somebody is covered if this share of their box is blurred."""


def row(name: str, samples: list) -> list[object]:
    frames = [Frame(pixels, i, i / RATES[name]) for i, pixels in enumerate(read_pixels(samples))]
    # Blurring changes every pixel of a fine chequer, so that shows where it reached.
    chequer = (np.indices(frames[0].pixels.shape).sum(axis=0) % 2 * 255).astype(np.uint8)
    covered, shares, started = [], [], time.process_time()
    for sample, own in zip(samples, hidings(frames), strict=True):
        is_hidden = (blurred(chequer, own.boxes, own.moving) != chequer)[..., 0]
        boxes = sample.people.round().astype(int).clip(0)
        covered += [is_hidden[top:bottom, left:right].mean() >= COVERED for left, top, right, bottom in boxes]
        shares.append(is_hidden.mean())
    milliseconds = 1000 * (time.process_time() - started) / len(frames)
    return [name, f"{100 * np.mean(covered):.2f}", 100 * float(np.mean(shares)), milliseconds]


def main() -> None:
    data = options(__doc__).parse_args().shared / "data"
    table(
        ["set", "people covered, %", "picture blurred, %", "ms a frame"],
        (row(name, list(load_dataset(data / name).samples)) for name in RATES),
    )


if __name__ == "__main__":
    main()
