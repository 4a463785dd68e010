"""Zhou and Luo (2018): interpolated HOG reduced by PCA, fused with LBP."""

from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image

import passerby
from benchmarks.common import cpu_milliseconds, some_frames, table
from benchmarks.papers.lab import Lab, with_stage
from passerby.arrays import Pixels
from passerby.detection.sliding_window.stage import Stage
from passerby.evaluation.plot import plot_curves

RESOLUTIONS = ((320, 240), (640, 480), (1280, 960), (1920, 1440))


def extract(stage: Stage, pixels: Pixels) -> None:
    """One scale's dense maps, reduced if the stage does that."""
    stage.descriptor.windows(np.ascontiguousarray(pixels.transpose(2, 0, 1)), np.zeros(1, np.int64))


def speed(lab: Lab, plain: passerby.Detector, fused: passerby.Detector) -> None:
    frames = some_frames(lab.shared, "tud-stadtmitte", 4)
    rows = []
    for width, height in RESOLUTIONS:
        resized = [np.asarray(Image.fromarray(pixels).resize((width, height))) for pixels in frames]
        works = [partial(extract, stage) for stage in (plain.stages[0], fused.stages[0], fused.stages[2])]
        works += [partial(detector.detect, min_height=100) for detector in (plain, fused)]
        rows.append([f"{width}x{height}", *cpu_milliseconds(works, resized)])
    maps = [f"{name} maps" for name in ("HOG", "HOG-PCA", "HOG-PCA and LBP")]
    table(["ms a frame", *maps, "`hog-svm` detection", "`hog-pca-lbp` detection"], rows)


def main() -> None:
    lab, plain, fused = Lab(__doc__), passerby.load("hog-svm"), passerby.load("hog-pca-lbp")
    speed(lab, plain, fused)
    detectors = {
        "hog-svm": plain,
        "HOG-PCA alone (stage 1)": replace(fused, stages=fused.stages[:1]),
        "LBP alone, scanning": lab.train(with_stage(fused.recipe, 1, cut=-0.5)),
        "stages 1 and 2": replace(fused, stages=fused.stages[:2]),
        "hog-pca-lbp": fused,
    }
    curves = {title: lab.test(detector) for title, detector in detectors.items()}
    table(
        ["inria-test", "LAMR", "AP"],
        ([t, 100 * c.lamr, 100 * c.average_precision] for t, c in curves.items()),
    )
    plot_curves(curves, lab.plots / "hog-pca-lbp.png", "inria-test")


if __name__ == "__main__":
    main()
