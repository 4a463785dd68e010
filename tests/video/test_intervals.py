import csv
import io

import pytest

from passerby import Detections, Line, Scene, Zone
from passerby.labels.results import Result
from passerby.video.count_logs import IntervalLog
from passerby.video.counting import Counter

SCENE = Scene(lines=[Line((0, 50), (99, 50))], zones=[Zone([(0, 0), (400, 0), (400, 400), (0, 400)])])


def table(frames, fps=None, size=(640, 480), present=lambda time: False):
    """The zone's rows for 10 s each, of frames given as (number, time)."""
    file, counter = io.StringIO(), Counter(SCENE)
    log = IntervalLog(file, SCENE, 10, fps)
    for number, time in frames:
        people = Detections([[200, 100, 240, 200]], [1], [1])[: present(time)]
        result = Result("a", number, time, people, size=size)
        log.write(result, counter.add(result), counter.occupancy)
    log.finish(counter.finish())
    rows = csv.DictReader(io.StringIO(file.getvalue()))
    return [(row["in"], row["out"], float(row["seconds_observed"])) for row in rows if row["kind"] == "zone"]


def test_missing_footage_is_no_zero_and_a_visit_lost_in_it_ends_before_it():
    times = [tenth / 10 for tenth in [*range(70), *range(250, 291)]]
    assert table(enumerate(times), present=lambda time: time < 7) == [
        ("1", "1", 7),
        ("", "", 0),
        ("0", "0", 4),
    ]


@pytest.mark.parametrize(("step", "fps"), [(0.04, None), (5, None), (25, 0.04)])
def test_slow_frames_are_no_gaps(step, fps):
    assert table(((i, i * step) for i in range(round(50 / step) + 1)), fps)[:5] == [("0", "0", 10)] * 5


def test_frames_that_a_format_leaves_out_for_being_empty_were_observed():
    assert table([(30, 3.0), (31, 3.1), (290, 29.0)], size=None) == [
        ("0", "0", 10),
        ("0", "0", 10),
        ("0", "0", 9),
    ]
