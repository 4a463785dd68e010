"""The retained MQTT messages that a status makes, with Home Assistant's discovery of them."""

import hashlib
import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from passerby.watch.site_file import Mqtt

_VERSION = version("passerby")


def level(name: str) -> str:
    """One level of a topic. What MQTT reserves is escaped as in a URL, so two names never share one."""
    return re.sub(r"[/+#%$]", lambda match: f"%{ord(match[0]):02X}", name)


def retained(status: dict[str, Any], settings: Mqtt, site: str) -> dict[str, str]:
    """Each topic's payload. `site` tells this database's entities from another's."""
    return dict(_Messages(settings, site).of(status))


def discovery_filter(settings: Mqtt, site: str) -> str:
    return f"{settings.discovery}/+/passerby_{site}/+/config"


class _Messages:
    def __init__(self, settings: Mqtt, site: str) -> None:
        self._settings, self._site = settings, site

    def of(self, status: dict[str, Any]) -> Iterator[tuple[str, str]]:
        root = self._settings.topic
        yield f"{root}/status", "online"
        for camera in status["cameras"]:
            own, device = f"{root}/cameras/{level(camera['name'])}", ("camera", camera["name"])
            yield f"{own}/status", "online" if camera["state"] == "counting" else "offline"
            counting = {"device_class": "connectivity", "payload_on": "online", "payload_off": "offline"}
            yield from self._entity("binary_sensor", device, "counting", f"{own}/status", None, counting)
            for kind, titles in (
                ("lines", {"in": "in today", "out": "out today"}),
                ("zones", {"in": "visits today", "occupancy": "occupancy"}),
            ):
                for shape in camera[kind]:
                    topic = f"{own}/{kind}/{level(shape['name'])}"
                    yield topic, json.dumps({key: value for key, value in shape.items() if key != "name"})
                    for key, title in titles.items():
                        way = shape.get("directions", {}).get(key)
                        shown = {"name": f"{shape['name']} {way} today"} if way else {}
                        yield from self._number(
                            device, f"{shape['name']} {title}", topic, key, f"{own}/status", **shown
                        )
        for area in status["areas"]:
            topic, device = f"{root}/areas/{level(area['name'])}", ("area", area["name"])
            yield topic, json.dumps({"occupancy": area["occupancy"], "uncertain": area["uncertain"]})
            yield from self._number(device, "occupancy", topic, "occupancy", None)
            doubt = {
                "device_class": "problem",
                "value_template": "{{ 'ON' if value_json.uncertain else 'OFF' }}",
            }
            yield from self._entity("binary_sensor", device, "uncertain", topic, None, doubt)

    def _number(
        self, device: tuple[str, str], name: str, topic: str, key: str, needs: str | None, /, **more: str
    ) -> Iterator[tuple[str, str]]:
        """A total falls to 0 at midnight, which `total_increasing` takes for a new cycle."""
        kind = "measurement" if key == "occupancy" else "total_increasing"
        facts = {
            "value_template": f"{{{{ value_json['{key}'] }}}}",
            "state_class": kind,
            "unit_of_measurement": "people",
        }
        return self._entity("sensor", device, name, topic, needs, facts | {"icon": "mdi:walk"} | more)

    def _entity(
        self,
        component: str,
        device: tuple[str, str],
        name: str,
        topic: str,
        needs: str | None,
        facts: dict[str, str],
    ) -> Iterator[tuple[str, str]]:
        """`needs` is the topic of a camera that must be online."""
        if self._settings.discovery:
            node, unique = f"passerby_{self._site}", _identifier(*device, name, component)
            config = {
                "name": name,
                **facts,
                "unique_id": f"{node}_{unique}",
                "state_topic": topic,
                "availability": [{"topic": own} for own in (f"{self._settings.topic}/status", needs) if own],
                "availability_mode": "all",
                "device": {
                    "identifiers": [f"{node}_{_identifier(*device)}"],
                    "name": device[1],
                    "model": f"passerby {device[0]}",
                },
                "origin": {"name": "passerby", "sw_version": _VERSION},
            }
            yield f"{self._settings.discovery}/{component}/{node}/{unique}/config", json.dumps(config)


def _identifier(*names: str) -> str:
    """Home Assistant allows only ASCII letters, digits, _ and -."""
    return hashlib.sha256(repr(names).encode()).hexdigest()[:16]
