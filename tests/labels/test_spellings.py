"""Each format as people and spreadsheets save it gives the clean file's values, or names the cause."""

import re

import pytest

from passerby.adapting.labels import read_labels
from passerby.detection.bundled import RECIPES
from passerby.detection.recipes import read_recipe
from passerby.errors import InputError
from passerby.labels import load_dataset
from passerby.labels.mot import read_mot_boxes
from passerby.labels.results import Result, open_results, read_results
from passerby.media.search import find_sources
from tests.labels.exports import HEIGHT, PEOPLE, WIDTH, coco, edit_json, image, mot, pascal, put, voc, yolo


def commas(text, separator):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", separator))


def quoted(text):
    return re.sub(r"[^,\n]+", lambda cell: '"' + commas(cell[0], ",") + '"', text)


SAVINGS = {
    "semicolons": lambda text: commas(text, ";"),
    "tabs": lambda text: commas(text, "\t"),
    "quoted decimal commas": quoted,
    "spaces after commas": lambda text: text.replace(",", ", "),
    "title": lambda text: "sep=;\nEast door, 29 March 2026;;\n;;\n" + text.replace(",", ";"),
    "empty cells": lambda text: text.replace("\n", ",,\n,,,\n\n"),
    "joined files": lambda text: text.replace("\n", "\r\n\ufeff") + "\x1a",
    "thousands": lambda text: commas(text, ";").replace("1200", "1.200"),
}


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
def test_csv_results(tmp_path, save):
    text = "Source,FRAME,Time (s),x1,y1,x2,y2,Confidence,ID\n#a.mp4,1200,41.133,9.5,19,1200,119.25,0.875,3\n"
    (result,) = read_results(put(tmp_path / "r.csv", save(text + "Total,1,1,1,1,1,1,1,1\n")))
    assert (result.source, result.frame, result.time) == ("#a.mp4", 1200, 41.133)
    assert result.people.xyxy.tolist() == [[9.5, 19, 1200, 119.25]]
    assert (result.people.confidence.tolist(), result.people.tracker_id.tolist()) == ([0.875], [3])


def test_a_source_called_total_is_not_a_summary(tmp_path):
    (result,) = read_results(put(tmp_path / "r.txt", "1,1,1,1,5,5,1"))
    with open_results(tmp_path / "r.csv") as writer:
        writer.write(Result("Total", 0, None, result.people))
    assert [each.source for each in read_results(tmp_path / "r.csv")] == ["Total"]


@pytest.mark.parametrize(
    "heading", ["", "Frame,ID,bb_left,bb_top,bb_width,bb_height,conf,class,visibility\n"]
)
@pytest.mark.parametrize(
    "save", [*SAVINGS.values(), lambda text: commas(text, " ")], ids=[*SAVINGS, "spaces"]
)
def test_mot_rows(tmp_path, save, heading):
    path = put(
        tmp_path / "gt.txt", save(heading + "1200,3,10.5,20,40,100.25,1,1,0.875\n2,4,1,1,5,5,1,1,0.5\n")
    )
    boxes = {frame: [part.tolist() for part in parts] for frame, parts in read_mot_boxes(path).items()}
    assert boxes == {1199: [[[9.5, 19, 49.5, 119.25]], []], 1: [[], [[0, 0, 5, 5]]]}
    assert read_results(path)[1].people.xyxy.tolist() == [[9.5, 19, 49.5, 119.25]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,1,10,5,20,5,40,5,99,5,1,1,1", "commas both between"),
        ("1,1,10,50,20,00,40,25,99,75", "commas both between"),
        ("1,1,10,20,40,99,1,1,1\n2,1,10,20,40,99,1,1,0,5", "line 2 has 10 columns, but line 1 has 9"),
        ("1,1,10,20,40,99,1,1,1\n2,1,10,20,40,9", "line 2 has 6 columns"),
        ("frame,id,x1,y1,x2,y2,conf\n1,1,10,20,40,99,1", "column 5 'x2'"),
        ("id,frame,x,y,w,h,conf\n1,1,10,20,40,99,1", "column 1 'id'"),
        ("1,1,10,20,40,99,1,car,1", "'car' in column 8"),
        ("1,1,10,?,40,99,1", "line 1"),
        ("1e12,1,10,20,40,99,1", "not a frame number"),
    ],
)
@pytest.mark.parametrize("read", [read_mot_boxes, read_results])
def test_mot_rows_that_would_be_misread(tmp_path, read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(put(tmp_path / "gt.txt", text))


def test_a_mot_remark_does_not_hide_the_class(tmp_path):
    people, _ = read_mot_boxes(put(tmp_path / "gt.txt", "1,1,1,1,5,5,1,3,1,red car\n1,2,2,2,5,5,1,1,1,"))[0]
    assert people.tolist() == [[1, 1, 6, 6]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("r.csv", "source;time;x1;y1;x2;y2;confidence\na;1,234;1;1;5;5;1", "may be 1.234 or 1234"),
        ("r.csv", "source,x1,y1,x2,y2,confidence\na,1,5,1,5,5,0,9", "8 cells under 6 headings"),
        ("r.csv", "PK\3\4", "not plain text"),
        ("r.xlsx", "", "as CSV"),
        ("r.jsonl", '{"source": "a", "frame": 1.5, "detections": []}', "whole number"),
        ("r.jsonl", '{"source": "a", "time": NaN, "detections": []}', "not finite"),
    ],
)
def test_results_that_would_be_misread(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_results(put(tmp_path / name, text))


@pytest.mark.parametrize(
    ("export", "files", "save"),
    [
        (yolo, "labels/*", lambda text: text.replace(".", ",")),
        (yolo, "labels/*", lambda text: text.replace(" ", ",")),
        (yolo, "labels/*", lambda text: "Class;x;y;w;h\n;;;;\n" + text.replace(" ", ";").replace(".", ",")),
        (yolo, "data.yaml", str.title),
        (voc, "*/*.xml", lambda text: re.sub(r"</?\w+>", lambda tag: tag[0].title(), text)),
        (voc, "*/*.xml", lambda text: text.replace("<annotation>", '<annotation xmlns="urn:voc">')),
        (voc, "*/*.xml", lambda text: text.replace("</xmax>", ",0</xmax>")),
        (pascal, "*/*.txt", str.lower),
        (coco, "*.json", lambda text: re.sub(r'(_id": \d+)', r"\1.0", text)),
    ],
)
def test_labels(tmp_path, export, files, save):
    export(tmp_path)
    for path in tmp_path.glob(files):
        put(path, save(path.read_text(encoding="utf-8")))
    dataset = load_dataset(tmp_path)
    assert [sample.people.round(6).tolist() for sample in dataset.samples] == PEOPLE
    assert not dataset.notes


def test_yolo_decimal_commas_between_commas_are_not_an_outline(tmp_path):
    yolo(tmp_path)
    put(tmp_path / "labels" / "b.txt", "1,0,1,1,0,0,2,1,1")
    dataset = load_dataset(tmp_path)
    assert not len(dataset.samples[1].people)
    assert "b.txt line 1" in dataset.notes[0]


def test_a_coco_crowd_spelt_as_a_word(tmp_path):
    edit_json(coco(tmp_path), lambda content: content["annotations"][0].update(iscrowd="True"))
    assert load_dataset(tmp_path).samples[0].ignore.tolist() == PEOPLE[0]


def test_cvats_class_list_in_capitals(tmp_path):
    put(tmp_path / "Labels.TXT", "car\nperson\n")
    people, _ = read_mot_boxes(put(tmp_path / "gt.txt", "1,1,1,1,5,5,1,1,1\n1,2,2,2,5,5,1,2,1"))[0]
    assert people.tolist() == [[1, 1, 6, 6]]


def test_adapting_knows_a_renamed_gt_file(tmp_path):
    mot(tmp_path / "clip")
    path = (tmp_path / "clip" / "gt" / "gt.txt").rename(tmp_path / "door_GT (1).txt")
    stills = read_labels(path, find_sources([tmp_path / "clip"])[0], (HEIGHT, WIDTH), [])
    assert [still.people.tolist() for still in stills] == PEOPLE[:2]


@pytest.mark.parametrize(
    "text",
    [
        "[sequence]\rIMDIR = a\\b\rFrameRate = 12,5",
        'East door\n[Sequence]\nname=x\n  imDir="a/b"\n  frameRate: 25/2 ; halved',
        "[Sequence]\nimDir=a/b\nframeRate=12.5 fps",
    ],
)
def test_seqinfo(tmp_path, text):
    image(tmp_path / "a" / "b" / "1.jpg")
    put(tmp_path / "gt" / "gt.txt", "1,1,1,1,5,5,1")
    (tmp_path / "SeqInfo.ini").write_bytes(text.encode("utf-16"))
    (source,), _ = find_sources([tmp_path])
    assert source.rate == 12.5
    assert load_dataset(tmp_path).samples[0].source == "a/b"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_recipe_is_read_like_any_text(tmp_path, encoding):
    text = "# Tür\n" + RECIPES.find("channels").read_text(encoding="utf-8")
    (tmp_path / "r.toml").write_bytes(text.replace("\n", "\r").encode(encoding))
    assert read_recipe(tmp_path / "r.toml") == read_recipe("channels")
