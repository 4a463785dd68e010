"""Fetching an HLS stream's playlists, keys and segments. FFmpeg would check no certificate but the first."""

import io
import re
import urllib.request as web
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO
from urllib.parse import unquote, urljoin, urlsplit

import av

from passerby.errors import InputError
from passerby.media.certificates import Trust

NOT_VIDEO = "what it sends is not video. Give the stream's address, not a web page's"

_SIGNATURE = b"#EXTM3U"
_LINK = re.compile(rb'(?m)^[^#\s][^\r\n]*|(?<=URI=")[^"\r\n]+')
_MOST_BYTES = 500_000_000
_ENCRYPTED = "crypto+"


class Fetcher:
    """FFmpeg calls it for each file. It speaks only HTTP, and only the playlist's server gets the login."""

    def __init__(self, url: str, trust: Trust, timeout: float) -> None:
        parts = urlsplit(url)
        self.url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._timeout, self._opener, self._has_failed = timeout, web.OpenerDirector(), False
        logins = web.HTTPPasswordMgrWithDefaultRealm()
        if parts.username:
            login = unquote(parts.username), unquote(parts.password or "")
            logins.add_password(None, urljoin(self.url, "/"), *login)
        for handler in (
            web.ProxyHandler(),
            web.UnknownHandler(),
            web.HTTPHandler(),
            web.HTTPSHandler(context=trust.context()),
            web.HTTPDigestAuthHandler(logins),
            web.HTTPBasicAuthHandler(logins),
            web.HTTPCookieProcessor(),
            web.HTTPRedirectHandler(),
            web.HTTPDefaultErrorHandler(),
            web.HTTPErrorProcessor(),
        ):
            self._opener.add_handler(handler)

    def __call__(self, url: str, flags: int, options: Mapping[str, str]) -> BinaryIO:
        """One failure ends the connection. FFmpeg first tries on, and PyAV would print every error."""
        if self._has_failed:
            return io.BytesIO()
        try:
            return io.BytesIO(self._fetch(url, options))
        except Exception:
            self._has_failed = True
            raise

    def _fetch(self, url: str, options: Mapping[str, str]) -> bytes:
        start, end = int(options.get("offset", 0)), int(options.get("end_offset", 0))
        headers = {"Range": f"bytes={start}-{end - 1}"} if end else {}
        request = web.Request(url.removeprefix(_ENCRYPTED).replace(" ", "%20"), headers=headers)
        with closing(self._opener.open(request, timeout=self._timeout)) as response:
            is_playlist = (data := response.read(len(_SIGNATURE))) == _SIGNATURE
            if url == self.url and not is_playlist:
                raise InputError(NOT_VIDEO)
            data += response.read(_MOST_BYTES)
            if response.read(1):
                raise InputError(f"a segment is over {_MOST_BYTES // 10**6} MB, the limit")
        if is_playlist:  # FFmpeg does not hear of redirects, so it cannot complete the links
            data = _LINK.sub(lambda link: urljoin(response.url.encode(), link[0]), data)
        elif end and response.status != 206:
            data = data[start:end]
        return _decrypted(data, options) if url.startswith(_ENCRYPTED) else data


def _decrypted(data: bytes, options: Mapping[str, str]) -> bytes:
    own = {"protocol_whitelist": "crypto,file", "key": options["key"], "iv": options["iv"]}
    with TemporaryDirectory() as folder:
        (file := Path(folder, "segment")).write_bytes(data)
        with av.open(f"crypto+file:{file}", "r", "data", container_options=own) as plain:
            return b"".join(map(bytes, plain.demux()))
