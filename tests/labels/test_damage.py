"""However a text file is damaged, its reader gives a result or one of our own errors."""

import json
import random
import re
from datetime import date

import pytest

from passerby.detection.bundled import RECIPES
from passerby.detection.recipes import read_recipe
from passerby.errors import PasserbyError
from passerby.labels import load_dataset
from passerby.labels.manual_counts import read_tallies
from passerby.labels.mot import read_mot_boxes
from passerby.labels.results import read_results
from passerby.media.seqinfo import read_seqinfo
from passerby.video.scene_file import read_scene
from tests.labels.exports import coco, mot, pascal, put, voc, yolo

ROUNDS = 200
TOKEN = re.compile(r'"[^"\n]*"|[\w.]+|\[[^\[\]]*\]|\{[^{}]*\}')
VALUES = [
    *("", "0", "-1", "1.5", "1,5", "1e999", "1e308", "NaN", "nan", "inf", "true", "null", "²", "٣", "24:00"),
    *(
        "[]",
        "{}",
        "[[]]",
        "[1, 2]",
        '{"a": 1}',
        "{a = 1}",
        '""',
        '"x"',
        '"\\u0000"',
        '"\\ud800"',
        "1979-05-27",
    ),
    *("9" * 20, "9" * 400, "9" * 5000, "x" * 5000, "[" * 900 + "]" * 900, "&a [*a]", "&#0;", "Mar"),
]
MARKS = "\0\n\r\t \"',;:=#-<>[]{}\\\ufeff\x85"


def damaged(text, rng):
    for _ in range(rng.randint(1, 2)):
        start, end = sorted(rng.choices(range(len(text) + 1), k=2))
        kind = rng.randrange(8)
        if kind < 4 and (tokens := list(TOKEN.finditer(text, start)) or list(TOKEN.finditer(text))):
            start, end = rng.choice(tokens).span()
            text = text[:start] + rng.choice(VALUES) + text[end:]
        elif kind == 4:
            text = text[:end]
        elif kind == 5:
            text = text[:start] + text[start:end] * rng.choice([0, 2]) + text[end:]
        else:
            text = text[:start] + rng.choice(MARKS) + text[start + rng.randrange(2) :]
    return text.encode() if rng.random() < 0.95 else text.encode("utf-16")[:-1]


def survives(path, read):
    text, rng, refused = path.read_text(encoding="utf-8"), random.Random(path.name), 0
    read()
    for _ in range(ROUNDS):
        path.write_bytes(data := damaged(text, rng))
        try:
            read()
        except PasserbyError:
            refused += 1
        except Exception as error:
            error.add_note(f"from {data[:2000]!r}")
            raise
    assert refused < ROUNDS, "the damage never gets past the first check"


@pytest.mark.parametrize(
    ("export", "file"),
    [
        (coco, "annotations.json"),
        (voc, "Annotations/b.xml"),
        (pascal, "Annotation/b.txt"),
        (mot, "gt/gt.txt"),
        (yolo, "labels/b.txt"),
        (lambda root: yolo(root, train=["images"], val="images", kpt_shape=[1, 3]), "data.yaml"),
    ],
)
def test_labels(tmp_path, export, file):
    export(tmp_path)
    survives(tmp_path / file, lambda: load_dataset(tmp_path))


WHERE = {"source": "a", "frame": 3, "time": 0.5}
FILES = {
    "r.jsonl": (
        read_results,
        json.dumps(
            {**WHERE, "size": [9, 9], "detections": [{"box": [1, 2, 3, 4], "confidence": 1, "id": 1}]}
        ),
    ),
    "r.json": (
        read_results,
        json.dumps([{**WHERE, "image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 1}] * 2),
    ),
    "r.csv": (read_results, "source,frame,time,x1,y1,x2,y2,confidence,id\n" + "a,1,0.5,1,2,3,4,0.5,1\n" * 3),
    "r.txt": (read_results, "1,1,1.5,2,3,4,0.5,-1,-1,-1\n" * 2),
    "gt.txt": (read_mot_boxes, "frame;id;x;y;w;h\n" + "1;1;1,5;2;3;4;1;1;0,9\n" * 2),
    "t.csv": (
        lambda path: read_tallies(path, days=[date(2026, 2, 1)]),
        "date,start,end,name,in,out\n01/02/2026,8:00 am,8:15,a,1,2\n1 Feb 2026,09:00-09:15,,a,1,\n"
        ",2026-02-01T23:45+01:00,00:00,a,0,0\n",
    ),
    "seqinfo.ini": (lambda path: read_seqinfo(path.parent), "[Sequence]\nimDir=img1\nframeRate=30000/1001\n"),
    "scene.toml": (
        read_scene,
        'format = 1\nsize = [64, 48]\n[[lines]]\nname = "a"\npoints = [[0, 9], [9, 9]]\n'
        '[[zones]]\nname = "b"\npoints = [[0, 0], [9, 0], [9, 9]]\n',
    ),
    "recipe.toml": (read_recipe, RECIPES.find("default").read_text(encoding="utf-8")),
}


@pytest.mark.parametrize("name", FILES)
def test_single_files(tmp_path, name):
    read, text = FILES[name]
    survives(put(tmp_path / name, text), lambda: read(tmp_path / name))
