"""Publishing to an MQTT broker. Nothing here waits for it."""

import json
import logging
import secrets
import ssl
import threading
from collections.abc import Iterable
from contextlib import suppress
from datetime import tzinfo
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from passerby.database.records import StoredEvent
from passerby.survey.start_times import spelt
from passerby.watch.site_file import Mqtt
from passerby.watch.topics import discovery_filter, retained

KEEP_ALIVE, LONGEST_DELAY = 20, 10
MOST_QUEUED = 10_000
"""Events wait for the broker. Any more are only in the database."""

_log = logging.getLogger("passerby")


def client_for(settings: Mqtt) -> tuple[Client, int]:
    """A client that has yet to connect, and its port."""
    client = Client(CallbackAPIVersion.VERSION2, f"passerby-{secrets.token_hex(4)}")
    if settings.username:
        client.username_pw_set(
            settings.username, settings.password.get_secret_value() if settings.password else None
        )
    if is_secure := settings.tls or settings.ca_file:
        client.tls_set_context(ssl.create_default_context(cafile=settings.ca_file))
    return client, settings.port or (8883 if is_secure else 1883)


class Publisher:
    def __init__(self, settings: Mqtt, site: str) -> None:
        self.settings, self._site, self._status_topic = settings, site, f"{settings.topic}/status"
        self._lock, self._sent, self._found = threading.Lock(), dict[str, str](), set[str]()
        self._last: dict[str, Any] | None = None
        self._wanted, self._fault = dict[str, str](), ""
        self._client, port = client_for(settings)
        client = self._client
        client.will_set(self._status_topic, "offline", 1, retain=True)
        client.max_queued_messages_set(MOST_QUEUED)
        client.reconnect_delay_set(1, LONGEST_DELAY)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_connect_fail = lambda *_: self._complain(
            "cannot be reached, or its certificate is not trusted"
        )
        client.on_disconnect = lambda *_: self._complain(self._fault or "the connection was lost")
        client.connect_async(settings.host, port, KEEP_ALIVE)
        client.loop_start()

    def publish(self, events: Iterable[StoredEvent], status: dict[str, Any], zone: tzinfo) -> None:
        """Each event, and whatever of the state the broker does not have."""
        for event in events:
            facts = {
                "time": spelt(event.time, zone, "milliseconds"),
                **event.shape._asdict(),
                "event": event.event,
                "dwell": event.dwell,
            }
            self._client.publish(f"{self.settings.topic}/events", json.dumps(facts), 1)
        if not self._client.is_connected():
            return
        shown = status | {"cameras": [own | {"frames": 0, "dropped": 0} for own in status["cameras"]]}
        if shown != self._last:
            self._last, self._wanted = shown, retained(shown, self.settings, self._site)
        with self._lock:
            sent, found, self._found = self._sent, self._found, set()
        # An empty message deletes a retained one, and with it Home Assistant's entity.
        for topic in (sent.keys() | found) - self._wanted.keys():
            self._client.publish(topic, "", 1, retain=True)
            sent.pop(topic, None)
        for topic, payload in self._wanted.items():
            if sent.get(topic) != payload and not self._client.publish(topic, payload, 1, retain=True).rc:
                sent[topic] = payload

    def close(self) -> None:
        """A broker sends the last will only if a client goes without a word."""
        self._client.on_disconnect = None
        if self._client.is_connected():
            with suppress(RuntimeError, ValueError):
                self._client.publish(self._status_topic, "offline", 1, retain=True).wait_for_publish(2)
        self._client.disconnect()

    def _on_connect(self, client: Client, _: object, flags: object, reason: Any, properties: object) -> None:
        if reason.is_failure:
            self._complain(f"refused the connection ({reason}). Check `username` and `password`")
            return
        _log.info(f"MQTT broker {self.settings.host}: connected.")
        with self._lock:
            self._sent, self._fault = {}, ""
        if self.settings.discovery:  # to find the entities of shapes that have gone since the last run
            client.subscribe(discovery_filter(self.settings, self._site))

    def _on_message(self, client: Client, _: object, message: MQTTMessage) -> None:
        if message.retain:
            with self._lock:
                self._found.add(message.topic)

    def _complain(self, fault: str) -> None:
        if fault != self._fault:
            _log.warning(f"MQTT broker {self.settings.host}: {fault}. Counting goes on, and it is retried.")
        self._fault = fault
