"""Whether explanations mean something: blank the tenth of a detection's crop that they rate highest.

That should lower the score more than blanking another tenth does: as many tiles drawn at random, or the very
same shape moved at random. Every stage then scores the window that it had, with all of its trees, since minus
infinity cannot be compared.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import passerby
from benchmarks.common import MIN_HEIGHTS, options, table, with_models
from passerby.arrays import Floats, Mask, Pixels
from passerby.classifiers import Scorer
from passerby.classifiers.cascade import Stages
from passerby.classifiers.forest import NO_CUT, Forest
from passerby.detection.convnet.layers import BLOCK
from passerby.detection.convnet.octaves import Octaves
from passerby.detection.convnet.scanner import NetworkScanner
from passerby.detection.evidence.painting import spread
from passerby.detection.explanation import Explanation
from passerby.detection.pyramid import Pyramid
from passerby.detection.trained import TrainedDetector
from passerby.labels import load_dataset
from passerby.labels.dataset import read_pixels
from passerby.windows import View, Windows

THRESHOLD = 0.5
TILES = 16, 8
"""Down and across the crop: 8 pixels each way in a window of 64x128."""


def patient_score(scorer: Scorer, windows: View) -> Floats:
    """The score that the window would get if nothing gave up on it early."""
    if isinstance(scorer, Forest):
        return replace(scorer, cuts=np.full_like(scorer.cuts, NO_CUT)).score(windows)
    if isinstance(scorer, Stages) and scorer.graded:
        return np.mean([patient_score(each, windows) - each.cuts[-1] for each in scorer.forests], axis=0)
    return scorer.score(windows)


def score(detector: TrainedDetector, pixels: Pixels, explanation: Explanation) -> float:
    pyramid, total = Pyramid(pixels), 0.0
    for stage, seen in zip(detector.stages, explanation.stages, strict=True):
        windows = Windows.of(stage.descriptor.describe(pyramid, seen.window[None]))
        for part, scorer in zip(stage.recipe.classifiers, stage.scorers, strict=True):
            total += part.weight * float(patient_score(scorer, windows)[0])
    return total


def blanked(pixels: Pixels, explanation: Explanation, tiles: Mask) -> Pixels:
    """A copy of the image with these tiles of the crop in the crop's mean colour."""
    left, top, right, bottom = explanation.region
    ys = np.linspace(top, bottom, TILES[0] + 1).round().clip(0).astype(int)
    xs = np.linspace(left, right, TILES[1] + 1).round().clip(0).astype(int)
    copy, colour = pixels.copy(), explanation.crop.mean(axis=(0, 1)).round()
    for row, column in np.argwhere(tiles):
        copy[ys[row] : ys[row + 1], xs[column] : xs[column + 1]] = colour
    return copy


def tenths(explanation: Explanation, rng: np.random.Generator) -> list[Mask]:
    """The best-rated tiles, as many at random, and the best-rated shifted around the crop."""
    rows, columns = explanation.evidence.shape
    down, across = np.indices((rows, columns)).reshape(2, -1)
    pixels = np.column_stack([across, down, across + 1, down + 1]) * np.tile(
        [TILES[1] / columns, TILES[0] / rows], 2
    )
    ratings = spread(explanation.evidence.ravel(), pixels, TILES).ravel()
    best = np.zeros(len(ratings), bool)
    best[np.argsort(-ratings)[: round(len(ratings) / 10)]] = True
    shift = np.unravel_index(rng.integers(1, len(best)), TILES)
    return [
        best.reshape(TILES),
        rng.permutation(best).reshape(TILES),
        np.roll(best.reshape(TILES), shift, (0, 1)),
    ]


def trials(detector: TrainedDetector, images: Iterator[Pixels], min_height: float) -> Iterator[list[float]]:
    """For each detection: the fall in score for each of `tenths`, and the error of the map's sum."""
    rng = np.random.default_rng(0)
    for pixels in images:
        for each, raw, scoring in explained(detector, pixels, min_height):
            before = scoring(pixels)
            falls = [before - scoring(blanked(pixels, each, tiles)) for tiles in tenths(each, rng)]
            yield [*falls, abs(each.evidence.sum() + each.constant - raw)]


def explained(
    detector: TrainedDetector, pixels: Pixels, min_height: float
) -> Iterator[tuple[Explanation, float, Callable[[Pixels], float]]]:
    """For each detection: its explanation, the search's raw score, and how to score it in other pixels."""
    pyramid, bounds = Pyramid(pixels), detector.height_range(pixels.shape[:2], min_height)
    raw = detector.recipe.suppression.apply(*detector.candidates(pyramid, *bounds))[1]
    if isinstance(detector, NetworkScanner):
        scales = detector.octaves(pyramid.shape, *bounds)
        places = detector.places(pyramid, scales.whole_sheets)
    for each, own in zip(detector.explain_all(pixels, None, min_height, None, THRESHOLD), raw, strict=False):
        if isinstance(detector, NetworkScanner):
            spot = places.spots[(places.boxes == each.stages[0].window).all(axis=1).argmax()]
            yield each, own, partial(place_score, detector, scales, spot)
        else:
            yield each, own, partial(score, detector, explanation=each)


def place_score(detector: NetworkScanner, scales: Octaves, spot: Floats, pixels: Pixels) -> float:
    block, octave = spot[:2].astype(int) // BLOCK, np.argmax(scales.steps == spot[2])
    places = detector.places(Pyramid(pixels), scales.sheets(np.array([[octave, *block, *(block + 1)]])))
    return float(places.scores[(places.spots == spot).all(axis=1)][0])


def main() -> None:
    parser = with_models(options(__doc__))
    parser.add_argument("--set", default="inria-test", choices=MIN_HEIGHTS)
    parser.add_argument("--every", type=int, default=1, help="use only every so many images")
    args = parser.parse_args()
    samples = load_dataset(args.shared / "data" / args.set).samples[:: args.every]

    def row(model: str) -> list[object]:
        found = trials(passerby.load(model), read_pixels(samples), MIN_HEIGHTS[args.set])
        best, scattered, shifted, errors = np.array(list(found)).T
        wins = [100 * float((best > other).mean()) for other in (scattered, shifted)]
        falls = f"{np.median(best):.2f} / {np.median(scattered):.2f} / {np.median(shifted):.2f}"
        return [f"`{model}`", len(best), *wins, falls, f"{errors.max():.0e}"]

    header = ["model", "detections", "beats random tiles, %", "beats the shifted shape, %"]
    with threadpool_limits(1):
        table([*header, "median fall: best / random / shifted", "worst error"], map(row, args.models))


if __name__ == "__main__":
    main()
