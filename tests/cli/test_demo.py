import re

import pytest

from passerby.cli import main
from passerby.media.video import read_video
from passerby.sample import CLIP


def test_the_demo_boxes_the_clip_and_says_where_the_video_is(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["demo"])
    out, err = capsys.readouterr()
    video = tmp_path / "passerby-demo.mp4"
    assert out == "" and str(video) in err
    assert 200 < int(re.search(r"50 frames, (\d+) people", err)[1]) < 400  # six or seven are in view
    assert [frame.time for frame in read_video(video)] == [frame.time for frame in read_video(CLIP)]


def test_the_demo_does_not_draw_over_its_clip(tmp_path, monkeypatch, capsys):
    copy = tmp_path / CLIP.name
    copy.write_bytes(CLIP.read_bytes())
    monkeypatch.setattr("passerby.cli.demo.CLIP", copy)
    with pytest.raises(SystemExit, match=r"^2$"):
        main(["demo", "--draw", str(copy)])
    assert "overwrite" in capsys.readouterr().err
