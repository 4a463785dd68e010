"""Which server to believe: one that an authority vouches for, or one with the certificate that is pinned."""

import hashlib
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from socket import create_connection
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import urlsplit

import certifi

from passerby.errors import InputError
from passerby.media.addresses import PIN, for_ffmpeg, pin_of, scheme_of

_PORTS = {"https": 443, "rtsps": 322}


@dataclass(frozen=True)
class Trust:
    pinned: bytes | None = None
    """The certificate, in DER. Without one, the authorities decide."""
    name: str = ""
    """A name in it. FFmpeg always checks one, and a camera's certificate rarely has its address."""

    @classmethod
    def of(cls, address: str, timeout: float) -> Self:
        """InputError if the address pins a certificate and the server has another."""
        pin = pin_of(address)
        if not is_secure(address):
            if pin is not None:
                raise InputError(
                    "a certificate is pinned, so the address must start with rtsps:// or https://"
                )
            return cls()
        if pin is not None:
            certificate = _presented(address, timeout)
            if _fingerprint(certificate) != pin:
                raise InputError(f"its certificate is not the pinned one, but {_fingerprint(certificate)}")
        elif (named := _sole_authority()) and named == _presented_if_reached(address, timeout):
            certificate = named
        else:
            return cls()
        with _connected(address, timeout, cls(certificate).context()) as server:
            return cls(certificate, _name_in(server.getpeercert()))

    def context(self) -> ssl.SSLContext:
        """For Python's own connections."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if self.pinned:
            context.check_hostname = False
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            context.load_verify_locations(cadata=self.pinned)
        else:
            context.load_verify_locations(_authorities())
        return context

    @contextmanager
    def ffmpeg_options(self) -> Iterator[dict[str, str]]:
        """Left to itself, FFmpeg sends the password to any server that answers."""
        if not self.pinned:
            yield {"tls_verify": "1", "ca_file": _authorities()}
            return
        with TemporaryDirectory() as folder:
            (file := Path(folder, "pinned.pem")).write_text(ssl.DER_cert_to_PEM_cert(self.pinned))
            yield {"tls_verify": "1", "ca_file": str(file), "verifyhost": self.name}


def is_secure(address: str) -> bool:
    return scheme_of(address) in _PORTS


def how_to_trust(address: str, timeout: float) -> str:
    """What to do about a secure connection that failed."""
    if is_secure(address) and pin_of(address) is None:
        try:
            _connected(address, timeout, Trust().context()).close()
        except ssl.SSLCertVerificationError:
            if certificate := _presented_if_reached(address, timeout):
                pin = PIN + _fingerprint(certificate)
                return f"its certificate is not trusted. If it is the camera's own, add {pin} to the address"
        except (OSError, ValueError):
            pass
    return "no secure connection. Check the address, and that its certificates are valid and in date"


def _authorities() -> str:
    return os.environ.get("SSL_CERT_FILE") or certifi.where()


def _sole_authority() -> bytes | None:
    """The certificate in SSL_CERT_FILE, if there is just one. It may be the camera's own."""
    with suppress(KeyError, OSError, ValueError):
        text = Path(os.environ["SSL_CERT_FILE"]).read_text("latin-1")
        (only,) = re.findall(f"{ssl.PEM_HEADER}[^-]+{ssl.PEM_FOOTER}", text)
        return ssl.PEM_cert_to_DER_cert(only)
    return None


def _fingerprint(certificate: bytes) -> str:
    return hashlib.sha256(certificate).hexdigest()


def _connected(address: str, timeout: float, context: ssl.SSLContext) -> ssl.SSLSocket:
    url = urlsplit(for_ffmpeg(address))
    with create_connection((url.hostname, url.port or _PORTS[url.scheme]), timeout) as connection:
        return context.wrap_socket(connection, server_hostname=url.hostname)


def _presented(address: str, timeout: float) -> bytes:
    """Nothing is sent on this connection, so it need not be checked."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with _connected(address, timeout, context) as server:
        return server.getpeercert(binary_form=True) or b""


def _presented_if_reached(address: str, timeout: float) -> bytes | None:
    with suppress(OSError, ValueError):
        return _presented(address, timeout)
    return None


def _name_in(certificate: Any) -> str:
    names = [name for kind, name in certificate.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    names += [name for part in certificate["subject"] for kind, name in part if kind == "commonName"]
    if not names:
        raise InputError("its certificate has no name in it. Have the camera make a new one")
    return str(names[0]).replace("*", "any")
