"""The command that reruns the papers, on data in the layouts in which its authors publish it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import passerby
from benchmarks.papers.data import SETS, find_sets
from passerby.labels import read_pixels

BOX = [349, 399, 409, 533]


def run(module, *arguments):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1], check=False)


@pytest.fixture
def downloads(tmp_path, street):
    def put(name, text=None):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text) if text else Image.fromarray(street).save(path)

    for split in ("Train", "Test"):
        put(f"INRIAPerson/{split}/pos/a.png"), put(f"INRIAPerson/{split}/neg/b.jpg")
        put(
            f"INRIAPerson/{split}/annotations/a.txt",
            f'# PASCAL Annotation Version 1.00\nImage filename : "{split}/pos/a.png"\n'
            "# Top left pixel co-ordinates : (0, 0)\n"
            'Bounding box for object 1 "PASperson" (Xmin, Ymin) - (Xmax, Ymax) : (349, 399) - (408, 532)\n',
        )
    put("USCPedestrianSetA/a.bmp")
    put(
        "USCPedestrianSetA/GT/a.gt.xml",
        '<ObjectList><Object><Rect x="349" y="399" width="60" height="134"/></Object></ObjectList>',
    )
    frame = '<frame number="0"><objectlist><object id="1"><box h="134" w="60" xc="380" yc="467"/>'
    frame += "</object></objectlist></frame>"
    for view, name in (("S2/L1/Time_12-34", "S2L1"), ("S3/Multiple_Flow/Time_12-43", "S3MF1")):
        (
            put(f"Crowd_PETS09/{view}/View_001/frame_0000.jpg"),
            put(f"PETS2009-{name}.xml", f"<dataset>{frame}</dataset>"),
        )
    return tmp_path


def test_each_published_layout_is_read(downloads, street):
    for name, dataset in find_sets(downloads, list(SETS)).items():
        np.testing.assert_array_equal(np.vstack([own.people for own in dataset.samples]), [BOX])
        assert [own.shape for own in read_pixels(dataset.samples)] == [street.shape] * (
            1 + (name == "inria-train")
        )


def test_a_paper_is_rerun_on_them(downloads):
    assert (
        "| inria-test DR at 9.55 FPPI | 92.24 | 100.0 | reached |"
        in run("benchmarks.papers", "boosted-pca3d", "--data", downloads).stdout
    )


def test_without_data_it_says_what_to_download(tmp_path):
    papers, other = (
        run("benchmarks.papers", "--data", tmp_path / "none"),
        run("benchmarks.video", "--shared", tmp_path),
    )
    assert all(
        name in papers.stderr for name in ("INRIAPerson.tar", "USC pedestrian set A", "PETS2009-S3MF1.xml")
    )
    assert papers.returncode == other.returncode == 1 and "Traceback" not in papers.stderr + other.stderr


def test_a_regressor_that_is_folded_into_a_projection_moves_boxes_alike(planes):
    stage, starts = passerby.load("boosted-pca3d").stages[0], np.arange(20)
    windows, rows = stage.descriptor.windows(planes, starts), np.arange(len(starts))
    boxes = np.tile([10.0, 10, 51, 110], (len(starts), 1))
    expected = stage.refiner.refine(boxes, windows.take(rows))
    assert abs(expected - boxes).max() > 1
    np.testing.assert_allclose(stage._refined(boxes, windows, rows), expected, atol=0.02)
