import getpass
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, suppress

import httpx
import numpy as np
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from passerby.media.video import read_video
from passerby.sample import CLIP
from passerby.video.scene import Line, Scene, Zone
from passerby.video.scene_file import write_scene
from tests.media.serving import free_port, wait_until, web_server

TOKEN = "a-token-of-some-length"
SCENE = Scene(
    size=(416, 300),
    lines=[Line((200, 0), (200, 300), "gate")],
    zones=[Zone([(50, 60), (400, 60), (400, 280), (50, 280)], "yard")],
)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(own)}" for key, own in value.items()) + "}"
    return (
        f"[{', '.join(map(toml, value))}]"
        if isinstance(value, list)
        else json.dumps(value, ensure_ascii=False)
    )


def write_site(folder, cameras, **more):
    """`cameras` gives each name's source, or its table."""
    tables = [
        {"name": name, "scene": f"{number}.toml", "min_height": 65}
        | (own if isinstance(own, dict) else {"source": own})
        for number, (name, own) in enumerate(cameras.items())
    ]
    for number in range(len(tables)):
        if not (folder / f"{number}.toml").exists():
            write_scene(folder / f"{number}.toml", SCENE)
    content = {"format": 1, "database": "counts.db", "timezone": "Europe/London", "cameras": tables} | more
    (folder / "site.toml").write_text(
        "".join(f"{key} = {toml(own)}\n" for key, own in content.items()), "utf-8"
    )
    return folder / "site.toml"


def query(folder, sql, *values):
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(f"file:{folder}/counts.db?mode=ro", uri=True)) as database,
    ):
        return database.execute(sql, values).fetchall()
    return []


@pytest.fixture(scope="session")
def walking():
    """Part of the sample clip, forwards and back."""
    frames = [np.ascontiguousarray(frame.pixels[100:400, 300:716]) for frame in read_video(CLIP)]
    return frames + frames[-2:0:-1]


@pytest.fixture
def filming(walking, monkeypatch):
    monkeypatch.setattr("tests.media.serving.picture", lambda number: walking[number % len(walking)])


@pytest.fixture
def web(filming):
    with web_server() as server:
        server.url = f"http://{server.place}/camera"
        yield server


class Watch:
    """The real command, in a process of its own."""

    def __init__(self, folder, *arguments, **environment):
        self._log = folder / "log.txt"
        with self._log.open("a") as log:
            command = [sys.executable, "-m", "passerby", "watch", *map(str, arguments)]
            self.process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=log, text=True, env=os.environ | environment
            )
        self._link = None

    @property
    def log(self):
        return self._log.read_text("utf-8")

    @property
    def link(self):
        self._link = self._link or self.process.stdout.readline().strip().replace("...", TOKEN)
        assert self._link, self.log
        return self._link

    def ask(self, path, method="GET", params=(), **more):
        url = httpx.URL(self.link)
        return httpx.request(
            method, url.copy_with(path=path).copy_merge_params(dict(params)), trust_env=False, **more
        )

    def states(self):
        return {own["name"]: own["state"] for own in self.ask("/api/status").json()["cameras"]}

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        self.process.communicate(timeout=60)
        assert "Traceback" not in self.log, self.log
        return self.process.returncode


@pytest.fixture
def watch(tmp_path):
    with ExitStack() as stack:

        def start(*arguments, **environment):
            own = Watch(tmp_path, *arguments, **environment)
            stack.callback(lambda: own.process.returncode is None and own.stop(signal.SIGKILL))
            return own

        yield start


class Broker:
    """Mosquitto, with a password and TLS on one port and open on another. It keeps nothing when stopped."""

    password = "Zq7 secret"

    def __init__(self, folder):
        if not shutil.which("mosquitto"):
            pytest.skip("needs mosquitto on the PATH")
        self.port, self._open_port, self._folder = free_port(), free_port(), folder

        def run(line, *more):
            subprocess.run([*line.split(), *more], cwd=folder, check=True, capture_output=True)

        run("mosquitto_passwd -c -b passwords passerby", self.password)
        run(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=broker "
            "-addext subjectAltName=IP:127.0.0.1 -keyout broker.key -out broker.pem"
        )
        (folder / "broker.conf").write_text(
            f"user {getpass.getuser()}\nper_listener_settings true\n"
            f"listener {self.port} 127.0.0.1\npassword_file passwords\n"
            "certfile broker.pem\nkeyfile broker.key\n"
            f"listener {self._open_port} 127.0.0.1\nallow_anonymous true\n"
        )
        self.table = {
            "host": "127.0.0.1",
            "port": self.port,
            "username": "passerby",
            "password": self.password,
            "ca_file": "broker.pem",
        }

    def __enter__(self):
        def listens():
            with socket.socket() as probe:
                return not probe.connect_ex(("127.0.0.1", self._open_port))

        self._server = subprocess.Popen(
            ["mosquitto", "-c", "broker.conf"], cwd=self._folder, stderr=subprocess.DEVNULL
        )
        wait_until(listens)
        self.latest, self.events, self._client = {}, [], Client(CallbackAPIVersion.VERSION2)
        self._client.on_message = self._note
        self._client.connect("127.0.0.1", self._open_port)
        self._client.subscribe("#", 1)
        self._client.loop_start()
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._server.kill()
        self._server.wait()

    def retained(self):
        """What a new subscriber is given."""
        found, client = {}, Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, own: own.retain and found.update({own.topic: own.payload.decode()})
        client.connect("127.0.0.1", self._open_port)
        client.subscribe("#")
        for _ in range(len(self.latest) + 8):
            client.loop(0.02)
        client.disconnect()
        return found

    def _note(self, client, data, message):
        self.latest[message.topic] = message.payload.decode()
        if message.topic == "passerby/events":
            self.events.append(json.loads(message.payload))


@pytest.fixture
def broker(tmp_path):
    return Broker(tmp_path)
