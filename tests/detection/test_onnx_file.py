import json

import numpy as np
import onnx
import pytest
from onnx import external_data_helper, helper

import passerby
from tests.cli.calling import run
from tests.detection.graphs import Builder, finish, image_input, make_model, picture, save_model

PIXELS = picture((256, 320), [[30, 40, 60, 110]])


def constant_model(path, *tables, **metadata):
    g = Builder()
    blank = g.Mul(g.ReduceMax("images", keepdims=0), 0.0)
    outputs = {f"out{number}": g.Add(blank, table) for number, table in enumerate(tables)}
    onnx.save(finish(g, [image_input((64, 64))], outputs, metadata), path)
    return path


@pytest.mark.parametrize(
    ("family", "names", "person", "asked", "found"),
    [
        ("v8", ["car", "Pedestrian", "dog"], 1, (), 1),
        ("v8", ["car", "person"], 0, (), 0),
        ("v5", ["car", "worker", "guard"], 2, ["worker", "GUARD"], 1),
        ("end-to-end", ["car", "worker"], 1, 1, 1),
        ("yolox", None, 0, "person", 1),
        ("yolox", None, 16, (), 0),
    ],
)
def test_the_person_class_is_found_by_name_or_given(tmp_path, family, names, person, asked, found):
    assert (
        len(passerby.load(save_model(tmp_path, family, names=names, person=person), asked).detect(PIXELS))
        == found
    )


@pytest.mark.parametrize(
    ("family", "names", "asked", "message"),
    [
        ("v8", ["car", "worker"], (), "no class is called person. Give --class one of: car, worker"),
        ("v8", ["face"], (), "no class is called person"),
        ("v8", ["car", "person"], "dog", "has no class 'dog'"),
        ("v8", ["car", "person"], 2, "has no class '2'"),
        ("rt-detr", None, (), "does not name its classes"),
    ],
)
def test_a_doubtful_class_is_asked_for(tmp_path, family, names, asked, message):
    with pytest.raises(passerby.UsageError, match=message):
        passerby.load(save_model(tmp_path, family, names=names), asked)


def test_classes_are_read_from_the_config_beside_the_model(tmp_path):
    model = make_model("detr", names=["car", "dog", "person"], person=2)
    del model.metadata_props[:]
    onnx.save(model, tmp_path / "model.onnx")
    (tmp_path / "config.json").write_text(json.dumps({"id2label": {"0": "car", "1": "dog", "2": "person"}}))
    assert len(passerby.load(tmp_path / "model.onnx").detect(PIXELS)) == 1


@pytest.mark.parametrize(
    "tables",
    [
        [np.full((1, 1000), 0.5)],
        [np.full((1, 50, 85), 0.5)],
        [np.full((1, 56, 84), 30.0)],
        [np.full((1, 84, 84), 0.5)],
        [np.ones((1, 84, 85)) * np.r_[[40.0] * 4, [1.0] * 81]],
        [np.full((1, 116, 84), 0.5), np.zeros((1, 32, 16, 16))],
        [np.full((100, 7), 1.0)],
        [np.full((1, 300, 6), np.nan)],
    ],
    ids=["classifier", "other grid", "pose", "boxes in shares", "v6", "masks", "no batch", "not numbers"],
)
def test_an_unknown_layout_gets_the_shapes_that_were_seen(tmp_path, tables):
    with pytest.raises(passerby.InputError) as refused:
        passerby.load(constant_model(tmp_path / "odd.onnx", *tables))
    assert all(
        str(list(shape)) in str(refused.value) for shape in [(1, 3, 64, 64), *(t.shape for t in tables)]
    )


def test_a_model_for_another_task_is_refused(tmp_path):
    with pytest.raises(passerby.InputError, match="'pose', not for detection"):
        passerby.load(save_model(tmp_path, "v8", task="pose"))


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_file_gets_one_line_or_still_works(tmp_path, capfd, seed):
    rng, path = np.random.default_rng(seed), save_model(tmp_path, "v8")
    content = np.frombuffer(path.read_bytes(), np.uint8).copy()
    content[rng.integers(len(content), size=3)] = rng.integers(256, size=3)
    path.write_bytes(content[: rng.integers(len(content)) if seed % 4 == 0 else None].tobytes())
    try:
        people = passerby.load(path).detect(PIXELS)
        assert np.isfinite(people.xyxy).all()
    except passerby.PasserbyError as error:
        assert str(path) in str(error) and "\n" not in str(error)
    assert capfd.readouterr() == ("", "")


def test_the_command_says_that_line_and_no_more(tmp_path, capfd):
    (tmp_path / "page.onnx").write_text("<html>Not found</html>")
    assert run("models", tmp_path / "page.onnx") == 1
    assert capfd.readouterr().err.splitlines() == [
        f"{tmp_path / 'page.onnx'}: damaged, or not an ONNX model. Download or export it again."
    ]


@pytest.fixture
def split(tmp_path):
    """A model in a folder of its own, with its weights in a second file."""
    (tmp_path / "own").mkdir()
    path = tmp_path / "own/model.onnx"
    onnx.save(make_model("v8"), path, save_as_external_data=True, location="weights.bin")
    return path


def test_weights_beside_the_model_are_read_and_belong_to_it(split, monkeypatch):
    monkeypatch.chdir(split.parents[1])
    detector, weights = passerby.load("own/model.onnx"), split.with_name("weights.bin")
    assert len(detector.detect(PIXELS)) == 1
    weights.write_bytes(weights.read_bytes()[:-4] + np.float32(7).tobytes())
    assert passerby.load(split).identity != detector.identity
    weights.write_bytes(weights.read_bytes()[:100])
    with pytest.raises(passerby.InputError, match="cut short"):
        passerby.load(split)


@pytest.mark.parametrize("way", ["parent", "absolute", "link", "in a node"])
def test_no_file_outside_its_folder_is_opened(split, way):
    outside = split.with_name("weights.bin").rename(split.parents[1] / "weights.bin")
    model = onnx.load(split, load_external_data=False)
    if way == "link":
        split.with_name("weights.bin").symlink_to(outside)
    for tensor in list(filter(external_data_helper.uses_external_data, model.graph.initializer)):
        tensor.external_data[0].value = {"absolute": str(outside), "link": "weights.bin"}.get(
            way, "../weights.bin"
        )
        if way == "in a node":
            model.graph.node.insert(0, helper.make_node("Constant", [], [tensor.name], value=tensor))
            model.graph.initializer.remove(tensor)
    split.write_bytes(model.SerializeToString())
    with pytest.raises(passerby.InputError, match="not a file in its own folder"):
        passerby.load(split)
