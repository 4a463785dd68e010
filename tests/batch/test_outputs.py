from pathlib import Path

import pytest

from passerby import UsageError
from passerby.batch.outputs import plan_outputs
from passerby.media.search import find_sources
from tests.media.making import make_sequence


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, street):
    monkeypatch.chdir(tmp_path)
    for name in ["a/x.jpg", "a/x.heic", "a/x-2.jpg", "a/day/v.avi", "b/X.JPG", "walk/gt/gt.txt"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    make_sequence(Path("walk"), [street[:8, :8]])


def plan(*inputs, out=None, draw=None):
    sources, _ = find_sources(inputs)
    return [
        path.as_posix() for path in plan_outputs(sources, out and Path(out), draw and Path(draw)).values()
    ]


def test_inputs_of_one_name_get_drawings_of_their_own():
    drawings = plan("a", "b", "walk", draw="out")
    assert set(drawings) == {
        f"out/{name}" for name in ["day/v.mp4", "x.jpg", "x-2.jpg", "x-3.jpg", "X-4.JPG", "walk.mp4"]
    }
    assert not Path("out").exists()


def test_drawings_stay_inside_their_folder():
    assert plan("b/../a/d*/../x.jpg", draw="out") == ["out/day/x.jpg"]


@pytest.mark.parametrize("draw", ["a", "a/x.jpg", "new/../a/x.jpg", "linked", "soft.png", "hard.png"])
def test_no_name_for_an_input_can_be_drawn_to(draw):
    Path("linked").symlink_to("a")
    Path("soft.png").symlink_to("a/x.jpg")
    Path("hard.png").hardlink_to("a/x.jpg")
    with pytest.raises(UsageError, match="overwrite the input"):
        plan("a/x.jpg", draw=draw)


@pytest.mark.parametrize(
    ("inputs", "outputs", "cause"),
    [
        (["walk"], {"out": "walk/gt/gt.txt"}, "overwrite the input"),
        (["a"], {"out": "out.txt"}, "one video or sequence"),
        (["a"], {"out": "out.xml"}, "no result format"),
        (["a"], {"draw": "out.jpg"}, "a folder"),
        (["b"], {"draw": "out.mp4"}, "a photo is drawn to"),
        (["walk"], {"draw": "out.avi"}, "a video is drawn to"),
        (["b"], {"draw": "a/x.jpg/out"}, "not a folder"),
    ],
)
def test_impossible_outputs_are_refused(inputs, outputs, cause):
    with pytest.raises(UsageError, match=cause):
        plan(*inputs, **outputs)
