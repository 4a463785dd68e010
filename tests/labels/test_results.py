import csv
import json

import numpy as np
import pytest

from passerby.boxes import Detections, as_boxes, from_xywh
from passerby.errors import InputError, UsageError
from passerby.labels.results import Result, as_saved, check_format, open_results, read_results
from tests.labels.exports import coco, put

EXTENSIONS = [".jsonl", ".csv", ".json", ".txt"]
PERSON = Detections(as_boxes([10, 20, 51, 120]), np.array([0.75]))


def save(path, results):
    with open_results(path) as writer:
        for result in results:
            writer.write(result)
    return path


@pytest.mark.parametrize("extension", [*EXTENSIONS, ".CSV"])
def test_round_trip_is_exact_and_keeps_close_confidences_apart(tmp_path, extension):
    rng = np.random.default_rng(0)
    confidence = 1 - np.arange(1, 41) * np.finfo(float).eps
    written = [
        Result(
            'é, "x".mp4',
            frame,
            frame / 7,
            Detections(from_xywh(rng.uniform(1, 900, (40, 4))) - 50, confidence),
        )
        for frame in (0, 1, 5)
    ]
    read = read_results(save(tmp_path / "new" / f"out{extension}", written))
    for before, after in zip(written, read, strict=True):
        assert after.frame == before.frame
        assert extension == ".txt" or (after.source, after.time) == (before.source, before.time)
        np.testing.assert_array_equal(after.people.confidence, confidence)
        np.testing.assert_array_equal(after.people.xyxy, as_saved(before.people).xyxy)
        np.testing.assert_allclose(after.people.xyxy, before.people.xyxy, atol=0.005)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_the_file_is_whole_after_every_write(tmp_path, extension):
    path = tmp_path / f"out{extension}"
    with open_results(path) as writer:
        assert read_results(path) == []
        for frame in range(3):
            writer.write(Result("a.mp4", 2 * frame, None, Detections()))
            writer.write(Result("a.mp4", 2 * frame + 1, None, PERSON))
            assert sum(len(result.people) for result in read_results(path)) == frame + 1


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_ids_stay_with_their_boxes_and_untracked_people_get_none(tmp_path, extension):
    tracked = Detections(as_boxes([[1, 2, 3, 4], [5, 6, 7, 8]]), np.array([0.5, 0.9]), np.array([7, 2**40]))
    written = [Result("a.mp4", 0, 0.0, tracked), Result("a.mp4", 1, 0.1, PERSON)]
    first, second = read_results(save(tmp_path / f"out{extension}", written))
    assert first.people.tracker_id.tolist() == [2**40, 7]
    assert first.people.xyxy[:, 0].tolist() == [5, 1]
    assert second.people.tracker_id is None


def test_json_lines_hold_the_size_of_tracked_frames_only(tmp_path):
    nobody = Detections(tracker_id=np.empty(0, int))
    written = [Result("a.mp4", 0, 0.0, people, size=(64, 48)) for people in (nobody, PERSON)]
    tracked, untracked = read_results(save(tmp_path / "out.jsonl", written))
    assert (tracked.size, tracked.people.tracker_id.tolist()) == ((64, 48), [])
    assert untracked.size is None


def test_standard_output_has_a_line_for_every_frame(capsys):
    save(None, [Result("a.mp4", 0, 0.0, PERSON), Result("b.jpg", 0, None, Detections())])
    assert [json.loads(line) for line in capsys.readouterr().out.splitlines()] == [
        {
            "source": "a.mp4",
            "frame": 0,
            "time": 0,
            "detections": [{"box": [10, 20, 51, 120], "confidence": 0.75}],
        },
        {"source": "b.jpg", "frame": 0, "time": None, "detections": []},
    ]


def test_mot_counts_from_one_and_holds_one_sequence(tmp_path):
    path = tmp_path / "out.txt"
    with pytest.raises(UsageError, match="one sequence"):
        save(path, [Result("a.mp4", 0, 0.0, PERSON), Result("b.mp4", 0, 0.0, PERSON)])
    assert np.loadtxt(path, delimiter=",").tolist() == [1, -1, 11, 21, 41, 100, 0.75, -1, -1, -1]


@pytest.mark.parametrize("name", ["=1+1.jpg", "+a.jpg", "-a.jpg", "@a.jpg", "0012", "2024-05-01"])
def test_csv_names_stay_text_in_a_spreadsheet(tmp_path, name):
    path = save(tmp_path / "out.csv", [Result(name, 0, None, PERSON), Result("1.jpg", 0, None, PERSON)])
    assert [row["source"] for row in csv.DictReader(path.read_text().splitlines())] == [f"./{name}", "1.jpg"]
    assert read_results(path)[0].source == name


def test_formats_are_checked_up_front(tmp_path):
    check_format(None, 9)
    check_format(tmp_path / "out.csv", 9)
    check_format(tmp_path / "out.txt", 1)
    with pytest.raises(UsageError, match="exactly one"):
        check_format(tmp_path / "out.txt", 2)
    with pytest.raises(UsageError, match=r"\.jsonl"):
        save(tmp_path / "out.xlsx", [])
    with pytest.raises(UsageError, match="cannot be written"):
        save(put(tmp_path / "file", "") / "out.csv", [])
    assert not (tmp_path / "out.xlsx").exists()


@pytest.mark.parametrize(
    ("file", "images", "prefix"),
    [("annotations.json", "pos", "pos/"), ("annotations/instances_val.json", "images/val", "")],
)
def test_coco_results_take_their_ids_from_the_labels_beside_the_images(tmp_path, file, images, prefix):
    coco(tmp_path, file=file, images=images, prefix=prefix)
    if not prefix:
        coco(tmp_path, {"b": []}, "annotations/instances_train.json", "images/train", "")
    names = ["new.jpg", "b.jpg", "a 1.jpg", "v.mp4", "v.mp4"]
    path = save(tmp_path / "out.json", [Result(f"{tmp_path}/{images}/{n}", 0, None, PERSON) for n in names])
    assert [entry["image_id"] for entry in json.loads(path.read_text())] == [71, 69, 70, 72, 73]


def test_other_detectors_coco_results_keep_only_people(tmp_path):
    entries = [{"image_id": 5, "category_id": kind, "bbox": [kind, 0, 9, 9], "score": 0.5} for kind in (1, 3)]
    path = put(tmp_path / "out.json", json.dumps(entries))
    assert read_results(path)[0].people.xyxy.tolist() == [[1, 0, 10, 9]]
    assert read_results(path, ["3"])[0].people.xyxy.tolist() == [[3, 0, 12, 9]]
    with pytest.raises(InputError, match="categories 1, 3"):
        read_results(path, ["2"])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.jsonl", '{"source": "a", "detections": []}\n{"source": "a", "fra\n', "line 2"),
        ("a.jsonl", '{"source": "a", "detections": [{"box": [1, 2, 3, 4]}]}', "'confidence' is missing"),
        ("a.jsonl", '{"source": "a", "detections": [{"box": [1, 2, 3, 4], "confidence": NaN}]}', "finite"),
        ("a.csv", "source;frame;x1\na;0;1\n", "commas"),
        ("a.json", '{"images": []}', "label file"),
        ("a.json", "[{", "not valid JSON"),
        ("a.txt", "0,-1,1,1,5,5,1\n", "count from 1"),
        ("a.txt", "1,1.5,1,1,5,5,1\n", "whole number"),
        ("a.jsonl", '{"source": "a", "size": [0, 4], "detections": []}', "a size"),
        ("a.txt", "hello\n", "line 1"),
    ],
)
def test_a_damaged_file_names_the_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_results(put(tmp_path / name, text))
