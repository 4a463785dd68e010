"""The real command in a process of its own."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx


class App:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        self.link = process.stdout.readline().strip()
        url = httpx.URL(self.link)
        self.origin, self.token = f"http://127.0.0.1:{url.port}", url.params["token"]

    def ask(self, method, path, query=(), **more):
        params = {"token": self.token, **dict(query)}
        return httpx.request(
            method, f"{self.origin}/api/{path}", params=params, timeout=120, trust_env=False, **more
        )

    def upload(self, path, name=None):
        return self.ask("PUT", "upload", {"name": name or path.name}, content=path.read_bytes())

    def state(self):
        return self.ask("GET", "state").json()

    def until(self, holds):
        deadline = time.monotonic() + 120
        while not holds(state := self.state()):
            assert time.monotonic() < deadline, state
            time.sleep(0.05)
        return state

    def finished(self):
        return self.until(lambda state: state["counts"]["final"])


@contextmanager
def running_app(folder, *options):
    command = [sys.executable, "-m", "passerby", "app", "--no-browser", *map(str, options)]
    env = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield App(process, folder)
        finally:
            process.terminate()


def command_line(*arguments):
    """What the command prints, as JSON."""
    command = [sys.executable, "-m", "passerby", *map(str, arguments)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
