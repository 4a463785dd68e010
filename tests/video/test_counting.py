import pickle

import numpy as np
import pytest

from passerby.boxes import Detections, as_boxes
from passerby.errors import InputError
from passerby.labels.results import Result, read_results
from passerby.video.counting import Counter, count_results
from passerby.video.scene import Scene

RATES = [2, 7, 30]
DOOR = Scene().with_flags(lines=["door=100,300,500,300"])
ROOM = Scene().with_flags(zones=["room=200,200,400,200,400,400,200,400"])


def standing(x, y, track=1, height=100):
    return Detections(as_boxes([x - 20, y - height, x + 20, y]), np.ones(1), np.array([track]))


def walk(scene, stops, rate, jitter=0.0, hidden=(0, 0)):
    """The totals and events of one person, 100 px tall, who passes each (time, x, y)."""
    counter, events, rng = Counter(scene), [], np.random.default_rng(0)
    times, xs, ys = zip(*stops, strict=True)
    for time in np.arange(0, times[-1] + 1e-9, 1 / rate):
        x, y = rng.normal([np.interp(time, times, xs), np.interp(time, times, ys)], jitter)
        events += counter.update(Detections() if hidden[0] < time < hidden[1] else standing(x, y), time)
    events += counter.finish()
    return counter.totals(), events


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(
    ("stops", "expected"),
    [
        ([(0, 300, 200), (2, 300, 400)], ["in"]),
        ([(0, 300, 400), (2, 300, 200), (4, 300, 400)], ["out", "in"]),
        ([(0, 550, 200), (2, 550, 400)], []),
        ([(0, 300, 200), (2, 300, 400), (4, 600, 400), (6, 600, 200), (8, 300, 200)], ["in"]),
        ([(0, 300, 200), (2, 300, 305), (3, 300, 305), (5, 300, 200)], []),
        ([(0, 300, 200), (2, 300, 303)], ["in"]),
        ([(0, 300, 295), (2, 300, 305)], []),
    ],
    ids=[
        "down",
        "up and back",
        "past the end",
        "round the end",
        "turns back",
        "ends just over",
        "only on it",
    ],
)
def test_crossings(stops, expected, rate):
    assert [event.action for event in walk(DOOR, stops, rate)[1]] == expected


@pytest.mark.parametrize("rate", RATES)
def test_a_minute_of_loitering_on_a_line_and_an_edge_counts_once(rate):
    scene = DOOR.with_flags(zones=["100,300,500,300,500,500,100,500"])
    totals, _ = walk(scene, [(0, 300, 200), (1, 300, 300), (61, 300, 300), (62, 300, 400)], rate, jitter=4)
    assert totals["lines"] == [{"name": "door", "in": 1, "out": 0}]
    assert totals["zones"][0]["visits"] == 1


@pytest.mark.parametrize(("height", "crossings"), [(40, 4), (200, 0)])
def test_the_margin_grows_with_the_person(height, crossings):
    counter = Counter(DOOR)
    events = [
        counter.update(standing(300, y, height=height), t) for t, y in enumerate([290, 310] * 2 + [290])
    ]
    assert sum(map(len, events)) == crossings


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(("hidden", "crossings"), [((3.5, 6.5), 1), ((1, 9), 0)])
def test_a_track_may_vanish_for_a_few_seconds(rate, hidden, crossings):
    totals, _ = walk(DOOR, [(0, 300, 100), (10, 300, 500)], rate, hidden=hidden)
    assert totals["lines"][0]["in"] == crossings


@pytest.mark.parametrize("rate", RATES)
def test_visits_and_their_dwell_times(rate):
    totals, events = walk(
        ROOM, [(0, 100, 300), (8, 500, 300), (12, 300, 300), (19, 300, 300)], rate, 1, (3, 5)
    )
    assert [event.action for event in events] == ["enter", "exit", "enter", "lost"]
    assert [event.dwell for event in events[1::2]] == pytest.approx([4, 9], abs=0.3)
    expected = {"visits": 2, "occupancy": 1, "peak_occupancy": 1, "mean_dwell": 6.5, "max_dwell": 9}
    assert totals["zones"] == [pytest.approx({"name": "room", **expected}, abs=0.3)]


@pytest.mark.parametrize("rate", RATES)
def test_a_narrow_zone_is_not_jumped(rate):
    strip = Scene().with_flags(zones=["310,0,325,0,325,400,310,400"])
    assert walk(strip, [(0, 100, 300), (3, 520, 300)], rate)[0]["zones"][0]["visits"] == 1


def test_feet_cut_off_by_the_frame_are_in_a_zone_that_ends_there():
    scene = Scene(size=(640, 480)).with_flags(zones=["0,300,639,300,639,479,0,479"])
    assert walk(scene, [(0, 300, 480), (2, 400, 480)], 7)[0]["zones"][0]["occupancy"] == 1


@pytest.mark.parametrize(("x", "counted"), [(220, 0), (350, 1)])
def test_nobody_counts_in_an_ignored_area(x, counted):
    scene = DOOR.with_flags(zones=["200,250,400,250,400,350,200,350"], ignore=["0,240,260,240,260,360,0,360"])
    totals, _ = walk(scene, [(0, x, 100), (4, x, 500)], 7)
    assert (totals["lines"][0]["in"], totals["zones"][0]["visits"]) == (counted, counted)


@pytest.mark.parametrize("rate", RATES)
def test_random_walks_agree_with_solving_for_the_intersection(rate):
    rng, start, along = np.random.default_rng(1), np.array([150, 100]), np.array([300, 250])
    scene, outcomes = Scene().with_flags(lines=["150,100,450,350"]), set()
    for first, last in rng.uniform(0, 600, (30, 2, 2)):
        on_line, on_walk = np.linalg.solve(np.c_[along, first - last], first - start)
        inward = np.dot(last - first, [-along[1], along[0]]) > 0
        expected = ("in" if inward else "out",) if 0 < on_line < 1 and 0 < on_walk < 1 else ()
        assert tuple(event.action for event in walk(scene, [(0, *first), (3, *last)], rate)[1]) == expected
        outcomes.add(expected)
    assert len(outcomes) == 3


@pytest.mark.parametrize("every", [1, 4, 12])
def test_labelled_tracks_agree_with_where_each_starts_and_ends(shared, every):
    path = shared / "data/tud-stadtmitte/gt/gt.txt"
    results, rows = read_results(path)[::every], np.loadtxt(path, delimiter=",")
    rows = rows[(rows[:, 0] - 1) % every == 0]
    paths = [(rows[:, 2] - 1 + rows[:, 4] / 2)[rows[:, 1] == track] for track in np.unique(rows[:, 1])]
    columns = [100, 200, 300, 400, 500]
    totals = count_results(results, Scene().with_flags(lines=[f"{x},480,{x},0" for x in columns]))
    expected = [(sum(p[0] < x < p[-1] for p in paths), sum(p[0] > x > p[-1] for p in paths)) for x in columns]
    assert [(line["in"], line["out"]) for line in totals["lines"]] == expected
    assert np.sum(expected) >= 8


def test_ids_restart_with_each_source():
    results = [Result(name, 0, None, standing(300, y)) for name, y in (("a", 200), ("b", 400))]
    assert count_results(results, DOOR)["lines"] == [{"name": "door", "in": 0, "out": 0}]


def test_nothing_is_kept_of_people_who_have_gone():
    counter, sizes = Counter(Scene(lines=DOOR.lines, zones=ROOM.zones)), []
    for frame in range(3000):
        counter.update(standing(300, (280, 330, 380)[frame % 3], track=1000 + frame // 3), frame / 2)
        if frame in (899, 2999):
            sizes.append(len(pickle.dumps(counter)))
    assert counter.totals()["lines"][0]["in"] == 1000
    assert sizes[0] == sizes[1]


def test_untracked_people_and_disordered_frames_are_refused():
    counter = Counter(DOOR)
    with pytest.raises(InputError, match="no ids"):
        counter.update(Detections(as_boxes([0, 0, 9, 9]), np.ones(1)), 0)
    counter.update(Detections(), 2)
    with pytest.raises(InputError, match="in order"):
        counter.update(Detections(), 1)
