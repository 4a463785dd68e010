"""Oversized text is refused by a process that has little memory and processor time."""

import json
import math
import os
import subprocess
import sys

import pytest

from passerby.labels.results import read_results
from passerby.text import limits
from tests.labels.exports import put, voc, yolo

pytest.importorskip("resource")

READER = """
import json, resource, sys
from pathlib import Path
from passerby.detection.recipes import read_recipe
from passerby.errors import PasserbyError
from passerby.labels import load_dataset
from passerby.labels.mot import read_mot_boxes
from passerby.labels.results import read_results
from passerby.media.seqinfo import read_seqinfo
from passerby.labels.manual_counts import read_tallies
from passerby.video.scene_file import read_scene

resource.setrlimit(resource.RLIMIT_DATA, (600_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30,) * 2)
for name, reader, path in json.loads(sys.argv[1]):
    try:
        globals()[reader](Path(path))
    except PasserbyError as error:
        print(json.dumps([name, str(error)]), flush=True)
"""
DEEP = "[" * 100_000
SCENE = "format = 1\nsize = [640, 480]\n"
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 9}">' for n in range(12))
RECORD = '{"source": "a", "frame": %s, "time": %s, "detections": []}\n'


def zone(corners, name=0):
    turns = (2 * math.pi * n / corners for n in range(corners))
    points = [[round(200 + 99 * math.cos(turn), 2), round(200 + 99 * math.sin(turn), 2)] for turn in turns]
    return f'[[zones]]\nname = "{name}"\npoints = {points}\n'


# The reader, the file, its text or else its size, and the words expected.
CASES = {
    "file size": ("read_results", "r.jsonl", limits.DATA_BYTES + 1, "over 600 MB"),
    "tally size": ("read_tallies", "t.csv", limits.TALLY_BYTES + 1, "over 50 MB"),
    "recipe size": ("read_recipe", "r.toml", limits.SETTINGS_BYTES + 1, "over 0.25 MB"),
    "seqinfo size": ("read_seqinfo", "seqinfo.ini", limits.SEQINFO_BYTES + 1, "over 0.01 MB"),
    "result rows": ("read_results", "r.csv", lambda: "1\n" * 5_000_001, "limit is 5,000,000"),
    "label rows": ("read_mot_boxes", "gt.txt", lambda: "1\r" * 5_000_001, "limit is 5,000,000"),
    "tally rows": ("read_tallies", "t.csv", lambda: "1\n" * 500_001, "limit is 500,000"),
    "long line": ("read_results", "r.txt", lambda: "\n" + "1," * 5_000_000, "characters in line 2"),
    "wide titles": ("read_results", "r.csv", lambda: ("a," * 900_000 + "\n") * 20, "no heading"),
    "JSON lists": ("read_results", "r.json", lambda: "[" + "[]," * 15_000_000, "limit is 15,000,000"),
    "JSON depth": ("read_results", "r.json", lambda: DEEP, "nested"),
    "JSON Lines depth": ("read_results", "r.jsonl", lambda: DEEP, "nested"),
    "TOML depth": ("read_scene", "s.toml", lambda: f"a = {DEEP}", "nested"),
    "TOML key": ("read_recipe", "r.toml", lambda: "a." * 100_000 + "a = 1", "nested"),
    "YAML depth": ("load_dataset", "data.yaml", lambda: f"names: {DEEP}", "nested"),
    "YAML aliases": ("load_dataset", "data.yaml", lambda: ALIASES + "names: *a12", "100,000 values"),
    "YAML blanks": ("load_dataset", "data.yaml", lambda: "\n" * 200_000 + "x\nval: [", "not valid YAML"),
    "XML depth": (
        "load_dataset",
        "Annotations/b.xml",
        lambda: f"<annotation>{'<a>' * 9000}{'</a>' * 9000}</annotation>",
        "nested",
    ),
    "XML tags": ("load_dataset", "Annotations/b.xml", lambda: "<annotation>" + "<a>" * 10**6, "100,000"),
    "XML entities": (
        "load_dataset",
        "Annotations/b.xml",
        lambda: f'<!DOCTYPE a [<!ENTITY e0 "x">{ENTITIES}]><annotation>&e12;</annotation>',
        "entities",
    ),
    "frame": ("read_results", "r.jsonl", lambda: RECORD % (10**15, 0), "1,000,000,000"),
    "time": ("read_results", "r.jsonl", lambda: RECORD % (0, 0) + RECORD % (1, 1e15), "40,000,000"),
    "corners": ("read_scene", "s.toml", lambda: SCENE + zone(4000), "limit is 500"),
    "points": ("read_scene", "s.toml", lambda: SCENE + "".join(zone(500, n) for n in range(20)), "is 5,000"),
    "detections": ("read_results", "r.txt", lambda: "1,1,1,1,5,5,1\n" * 10_001, "limit is 10,000"),
    "MOT boxes": ("read_mot_boxes", "gt.txt", lambda: "1,1,1,1,5,5,1\n" * 2001, "limit is 2,000"),
    "YOLO boxes": ("load_dataset", "labels/b.txt", lambda: "1 .5 .5 .1 .1\n" * 2001, "limit is 2,000"),
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    """One process reads them all, as starting it takes longer than they do."""
    jobs, files = [], []
    for name, (reader, file, content, _) in CASES.items():
        folder = tmp_path_factory.mktemp("big")
        if reader == "load_dataset":
            (voc if file.endswith(".xml") else yolo)(folder)
        files.append(path := put(folder / file, content() if callable(content) else ""))
        if not callable(content):
            os.truncate(path, content)
        jobs.append([name, reader, str(folder if reader in ("load_dataset", "read_seqinfo") else path)])
    run = subprocess.run(
        [sys.executable, "-c", READER, json.dumps(jobs)],
        capture_output=True,
        text=True,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # each thread's buffers would count as memory
    )
    for path in files:
        path.unlink()
    assert run.returncode == 0, run.stderr[-2000:]
    return dict(map(json.loads, run.stdout.splitlines()))


@pytest.mark.parametrize("name", CASES)
def test_oversized_text_is_refused_at_its_limit(refusals, name):
    assert CASES[name][3] in refusals[name]


def test_the_fullest_image_allowed_fits_on_a_line(tmp_path):
    person = {"box": [1234.56, 1234.56, 2345.67, 2345.67], "confidence": 1 / 3e5, "id": 1234567}
    record = {"source": "a", "detections": [person] * limits.DETECTIONS_AN_IMAGE}
    (result,) = read_results(put(tmp_path / "r.jsonl", json.dumps(record)))
    assert len(result.people) == limits.DETECTIONS_AN_IMAGE
