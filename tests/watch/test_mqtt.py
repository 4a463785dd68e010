import json
import re
import signal

import jinja2

from passerby.video.scene import Line, Scene
from passerby.video.scene_file import write_scene
from passerby.watch.site_file import Mqtt
from passerby.watch.topics import level, retained
from tests.cli.calling import run
from tests.media.serving import leaks, wait_until
from tests.watch.conftest import SCENE, query, write_site

NAME, LEVEL = "a/b+#", "a%2Fb%2B%23"
GATE = f"passerby/cameras/{LEVEL}/lines/gate"


def test_events_totals_and_discovery_survive_the_broker_and_the_watch(tmp_path, web, watch, broker):
    def total():
        gate = json.loads(broker.latest.get(GATE) or "{}")
        return (gate.get("in") or 0) + (gate.get("out") or 0)

    def stored():
        return len(query(tmp_path, "SELECT * FROM named_events WHERE kind = 'line'"))

    def entities():
        return {
            json.loads(own)["name"] for topic, own in broker.retained().items() if topic.endswith("/config")
        }

    areas = [{"name": "hall", "lines": [{"camera": NAME, "line": "gate"}]}]
    site = write_site(tmp_path, {NAME: web.url}, mqtt=broker.table, areas=areas)
    with broker:
        own = watch(site)
        wait_until(lambda: total() and any(event["kind"] == "line" for event in broker.events))
        assert broker.events[0]["camera"] == NAME and broker.latest["passerby/status"] == "online"
    before = stored()
    wait_until(lambda: stored() > before + 1)
    with broker:
        wait_until(lambda: total() == stored() and "passerby/areas/hall" in broker.retained())
        assert (
            "gate in today" in entities()
            and broker.retained()[f"passerby/cameras/{LEVEL}/status"] == "online"
        )
        own.stop(signal.SIGKILL)
        wait_until(lambda: broker.retained()["passerby/status"] == "offline")
        write_scene(
            tmp_path / "0.toml", Scene(size=SCENE.size, lines=[*SCENE.lines, Line((9, 9), (9, 99), "new")])
        )
        before, own = stored(), watch(site)
        wait_until(lambda: "new in today" in entities() and "yard occupancy" not in entities())
        assert total() >= before and own.stop() == 0 and broker.retained()["passerby/status"] == "offline"
    assert not leaks(own.log)


def test_check_tries_the_password_and_the_certificate(tmp_path, web, broker, capsys):
    untrusted = {key: own for key, own in broker.table.items() if key != "ca_file"} | {"tls": True}
    with broker:
        for table, said in (
            (broker.table, "mqtt: 127"),
            (broker.table | {"password": "x"}, "mqtt.password"),
            (untrusted, "CERTIFICATE"),
        ):
            assert run("watch", write_site(tmp_path, {"door": web.url}, mqtt=table), "--check") == (
                table != broker.table
            )
            assert said in capsys.readouterr().err


def test_each_entity_is_one_that_home_assistant_reads_rightly():
    shapes = {
        "lines": [{"name": "{{ 7 }}/é", "in": 3, "out": 5}],
        "zones": [{"name": "z", "in": 8, "out": 6, "occupancy": None}],
    }
    status = {
        "cameras": [{"name": name, "state": "counting", **shapes} for name in ("a/b", "a%2Fb")],
        "areas": [{"name": "+", "occupancy": 4, "uncertain": True}],
    }
    messages, shown = retained(status, Mqtt(host="broker"), "1234"), {}
    configs = {
        topic: json.loads(own) for topic, own in messages.items() if topic.startswith("homeassistant/")
    }
    for topic, config in configs.items():
        assert re.fullmatch(r"homeassistant/(binary_)?sensor/[\w-]+/[\w-]+/config", topic, re.ASCII)
        assert all(messages[own["topic"]] == "online" for own in config["availability"])
        payload, template = messages[config["state_topic"]], config.get("value_template")
        shown[config["name"]] = (
            jinja2.Template(template).render(value_json=json.loads(payload)) if template else payload
        )
    assert len({config["unique_id"] for config in configs.values()}) == len(configs) == 12
    assert shown == {
        "counting": "online",
        "{{ 7 }}/é in today": "3",
        "{{ 7 }}/é out today": "5",
        "z visits today": "8",
        "z occupancy": "None",
        "occupancy": "4",
        "uncertain": "ON",
    }
    assert not any(set(topic) & set("+#") for topic in messages) and level("a/b") != level("a%2Fb")
