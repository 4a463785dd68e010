"""Reading a stream's address as people type it, and keeping its passwords out of sight."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

SCHEMES = ("rtsp", "rtsps", "http", "https")

_SCHEME = re.compile(r"\s*\w*[:;]?//+|\s*\w+:(?:/(?![^/]*@)|\\\\)|")
"""Mistyped ones too, and the empty string where there is none."""
_SURELY_A_HOST = re.compile(r"(?:[^:@/?#]+|(?:localhost|\d+(?:\.\d+){3}|\[[\da-fA-F:.]+\])(?::\d+)?)/")
_HOST_THEN_QUERY = re.compile(r"(?:[\w-]+(?:\.[\w-]+)+(?::\d+)?|[\w-]+:\d+|localhost)/[^@]*[?&][\w.-]+=")
# Not only in the query: many cameras take /user=admin&password=... as their path.
_SECRET_SETTING = re.compile(
    r"(?:(?:pas|pw|psw|token|secret|key|auth|sig|cred|session|jwt)[\w.-]{0,40}|[?&]p)=(.+?)(?=&[\w.-]+=|\Z)",
    re.IGNORECASE | re.DOTALL,
)
PIN = "#sha256="
"""After an address, this and a fingerprint pin the server's certificate."""
_PINNED = re.compile(rf"{PIN}([^@]*)\Z", re.IGNORECASE)
_HOST = re.compile(r"\s*(?:\w{2,}://|(?:rtsp|http)s?(?:[:;][/\\]*|//))[^/?#]*", re.IGNORECASE)
_PIECE = re.compile(r"(?:[\w.-]{1,24}=(?!=|$))?([^/?&;#]+)")
"""A part of a path, or a setting's value."""
_CAMERA_WORD = (
    "api|axis|back|bin|cam|camera|cgi|ch|channels?|door|feed|front|h26[45]|high|hls|index|live|low|main|"
    "media|mjpe?g|monitor|onvif|playlist|preview|profile|real|stream|streaming|sub|unicast|video"
)
_ENDING = r"[-_@]?\d{0,4}(?:x|_main|_sub)?(?:\.[a-z][a-z\d]{1,4})?"
_PLAIN = re.compile(rf"(?i)(?:[a-z]{{0,7}}|(?:(?:{_CAMERA_WORD})[-_]?){{1,4}}){_ENDING}")
"""Too short for a token, or made of the words that cameras use, as in h264Preview_01 or video.mjpg."""


def scheme_of(text: str) -> str | None:
    """What precedes ://, in lower case."""
    match = re.match(r"(\w+)://", text)
    return match[1].lower() if match else None


def without_secrets(text: str) -> str:
    """The address with no user or password, and with *** for whatever in its path or query may be a token."""
    text = _PINNED.sub("", text)
    start, end = _login(text)
    shown, position = text[:start], end
    for setting in _SECRET_SETTING.finditer(text):
        if setting.end() > position:
            shown += text[position : setting.start(1)] + "***"
            position = setting.end()
    shown += text[position:]
    if not (host := _HOST.match(shown)):
        return shown
    return host[0] + _PIECE.sub(_unless_plain, shown[host.end() :])


def _unless_plain(piece: re.Match[str]) -> str:
    is_announced = piece.string[: piece.start()].lower().endswith(("token/", "key/", "secret/", "auth/"))
    return (
        piece[0]
        if _PLAIN.fullmatch(piece[1]) and not is_announced
        else piece[0].removesuffix(piece[1]) + "***"
    )


def pin_of(address: str) -> str | None:
    """The pinned fingerprint in lower case, without the colons that OpenSSL and browsers put in."""
    match = _PINNED.search(address)
    return re.sub(r"[:\s]", "", match[1].lower()) if match else None


def for_ffmpeg(url: str) -> str:
    """The address with its user and password escaped, and no pin. Escapes that are already there stay."""
    url = _PINNED.sub("", url)
    start, end = _login(url)
    login = quote(url[start : end - 1], safe=":%", errors="surrogateescape") + "@" if end > start else ""
    return url[:start].lower() + login + url[end:]


class Censor:
    """A text stream that hides the secrets of any addresses among a command's arguments."""

    def __init__(self, stream: TextIO, arguments: Iterable[str]) -> None:
        self._stream = stream
        self.secrets: dict[str, str] = {}
        for text in arguments:
            address = text.partition("=")[2] if text.startswith("--") else text
            if ":" in address and (shown := without_secrets(address)) != address:
                # As typed, as repr() quotes it, and as pathlib shortens it.
                self.secrets |= dict.fromkeys((address, repr(address)[1:-1], str(Path(address))), shown)

    def write(self, text: str) -> int:
        for secret, shown in self.secrets.items():
            text = text.replace(secret, shown)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _login(text: str) -> tuple[int, int]:
    """Where "user:password@" starts and ends; an empty range if there is none.

    URL parsers stop at the first / ? or #, but people paste passwords that hold them. So the login runs
    to the last @, unless that is plainly in a path or a query.
    """
    scheme = _SCHEME.match(text)
    start = scheme.end() if scheme else 0
    if not start and ":" not in text.rpartition("@")[0]:  # a file such as photo@2x.jpg
        return 0, 0
    if start and _SURELY_A_HOST.match(text, start):
        return start, start
    hosts = [start, *(index + 1 for index, character in enumerate(text) if character == "@")]
    return start, next((host for host in hosts if _HOST_THEN_QUERY.match(text, host)), hosts[-1])
