import pytest

from passerby import UsageError
from passerby.detection.bundled import RECIPES
from passerby.detection.recipes import read_recipe

TEXT = RECIPES.find("channels").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("depth = 3", "depht = 3", r"stages\.0\.classifiers\.0\.depht"),
        ("depth = 3", "depth = 30", r"classifiers\.0\.depth"),
        ('"gentle-boost"', '"magic"', "'magic' is not one of the classifiers"),
        ("stride = 4", "stride = 3", r"scan\.stride"),
        ("{ width = ", "{ width = 1", r"stages\.0.*window"),
        ("stride = 4", "stride 4", "line"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, message):
    (tmp_path / "r.toml").write_text(TEXT.replace(old, new).replace("width = 156", "width = 157"))
    with pytest.raises(UsageError, match=message):
        read_recipe(tmp_path / "r.toml")


def test_reads_a_recipe_as_notepad_saves_it(tmp_path):
    (tmp_path / "r.toml").write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    assert read_recipe(tmp_path / "r.toml") == read_recipe("channels")


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("features = []", r"stages\.0\.features"),
        ('features = [{ kind = "hog" }, { kind = "lbp", code = "x" }]', r"features\.1\.code"),
        ('features = { kind = "hog", cell = 16 }', "window: .*multiples"),
        ('features = { kind = "haar", sizes = [[16, 16]] }', "window: too small"),
        (
            'features = { kind = "hog" }, reduction = { kind = "block-pca", components = 37 }',
            r"reduction\.components",
        ),
        (
            'features = { kind = "hog" }, reduction = { kind = "pca", components = 9999 }',
            r"reduction\.components",
        ),
        (
            'features = { kind = "hog" }, reduction = { kind = "block-pca", feature = "lbp" }',
            r"reduction\.feature",
        ),
        ('features = { kind = "haar" }, reduction = { kind = "block-pca" }', r"reduction\.kind"),
    ],
)
def test_parts_that_cannot_work_together_are_refused(tmp_path, stage, message):
    rest = 'window = { width = 24, height = 48, person_height = 40 }, classifiers = [{ kind = "rvfl" }]'
    (tmp_path / "r.toml").write_text(f"stages = [{{ {stage}, {rest} }}]")
    with pytest.raises(UsageError, match=message):
        read_recipe(tmp_path / "r.toml")
