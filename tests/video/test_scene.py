import numpy as np
import pytest

from passerby.errors import InputError, UsageError
from passerby.video.scene import Line, Scene, Zone
from passerby.video.scene_file import read_scene, write_scene

HEAD = "format = 1\nsize = [640, 480]\n"
LINE = '[[lines]]\nname = "door"\npoints = [[0, 9], [99, 9]]\n'


def test_flags_survive_a_file_saved_on_windows(tmp_path):
    path = tmp_path / "scene.toml"
    scene = Scene(size=(640, 480)).with_flags(
        ['Tür "a=b" \\ 🚪=1,2,3.5,4', "5, 6, 7, 8"], ["0,0,9,0,9,9"], ["tv=-5,-5,50,0,9,90"]
    )
    write_scene(path, scene)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\r", b"").replace(b"\n", b"\r\n"))
    assert read_scene(path) == scene
    assert [line.name for line in scene.lines] == ['Tür "a=b" \\ 🚪', "line 2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("size = [640, 480]\n", "format: missing"),
        ("format = 3\n", "format: 3"),
        ("format = 1\n" + LINE, "size: missing"),
        (HEAD + LINE + "colour = 3\n", r"lines\.0\.colour"),
        (HEAD + LINE.replace("99", "nan"), r"lines\.0\.points\.1\.0"),
        (HEAD + LINE.replace("lines", "zones"), r"zones\.0\.points: .*three corners"),
        (HEAD + LINE * 2, 'two are named "door"'),
        (HEAD + LINE.replace(" 9]", " 900]"), "outside the 640x480 frame"),
        (HEAD + "[[lines]", "not valid TOML"),
    ],
)
def test_a_fault_in_a_file_names_the_key(tmp_path, text, cause):
    (tmp_path / "scene.toml").write_text(text)
    with pytest.raises(UsageError, match=f"scene.toml: .*{cause}"):
        read_scene(tmp_path / "scene.toml")


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("lines", "1,2,3", "pairs of numbers"),
        ("lines", "door", "pairs of numbers"),
        ("lines", "1,2,1,2", "two different points"),
        ("lines", "1,2,inf,4", "finite"),
        ("lines", "600,-90,700,10", "outside"),
        ("lines", "0.5,0,0.5,1", "not as shares"),
        ("ignore", "0.1,0.1,0.9,0.1,0.5,1", "not as shares"),
        ("zones", "0,0,5,5,9,9", "enclose nothing"),
        ("zones", "0,0,9,0,0,9,9,9", "crosses itself"),
        ("zones", "700,0,800,0,800,90", "outside"),
    ],
)
def test_a_wrong_flag_says_why(key, text, cause):
    with pytest.raises(UsageError, match=cause):
        Scene().with_flags(**{key: [text]}).for_size((640, 480))


def test_a_lone_flag_is_one_shape():
    assert Scene().with_flags("door=1,2,30,40") == Scene().with_flags(["door=1,2,30,40"])


def test_shapes_may_overhang_the_frame_but_keep_to_one_size():
    scene = Scene().with_flags(["-50,90,700,90"], ["-9,-9,999,-9,999,999,-9,999"]).for_size((640, 480))
    assert scene.for_size((640, 480)) == scene
    with pytest.raises(InputError, match=r"1280x960.*640x480"):
        scene.for_size((1280, 960))


def test_shapes_from_python_are_those_of_the_flags():
    corners = np.array([[0, 0], [9, 0], [9, 9]])
    scene = Scene(
        lines=[Line((1, 2), [30, 40], name="door"), Line((5, 6), (7, 8))],
        zones=[Zone(corners)],
        ignore=Zone(corners),
    )
    assert scene == Scene().with_flags(["door=1,2,30,40", "5,6,7,8"], "0,0,9,0,9,9", "0,0,9,0,9,9")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Line(100, 300), "A point is two numbers"),
        (lambda: Line((5, 5), (5, 5)), "two different points"),
        (lambda: Line((5, 5), (9, 9), name="a\nb"), "one line of visible text"),
        (lambda: Zone([(0, 0), (9, 9)]), "three corners"),
        (lambda: Scene(lines=[Zone([(0, 0), (9, 0), (9, 9)])]), r"lines\.0"),
        (lambda: Scene(line=[]), "line: Extra"),
    ],
)
def test_a_wrong_shape_from_python_says_why(make, cause):
    with pytest.raises(UsageError, match=cause):
        make()
