"""The sample clip as recorders spoil footage. Each must count as the clean one does, or say why it cannot."""

import csv
import json
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.detection.pyramid import Pyramid
from passerby.labels.results import read_results
from passerby.media.timestamps import without_spikes
from passerby.media.video import read_video
from passerby.sample import CLIP
from passerby.video import faults, stabilising
from tests.cli.calling import run
from tests.media.making import make_video

COLUMNS = range(250, 700, 25)
EVERYWHERE = "--zone", "0,0,768,0,768,576,0,576"


@pytest.fixture(scope="module")
def frames():
    return [frame.pixels for frame in read_video(CLIP)]


def total(totals):
    return sum(line["in"] + line["out"] for line in totals["lines"])


@pytest.fixture(scope="module")
def clean():
    return total(
        passerby.count(CLIP, passerby.Scene(lines=[passerby.Line((x, 0), (x, 576)) for x in COLUMNS]))
    )


@pytest.fixture
def count(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def counted(frames, *arguments, width=1, bottom=576, status=0, **video):
        lines = [f"--line={x * width},0,{x * width},{bottom}" for x in COLUMNS]
        assert (
            run("count", make_video(Path("v.mp4"), frames, **video), *lines, *arguments, "--json") == status
        )
        out, err = capsys.readouterr()
        assert all(warning in err for warning in json.loads(out).get("warnings", ()))
        return json.loads(out)

    return counted


def intervals(kind):
    with Path("i.csv").open(newline="") as file:
        return [
            (row["in"], float(row["seconds_observed"]))
            for row in csv.DictReader(file)
            if row["name"] == f"{kind} 1"
        ]


def test_repeated_frames_cost_no_search_and_change_no_count(frames, clean, count, monkeypatch):
    kind, searched = type(passerby.load()), []
    search = kind.search
    monkeypatch.setattr(
        kind, "search", lambda own, image, *rest: searched.append(image.shape) or search(own, image, *rest)
    )
    totals = count([frames[i - i % 3] for i in range(50)])
    assert searched.count((576, 768)) == 17 and total(totals) == pytest.approx(clean, rel=0.1) and clean > 25


def test_a_wrong_rate_is_noticed_and_can_be_set(frames, clean, count):
    fast = {"frames": frames[::2], "times": np.arange(25) / 50}
    assert "--source-fps" in count(**fast)["warnings"][0]
    totals = count(fast.pop("frames"), "--source-fps", 5, "--out", "t.jsonl", **fast)
    assert "warnings" not in totals and total(totals) == pytest.approx(clean, rel=0.1)
    assert read_results("t.jsonl")[-1].time == 4.8


def test_narrow_pixels_count_in_their_own_coordinates_and_are_drawn_wide(frames, clean, count):
    narrow = [np.asarray(Image.fromarray(pixels).resize((384, 576))) for pixels in frames]
    totals = count(narrow, "--draw", "d.mp4", width=0.5, pixel_aspect=2)
    assert total(totals) == pytest.approx(clean, rel=0.08)
    with av.open("d.mp4") as drawn:
        assert (drawn.streams.video[0].width, drawn.streams.video[0].sample_aspect_ratio) == (384, 2)


def test_shaking_is_measured_and_taken_out(frames, clean, count):
    shifts = np.random.default_rng(0).integers(-10, 11, (50, 2))
    totals = count([np.roll(f, s, (1, 0)) for f, s in zip(frames, shifts, strict=True)], "--out", "t.jsonl")
    assert total(totals) == pytest.approx(clean, rel=0.08)
    measured = np.array([result.shift for result in read_results("t.jsonl")])
    assert abs(np.diff(measured - shifts, axis=0))[10:].max() < 1.5
    changed = [frame.foreground.mean() for frame in passerby.stream("v.mp4") if frame.index]
    assert np.mean(changed) < 0.08


def test_walkers_do_not_shake_a_steady_camera():
    assert {frame.result.shift for frame in passerby.stream(CLIP, track=True)} == {(0, 0)}


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_camera_can_be_set_upright(frames, clean, count, degrees):
    totals = count([np.rot90(pixels, degrees // 90) for pixels in frames], "--rotate", degrees)
    assert total(totals) == pytest.approx(clean, rel=0.08)


def test_a_turned_camera_is_told_how_to_turn(frames, count):
    assert (
        "--rotate 90"
        in count([np.rot90(pixels) for pixels in frames * 2], width=0.8, bottom=768)["warnings"][0]
    )


def test_small_people_are_found_in_4k(frames, clean, count):
    padding = (0, 2160 - 576), (0, 3840 - 768), (0, 0)
    totals = count(
        [np.pad(pixels, padding, constant_values=110) for pixels in frames[::2]], times=np.arange(25) / 5
    )
    assert total(totals) == pytest.approx(clean, rel=0.1)


def test_a_line_that_ends_near_the_edge_reaches_it(frames, count):
    far, near, whole = (total(count([pixels[:300] for pixels in frames], bottom=y)) for y in (290, 299, 300))
    assert far < near == whole


@pytest.mark.parametrize("fault", ["blank", "frozen"])
@pytest.mark.parametrize("clock", [(), ("--start", "2026-01-01 12:00", "--timezone", "UTC")])
def test_what_was_not_seen_is_blank(frames, count, fault, clock):
    lost = [frames[29] * (fault == "frozen")] * 60
    totals = count(
        frames[:30] + lost + frames[30:], *EVERYWHERE, "--intervals", "i.csv", "--interval", 3, *clock
    )
    assert f"{fault} for 6 s" in totals["warnings"][0]
    assert intervals("line")[1:3] == intervals("zone")[1:3] == [("", 0)] * 2
    assert intervals("zone")[0][1] == 3 and int(intervals("zone")[3][0]) > 0


def test_a_camera_that_was_blind_throughout_has_no_totals(frames, count):
    totals = count([frames[0] * 0] * 20, *EVERYWHERE, status=1)
    assert totals["lines"][0]["in"] is totals["zones"][0]["visits"] is None


def test_an_empty_street_is_zero(frames, count):
    rng, empty = np.random.default_rng(0), np.median(frames[::5], axis=0)[:160, :240]
    noisy = [(empty + rng.normal(0, 3, empty.shape)).clip(0, 255).astype(np.uint8) for _ in range(200)]
    totals = count(noisy, "--intervals", "i.csv", "--interval", 10, width=0.3)
    assert "warnings" not in totals and intervals("line") == [("0", 10), ("0", 9.9)]


@pytest.mark.parametrize("step", [4, 60])
def test_a_time_lapse_has_people_in_zones_but_no_crossings(frames, count, step):
    logs = "--intervals", "i.csv", "--interval", step
    totals = count(frames[::10], *EVERYWHERE, *logs, times=np.arange(5) * step, status=1)
    assert totals["lines"][0]["in"] is None and "time-lapse" in totals["warnings"][0]
    assert totals["zones"][0]["peak_occupancy"] >= 5 and totals["zones"][0]["mean_dwell"] is None
    assert {row[0] for row in intervals("line")} == {""} and int(intervals("zone")[0][0]) >= 4


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        ([0, 1, 3602, 3, 4], [0, 1, 2, 3, 4]),
        ([0, 1, -3600, 3, 4], [0, 1, 2, 3, 4]),
        ([0, 3601, 3602, 3603, 4], [0, 1, 2, 3, 4]),
        ([0, 1, 2, 3603], [0, 1, 2, None]),
        ([0, 1, 3602, 3603], [0, 1, 3602, 3603]),
        ([0, 1, *range(900, 909)], [0, 1, *range(900, 909)]),
        ([0, None, 2], [0, None, 2]),
    ],
)
def test_a_timestamp_that_comes_back_was_wrong_and_one_that_stays_is_a_gap(stamps, expected):
    assert list(without_spikes(enumerate(stamps), 1)) == list(enumerate(expected))


def test_a_late_timestamp_does_not_cost_a_survey_the_next_file(frames, tmp_path, capsys):
    (
        make_video(tmp_path / "good.mkv", frames[:20]),
        make_video(tmp_path / "20260329_080002.mkv", frames[20:40]),
    )
    with av.open(tmp_path / "good.mkv") as good, av.open(tmp_path / "20260329_080000.mkv", "w") as late:
        stream = late.add_stream_from_template(good.streams.video[0])
        for number, packet in enumerate(packet for packet in good.demux() if packet.size):
            packet.stream, packet.pts = stream, packet.pts + 3_600_000 * (number == 10)
            late.mux(packet)
    clock = "--name-pattern", "%Y%m%d_%H%M%S", "--timezone", "UTC", "--out-dir", tmp_path / "out"
    assert run("count", *sorted(tmp_path.glob("2026*")), *EVERYWHERE, *clock) == 0
    assert json.loads((tmp_path / "out/survey.json").read_text())["seconds_observed"] == 4


def test_the_kernels_match_naive_versions(frames):
    now, searched, previous = (Pyramid(pixels).halving(2) for pixels in frames[:3])
    flat, change = [each.reshape(-1) for each in (now, searched, previous)], abs(now.astype(int) - searched)
    assert faults._compare(*flat) == (
        (change > faults.SAME).sum(),
        (change > faults.MOVED).sum(),
        (now != previous).sum(),
    )
    green = now[..., 1].astype(int)
    assert faults._count_contrast(flat[0]) == (abs(green - int(green.mean())) > faults.FLAT).sum()
    x, y, values, edges = (marks := stabilising.landmarks(now)).T
    np.testing.assert_array_equal(values, green[y, x])
    np.testing.assert_array_equal(edges, abs(green[y, x + 1] - values) + abs(green[y + 1, x] - values))
    assert stabilising._best_shift(np.roll(searched, (2, -3), (0, 1)), marks, 0, 0, 5) == (-3, 2)
