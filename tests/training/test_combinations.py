"""Parts in combinations that no bundled recipe has."""

from dataclasses import replace

import numpy as np
import pytest

import passerby
from passerby.detection.recipes import parse_recipe
from passerby.evaluation import curve, detect_dataset
from passerby.labels import load_dataset

SVM = {"kind": "linear-svm", "c": 0.1, "rounds": 2, "negatives": 600}
RVFL = {"kind": "rvfl", "rounds": 2, "negatives": 600}
TREES = {"trees": [40, 60], "negatives": 600, "gate_trees": 0}
HOG, CHANNELS = {"kind": "hog"}, {"kind": "channels"}

STAGES = [
    (
        [{"kind": "sift", "cell": 4}, {"kind": "surf"}],
        {"kind": "sparse", "keep": 60},
        [{"kind": "rbf-svm", "gamma": 0.1, "negatives": 600}],
    ),
    ([HOG, {"kind": "lbp"}], {"kind": "block-pca", "feature": "lbp"}, [{"kind": "gentle-boost", **TREES}]),
    (CHANNELS, {"kind": "pca", "components": 40}, [SVM, RVFL]),
    ({"kind": "haar", "cell": 4}, None, [{"kind": "discrete-boost", **TREES}]),
    ([CHANNELS, HOG], {"kind": "pca", "components": 30}, [{"kind": "cascade", "stages": 3}, RVFL]),
]


@pytest.mark.parametrize(("features", "reduction", "classifiers"), STAGES)
def test_trains_saves_and_finds_people(labelled, tmp_path, features, reduction, classifiers):
    window = {"width": 32, "height": 64, "person_height": 52}
    stage = {"window": window, "features": features, "reduction": reduction, "classifiers": classifiers}
    dataset = load_dataset(labelled)
    seen, unseen = replace(dataset, samples=dataset.samples[:-3]), dataset.samples[-3:]
    trained = passerby.train([seen], parse_recipe({"scan": {"scale_step": 1.2}, "stages": [stage]}))
    passerby.save(trained, tmp_path / "m")
    before, after = (detect_dataset(each, unseen, 60) for each in (trained, passerby.load(tmp_path / "m")))
    np.testing.assert_array_equal(before[0].confidence, after[0].confidence)
    assert curve(unseen, after).best_f1 > 0.6
