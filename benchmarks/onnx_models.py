"""YOLOX-nano through `--model`: its accuracy, and what gating and tracking change."""

import passerby
from benchmarks import yolox
from benchmarks.common import MIN_HEIGHTS, measure, options, table
from benchmarks.video import Clip
from passerby.evaluation import curve
from passerby.labels import load_dataset


def main() -> None:
    shared = options(__doc__).parse_args().shared
    detector = passerby.load(yolox.weights(shared))
    photos, crowd = (load_dataset(shared / "data" / name).samples for name in ("inria-test", "mot16-04"))
    lamr = measure(detector, photos, MIN_HEIGHTS["inria-test"]).lamr
    best_f1 = measure(detector, crowd, MIN_HEIGHTS["mot16-04"]).best_f1
    table(["inria-test LAMR", "mot16-04 best F1"], [[100 * lamr, 100 * best_f1]])

    pets = Clip(shared, "pets-s2l1")
    modes = {"whole frames": {"motion": "off"}, "gated": {}, "gated and tracked": {"track": True}}
    runs = {title: pets.run(detector, **settings) for title, settings in modes.items()}
    rows = (
        [
            title,
            100 * curve(pets.samples, found).at(0.5).f1,
            f"{runs['whole frames'][1] / ms:.1f}x",
        ]
        for title, (found, ms) in runs.items()
    )
    table(["pets-s2l1", "F1", "speed"], rows)


if __name__ == "__main__":
    main()
