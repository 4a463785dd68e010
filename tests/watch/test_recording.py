"""From tracks to the database to the report, on a made-up clock."""

import csv
import io
import sqlite3
import threading
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import passerby
from passerby.database.file import reading
from passerby.database.reading import outages, table, table_between
from passerby.database.records import AreaState, Batch, Setup, Shape, StoredEvent
from passerby.database.writing import Writer
from passerby.labels.results import Result
from passerby.survey.rows import Rows
from passerby.video.scene_file import write_scene
from passerby.watch import clock, occupancy
from passerby.watch.recorder import Recorder
from passerby.watch.site_file import Area, read_site
from passerby.watch.turns import Turns
from tests.cli.calling import run
from tests.manual.reading import blocks
from tests.watch.conftest import SCENE, query

LONDON = ZoneInfo("Europe/London")
SETUP = Setup("=door", SCENE.model_dump_json(), "default", "0", "{}", "0")


def at(text):
    return datetime.fromisoformat(text).timestamp()


def walkers(start, end, seed=0):
    """Two frames a second, with somebody crossing in 8 s now and then."""
    rng = np.random.default_rng(seed)
    people = [(moment, rng.choice([-1, 1])) for moment in rng.uniform(start, end, int(end - start) // 40)]
    for frame in range(2 * start, 2 * end):
        places = {
            n: 208 + way * (frame / 2 - own - 4) * 50
            for n, (own, way) in enumerate(people, 1)
            if 0 <= frame / 2 - own < 8
        }
        boxes = [[x - 15, 100, x + 15, 200] for x in places.values()]
        yield Result("", frame, frame / 2, passerby.Detections(boxes, None, list(places)), size=SCENE.size)


def record(path, runs, origin, forget_before=None):
    with Writer(path) as writer:
        writer.facts["timezone"], recorder = "Europe/London", Recorder(SCENE, SETUP, None)
        for results in runs:
            for result in results:
                recorder.add(result, origin)
                if result.frame % 97 == 0:
                    writer.waiting.extend(recorder.take()[0])
                    writer.commit()
        recorder.end("stopped")
        writer.waiting.extend(recorder.take()[0])
        writer.commit(forget_before)


def rows(counts):
    counts.write(text := io.StringIO(newline=""))
    return list(csv.reader(io.StringIO(text.getvalue())))


@pytest.mark.parametrize("seconds", [20, 300, 900, 3600])
def test_the_report_is_a_surveys_through_a_gap_and_the_end_of_summer_time(seconds, tmp_path):
    origin, runs = at("2026-10-25T01:40:07+01:00"), [list(walkers(0, 2000)), list(walkers(4000, 5500, 1))]
    record(tmp_path / "counts.db", runs, origin)
    survey, counter = Rows(SCENE, origin, origin + 5499.5, seconds, LONDON), passerby.Counter(SCENE)
    for results in runs:
        survey.table.advance(origin + results[0].time, observed=False)
        for result in results:
            survey.table.add_frame(origin + result.time, counter.add(result), counter.occupancy, None, origin)
        survey.table.add(counter.finish(), origin)
    with reading(tmp_path / "counts.db") as database:
        own, gaps = rows(table(database, None, None, seconds)), outages(database, 0, origin + 5500)
    expected = rows(survey)
    assert [row[:7] for row in own] == [row[:7] for row in expected] and {row[9] for row in own} == {
        "camera",
        "'=door",
    }
    for column in (7, 8):
        numbers = ([float(row[column] or -1) for row in each[1:]] for each in (own, expected))
        np.testing.assert_allclose(*numbers, atol=0.002)
    assert [(gap.start - origin, gap.end - origin, gap.cause) for gap in gaps] == [
        (1999.5, 4000, "frames were missing")
    ]


def test_a_blank_picture_is_no_zero_and_a_time_lapse_counts_no_line(tmp_path):
    faults = [None, "blank", "time-lapse", None]
    results = [
        Result("", n, n, passerby.Detections(tracker_id=()), size=SCENE.size, fault=faults[n // 900])
        for n in range(3600)
    ]
    record(tmp_path / "counts.db", [results], at("2026-01-01T12:00+00:00"))
    for seconds in (900, 450):
        with reading(tmp_path / "counts.db") as database:
            own = rows(table(database, None, None, seconds))[1:]
        assert [[row[5] for row in own[kind :: 1800 // seconds]] for kind in (0, 1)] == [
            ["0", "", "", "0"],
            ["0", "", "0", "0"],
        ]


def test_rolled_up_events_keep_their_quarter_hours(tmp_path):
    origin = at("2026-01-01T12:00+00:00")
    record(tmp_path / "all.db", [walkers(0, 1800)], origin)
    record(tmp_path / "counts.db", [walkers(0, 1800)], origin, forget_before=origin + 900)
    assert query(tmp_path, "SELECT min(time) FROM events")[0][0] >= origin + 900
    with reading(tmp_path / "all.db") as whole, reading(tmp_path / "counts.db") as rolled:
        for first, seconds in (("2026-01-01", 900), ("2026-01-01 12:15", 60)):
            assert rows(table_between(rolled, first, "2026-01-01", seconds)) == rows(
                table_between(whole, first, "2026-01-01", seconds)
            )
        with pytest.raises(passerby.UsageError, match="rolled up"):
            table(rolled, None, None, 60)


def test_a_full_disk_delays_a_batch_and_stores_it_once(tmp_path, caplog):
    with Writer(tmp_path / "counts.db") as writer:
        writer._database.execute("PRAGMA max_page_count = 1")  # SQLite then fails as it does on a full disk
        writer.waiting.events += [
            StoredEvent(moment, Shape("a", "line", "b"), "in", None) for moment in range(3000)
        ]
        writer.commit(), writer.commit()
        assert caplog.text.count("disk is full") == 1 and query(tmp_path, "SELECT count(*) FROM events") == [
            (0,)
        ]
        writer._database.execute("PRAGMA max_page_count = 99999")
        writer.commit(), writer.commit()
        assert not writer.fault and query(tmp_path, "SELECT count(*) FROM named_events") == [(3000,)]


@pytest.mark.parametrize(
    ("sql", "options", "cause"),
    [
        ("PRAGMA user_version = 2", [], "Upgrade"),
        ("PRAGMA application_id = 0", [], "is not a database of"),
        ("DELETE FROM observed", [], "Nothing has been observed"),
        ("", ["--from", "1/2/2026"], "year first"),
        ("", ["--from", "2026-10-25 01:30"], "came twice"),
        ("", ["--from", "2027-01-01"], "after its end"),
        ("", ["--interval", 7], "divide a day"),
        ("", ["--from", "1980-01-01"], "over 200,000"),
    ],
)
def test_a_wrong_report_names_its_cause_and_harms_nothing(sql, options, cause, tmp_path, capsys):
    record(tmp_path / "counts.db", [walkers(0, 10)], at("2026-01-01T12:00+00:00"))
    sqlite3.connect(tmp_path / "counts.db").executescript(sql).connection.close()
    (tmp_path / "c.csv").write_text("old")
    assert run("report", tmp_path / "counts.db", "--out", tmp_path / "c.csv", *options) in (1, 2)
    assert cause in capsys.readouterr().err and (tmp_path / "c.csv").read_text() == "old"


def test_a_streams_clock_follows_drift_and_bursts_and_tells_a_step(monkeypatch):
    class Time:
        steady, skew = 50.0, 1e9
        monotonic, time = classmethod(lambda own: own.steady), classmethod(lambda own: own.steady + own.skew)

    monkeypatch.setattr(clock, "time", Time)
    own, rng = clock.StreamClock(), np.random.default_rng(0)
    for frame in range(20_000):  # the camera's clock loses a second in 500
        Time.steady = 50 + frame / 10 + rng.exponential(0.1)
        assert not own.note(frame / 10 * 0.998)
    assert own.origin + 1999.9 * 0.998 == pytest.approx(1e9 + 50 + 1999.9, abs=0.05)
    before, Time.skew = own.origin, Time.skew - 3600
    assert own.note(1996) == pytest.approx(-3600) and own.origin == pytest.approx(before - 3600, abs=0.2)


def test_occupancy_never_goes_below_0_is_reset_once_a_day_and_doubts_after_an_outage():
    lines = [{"camera": "a", "line": "x"}, {"camera": "b", "line": "x", "inward": "out"}]
    area, state, resets = (
        Area(name="hall", lines=lines, reset="1:30"),
        AreaState(at("2026-10-24T12:00Z"), uncertain=False),
        [],
    )

    def step(text, *events, outages=()):
        nonlocal state
        batch = Batch()
        batch.events += [
            StoredEvent(at(text), Shape(camera, "line", "x"), way, None) for camera, way in events
        ]
        state = occupancy.advance(area, state, batch, outages, at(text), LONDON)
        resets.extend(batch.resets)
        return state.people, state.uncertain

    assert step("2026-10-24T13:00Z", ("a", "out"), ("b", "in"), ("a", "in"), ("b", "out"), ("c", "in")) == (
        2,
        False,
    )
    assert step("2026-10-24T14:00Z", ("a", "in"), outages={"c"}) == (3, False)
    assert step("2026-10-24T15:00Z", outages={"b"}) == step("2026-10-25T01:29+01:00") == (3, True)
    assert step("2026-10-25T01:31+01:00", ("a", "in")) == step("2026-10-25T01:31+00:00") == (1, False)
    assert step("2026-10-29T12:00Z", outages={"a"}) == step("2026-10-29T13:00Z") == (0, True)
    assert resets == [
        (at("2026-10-25T01:30+01:00"), "hall", 3, 1, True),
        (at("2026-10-26T01:30Z"), "hall", 1, 1, True),
    ]
    step("2020-01-01T12:00Z", ("a", "in"))  # the clock was years ahead
    assert step("2020-01-02T12:00Z") == (0, False)


def test_busy_cameras_get_equal_turns():
    turns, served = Turns(1), []

    def work(name):
        while len(served) < 90:
            with turns:
                served.append(name)
                time.sleep(0.005)

    threads = [threading.Thread(target=work, args=[name]) for name in "abc"]
    with turns:
        [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert min(map(served.count, "abc")) > 22


def test_the_manuals_site_and_query_work(tmp_path, monkeypatch):
    for name in ("DOOR_PASSWORD", "MQTT_PASSWORD"):
        monkeypatch.setenv(name, "p@ss/%41")
    (tmp_path / "site.toml").write_text("\n".join(blocks("docs/guides/run-cameras.md", "toml")))
    write_scene(
        tmp_path / "door.toml", passerby.Scene(size=(9, 9), lines=[passerby.Line((2, 0), (2, 9), "entrance")])
    )
    site = read_site(tmp_path / "site.toml")
    assert (
        "admin:p%40ss%2F%2541@" in site.cameras["door"].table.source.get_secret_value() and site.areas["shop"]
    )
    record(site.database, [walkers(0, 900)], hour := at("2026-01-01T12:00Z"))
    came = len(query(tmp_path, "SELECT * FROM events WHERE event IN ('in', 'enter')"))
    assert query(tmp_path, blocks("docs/reference/watch.md", "sql")[0].replace("'door'", "'=door'")) == [
        (hour, came)
    ]
