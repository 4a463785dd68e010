import json

import numpy as np
import pytest
from PIL import Image

from passerby.cli import main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path, street):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(street).save("$a$.png", compress_level=1)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["explain", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


def test_every_detection_is_printed_drawn_and_saved(run, tmp_path, detector, street):
    status, out, _ = run("$a$.png", "--out", "new/why.png", "--out", "why.json")
    records = json.loads((tmp_path / "why.json").read_text())["explanations"]
    people = detector.detect(street)
    assert status == 0
    assert [record["confidence"] for record in records] == people.confidence.tolist()
    assert out.count("Found with confidence") == len(people) > 2
    assert Image.open("new/why.png").height > 800


def test_boxes_are_answered_in_their_order(run, tmp_path):
    run(
        "$a$.png", "--box", "100,300,140,400", "--box", "556,268,594,360", "--out", "a.json", "--out", "a.png"
    )
    records = json.loads((tmp_path / "a.json").read_text())["explanations"]
    assert [(each["verdict"], each["rejected_by"]) for each in records] == [
        ("below-cut", 1),
        ("detected", None),
    ]


@pytest.mark.parametrize("side", [0, 10], ids=["nobody", "a hundred"])
def test_any_number_of_people(run, tmp_path, street, side):
    pixels = np.tile(street[255:375, 545:605], (side, side, 1)) if side else np.zeros((9, 9, 3), np.uint8)
    Image.fromarray(pixels).save("crowd.png")
    status, out, err = run("crowd.png", "--min-height", 80, "--max-height", 110, "--out", "why.png")
    assert (status, out.count("Score"), "Nobody" in err) == (0, side**2, not side)
    Image.open("why.png").verify()


def test_without_an_image_the_model_is_drawn(run):
    assert run("--model", "hog-svm")[0] == 0
    Image.open("hog-svm-looks-for.png").verify()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["$a$.png", "--out", "./$a$.png"], 2, "would overwrite the input"),
        (["$a$.png", "--out", "why.gif"], 2, ".png or .json"),
        (["$a$.png", "--box", "1,2,3"], 2, "four numbers"),
        (["$a$.png", "--box", "nan,2,3,40"], 2, "finite"),
        (["--box", "1,2,30,40"], 2, "needs an image"),
        (["--out", "model.json"], 2, "saved as .png"),
        (["gone.png", "--out", "why.png"], 1, "no such file"),
    ],
)
def test_a_wrong_call_writes_nothing(run, tmp_path, arguments, status, message):
    code, _, err = run(*arguments)
    assert (code, message in err) == (status, True)
    assert [path.name for path in tmp_path.iterdir()] == ["$a$.png"]
