"""Altered model files. `test_isolated.py` runs this with bounds checks on, and overflows as errors."""

import copy
import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import passerby
from passerby.classifiers.forest import Forest
from passerby.classifiers.network import Net
from passerby.classifiers.rbf import SupportVectors
from passerby.classifiers.rvfl import RvflNet
from passerby.detection.fixtures import Fixtures
from passerby.detection.pyramid import Pyramid
from passerby.detection.recipes import parse_recipe
from passerby.stored import LARGEST, under
from passerby.windows import Windows
from tests.robustness.making import NAMES, SEEDS, assert_sound, model, one_person, put_together, taken_apart

NUMBERS = [0, -1, 1, 2, 16, 255, 10**9, 10**30, 0.5, 1e-9, 1e-320, 1e9, -1e9, 3e38, 1e308, -1e308, np.nan]
OTHERS = [None, True, "", "4", "hog", [], {}, [[]], [1] * 3, {"kind": "grey"}]
TRAINING_ONLY = ("augment", "card", "checksum")


def pick(rng, options):
    return options[rng.integers(len(options))]


def alter_array(rng, arrays):
    name = pick(rng, sorted(arrays))
    array, kind = arrays.pop(name), rng.integers(9)
    if kind == 0:
        return f"{name} removed"
    if kind == 1:
        array = array.astype(pick(rng, [np.float64, np.float32, np.int64, np.int32, np.uint8, bool]))
    elif kind == 2:
        array = pick(rng, [array[1:], array[:0], array[None], array.ravel(), array.T, array[..., :-1]])
    elif kind == 3:
        array = rng.permutation(array.ravel()).reshape(array.shape)
    else:
        value = pick(rng, [0, -1, 1e-40, 1e-9, 6e4, LARGEST, -LARGEST, 3e38, np.inf, np.nan, array.max() + 1])
        values = value * (rng.choice([-1.0, 1.0], array.shape) if kind == 4 else np.ones(array.shape))
        array = np.where(rng.random(array.shape) < pick(rng, [0.05, 1]), values, array).astype(array.dtype)
    arrays[name] = np.ascontiguousarray(array)
    return f"{name} as {array.dtype} {array.shape}: {array.ravel()[:5]}"


def places(table):
    for key, value in table.items() if isinstance(table, dict) else enumerate(table):
        if key not in TRAINING_ONLY:
            yield table, key
            yield from places(value) if isinstance(value, dict | list) else ()


def alter_header(rng, header):
    table, key = pick(rng, list(places(header)))
    old = table[key]
    if rng.random() < 0.1:
        del table[key]
        return f"{key} removed"
    if isinstance(old, int | float):
        table[key] = pick(rng, [*NUMBERS, 2 * old, old // 2, old + 1, old + 8, pick(rng, OTHERS)])
    else:
        table[key] = pick(rng, [*OTHERS, 1, *([2 * old, old[::-1]] * 3 if isinstance(old, list) else [])])
    return f"{key} = {table[key]!r:.60}"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", NAMES)
def test_an_altered_model_is_refused_or_works(name, seed, street, tmp_path):
    rng, piece = np.random.default_rng([seed, *name.encode()]), one_person(street)
    original = taken_apart(model(name, piece))
    for trial in range(20):
        arrays, header = copy.deepcopy(original)
        with np.errstate(all="ignore"):
            print(alter_array(rng, arrays) if trial % 2 else alter_header(rng, header))
        try:
            detector = passerby.load(put_together(tmp_path / "altered", arrays, header))
        except passerby.InputError as error:
            assert "altered: " in str(error) and "\n" not in str(error) and "checksum" not in str(error)
        else:
            assert_sound(detector.detect(piece, 90, 90, threshold=0), piece.shape)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_values_that_load_do_not_overflow(name, sign, street, tmp_path):
    piece = one_person(street)
    arrays, header = taken_apart(model(name, piece))
    for key, array in arrays.items():
        if array.dtype.kind == "f" and not key.endswith(("cuts", "thresholds", "boxes")):
            is_axis = key.endswith((".axes", ".u", ".v", ".w"))
            array.fill(sign * (1 if is_axis else min(LARGEST, float(np.finfo(array.dtype).max))))
    arrays["calibration"][0] = LARGEST
    arrays |= {key: abs(value) for key, value in arrays.items() if key.endswith(".steps")}
    for stage in header["recipe"].get("stages", ()):
        stage["cut"] = -1e30
        for classifier in stage["classifiers"]:
            classifier["weight"] = 1e3
    detector = passerby.load(put_together(tmp_path / "m", arrays, header))
    assert_sound(detector.detect(piece, 90, 90, threshold=0), piece.shape)


def first(header):
    return header["recipe"]["stages"][0]


def with_features(features, **window):
    return lambda a, h: first(h).update(features=features, window=first(h)["window"] | window)


def with_ground(**changes):
    return lambda a, h: h["site"]["perspective"].update(changes)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda a, h: h["recipe"].update(stages=[first(h)] * 500), "stages"),
        (lambda a, h: first(h).update(classifiers=first(h)["classifiers"] * 500), "classifiers"),
        (lambda a, h: h["recipe"]["scan"].update(scale_step=1 + 1e-9), "scale_step"),
        (lambda a, h: h["recipe"].update(description="long" * 10**6), "header is over"),
        (lambda a, h: first(h)["classifiers"][0].update(weight=1e300), "weight"),
        (with_features([{"kind": "lbp", "code": "basic"}] * 9000), "features"),
        (with_features({"kind": "haar", "sizes": [[1, 1]] * 90_000}), "sizes"),
        (with_features({"kind": "haar", "sizes": [[1, 1]] * 200}), "values a pixel"),
        (with_features({"kind": "haar", "sizes": [[1, 1]] * 40}, width=256, height=256), "a window"),
        (with_features({"kind": "hog", "bins": 10**9}), "bins"),
        (with_features({"kind": "hog", "floor": 1e-300}), "floor"),
        (with_features({"kind": "lss", "noise": 1e200}), "noise"),
        (with_features({"kind": "sift", "points": [10**10, 10**10]}), "points"),
        (with_features({"kind": "grey", "cell": 16}), "wrong type or shape"),
        (lambda a, h: a["0.0.votes"].fill(3e38), "0.0.votes holds values outside"),
        (lambda a, h: a["calibration"].fill(1e-320), "rise"),
        (lambda a, h: h.update(card=[]), "card"),
        (lambda a, h: h["site"].update(scale_step=1 + 1e-9), "site.scale_step"),
        (lambda a, h: h["site"].update(fixtures=3), "fixtures.boxes"),
        (lambda a, h: h["site"].update(fixtures=10**9), "site.fixtures"),
        (with_ground(plane=[1e308, -1e308, 1e308]), "plane"),
        (with_ground(spared=[[1, 1, 1]] * 50_000), "spared"),
        (lambda a, h: a["fixtures.boxes"].fill(5), "box is empty"),
        (lambda a, h: a["2.tuning.weights"].fill(1e38), "tuning.weights"),
    ],
)
def test_an_absurd_model_is_refused_by_its_cause(edit, cause, street, tmp_path):
    arrays, header = taken_apart(model("adapted", one_person(street)))
    edit(arrays, header)
    with pytest.raises(passerby.InputError, match=rf"\A.*/m: .{{0,200}}{cause}.{{0,300}}\Z"):
        passerby.load(put_together(tmp_path / "m", arrays, header))


@pytest.mark.parametrize(
    "text",
    ["", "[]", "1", "{}", '{"format": 1}', '{"format": NaN}', "[" * 10**5, '{"a":' * 10**5],
    ids=lambda text: text[:16],
)
def test_a_header_of_other_json_is_refused(text, tmp_path):
    with pytest.raises(passerby.InputError, match="damaged"):
        passerby.load(put_together(tmp_path / "m", {}, text))


@pytest.mark.parametrize(("dtype", "size"), [("BF16", 2), ("F8_E4M3", 1)])
def test_an_array_that_numpy_cannot_hold_is_refused(dtype, size, detector, tmp_path):
    table = {"a": {"dtype": dtype, "shape": [1], "data_offsets": [0, size]}}
    text = json.dumps(table | {"__metadata__": {"passerby": json.dumps(taken_apart(detector)[1])}}).encode()
    (tmp_path / "m").write_bytes(len(text).to_bytes(8, "little") + text + bytes(size))
    with pytest.raises(passerby.InputError, match=r"type that NumPy lacks|is missing"):
        passerby.load(tmp_path / "m")


def test_a_cascade_needs_its_cuts(tmp_path):
    arrays, header = taken_apart(passerby.load("haar-cascade"))
    arrays["0.0.0.cuts"].fill(-3e38)
    with pytest.raises(passerby.InputError, match="end in a cut"):
        passerby.load(put_together(tmp_path / "m", arrays, header))


def peak_megabytes(compute, expected):
    tracemalloc.start()
    try:
        assert (compute() == expected).all()
        return tracemalloc.get_traced_memory()[1] >> 20
    finally:
        tracemalloc.stop()


WIDE = 30_000
ROW, OUTPUT = np.zeros((1, WIDE), np.float32), np.ones(WIDE + 1, np.float32)


@pytest.mark.parametrize(
    ("scorer", "score"),
    [
        (Net(ROW, ROW[0], OUTPUT), 1),
        (RvflNet(ROW, ROW[0], OUTPUT, ROW[0, :1]), WIDE / 2 + 1),
        (SupportVectors(ROW[0, :1], ROW.T, OUTPUT), WIDE + 1),
    ],
)
def test_a_wide_layer_on_short_vectors_fits_in_memory(scorer, score):
    """All at once, it would take 600 MB, and more for its steps."""
    assert peak_megabytes(lambda: scorer.score(Windows.of(np.zeros((5000, 1), np.float32))), score) < 450


def test_many_fixtures_in_one_place_fit_in_memory(street):
    pyramid, box = Pyramid(street), np.array([[500.0, 160, 532, 236]])
    one = Fixtures().with_more(pyramid, box)
    many = replace(one, boxes=one.boxes.repeat(500, axis=0), pictures=one.pictures.repeat(500, axis=0))
    boxes = np.vstack([box.repeat(100, axis=0), box + 100])
    assert peak_megabytes(lambda: many.cover(pyramid, boxes), [1] * 100 + [0]) < 450


def any_feature(rng):
    def between(low, high):
        return int(pick(rng, [low, high, rng.integers(low, high + 1)]))

    cell, norm = pick(rng, [4, 8, 16]), pick(rng, ["l2-hys", "l1-sqrt"])
    features = [
        {"kind": "channels", "cell": pick(rng, [2, 4])},
        {"kind": "grey", "cell": between(1, 16)},
        {"kind": "haar", "cell": pick(rng, [2, 4]), "sizes": [[1, 1], [between(1, 16), between(1, 16)]]},
        {"kind": "hog", "cell": cell, "bins": between(2, 18), "norm": norm},
        {"kind": "lbp", "cell": cell, "code": pick(rng, ["basic", "rotation-invariant-uniform"])},
        {
            "kind": "lss",
            "cell": cell,
            "radius": between(4, 12),
            "rings": between(1, 4),
            "angles": between(2, 20),
        },
        {"kind": pick(rng, ["sift", "surf"]), "cell": pick(rng, [4, 8]), "points": [between(1, 64)] * 2},
    ]
    return pick(rng, features)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_window_and_features_that_load_stay_in_bounds(seed, street, tmp_path):
    """A selection and trees that fit whatever the recipe says, in a scan and in a later stage."""
    rng, piece, worked = np.random.default_rng(seed), one_person(street), 0
    _, header = taken_apart(passerby.load("channels"))
    while worked < 4:
        arrays, stages = {"calibration": np.ones(2)}, []
        for _ in range(2):
            width, height = (rng.integers([1, 2], [7, 11]) * 8).tolist()
            window = {"width": width, "height": height, "person_height": height * rng.uniform(0.5, 1)}
            features = [any_feature(rng) for _ in range(rng.integers(1, 3))]
            parts = {"reduction": {"kind": "sparse"}, "classifiers": [{"kind": "gentle-boost"}]}
            stages.append({"window": window, "features": features, **parts})
        header["recipe"] = {"stages": stages, "scan": {"stride": pick(rng, [4, 8, 16, 256])}}
        print(header["recipe"])
        try:
            recipe = parse_recipe(header["recipe"])
        except ValueError:
            continue
        for number, stage in enumerate(recipe.stages):
            size = len(stage.shape().layout)
            kept = np.unique([0, size - 1, *rng.integers(size, size=20)]).astype(np.int32)
            forest = Forest(
                rng.integers(len(kept), size=(9, 7), dtype=np.int32),
                *(rng.random(shape, np.float32) for shape in ((9, 7), (9, 15))),
                np.zeros(9, np.float32),
            )
            arrays |= under(number, {"reduction.kept": kept} | under(0, forest.arrays()))
        people = passerby.load(put_together(tmp_path / "m", arrays, header)).detect(
            piece, 90, 90, threshold=0
        )
        assert_sound(people, piece.shape)
        assert len(people)
        worked += 1
