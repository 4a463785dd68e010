"""What is particular to each label format."""

import numpy as np
import pytest

from passerby.errors import InputError, UsageError
from passerby.labels import Sample, load_dataset, read_pixels
from tests.labels.exports import PEOPLE, coco, edit_json, image, mot, pascal, put, video, voc, yolo

ONE = {"c": [("person", (10, 20, 50, 120))]}


def people_of(dataset):
    return [sample.people.round(6).tolist() for sample in dataset.samples]


def sources(path, **options):
    return [sample.source for sample in load_dataset(path, **options).samples]


@pytest.mark.parametrize(
    ("file", "images", "prefix"),
    [
        ("annotations/instances_default.json", "images/default", ""),  # CVAT
        ("train/_annotations.coco.json", "train", ""),  # Roboflow
        ("annotations/instances_train2017.json", "train2017", ""),
        ("result.json", "images", "C:\\Users\\ana\\photos\\"),
    ],
)
def test_coco_layouts(tmp_path, file, images, prefix):
    path = coco(tmp_path, file=file, images=images, prefix=prefix)
    for given in (tmp_path, path, path.parent):
        dataset = load_dataset(given)
        assert people_of(dataset) == PEOPLE
        assert [sample.image_id for sample in dataset.samples] == [70, 69, 68]
        assert dataset.person_ids == ["2"]


def test_coco_splits_with_the_same_file_names(tmp_path):
    for split in ("train2017", "val2017"):
        coco(tmp_path, ONE, f"annotations/instances_{split}.json", split, "")
        put(tmp_path / f"annotations/captions_{split}.json", '{"images": [], "annotations": []}')
    assert sources(tmp_path) == ["train2017/c.jpg"]
    assert sources(tmp_path, split="test") == ["val2017/c.jpg"]


def test_coco_crowds_are_ignore_regions(tmp_path):
    edit_json(coco(tmp_path, ONE), lambda content: content["annotations"][0].update(iscrowd=1))
    (sample,) = load_dataset(tmp_path).samples
    assert (sample.people.tolist(), sample.ignore.tolist()) == ([], [[10, 20, 50, 120]])


def test_roboflows_project_category_is_not_a_class(tmp_path):
    categories = [
        {"id": 0, "name": "person", "supercategory": "none"},
        {"id": 1, "name": "worker", "supercategory": "person"},
    ]
    edit_json(coco(tmp_path, ONE), lambda content: content.update(categories=categories))
    assert people_of(load_dataset(tmp_path)) == [[[10, 20, 50, 120]]]


def test_coco_does_not_take_a_namesake_for_a_missing_image(tmp_path):
    coco(tmp_path, images="pos", prefix="pos/")
    (tmp_path / "neg").mkdir()
    (tmp_path / "pos/b.jpg").rename(tmp_path / "neg/b.jpg")
    with pytest.raises(InputError, match=r"missing.*pos/b\.jpg"):
        load_dataset(tmp_path)


def test_damaged_coco_names_the_cause(tmp_path):
    path = coco(tmp_path)
    edit_json(path, lambda content: content["images"][0].pop("file_name"))
    with pytest.raises(InputError, match="'file_name' is missing"):
        load_dataset(tmp_path)
    put(path, path.read_text()[:60])
    with pytest.raises(InputError, match=r"annotations\.json: not valid JSON"):
        load_dataset(tmp_path)


def test_two_coco_files_of_the_same_images(tmp_path):
    coco(tmp_path)
    copy = coco(tmp_path, file="old.json")
    with pytest.raises(InputError, match="more than once"):
        load_dataset(tmp_path)
    assert people_of(load_dataset(copy)) == PEOPLE


def test_voc_difficult_stale_names_masks_and_image_sets(tmp_path):
    voc(tmp_path)
    path = tmp_path / "Annotations/b.xml"
    put(path, path.read_text().replace("<difficult>0", "<difficult>1", 1).replace("b.jpg", "a 1.jpg"))
    image(tmp_path / "SegmentationClass/b.png")
    put(tmp_path / "ImageSets/Main/train.txt", "b\n")
    put(tmp_path / "ImageSets/Main/val.txt", "a 1\n")
    dataset = load_dataset(tmp_path)
    (sample,) = dataset.samples
    assert (sample.source, dataset.notes) == (
        "JPEGImages/b.jpg",
        ["Skipped for being in no split: 1 (é.xml)"],
    )
    assert (sample.ignore.tolist(), sample.people.tolist()) == (PEOPLE[1][:1], PEOPLE[1][1:])
    assert sources(tmp_path, split="test") == ["JPEGImages/a 1.jpg"]


def test_damaged_voc_names_the_file(tmp_path):
    voc(tmp_path)
    put(tmp_path / "Annotations/b.xml", "<annotation><object>")
    with pytest.raises(InputError, match=r"b\.xml: not valid XML"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    "settings",
    [
        {"train": "one/images", "val": "two/images", "test": None},
        {"train": "../one/images", "val": "../two/images", "test": "../test/images"},  # Roboflow
        {"path": "../datasets/elsewhere", "train": ["one\\images"], "val": "/content/set/two/images"},
        {"train": "one.txt", "val": "one/images", "test": "two"},
    ],
)
def test_yolo_splits_follow_data_yaml(tmp_path, settings):
    yolo(tmp_path, ONE, "one/images", "one/labels")
    yolo(tmp_path, ONE, "two/images", "two/labels", **settings)
    put(tmp_path / "one.txt", "data/one/images/c.jpg\n")
    for given in (tmp_path, tmp_path / "data.yaml"):
        assert sources(given) == ["one/images/c.jpg"]
        assert sources(given, split="test") == ["two/images/c.jpg"]


def test_one_yolo_split_named_by_its_folder(tmp_path):
    yolo(tmp_path, images="images/val", labels="labels/val", train="images/train", val="images/val")
    assert people_of(load_dataset(tmp_path / "images/val")) == PEOPLE


def test_yolo_split_that_is_not_there(tmp_path):
    yolo(tmp_path, train="train/images", val="images")
    with pytest.raises(InputError, match="lists train/images"):
        load_dataset(tmp_path)


def test_yolo_beside_the_images_with_and_without_names(tmp_path):
    yolo(tmp_path, images=".", labels=".")
    (tmp_path / "data.yaml").unlink()
    with pytest.raises(UsageError, match="0, 1"):
        load_dataset(tmp_path)
    assert people_of(load_dataset(tmp_path, ["1"])) == PEOPLE
    put(tmp_path / "classes.txt", "car\nperson\n")
    assert people_of(load_dataset(tmp_path)) == people_of(load_dataset(tmp_path, ["1"])) == PEOPLE


def test_yolo_outlines_pixels_and_strays(tmp_path):
    yolo(tmp_path, ONE)
    put(tmp_path / "labels/c.txt", "0 0.1 0.5 0.2 0.25 0.3 0.75\n0 30 70 40 100\n7 0.5 0.5 0.1 0.5\n")
    put(tmp_path / "labels/gone.txt", "")
    dataset = load_dataset(tmp_path)
    assert people_of(dataset) == [[[20, 40, 60, 120]]]
    for named in ("c.txt line 2", "c.txt line 3", "gone.txt"):
        assert named in " ".join(dataset.notes)


def test_inria_counts_pixels_from_zero_and_has_negatives(tmp_path):
    pascal(tmp_path / "Train", first=0)
    image(tmp_path / "Train/neg/empty.png")
    assert people_of(load_dataset(tmp_path)) == [*PEOPLE, []]


@pytest.mark.parametrize(
    ("tail", "people", "ignore"),
    [
        ("", 1, 0),
        (",-1,-1,-1,-1", 1, 0),
        (",1,7,0.2,0", 1, 0),  # MOT15: a position on the ground, not a class
        (",0,-1,-1,-1", 0, 1),
        (",1,1,0.65", 1, 0),
        (",1,1,0.64", 0, 1),
        (",0,7,1", 0, 1),
        (",0,9,1", 0, 0),
    ],
)
def test_mot_columns(tmp_path, tail, people, ignore):
    mot(tmp_path, ONE)
    put(tmp_path / "gt/gt.txt", f"1,1,11,21,40,100{tail}\n")
    (sample,) = load_dataset(tmp_path / "gt/gt.txt").samples
    assert (sample.source, len(sample.people), len(sample.ignore)) == ("img1", people, ignore)


def test_mot_with_cvats_own_classes(tmp_path):
    mot(tmp_path, ONE)
    put(tmp_path / "gt/labels.txt", "car\nperson\n")
    put(tmp_path / "gt/gt.txt", "1,1,1,1,90,40,1,1,1.0\n1,2,11,21,40,100,1,2,1.0\n")
    assert people_of(load_dataset(tmp_path)) == [[[10, 20, 50, 120]]]


def test_mot_does_not_train_on_an_unlabelled_end(tmp_path):
    mot(tmp_path, as_video=True)
    assert people_of(load_dataset(tmp_path, split="test")) == PEOPLE
    dataset = load_dataset(tmp_path)
    assert people_of(dataset) == PEOPLE[:2]
    assert "video.mp4 frame 3" in dataset.notes[0]


def test_mot_frames_that_are_not_there(tmp_path):
    mot(tmp_path)
    (tmp_path / "img1/000002.jpg").unlink()
    with pytest.raises(InputError, match=r"missing: 1 \(frame 2 "):
        load_dataset(tmp_path)
    (tmp_path / "img1/000003.jpg").unlink()
    with pytest.raises(InputError, match=r"missing.*frame 2"):
        load_dataset(tmp_path)


def test_video_frames_come_in_the_order_asked(tmp_path):
    video(path := tmp_path / "v.mp4", 6)
    frames = [1, 2, 5, 0, 0, 3]
    samples = [Sample(path, "v.mp4", frame, sequence=path) for frame in frames]
    assert [round(pixels.mean() / 20) for pixels in read_pixels(samples)] == frames
    with pytest.raises(InputError, match="ends before labelled frame 7"):
        list(read_pixels([Sample(path, "v.mp4", 6, sequence=path)]))


def test_crops_and_negatives(tmp_path):
    image(tmp_path / "pos/1.png", (64, 128))
    image(tmp_path / "neg/1.png")
    empty, crop = sorted(load_dataset(tmp_path).samples, key=lambda sample: sample.source)
    np.testing.assert_allclose(crop.people, [[32 - 20.5, 14, 32 + 20.5, 114]])
    assert crop.is_crop and not empty.is_crop and not len(empty.people)
    assert sources(tmp_path / "neg") == sources(tmp_path / "pos") == ["1.png"]


def test_whole_photos_are_not_taken_for_crops(tmp_path):
    image(tmp_path / "pos/1.png")
    with pytest.raises(InputError, match="whole photos"):
        load_dataset(tmp_path)
