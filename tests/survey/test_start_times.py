import os
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from passerby.errors import UsageError
from passerby.media.sources import Video
from passerby.survey.rows import edges
from passerby.survey.start_times import StartTimes, parse_zone, spelt

PARIS = ZoneInfo("Europe/Paris")
USUAL = "%Y%m%d_%H%M%S"


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def starts(paths, pattern=USUAL, camera_zone=None):
    sources = [Video(Path(path), Path(path)) for path in paths]
    placed, errors = StartTimes.of(None, pattern, "Europe/Paris", camera_zone).starts(sources)
    return [placed.get(source) for source in sources], list(map(str, errors))


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("cam12_20260704_150500.mp4", USUAL),
        ("20250101_000000/CAM_20260704_150500_0042.MP4", "cam_%Y%m%d_%H%M%S_*.mp4"),
        ("2026-07-04/15/05.00.mp4", "%Y-%m-%d/%H/%M.%S"),
        ("2026-07-04/15/05.00.mp4", "%Y-%m-%d\\%H\\%M.%S"),
        ("04 jul 26 (03.05 pm).avi", "%d %b %y (%I.%M %p)"),
        ("20260704T130500Z.ts", "%Y%m%dT%H%M%S%z"),
        ("20260704T090500-0400.ts", "%Y%m%dT%H%M%S%z"),
        ("ch1_20260704150500_20260704151000.dav", "ch1_%Y%m%d%H%M%S"),
        ("ch1_20260704150500_20260704151000.dav", "%Y%m%d%H%M%S"),
        ("1783170300.mp4", "%s"),
    ],
)
def test_names_as_recorders_write_them(name, pattern):
    assert starts([name], pattern) == ([utc("2026-07-04 13:05")], [])


def test_a_name_that_does_not_fit_is_listed():
    placed, (error,) = starts(["20260704_150500.mp4", "20261304_150500.mp4"])
    assert placed[1] is None and "20261304_150500.mp4: has no time" in error


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("%Y%m%d_%H%M", "has no time"), ("%H%M%S", "needs the year"), ("%Y%m%d_%H%m%S", "repeated")],
)
def test_a_wrong_pattern_is_refused(pattern, cause):
    with pytest.raises(UsageError, match=cause):
        starts(["20260704_150500.mp4"], pattern)


def test_a_camera_that_ignores_summer_time_is_noticed():
    with pytest.raises(UsageError, match=r"--camera-timezone \+01:00"):
        starts(["20260329_023000.mp4"])
    assert starts(["20260329_023000.mp4"], camera_zone="+01:00")[0] == [utc("2026-03-29 01:30")]


def autumn(folder, naming, times_kept, hours=(0, 3)):
    """A file every 20 minutes through the night that summer time ends, in the order of their names."""
    files = {}
    for number in range(3 * hours[0], 3 * hours[1] + 1):
        moment = datetime(2026, 10, 24, 23, 20, tzinfo=UTC) + timedelta(
            minutes=20 * number, seconds=number % 5
        )
        path = folder / naming.format(number=number, time=moment.astimezone(PARIS))
        path.touch()
        os.utime(path, (0, moment.timestamp() + 1200 if times_kept else 1.8e9 + number))
        files[path] = moment.timestamp()
    return dict(sorted(files.items()))


@pytest.mark.parametrize(
    ("naming", "times_kept", "hours"),
    [
        ("{time:%Y%m%d_%H%M%S}.mp4", True, (0, 3)),
        ("{number:03}_{time:%Y%m%d_%H%M%S}.mp4", False, (0, 3)),
        ("{time:%Y%m%d_%H%M%S}.mp4", False, (0, 1)),
        ("{time:%Y%m%d_%H%M%S}.mp4", False, (2, 4)),
    ],
)
def test_the_hour_that_repeats_is_told_apart(naming, times_kept, hours, tmp_path):
    files = autumn(tmp_path, naming, times_kept, hours)
    assert starts(files) == (list(files.values()), [])


def test_the_hour_that_repeats_is_never_guessed(tmp_path):
    files = autumn(tmp_path, "{time:%Y%m%d_%H%M%S}.mp4", times_kept=False)
    placed, errors = starts(files)
    assert len(errors) == 6 and "came twice" in errors[0]
    assert all(start in (None, true) for start, true in zip(placed, files.values(), strict=True))


def test_both_passes_of_the_hour_are_not_taken_for_one_where_the_footage_ends_in_it(tmp_path):
    for name in ("014500", "020001", "021502", "023003", "024504", "020005", "021506", "023007"):
        (tmp_path / f"20261025_{name}.mp4").touch()
    placed, errors = starts(sorted(tmp_path.iterdir()))
    assert placed == [utc("2026-10-24 23:45"), *[None] * 7] and len(errors) == 7


@pytest.mark.parametrize(("zone", "winter"), [("Europe/London", "+00:00"), ("America/St_Johns", "-03:30")])
def test_the_offset_that_is_advised_is_the_zones_own(zone, winter):
    name = Path("20260329_013000.mp4" if "London" in zone else "20260308_023000.mp4")
    with pytest.raises(UsageError) as error:
        StartTimes.of(None, USUAL, zone, None).starts([Video(name, name)])
    assert str(error.value).endswith(f"--camera-timezone {winter}.")


def test_zones_as_people_type_them():
    assert parse_zone(" america/new york") == ZoneInfo("America/New_York")
    assert parse_zone("UTC+5:30").utcoffset(None) == timedelta(hours=5.5)
    with pytest.raises(UsageError, match="Europe/London"):
        parse_zone("Londn")


@pytest.mark.parametrize(
    "zone", ["Europe/Paris", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Santiago"]
)
@pytest.mark.parametrize("seconds", [900, 3600, 86_400])
def test_rows_follow_the_local_clock_through_a_year(zone, seconds):
    zone, first, last = ZoneInfo(zone), utc("2026-03-01 10:07"), utc("2026-11-15 03:02")
    found = edges(first, last, seconds, zone)
    assert found[0] <= first < found[1] and found[-2] < last <= found[-1]
    assert all(0 < end - start <= seconds + 3600 for start, end in pairwise(found))
    shown = [datetime.fromtimestamp(edge, zone) for edge in found]
    assert (
        sum((3600 * time.hour + 60 * time.minute) % seconds != 0 for time in shown) <= 1
    )  # where time skips
    if seconds == 900:
        assert {end - start for start, end in pairwise(found)} == {900}


def test_the_repeated_hour_has_rows_of_its_own():
    found = edges(utc("2026-10-25 00:50"), utc("2026-10-25 01:10"), 900, PARIS)
    assert [spelt(edge, PARIS)[11:] for edge in found] == [
        "02:45:00+02:00",
        "02:00:00+01:00",
        "02:15:00+01:00",
    ]
