import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import suppress

import pytest

from passerby.errors import InputError
from passerby.media.live import Live


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
@pytest.mark.parametrize("scheme", ["https", "rtsps"])
@pytest.mark.parametrize("trusted", [False, True])
def test_a_request_goes_only_to_a_trusted_server(tmp_path, monkeypatch, scheme, trusted):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost"
    subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert") if trusted else "")
    monkeypatch.setenv("no_proxy", "localhost")
    context, received = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")

    def serve():
        with suppress(OSError), context.wrap_socket(listener.accept()[0], server_side=True) as client:
            received.append(client.recv(100))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = threading.Thread(target=serve, daemon=True)
        server.start()
        with pytest.raises(InputError) as raised:
            next(Live.at(f"{scheme}://me:secret@localhost:{listener.getsockname()[1]}/cam", 2).frames())()
        server.join(10)
    assert any(received) == trusted
    assert trusted or "certificate" in str(raised.value)
