"""The command against real cameras on loopback."""

import csv
import json
import random
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from passerby.sample import CLIP
from passerby.video.scene import Line, Scene
from passerby.video.scene_file import write_scene
from tests.cli.calling import run
from tests.media.serving import PASSWORD, RtspCamera, free_port, leaks, wait_until
from tests.watch.conftest import SCENE, TOKEN, query, write_site

DASHBOARD = {"port": 0, "token": TOKEN}


def crossings(folder, camera="door"):
    return query(folder, "SELECT time, event FROM named_events WHERE camera = ? AND kind = 'line'", camera)


def stretches(folder, camera="door"):
    sql = "SELECT start, end, ended_by FROM observed JOIN setups ON setups.id = setup WHERE camera = ?"
    return sorted(query(folder, sql, camera))


def test_a_camera_that_is_down_holds_up_no_other_and_its_outages_are_in_the_report(tmp_path, web, watch):
    rtsp, started = RtspCamera(tmp_path), time.time()
    cameras = {
        "door": f"rtsp://admin:${{DOOR}}@{rtsp.place}",
        "yard": f"http://admin:${{YARD}}@{web.place}/locked",
    }
    own = watch(write_site(tmp_path, cameras, dashboard=DASHBOARD), DOOR=rtsp.password, YARD=PASSWORD)
    wait_until(lambda: own.states() == {"door": "down", "yard": "counting"})
    for count in (1, 2):
        with rtsp:
            wait_until(
                lambda count=count: (
                    len(stretches(tmp_path)) >= count
                    and crossings(tmp_path)
                    and own.states()["door"] == "counting"
                )
            )
        wait_until(lambda: own.states()["door"] == "down" and stretches(tmp_path)[-1][2])
    assert run("report", tmp_path / "counts.db", "--out", tmp_path / "c.csv", "--interval", 1) == 0
    assert "stream stopped" in own.ask("/api/outages").json()[0]["cause"]
    assert (
        own.stop() == 0
        and not leaks(own.log)
        and not leaks(str(query(tmp_path, "SELECT * FROM setups, observed")))
    )
    with (tmp_path / "c.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if (row["camera"], row["name"]) == ("door", "gate")]
    assert sum(int(row["in"] or 0) + int(row["out"] or 0) for row in rows) == len(crossings(tmp_path))
    assert sum(float(row["seconds_observed"]) for row in rows) == pytest.approx(
        sum(b - a for a, b, _ in stretches(tmp_path)), abs=0.02
    )
    assert any(row["in"] == "" for row in rows) and all(
        started < moment < time.time() for moment, _ in crossings(tmp_path)
    )


def test_a_kill_loses_two_seconds_at_most_and_a_second_watch_is_refused(tmp_path, web, watch):
    site, rng, stored = write_site(tmp_path, {"door": web.url}), random.Random(0), []
    for count in (1, 2, 3):
        own = watch(site)
        wait_until(lambda: len(stretches(tmp_path)) >= count and len(crossings(tmp_path)) > len(stored))  # noqa: B023
        if count == 1:
            assert watch(site).process.wait(60) == 2 and "another `passerby watch`" in own.log
        time.sleep(rng.random())
        stored = crossings(tmp_path)
        own.stop(signal.SIGKILL)
        assert crossings(tmp_path)[: len(stored)] == stored and stretches(tmp_path)[-1][2] is None
        stored = crossings(tmp_path)
    assert query(tmp_path, "SELECT sum(\"in\" + out) FROM counts WHERE kind = 'line'") == [
        (len(set(stored)),)
    ]
    assert query(tmp_path, "PRAGMA integrity_check") == [("ok",)] and query(
        tmp_path, "PRAGMA journal_mode"
    ) == [("wal",)]


def test_a_locked_database_is_reported_and_nothing_is_lost(tmp_path, web, watch):
    own = watch(write_site(tmp_path, {"door": web.url}, dashboard=DASHBOARD))
    wait_until(lambda: stretches(tmp_path))

    def shown():
        (line,) = own.ask("/api/status").json()["cameras"][0]["lines"]
        return (line["in"] or 0) + (line["out"] or 0)

    with closing(sqlite3.connect(tmp_path / "counts.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        before = len(crossings(tmp_path))
        wait_until(lambda: shown() > before + 1)
        assert "locked" in own.log and own.ask("/health").status_code == 503
        counted = shown()
    wait_until(lambda: own.ask("/health").status_code == 200)
    assert len(crossings(tmp_path)) >= counted


def test_sighup_disturbs_only_what_changed(tmp_path, web, watch):
    own = watch(write_site(tmp_path, {"door": web.url, "yard": web.url}, dashboard=DASHBOARD))
    wait_until(lambda: stretches(tmp_path) and stretches(tmp_path, "yard"))
    (tmp_path / "site.toml").write_text("format = ")
    own.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "not reloaded" in own.log)
    write_scene(tmp_path / "0.toml", Scene(size=SCENE.size, lines=[Line((250, 0), (250, 300), "other")]))
    write_site(tmp_path, {"door": web.url, "hall": web.url}, dashboard=DASHBOARD)
    own.process.send_signal(signal.SIGHUP)
    wait_until(lambda: own.states() == {"door": "counting", "hall": "counting"})
    wait_until(lambda: query(tmp_path, "SELECT * FROM counts WHERE name = 'other'"))
    assert len(web.requests) == 3 and stretches(tmp_path, "yard")[-1][2] == "passerby was stopped"
    first, second = [own for own in stretches(tmp_path) if own[2] in (None, "the scene was changed")]
    scenes = query(tmp_path, "SELECT scene FROM setups WHERE camera = 'door'")
    assert first[1] == second[0] and [json.loads(each)["lines"][0]["name"] for (each,) in scenes] == [
        "gate",
        "other",
    ]


def test_check_names_every_fault_by_camera_and_key(tmp_path, web, capsys):
    web.files["/film.mp4"] = CLIP.read_bytes()
    write_scene(tmp_path / "large.toml", Scene(size=(1280, 720), lines=SCENE.lines))
    cameras = {
        "good": web.url,
        "refused": f"rtsp://admin:{PASSWORD}@127.0.0.1:{free_port()}/x",
        "login": f"http://admin:Zq7@{web.place}/locked",
        "film": f"http://{web.place}/film.mp4",
        "size": {"source": web.url, "scene": "large.toml"},
        "typo": {"source": web.url, "treshold": 0.5},
        "lost": {"source": web.url, "scene": "lost.toml", "model": "lost.onnx"},
        "unset": "rtsp://admin:${NO_SUCH_THING}@127.0.0.1/x",
        "file": "walk.mp4",
    }
    assert run("watch", write_site(tmp_path, cameras), "--check") == 1
    said = capsys.readouterr().err
    expected = {
        "good": "works, at 416x300",
        "refused": "source: the connection was refused",
        "login": "source: the user name or password",
        "film": "source: is a recording",
        "size": "scene: the frame is 416x300",
        "typo": "treshold",
        "lost": "model: ",
        "unset": "source: the environment has no NO_SUCH_THING",
        "file": "source: is not a camera's address",
    }
    assert [name for name, text in expected.items() if f'camera "{name}": {text}' not in said] == []
    assert 'camera "lost": scene: ' in said and not leaks(said) and not (tmp_path / "counts.db").exists()
    assert run("watch", write_site(tmp_path, {"good": web.url}), "--check") == 0


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"timezone": "Europe/Londn"}, "timezone: Europe/Londn: no such time zone"),
        ({"format": 2}, "format"),
        ({"dashboard": {"token": "short"}}, "dashboard.token: needs at least 16"),
        ({"mqtt": {"host": "127.0.0.1", "topic": "a/#"}}, "mqtt.topic"),
        ({"mqtt": {"host": "127.0.0.1", "ca_file": "0.toml"}}, "mqtt.ca_file"),
        (
            {"areas": [{"name": "a", "lines": [{"camera": "door", "line": "gat"}]}]},
            'area "a": lines: the scene',
        ),
        (
            {"areas": [{"name": "a", "reset": 4, "lines": [{"camera": "door", "line": "gate"}]}]},
            'area "a": reset',
        ),
        ({"database": "0.toml"}, "cannot be used as a database"),
    ],
)
def test_a_wrong_file_names_its_cause(more, cause, tmp_path, capsys):
    assert run("watch", write_site(tmp_path, {"door": f"rtsp://127.0.0.1:{free_port()}/x"}, **more)) in (1, 2)
    assert cause in capsys.readouterr().err and (tmp_path / "0.toml").read_text().startswith("format")
