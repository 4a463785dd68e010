"""A recording as a real RTSP camera on loopback. It needs mediamtx on the PATH."""

import json
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import av


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def on_air(video: Path, port: int, loops: bool = False) -> Iterator[threading.Thread]:
    """Sends its packets at their own pace, so it takes no time to encode. The thread ends with the video."""
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback"), False)
    settings |= {"rtspAddress": f"127.0.0.1:{port}", "rtspTransports": ["tcp"], "paths": {"camera": {}}}
    (path := video.with_name("mediamtx.yml")).write_text(json.dumps(settings))
    with subprocess.Popen(["mediamtx", path], cwd=video.parent, stdout=subprocess.DEVNULL) as server:
        time.sleep(0.5)
        thread = threading.Thread(target=_publish, args=(video, port, loops), daemon=True)
        thread.start()
        try:
            yield thread
        finally:
            server.kill()


def _publish(video: Path, port: int, loops: bool) -> None:
    address, options = f"rtsp://127.0.0.1:{port}/camera", {"rtsp_transport": "tcp"}
    with suppress(av.FFmpegError, OSError), av.open(address, "w", "rtsp", options=options) as output:
        with av.open(video) as first:
            stream = output.add_stream_from_template(first.streams.video[0])
        start = time.monotonic()
        for loop in count() if loops else [0]:
            with av.open(video) as source:
                for packet in filter(lambda own: own.size, source.demux(own := source.streams.video[0])):
                    packet.pts = packet.dts = packet.dts + loop * own.duration
                    time.sleep(max(start + float(packet.dts * packet.time_base) - time.monotonic(), 0))
                    packet.stream = stream
                    output.mux(packet)
