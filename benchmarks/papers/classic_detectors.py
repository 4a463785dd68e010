"""Vu and Chen (2016): their Haar and HOG detectors, scanning whole frames of the PETS video."""

from functools import partial

import passerby
from benchmarks.common import MIN_HEIGHTS, cpu_milliseconds, measure, some_frames, table
from benchmarks.papers.lab import Lab

VIDEO, EVERY = "pets-s2l1", 5
PAPER = {"haar-cascade": (80.23, 93.51, 1.7), "hog-svm": (56.06, 0.0, 2.0)}


def main() -> None:
    lab, height, rows = Lab(__doc__), MIN_HEIGHTS[VIDEO], []
    for name, published in PAPER.items():
        detector = passerby.load(name)
        [ms] = cpu_milliseconds(
            [partial(detector.detect, min_height=height)], some_frames(lab.shared, VIDEO, 5)
        )
        point = measure(detector, lab.data(VIDEO).samples[::EVERY], height).at(0.5)
        rows.append([f"`{name}`", 100 * point.detection_rate, 100 * point.false_detection_rate, 1000 / ms])
        rows.append(["the paper's", *published])
    table(["detector", "DR, %", "FDR, %", "frames a second"], rows)


if __name__ == "__main__":
    main()
