"""Secure streams, from real servers with certificates that OpenSSL made."""

import logging
import shutil
import subprocess
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from passerby.errors import InputError
from passerby.media.live import Live
from tests.media.making import make_video
from tests.media.serving import PASSWORD, RtspCamera, free_port, leaks, wait_until, web_server

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make certificates")

KINDS = {
    "camera": ["-subj", "/CN=IP Camera", "-addext", "basicConstraints=CA:FALSE"],
    "impostor": ["-subj", "/CN=IP Camera"],
    "wildcard": ["-subj", "/O=Maker", "-addext", "subjectAltName=DNS:*.maker.example"],
    "authority": ["-subj", "/CN=Authority"],
    "vouched": [
        "-subj",
        "/CN=a",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-CA",
        "authority",
        "-CAkey",
        "authority.key",
    ],
    "misnamed": ["-subj", "/CN=elsewhere.example", "-CA", "authority", "-CAkey", "authority.key"],
}
PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n{}#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"


def openssl(*arguments, **options):
    return subprocess.run(["openssl", *arguments], capture_output=True, check=True, **options).stdout


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    new = "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"
    for name, own in KINDS.items():
        openssl(*new, "-keyout", f"{name}.key", "-out", name, *own, cwd=folder)
    return {name: (str(folder / name), str(folder / f"{name}.key")) for name in KINDS}


@pytest.fixture(scope="module")
def segment(tmp_path_factory):
    frames = np.random.default_rng(0).integers(0, 256, (20, 48, 64, 3), np.uint8)
    return make_video(tmp_path_factory.mktemp("hls") / "a.ts", frames).read_bytes()


@pytest.fixture(autouse=True)
def only_the_usual_authorities(monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def pin(key):
    printed = openssl("x509", "-in", key[0], "-noout", "-fingerprint", "-sha256", text=True)
    return "#sha256=" + printed.partition("=")[2].strip()


def read(address, most=99):
    with closing(Live.at(address, 5).frames()) as frames:
        return len([load() for load in islice(frames, most)])


@pytest.mark.parametrize("kind", ["camera", "wildcard", "misnamed"])
def test_the_refusal_of_a_certificate_says_how_to_pin_it(keys, kind):
    with web_server(keys[kind]) as web:
        address = f"https://admin:{PASSWORD}@{web.place}/locked"
        with pytest.raises(InputError, match="not trusted") as raised:
            read(address)
        assert not web.requests and not leaks(str(raised.value))
        advised = next(word for word in str(raised.value).split() if word.startswith("#"))
        assert advised == pin(keys[kind]).replace(":", "").lower()
        assert read(address + advised, 1) == 1


@pytest.mark.parametrize("by_file", [False, True])
def test_only_the_pinned_certificate_gets_the_request(keys, monkeypatch, by_file):
    if by_file:
        monkeypatch.setenv("SSL_CERT_FILE", keys["camera"][0])
    ending = "" if by_file else pin(keys["camera"])
    with web_server(keys["camera"]) as camera, web_server(keys["impostor"]) as impostor:
        assert read(f"https://{camera.place}/camera{ending}", 1) == 1
        with pytest.raises(InputError, match="certificate"):
            read(f"https://{impostor.place}/camera{ending}")
    assert not impostor.requests


def test_an_authority_vouches_only_for_the_name_in_a_certificate(keys, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", keys["authority"][0])
    with web_server(keys["vouched"]) as vouched, web_server(keys["misnamed"]) as misnamed:
        assert read(f"https://{vouched.place}/camera", 1) == 1
        with pytest.raises(InputError, match="not trusted"):
            read(f"https://{misnamed.place}/camera")
    assert not misnamed.requests


def test_a_pin_on_a_plain_address_is_refused(keys):
    with web_server() as web, pytest.raises(InputError, match="must start with"):
        read(f"http://{web.place}/camera{pin(keys['camera'])}")
    assert not web.requests


def test_rtsps(keys, tmp_path):
    place, (certificate, key) = f"127.0.0.1:{free_port()}", keys["camera"]
    secure = {"rtspEncryption": "optional", "rtspServerCert": certificate, "rtspServerKey": key}
    with RtspCamera(tmp_path, rtspsAddress=place, **secure) as camera:
        address = f"rtsps://admin:{camera.password}@{place}/door"
        with pytest.raises(InputError, match="not trusted"):
            read(address, 1)
        assert read(address + pin(keys["camera"]), 2) == 2


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("secure", [True, False])
def test_no_hls_segment_comes_from_an_untrusted_server(keys, segment, monkeypatch, capfd, secure, is_first):
    monkeypatch.setenv("SSL_CERT_FILE", keys["authority"][0])
    with web_server(keys["vouched"] if secure else None) as web, web_server(keys["impostor"]) as other:
        before = "#EXTINF:2,\na.ts\n" * (not is_first) + f"#EXTINF:2,\nhttps://{other.place}/b.ts\n" * 3
        web.files = {
            "/a.ts": segment,
            "/a.m3u8": PLAYLIST.format(before, f"https://{other.place}/b.ts").encode(),
        }
        other.files = {"/b.ts": segment}
        with pytest.raises(InputError):
            read(f"http{'s' * secure}://{web.place}/a.m3u8")
    assert "/a.m3u8" in web.requests and not other.requests and "Traceback" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("kind", ["plain", "byte range", "encrypted"])
def test_hls_behind_a_pin_a_login_and_a_redirect(keys, segment, kind):
    key, tag = b"0123456789abcdef", ""
    if kind == "encrypted":
        segment = openssl("enc", "-aes-128-cbc", "-K", key.hex(), "-iv", "0" * 32, input=segment)
        tag = '#EXT-X-KEY:METHOD=AES-128,URI="key"\n'
    elif kind == "byte range":
        segment, tag = segment * 3, f"#EXT-X-BYTERANGE:{len(segment)}@{len(segment)}\n"
    with web_server(keys["camera"]) as web:
        web.files = {"/a.m3u8": "/private/b.m3u8", "/private/key": key, "/private/a.ts": segment}
        web.files |= {"/private/b.m3u8": PLAYLIST.format(tag, "a.ts").encode(), "/watch": "/private/b.m3u8"}
        for path in ("a.m3u8", "watch"):
            assert read(f"https://admin:{PASSWORD}@{web.place}/{path}{pin(keys['camera'])}") == 20


def test_live_hls_comes_back_after_an_outage(tmp_path, caplog, capfd):
    caplog.set_level(logging.INFO, "passerby")
    place = f"127.0.0.1:{free_port()}"
    camera = RtspCamera(tmp_path, hls=True, hlsAddress=place, hlsVariant="fmp4")
    with closing(Live.at(f"http://admin:{camera.password}@{place}/door/index.m3u8").frames()) as frames:
        with camera:
            before = next(frames)()
        wait_until(lambda: "reconnecting" in caplog.text)
        with camera:
            wait_until(lambda: "is back" in caplog.text)
            assert next(frames)().time > before.time
    assert "Traceback" not in "".join(capfd.readouterr())
