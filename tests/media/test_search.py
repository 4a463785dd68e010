from pathlib import Path

import pytest
from PIL import Image

from passerby.media.search import find_sources
from tests.media.making import make_sequence


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wanted = ["10.jpg", "2.JPG", "b/clip.MP4", "b/x [1].heic"]
    junk = [".DS_Store", "._2.JPG", "notes.txt", ".cache/1.jpg", "__MACOSX/1.jpg"]
    for name in wanted + junk:
        Path("a", name).parent.mkdir(parents=True, exist_ok=True)
        Path("a", name).touch()


def names(*inputs):
    sources, errors = find_sources(inputs)
    assert not errors
    return [source.path.as_posix() for source in sources]


@pytest.mark.parametrize("inputs", [["a"], ["a/*"], ["a/**"], ["a", "a/10.jpg", "./a"]])
def test_folders_are_walked_in_natural_order_without_junk_or_repeats(inputs):
    assert names(*inputs) == ["a/2.JPG", "a/10.jpg", "a/b/clip.MP4", "a/b/x [1].heic"]


def test_a_name_that_exists_is_not_a_pattern():
    assert names("a/b/x [1].heic", "**/*.jpg") == ["a/b/x [1].heic", "a/10.jpg"]


def test_a_link_to_a_parent_does_not_loop():
    Path("a/b/up").symlink_to("..")
    assert len(names("a")) == 4


def test_inputs_that_lead_nowhere_are_named():
    Path("empty").mkdir()
    sources, errors = find_sources(["gone.jpg", "empty", "*.png", "a/10.jpg"])
    assert len(sources) == 1
    assert [str(error).split(":")[0] for error in errors] == ["gone.jpg", "empty", "*.png"]


def test_content_decides_where_the_name_does_not(clip_frames):
    first, second = (Image.fromarray(pixels[200:260, 540:600]) for pixels in clip_frames[:2])
    first.save("download", "PNG")
    first.save("still.gif")
    first.save("moving.gif", save_all=True, append_images=[second], duration=100)
    sources, _ = find_sources(["download", "still.gif", "moving.gif"])
    assert [[load().time for load in source.frames()] for source in sources] == [[None], [None], [0, 0.1]]


@pytest.mark.parametrize("name", ["set", "set/walk", "set/**"])
def test_a_mot_folder_is_one_sequence_whose_frames_keep_their_numbers(street, name):
    make_sequence(Path("set/walk"), [street[:20, :20]] * 4, rate=5)
    Path("set/walk/img1/000003.bmp").unlink()
    (source,), _ = find_sources([name])
    frames = [load() for load in source.frames()]
    assert source.path == Path("set/walk")
    assert [(frame.index, frame.time) for frame in frames] == [(0, 0), (1, 0.2), (3, 0.6)]


def test_a_folder_that_happens_to_be_called_img1_hides_nothing(street):
    make_sequence(Path("a"), [street[:20, :20]])
    assert len(names("a")) == 5
