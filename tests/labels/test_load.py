"""What holds for every label format."""

import math

import numpy as np
import pytest

from passerby.errors import InputError, UsageError
from passerby.labels import load_dataset, read_pixels
from tests.labels.exports import HEIGHT, PEOPLE, WIDTH, coco, image, mot, pascal, put, voc, yolo

NAMED_FORMATS = [coco, voc, yolo, pascal]
FORMATS = [*NAMED_FORMATS, mot]


def people_of(dataset):
    return [sample.people.round(6).tolist() for sample in dataset.samples]


def images_in(folder):
    return sorted(path for path in folder.rglob("*") if path.suffix in (".jpg", ".png"))


@pytest.mark.parametrize("export", FORMATS)
def test_every_format_gives_the_same_people(tmp_path, export):
    export(tmp_path)
    dataset = load_dataset(tmp_path, split="test")
    assert people_of(dataset) == PEOPLE
    assert not dataset.notes
    assert not any(len(sample.ignore) for sample in dataset.samples)
    assert [pixels.shape for pixels in read_pixels(dataset.samples)] == [(HEIGHT, WIDTH, 3)] * 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("export", FORMATS)
def test_files_as_windows_saves_them(tmp_path, export, encoding):
    export(tmp_path)
    for path in [path for path in tmp_path.rglob("*") if path.is_file()]:
        if path.suffix not in (".jpg", ".png"):
            text = path.read_text(encoding="utf-8").replace("images/", "images\\\\").replace("s/", "s\\")
            path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
        path.rename(path.with_suffix(path.suffix.upper()))
        put(path.with_name(f"._{path.name}"), "\0junk")
    assert people_of(load_dataset(tmp_path, split="test")) == PEOPLE


@pytest.mark.parametrize("export", FORMATS)
def test_a_result_file_among_the_labels_changes_nothing(tmp_path, export):
    export(tmp_path)
    put(tmp_path / "found.json", '[{"image_id": 1}]')
    put(tmp_path / "found.txt", "1,-1,1,1,5,5,0.5,-1,-1,-1\n")
    assert people_of(load_dataset(tmp_path, split="test")) == PEOPLE


@pytest.mark.parametrize("export", FORMATS)
@pytest.mark.parametrize("box", [(30, 30, 30, 90), (50, 90, 20, 10), (210, 10, 250, 90), (math.nan,) * 4])
def test_an_unusable_box_is_named_and_leaves_no_background_to_mine(tmp_path, export, box):
    export(tmp_path, {"a": [("person", box)], "b": [("person", (10, 20, 50, 120))]})
    dataset = load_dataset(tmp_path)
    assert people_of(dataset) == [[], [[10, 20, 50, 120]]]
    assert [sample.ignore.tolist() for sample in dataset.samples] == [[[0, 0, WIDTH, HEIGHT]], []]
    (note,) = dataset.notes
    assert note.startswith("Unusable boxes") and ": 1 (" in note and ("a." in note or "gt.txt line 1" in note)
    assert not len(load_dataset(tmp_path, split="test").samples[0].ignore), "false alarms there still count"


@pytest.mark.parametrize("export", FORMATS)
def test_an_unreadable_image_stops_it_at_once(tmp_path, export):
    export(tmp_path)
    broken = put(images_in(tmp_path)[0], "not an image")
    with pytest.raises(InputError, match=broken.name):
        load_dataset(tmp_path)


@pytest.mark.parametrize("export", [coco, voc, pascal])
def test_a_missing_image_stops_it_at_once(tmp_path, export):
    export(tmp_path)
    (gone := images_in(tmp_path)[1]).unlink()
    with pytest.raises(InputError, match=f"missing: 1 .*{gone.name}"):
        load_dataset(tmp_path)


@pytest.mark.parametrize("export", [coco, voc, pascal])
def test_an_image_resized_since_labelling_is_skipped(tmp_path, export):
    export(tmp_path)
    image(images_in(tmp_path)[0], size=(100, 80))
    dataset = load_dataset(tmp_path)
    assert people_of(dataset) == PEOPLE[1:]
    assert "is 100x80 and labelled as 200x160" in dataset.notes[0]


@pytest.mark.parametrize("export", [voc, pascal])
def test_an_image_without_a_label_file_is_never_a_negative(tmp_path, export):
    export(tmp_path)
    image(images_in(tmp_path)[0].with_name("new.jpg"))
    dataset = load_dataset(tmp_path)
    assert people_of(dataset) == PEOPLE
    assert "no label file: 1" in dataset.notes[0] and "new.jpg" in dataset.notes[0]


@pytest.mark.parametrize("export", NAMED_FORMATS)
def test_classes(tmp_path, export):
    box, other = (10, 20, 50, 120), (60, 20, 100, 120)
    export(tmp_path / "two", {"a": [("worker", box), ("cone", other)]})
    with pytest.raises(UsageError, match=r"--class.*cone, worker"):
        load_dataset(tmp_path / "two")
    with pytest.raises(UsageError, match="no class walker"):
        load_dataset(tmp_path / "two", ["walker"])
    assert people_of(load_dataset(tmp_path / "two", ["Worker"])) == [[list(box)]]
    assert people_of(load_dataset(tmp_path / "two", ["worker", "cone"])) == [[list(box), list(other)]]

    export(tmp_path / "one", {"a": [("worker", box)]})
    assert people_of(load_dataset(tmp_path / "one")) == [[list(box)]]
    export(tmp_path / "named", {"a": [("Pedestrian", box), ("cone", other)]})
    assert people_of(load_dataset(tmp_path / "named")) == [[list(box)]]


@pytest.mark.parametrize("export", FORMATS)
def test_split_folders(tmp_path, export):
    boxes = {"Train": (1, 1, 30, 90), "valid": (2, 2, 30, 90), "test": (3, 3, 30, 90)}
    for split, box in boxes.items():
        export(tmp_path / split, {"same name": [("person", box)]})
        if export is yolo:
            (tmp_path / split / "data.yaml").unlink()
        if split == "valid":
            assert people_of(load_dataset(tmp_path, split="test")) == [[list(box)]]
    for split, folder in [("train", "Train"), ("test", "test")]:
        (sample,) = load_dataset(tmp_path, split=split).samples
        assert sample.source.startswith(folder)
        np.testing.assert_allclose(sample.people, [boxes[folder]])


def test_a_folder_of_photos_is_not_a_data_set(tmp_path):
    image(tmp_path / "holiday.jpg")
    with pytest.raises(InputError, match="found no labels"):
        load_dataset(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        load_dataset(tmp_path / "absent")


@pytest.mark.parametrize(
    ("name", "frames", "people", "ignore"),
    [("inria-train", 614 + 1218, 1237, 2825), ("usc-a", 205, 313, 0), ("mit-crops", 924, 924, 0)],
)
def test_published_counts(shared, name, frames, people, ignore):
    samples = load_dataset(shared / "data" / name).samples
    assert len(samples) == frames
    assert sum(len(sample.people) for sample in samples) == people
    assert sum(len(sample.ignore) for sample in samples) == ignore
