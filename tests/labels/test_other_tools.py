"""Data sets as other tools lay them out, and results as other tools score them."""

import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from passerby.boxes import Detections
from passerby.errors import InputError
from passerby.labels import load_dataset, read_pixels
from passerby.labels.results import Result, open_results, read_results
from passerby.media.search import find_sources
from tests.labels.exports import PEOPLE, coco, edit_json, image, mot, pascal, put, voc, yolo

BOX = [("person", (10, 20, 50, 120))]
TRAIN, HELD_OUT = dict.fromkeys("abc", BOX), dict.fromkeys("de", BOX)


def stems(path, split):
    return "".join(sorted(sample.path.stem for sample in load_dataset(path, split=split).samples))


def darknet(root, folders, lists, data=True):
    for scene, folder, name in zip((TRAIN, HELD_OUT), folders, lists, strict=True):
        yolo(root, scene, folder, folder)
        if name:
            put(root / f"{name}.txt", "".join(f"data/{folder}/{stem}.jpg\n" for stem in scene))
    (root / "data.yaml").unlink()
    put(root / "obj.names", "person\n")
    if data:
        lines = "".join(f"{name} = data/{name}.txt\n" for name in lists)
        put(root / "obj.data", f"classes = 1\n{lines}names = data/obj.names\nbackup = backup/\n")


def voc_with_lists(root, **lists):
    voc(root, TRAIN | HELD_OUT)
    for name, names in lists.items():
        put(root / f"ImageSets/Main/{name}.txt", "\n".join(names))
    put(root / "ImageSets/Main/person_val.txt", "a -1\n")


def two_years(root):
    for year, scene, name in [("2012", TRAIN, "trainval"), ("2007", HELD_OUT, "test")]:
        voc(root / f"VOCdevkit/VOC{year}", scene)
        put(root / f"VOCdevkit/VOC{year}/ImageSets/Main/{name}.txt", "\n".join(scene))


def listed_images(root):
    lists = {"train": TRAIN, "val": HELD_OUT}
    yolo(
        root, TRAIN | HELD_OUT, **{key: [f"images/{stem}.jpg" for stem in own] for key, own in lists.items()}
    )


def unlabelled_test(root, **settings):
    yolo(root, TRAIN, "images/train2017", "labels/train2017")
    yolo(root, HELD_OUT, "images/val2017", "labels/val2017", **settings)
    image(root / "images/test2017/z.jpg")
    put(root / "lists/test-dev2017.txt", "./images/test2017/z.jpg\n./images/test2017/absent.jpg\n")


CVAT = "obj_Train_data", "obj_Validation_data"
LAYOUTS = {
    "CVAT YOLO": lambda root: darknet(root, CVAT, ("Train", "Validation")),
    "CVAT YOLO, folders only": lambda root: darknet(root, CVAT, ("", ""), data=False),
    "CVAT YOLO, own subset": lambda root: darknet(root, ("obj_day_data", "obj_Test_data"), ("day", "Test")),
    "Darknet": lambda root: darknet(root, ("obj", "obj"), ("train", "valid")),
    "Darknet, lists only": lambda root: darknet(root, ("obj", "obj"), ("train", "test"), data=False),
    "CVAT VOC": lambda root: voc_with_lists(root, Train="abc", Validation="de"),
    "CVAT VOC, default subset": lambda root: voc_with_lists(root, default="abc", Test="de"),
    "VOCdevkit": lambda root: voc_with_lists(root / "VOCdevkit/VOC2007", train="abc", val="de"),
    "VOC trainval": lambda root: voc_with_lists(root, trainval="abcde", val="de"),
    "VOC, two years": two_years,
    "listed images": listed_images,
    "unlabelled test folder": unlabelled_test,
    "unlabelled test list": lambda root: unlabelled_test(
        root, train="images/train2017", val="images/val2017", test="lists/test-dev2017.txt"
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_splits_are_kept_apart(tmp_path, layout):
    LAYOUTS[layout](tmp_path)
    assert (stems(tmp_path, "train"), stems(tmp_path, "test")) == ("abc", "de")


@pytest.mark.parametrize(
    "folders", [(".", "test"), (".", "valid"), ("train", "."), ("train_set", "val_images")]
)
@pytest.mark.parametrize("export", [coco, voc, yolo, pascal])
def test_loose_files_stand_in_for_the_split_that_is_missing(tmp_path, export, folders):
    for scene, folder in zip((TRAIN, HELD_OUT), folders, strict=True):
        export(tmp_path / folder, scene)
        (tmp_path / folder / "data.yaml").unlink(missing_ok=True)
    assert (stems(tmp_path, "train"), stems(tmp_path, "test")) == ("abc", "de")


def test_a_train_station_is_not_a_split(tmp_path):
    voc(tmp_path / "train_station", TRAIN)
    voc(tmp_path / "mall", HELD_OUT)
    assert stems(tmp_path, "train") == "abcde"


def test_one_folder_of_a_cvat_export_keeps_its_class_names(tmp_path):
    LAYOUTS["CVAT YOLO"](tmp_path)
    put(tmp_path / "obj.names", "person\ncar\n")
    put(tmp_path / CVAT[1] / "e.txt", "1 .5 .5 .2 .2\n")
    assert [len(sample.people) for sample in load_dataset(tmp_path / CVAT[1]).samples] == [1, 0]


def test_label_studios_yolo_export(tmp_path):
    yolo(tmp_path)
    (tmp_path / "data.yaml").unlink()
    put(tmp_path / "classes.txt", "car\nperson\n")
    categories = [{"id": 0, "name": "car"}, {"id": 1, "name": "person"}]
    put(tmp_path / "notes.json", json.dumps({"categories": categories, "info": {"version": "1.0"}}))
    assert [sample.people.round(6).tolist() for sample in load_dataset(tmp_path).samples] == PEOPLE


@pytest.mark.parametrize("settings", [{}, {"train": "images", "val": "images"}])
def test_a_yolo_image_without_a_label_file_is_background(tmp_path, settings):
    yolo(tmp_path, TRAIN, **settings)
    for name in ("images/x.jpg", "images/empty/y.jpg", "drawn/z.jpg"):
        image(tmp_path / name)
    dataset = load_dataset(tmp_path, split="test")
    assert sorted(f"{each.path.stem}{len(each.people)}" for each in dataset.samples) == [
        "a1",
        "b1",
        "c1",
        "x0",
        "y0",
    ]
    assert "background for having no label file: 2" in " ".join(dataset.notes)
    assert ("also listed for training" in " ".join(dataset.notes)) == bool(settings)


def test_a_yolo_split_with_no_labels_at_all_is_not_background(tmp_path):
    yolo(tmp_path, labels="annotations", train="images")
    with pytest.raises(InputError, match="no image in images has a label file"):
        load_dataset(tmp_path)


@pytest.mark.parametrize("gone", [1, 2])
@pytest.mark.parametrize("name", ["{:06}.jpg", "{}.jpg", "frame_{:06}.jpg"])
def test_mot_frames_go_by_their_numbers(tmp_path, gone, name):
    put(tmp_path / "gt/gt.txt", "3,1,11,21,40,100,1,1,1\n")
    for number in {1, 2, 3, 4} - {gone}:
        image(tmp_path / "img1" / name.format(number), grey=20 * number)
    (sample,) = [each for each in load_dataset(tmp_path, split="test").samples if len(each.people)]
    assert (sample.frame, round(next(read_pixels([sample])).mean() / 20)) == (2, 3)
    (source,), _ = find_sources([tmp_path])
    assert all(round(frame.pixels.mean() / 20) == frame.index + 1 for frame in source.read())


@pytest.mark.parametrize("first", [0, 301])
def test_a_whole_mot_sequence_may_start_at_any_number(tmp_path, first):
    put(tmp_path / "gt/gt.txt", "1,1,11,21,40,100,1,1,1\n")
    put(tmp_path / "seqinfo.ini", "[Sequence]\nseqLength=2\n")
    for number in (first, first + 1):
        image(tmp_path / f"img1/{number:06}.jpg")
    assert [int(sample.path.stem) for sample in load_dataset(tmp_path).samples] == [first]


@pytest.mark.parametrize(("sequence", "ignored"), [("MOT20-01", 1), ("MOT17-02-DPM", 0), ("door", 1)])
def test_mot_class_6_is_ignored_as_trackeval_ignores_it(tmp_path, sequence, ignored):
    mot(tmp_path / sequence, {"a": BOX})
    put(tmp_path / sequence / "gt/gt.txt", "1,1,11,21,40,100,0,6,1\n")
    (sample,) = load_dataset(tmp_path / sequence).samples
    assert (len(sample.people), len(sample.ignore)) == (0, ignored)


@pytest.mark.parametrize("prefix", ["images/", "{}/images/", "/home/ana/images/", "C:\\photos\\", "../up/"])
@pytest.mark.parametrize("key", [int, "photo-{}".format])
def test_pycocotools_gives_perfect_results_a_perfect_score(tmp_path, prefix, key):
    def renumber(content):
        for part, name in (("images", "id"), ("annotations", "image_id")):
            for each in content[part]:
                each[name] = key(each[name])

    edit_json(labels := coco(tmp_path, prefix=prefix.format(tmp_path)), renumber)
    dataset = load_dataset(labels)
    with open_results(tmp_path / "found.json") as results:
        for sample in dataset.samples:
            results.write(
                Result(str(sample.path), 0, None, Detections(sample.people, np.ones(len(sample.people))))
            )
    truth = COCO(labels)
    truth.dataset["info"] = {}
    scoring = COCOeval(truth, truth.loadRes(str(tmp_path / "found.json")), "bbox")
    scoring.params.catIds = truth.getCatIds(["person"])
    assert scoring.params.catIds == [2]
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)
    assert sum(len(result.people) for result in read_results(tmp_path / "found.json")) == 3
