"""Accuracy of bundled models on every labelled set, beside the saved detections of two peers."""

from collections.abc import Iterator

import passerby
from benchmarks.common import MIN_HEIGHTS, measure, options, saved_curve, table, with_models
from passerby.evaluation import Curve
from passerby.labels import load_dataset

PEERS = {"opencv-hog": "OpenCV HOG", "yolox-nano": "YOLOX-nano"}
SETS = [name for name in MIN_HEIGHTS if name != "mot16-04"]
"""Those with saved detections of the peers."""


def main() -> None:
    parser = with_models(options(__doc__))
    parser.add_argument("--sets", nargs="+", default=SETS, choices=SETS)
    parser.add_argument("--every", type=int, default=1, help="score only every so many frames of a video")
    args = parser.parse_args()
    sets = {name: load_dataset(args.shared / "data" / name).samples for name in args.sets}

    rows_of = {n: slice(None, None, args.every if s[0].sequence else 1) for n, s in sets.items()}

    def cell(scored: Curve) -> str:
        return f"{100 * scored.lamr:.1f} / {100 * scored.best_f1:.1f}"

    def rows() -> Iterator[list[str]]:
        for model in args.models:
            curves = (
                measure(passerby.load(model), sets[name][rows_of[name]], MIN_HEIGHTS[name]) for name in sets
            )
            yield [f"`{model}`", *(f"{cell(each)} ({100 * each.at(0.5).f1:.1f})" for each in curves)]
        for peer, title in PEERS.items():
            yield [
                title,
                *(cell(saved_curve(args.shared, peer, name, sets[name], rows_of[name])) for name in sets),
            ]

    print("Each cell: LAMR / best F1 (F1 at the default threshold), in per cent.")
    table(["detector", *sets], rows())


if __name__ == "__main__":
    main()
