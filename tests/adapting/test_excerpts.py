import shutil
from itertools import islice

import numpy as np
import pytest

import passerby
from passerby.adapting import excerpts
from passerby.video.streaming import as_sources
from tests.adapting.conftest import adapt
from tests.media.making import make_video


def halved(pixels):
    return np.ascontiguousarray(pixels[100:400, 300:716])


def overview(*paths):
    return excerpts.look_over(as_sources(paths), None, 2, lambda *_: None, [])


@pytest.mark.parametrize(("name", "glances"), [("long.mp4", 400), ("long.mp4", 12), ("long.h264", 400)])
def test_the_few_seconds_with_people_are_found_late_in_a_video(
    name, glances, walk, vacant, tmp_path, monkeypatch
):
    monkeypatch.setattr(excerpts, "GLANCES", glances)
    frames = [halved(vacant)] * 700 + [halved(pixels) for pixels in walk + walk[::-1]] * 3
    (excerpt,) = overview(make_video(tmp_path / name, frames)).excerpts(1.2)
    sources = excerpts.read([excerpt], [])
    read = list(next(sources).read())
    assert excerpt.start >= 700 and read[0].index == excerpt.start and 12 <= len(read) <= 31
    assert all(len(passerby.load().detect(frame.pixels)) for frame in islice(read, 3))


def test_a_dark_hour_is_chosen_beside_a_light_one(walk, film):
    day, night = (film([halved(own) // dimming for own in walk]) for dimming in (1, 3))
    chosen = overview(day, shutil.copy(day, day.with_name("again.mp4")), night).excerpts(2.4)
    assert len(chosen) == 2 and night in [each.source.path for each in chosen]


def test_a_folder_of_very_many_files_teaches_heights(walk, film, tmp_path):
    clips = [film([halved(own) for own in walk[start : start + 20]]) for start in (0, 15, 30)]
    for number in range(130):
        shutil.copy(clips[number % 3], tmp_path / f"{number}.mp4")
    site = adapt(None, tmp_path).detector.site
    assert site.perspective and 40 < site.seconds < 130


def test_a_crowd_on_a_plain_floor_is_no_moving_camera(stand, film):
    def frame(index):
        pixels = np.full((400, 640, 3), 215, np.uint8)
        for person in range(9):
            pixels = stand(pixels, 40 + (person * 170 + index * 9) % 560, 130 + person * 31, 100)[0]
        return pixels

    assert adapt(None, film(map(frame, range(40)))).detector.site.tracks > 4
