"""Opening a stream or a webcam with FFmpeg, and saying why that failed."""

import errno
import ssl
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from urllib.error import HTTPError, URLError

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from passerby.media.addresses import for_ffmpeg, scheme_of
from passerby.media.certificates import Trust, how_to_trust, is_secure
from passerby.media.container import open_input
from passerby.media.hls import NOT_VIDEO, Fetcher

# Neither list of protocols has "file", so no playlist or redirect can lead to one.
_RTSP = {"protocol_whitelist": "rtsp,rtsps,tcp,tls,rtp,udp", "rtsp_flags": "prefer_tcp"}
_HTTP = {
    "protocol_whitelist": "http,https,httpproxy,tcp,tls",
    # Scripts (concat), session descriptions (sdp) and text (tty) are left out on purpose.
    "format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,png_pipe,gif,mov,matroska,avi,flv,live_flv,asf,ogg,mxf,dv,"
    "nut,ivf,yuv4mpegpipe,mpeg,mpegts,mpegvideo,h264,hevc,dhav,aac,ac3,mp3,webvtt",
}
_HLS = {
    "protocol_whitelist": "none",
    "format_whitelist": f"hls,{_HTTP['format_whitelist']}",
    "http_persistent": "0",
}
_NO_RATE_PROBE = {"fpsprobesize": "0"}
"""Measuring the rate takes 20 frames, which a slow camera does not send within the time-out."""

_LOGIN_REFUSED = "the user name or password was refused. Check them"
_NOT_FOUND = "the server has no stream there. Check the path"
_NO_ANSWER = "no answer in time. Check the address and the network"
_STATUSES = {401: _LOGIN_REFUSED, 403: _LOGIN_REFUSED, 404: _NOT_FOUND}
_CAUSES: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: _LOGIN_REFUSED,
    av.error.HTTPForbiddenError: _LOGIN_REFUSED,
    av.error.HTTPNotFoundError: _NOT_FOUND,
    av.error.ExitError: _NO_ANSWER,
    TimeoutError: _NO_ANSWER,
    av.error.InvalidDataError: NOT_VIDEO,
    ConnectionRefusedError: "the connection was refused. Check the address and the port",
    FileNotFoundError: "there is no such camera. Check its number",
    PermissionError: "permission was denied. Ask for access to the camera",
}


@contextmanager
def connect(address: str, timeout: float) -> Iterator[InputContainer]:
    """FFmpeg's errors quote the address, password and all: show only their `cause`."""
    if scheme_of(address) is None:
        with open_input(*webcam_device(address, sys.platform), timeout=timeout) as container:
            yield container
        return
    trust = Trust.of(address, timeout)
    with trust.ffmpeg_options() as checks, _open(for_ffmpeg(address), trust, checks, timeout) as container:
        yield container


def _open(url: str, trust: Trust, checks: dict[str, str], timeout: float) -> InputContainer:
    if url.startswith("rtsp"):
        return open_input(url, "rtsp", _RTSP | _NO_RATE_PROBE | checks, timeout=timeout)
    if not url.partition("?")[0].endswith(".m3u8"):
        try:
            return open_input(url, None, _HTTP | _NO_RATE_PROBE | checks, timeout=timeout)
        except (av.error.ArgumentError, av.error.InvalidDataError):
            pass  # a format that is not allowed here, or not recognised, may be HLS
    fetcher = Fetcher(url, trust, timeout)
    return open_input(fetcher.url, "hls", _HLS | _NO_RATE_PROBE, timeout=timeout, io_open=fetcher)


@contextmanager
def download_mp4(url: str, timeout: float, should_stop: Callable[[], bool]) -> Iterator[InputContainer]:
    """Open a temporary copy: an MP4 with its index last cannot be read from a server that cannot seek."""
    with TemporaryFile() as file, Trust.of(url, timeout).ffmpeg_options() as checks:
        options = _HTTP | checks | {"format_whitelist": "data"}
        with open_input(for_ffmpeg(url), "data", options, timeout=timeout) as raw:
            for packet in raw.demux():
                if should_stop():
                    break
                file.write(bytes(packet))
        file.seek(0)
        with open_input(file, "mov", {"protocol_whitelist": "none"}) as container:
            yield container


def webcam_device(address: str, platform: str) -> tuple[str, str, dict[str, str]]:
    """FFmpeg's name for the camera, the input format that reads it, and that format's options."""
    camera = address.removeprefix("webcam:")
    if platform == "darwin":  # AVFoundation's default of 29.97 is refused by most cameras
        return f"{camera}:none", "avfoundation", {"framerate": "30"}
    if platform == "win32":
        return (camera, "vfwcap", {}) if camera.isdecimal() else (f"video={camera}", "dshow", {})
    return (f"/dev/video{camera}" if camera.isdecimal() else camera), "v4l2", {}


def cause(error: Exception, address: str, timeout: float) -> str:
    """What went wrong and what to do, without the address."""
    if isinstance(error, HTTPError):
        return _STATUSES.get(error.code, f"the server answered with status {error.code}. Check the address")
    if isinstance(error, URLError) and isinstance(error.reason, Exception):
        error = error.reason
    for kind, text in _CAUSES.items():
        if isinstance(error, kind):
            return text
    if isinstance(error, ssl.SSLError) or (getattr(error, "errno", None) == errno.EIO and is_secure(address)):
        return how_to_trust(address, timeout)
    if getattr(error, "errno", None) == errno.EINVAL:  # also FFmpeg's answer to a format that is not allowed
        return "the address is malformed, or leads to no video that can be read. Check it"
    return f"cannot be opened ({getattr(error, 'strerror', None) or 'not supported'}). Check the address"


def is_recording(container: InputContainer, stream: VideoStream) -> bool:
    """Whether it has an end, as a file on a web server does."""
    name = container.format.name.split(",")[0]
    if name == "mpjpeg":  # some cameras claim a huge length
        return False
    if name != "hls" and (container.size or 0) > 0:  # the size of HLS is that of its playlist
        return True
    if name == "mov":  # a live MP4 has the duration of its first fragment
        return stream.frames > 0
    return (container.duration or 0) > 0
