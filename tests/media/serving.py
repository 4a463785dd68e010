"""Cameras on loopback: a real RTSP server, and a web server for MJPEG and files."""

import base64
import io
import json
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import av
import numpy as np
import pytest
from PIL import Image

PASSWORD = "Zq7@Xv#Kj/Wy?Qf"
PATIENCE = 60
RATE = 10


def leaks(text):
    return any(piece in text for piece in ("Zq7", "Xv#", "Xv%", "Kj/", "Kj%", "Wy?", "Wy%", "Qf@"))


def picture(number):
    return np.full((96, 128, 3), 20 + number * 5 % 200, np.uint8)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class RtspCamera:
    """mediamtx, fed with H.264 while in a `with` block. It can be entered again, on the same port."""

    password = "Zq7@Xv#Qf"  # mediamtx allows no / or ? in one

    def __init__(self, folder, **own):
        if not shutil.which("mediamtx"):
            pytest.skip("needs mediamtx on the PATH; conda-forge has it")
        self._port = free_port()
        self.place = f"127.0.0.1:{self._port}/door"
        self.url = f"rtsp://admin:{self.password}@{self.place}"
        self._settings = folder / "mediamtx.yml"
        settings = dict.fromkeys(
            ("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback"), False
        )
        settings |= {
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "admin", "pass": self.password, "permissions": [{"action": "read"}]},
            ],
            "paths": {"door": {}},
        }
        self._settings.write_text(json.dumps(settings | own))

    def __enter__(self):
        self._server = subprocess.Popen(
            ["mediamtx", self._settings], cwd=self._settings.parent, stdout=subprocess.DEVNULL
        )
        self._stopped, self._on_air = threading.Event(), threading.Event()
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()
        try:
            wait_until(lambda: self._on_air.is_set() or self._server.poll() is not None)
            assert self._on_air.is_set(), "mediamtx did not start"
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._server.kill()
        self._server.wait()
        self._feeder.join()

    def _feed(self):
        while not self._stopped.wait(0.1):
            with suppress(av.FFmpegError, OSError):  # until the server listens, and when it is killed
                self._publish()

    def _publish(self):
        with av.open(f"rtsp://{self.place}", "w", "rtsp", options={"rtsp_transport": "tcp"}) as output:
            options = {"preset": "ultrafast", "tune": "zerolatency", "g": "3", "threads": "1"}
            stream = output.add_stream("libx264", RATE, options=options)
            stream.height, stream.width = picture(0).shape[:2]
            for number in count():
                frame = av.VideoFrame.from_ndarray(picture(number), format="rgb24")
                frame.pts = number
                output.mux(stream.encode(frame))
                if number:
                    self._on_air.set()
                if self._stopped.wait(1 / RATE):
                    return


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        server.requests.append(self.path)
        login = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
        with suppress(OSError):
            if path == "/locked" and self.headers["Authorization"] != login:
                self._start(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": 0})
            elif path in ("/camera", "/locked"):
                self._film()
            elif path == "/silent":
                server.stopped.wait()
            elif path.startswith("/private/") and self.headers["Authorization"] != login:
                self._start(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": 0})
            elif isinstance(server.files.get(path), str):
                self._start(302, {"Location": server.files[path], "Content-Length": 0})
            elif path in server.files:  # with no ranges, like Python's own file server
                self._start(200, {"Content-Length": len(server.files[path])})
                self.wfile.write(server.files[path])
            else:
                self.send_error(404)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _film(self):
        server = self.server
        self._start(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        while not server.stopped.wait(1 / RATE):
            if not server.frozen:
                Image.fromarray(picture(server.sent)).save(jpeg := io.BytesIO(), "JPEG")
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")
                server.sent += 1

    def log_message(self, *_):
        pass


@contextmanager
def web_server(tls=None):
    """Serves MJPEG at /camera and, with a password, at /locked; nothing at /silent; and its `files`.

    A file that is a string is a redirect. `tls` is a certificate's file and its key's.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.files, server.requests, server.sent, server.frozen = {}, [], 0, False
        server.stopped, server.place = threading.Event(), f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.stopped.set()
            server.shutdown()
