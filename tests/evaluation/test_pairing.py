import numpy as np
import pytest

from passerby.boxes import Detections, as_boxes
from passerby.errors import InputError
from passerby.evaluation.pairing import pair_results
from passerby.labels import load_dataset
from passerby.labels.results import Result
from tests.labels.exports import coco, image, mot

NAMESAKES = {"a": [], "day1/a": [], "day2/a": []}


def paired(folder, keys, file=None):
    """For each sample, the number (from 1) of the key whose result it got, or 0; and the notes."""
    results = []
    for number, key in enumerate(keys, start=1):
        source, frame, image_id = (*key, None)[:3] if isinstance(key, tuple) else (key, 0, None)
        people = Detections(as_boxes([0, 0, 1, 1]), np.array([number]))
        results.append(Result(source, frame, None, people, image_id))
    samples = load_dataset(folder, split="test").samples
    detections, notes = pair_results(samples, results, file or folder.parent / "elsewhere" / "out.jsonl")
    return [int(people.confidence.sum()) for people in detections], " ".join(notes)


@pytest.mark.parametrize(
    "prefix", ["images/", "./set/images/", "../../set/images/", "{}/images/", "set\\images\\", "x/../images/"]
)
def test_any_working_folder(tmp_path, prefix):
    coco(root := tmp_path / "set", NAMESAKES)
    names = [prefix.format(root) + name for name in ("day2/a.jpg", "a.jpg", "day1/a.jpg")]
    assert paired(root, names) == ([2, 3, 1], "")


def test_a_link_to_the_data_set(tmp_path):
    coco(tmp_path / "set", {"a": []})
    (tmp_path / "link").symlink_to(tmp_path / "set")
    assert paired(tmp_path / "link", [f"{tmp_path}/set/images/a.jpg"]) == ([1], "")
    assert paired(tmp_path / "set", [f"{tmp_path}/link/images/a.jpg"]) == ([1], "")


def test_a_copy_on_another_computer_matches_and_says_so(tmp_path):
    coco(tmp_path, NAMESAKES)
    numbers, notes = paired(tmp_path, [f"D:\\old\\images\\{name}.jpg" for name in NAMESAKES])
    assert numbers == [1, 2, 3] and "by name only" in notes


def test_another_data_sets_files_do_not_match(tmp_path):
    coco(tmp_path / "set", {"a": []})
    other = image(tmp_path / "other/images/a.jpg", size=(640, 480))
    with pytest.raises(InputError, match="none of its results"):
        paired(tmp_path / "set", [str(other)])


def test_other_splits_are_left_out_and_gaps_are_told(tmp_path):
    coco(tmp_path / "valid", {"a": [], "b": []})
    numbers, notes = paired(tmp_path / "valid", ["train/images/b.jpg", "valid/images/a.jpg"])
    assert numbers == [2, 0]
    assert "no labels: 1 (train/images/b.jpg)" in notes and "nobody found: 1 (images/b.jpg)" in notes


def test_an_ambiguous_name_is_refused_unless_its_folder_is_evident(tmp_path):
    coco(tmp_path, NAMESAKES)
    with pytest.raises(InputError, match="could be any of"):
        paired(tmp_path, ["a.jpg"])
    assert paired(tmp_path, ["a.jpg"], file=tmp_path / "images/day2/out.jsonl")[0] == [0, 0, 1]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [([], "no detections"), (["z.jpg"], "none of"), (["b.jpg"] * 2, "both match"), ([("", 0, 4)], "none of")],
)
def test_never_a_silent_zero(tmp_path, keys, cause):
    coco(tmp_path)
    with pytest.raises(InputError, match=cause):
        paired(tmp_path, keys)


def test_coco_image_ids(tmp_path):
    coco(tmp_path)
    assert paired(tmp_path, [("", 0, 68), ("", 0, 70)])[0] == [2, 0, 1]


@pytest.mark.parametrize("source", ["", ".", "img1", "walk", "../walk/img1/"])
def test_the_names_of_a_sequence(tmp_path, source):
    mot(tmp_path / "walk")
    assert paired(tmp_path / "walk", [(source, 2), (source, 0), (source, 1)]) == ([2, 3, 1], "")
    with pytest.raises(InputError, match="ends at frame 2"):
        paired(tmp_path / "walk", [(source, 3)])


def test_frames_detected_as_photos(tmp_path):
    mot(tmp_path)
    assert paired(tmp_path, [f"img1/00000{number}.jpg" for number in (3, 1, 2)]) == ([2, 3, 1], "")


def test_an_unnamed_sequence_among_several(tmp_path):
    mot(tmp_path / "one")
    mot(tmp_path / "two")
    assert paired(tmp_path, [("two", 1), ("one/img1", 0)])[0] == [2, 0, 0, 0, 1, 0]
    with pytest.raises(InputError, match="could be any of"):
        paired(tmp_path, [("", 0)])
