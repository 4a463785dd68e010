"""Opening a stream or a webcam with FFmpeg, and saying why that failed."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

import av
import certifi
from av.container import InputContainer
from av.video.stream import VideoStream

from passerby.media.addresses import for_ffmpeg, scheme_of
from passerby.media.container import DECODER_LIMITS

# Neither list of protocols has "file", so no playlist or redirect can lead to one.
_RTSP = {"protocol_whitelist": "rtsp,rtsps,tcp,tls,rtp,udp", "rtsp_flags": "prefer_tcp"}
_HTTP = {
    "protocol_whitelist": "http,https,httpproxy,tcp,tls,crypto",
    # Scripts (concat), session descriptions (sdp) and text (tty) are left out on purpose.
    "format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,png_pipe,gif,mov,matroska,avi,flv,live_flv,asf,ogg,mxf,dv,"
    "nut,ivf,yuv4mpegpipe,mpeg,mpegts,mpegvideo,h264,hevc,dhav,hls,aac,ac3,mp3,webvtt",
}
_NO_RATE_PROBE = {"fpsprobesize": "0"}
"""Measuring the rate takes 20 frames, which a slow camera does not send within the time-out."""

_LOGIN_REFUSED = "the user name or password was refused. Check them"
_CAUSES: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: _LOGIN_REFUSED,
    av.error.HTTPForbiddenError: _LOGIN_REFUSED,
    av.error.HTTPNotFoundError: "the server has no stream there. Check the path",
    av.error.ExitError: "no answer in time. Check the address and the network",
    av.error.InvalidDataError: "what it sends is not video. Give the stream's address, not a web page's",
    ConnectionRefusedError: "the connection was refused. Check the address and the port",
    FileNotFoundError: "there is no such camera. Check its number",
    PermissionError: "permission was denied. Ask for access to the camera",
}


def _verified() -> dict[str, str]:
    """Left to itself, FFmpeg sends the password to any server that answers."""
    return {"tls_verify": "1", "ca_file": os.environ.get("SSL_CERT_FILE") or certifi.where()}


def connect(address: str, timeout: float) -> InputContainer:
    """FFmpeg's errors quote the address, password and all: show only their `cause`."""
    scheme = scheme_of(address)
    if scheme is None:
        target, demuxer, options = webcam_device(address, sys.platform)
    elif scheme.startswith("rtsp"):
        target, demuxer, options = for_ffmpeg(address), "rtsp", _RTSP | _NO_RATE_PROBE | _verified()
    else:
        target, demuxer, options = for_ffmpeg(address), None, _HTTP | _NO_RATE_PROBE | _verified()
    return av.open(
        target, "r", demuxer, dict(DECODER_LIMITS), options, timeout=timeout, metadata_errors="replace"
    )


@contextmanager
def download_mp4(url: str, timeout: float, should_stop: Callable[[], bool]) -> Iterator[InputContainer]:
    """Open a temporary copy: an MP4 with its index last cannot be read from a server that cannot seek."""
    options = _HTTP | _verified() | {"format_whitelist": "data"}
    with TemporaryFile() as file:
        with av.open(for_ffmpeg(url), "r", "data", container_options=options, timeout=timeout) as raw:
            for packet in raw.demux():
                if should_stop():
                    break
                file.write(bytes(packet))
        file.seek(0)
        options = {"protocol_whitelist": "none"}
        with av.open(file, "r", "mov", dict(DECODER_LIMITS), options, metadata_errors="replace") as container:
            yield container


def webcam_device(address: str, platform: str) -> tuple[str, str, dict[str, str]]:
    """FFmpeg's name for the camera, the input format that reads it, and that format's options."""
    camera = address.removeprefix("webcam:")
    if platform == "darwin":  # AVFoundation's default of 29.97 is refused by most cameras
        return f"{camera}:none", "avfoundation", {"framerate": "30"}
    if platform == "win32":
        return (camera, "vfwcap", {}) if camera.isdecimal() else (f"video={camera}", "dshow", {})
    return (f"/dev/video{camera}" if camera.isdecimal() else camera), "v4l2", {}


def cause(error: Exception, address: str) -> str:
    """What went wrong and what to do, without the address."""
    for kind, text in _CAUSES.items():
        if isinstance(error, kind):
            return text
    if getattr(error, "errno", None) == errno.EIO and scheme_of(address) in ("https", "rtsps"):
        return "no secure connection. Check the address; if its certificate is self-signed, set SSL_CERT_FILE"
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
