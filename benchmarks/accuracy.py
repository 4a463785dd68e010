"""Accuracy of bundled models on every labelled set, beside the saved detections of two peers."""

from collections.abc import Iterator

import passerby
from benchmarks.common import MIN_HEIGHTS, measure, options, table, with_models
from passerby.evaluation import Curve, curve
from passerby.evaluation.pairing import pair_results
from passerby.labels import load_dataset
from passerby.labels.results import read_results

PEERS = {"opencv-hog": "OpenCV HOG", "yolox-nano": "YOLOX-nano"}


def main() -> None:
    parser = with_models(options(__doc__))
    parser.add_argument("--sets", nargs="+", default=list(MIN_HEIGHTS), choices=MIN_HEIGHTS)
    args = parser.parse_args()
    sets = {name: load_dataset(args.shared / "data" / name).samples for name in args.sets}

    def saved(peer: str, name: str) -> Curve:
        path = args.shared / "reference" / f"{peer}.{name}.jsonl"
        return curve(sets[name], pair_results(sets[name], read_results(path), path)[0])

    def cell(scored: Curve) -> str:
        return f"{100 * scored.lamr:.1f} / {100 * scored.best_f1:.1f}"

    def rows() -> Iterator[list[str]]:
        for model in args.models:
            curves = (measure(passerby.load(model), sets[name], MIN_HEIGHTS[name]) for name in sets)
            yield [f"`{model}`", *(f"{cell(each)} ({100 * each.at(0.5).f1:.1f})" for each in curves)]
        for peer, title in PEERS.items():
            yield [title, *(cell(saved(peer, name)) for name in sets)]

    print("Each cell: LAMR / best F1 (F1 at the default threshold), in per cent.")
    table(["detector", *sets], rows())


if __name__ == "__main__":
    main()
