import json
import signal
import subprocess
import sys

import pytest

from passerby.cli import main
from passerby.media.video import read_video
from tests.cli.calling import start
from tests.media.making import make_video
from tests.media.serving import (
    PASSWORD,
    PATIENCE,
    RtspCamera,
    free_port,
    leaks,
    picture,
    wait_until,
    web_server,
)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_valid_files_with_no_password_in_them(tmp_path, stop):
    out = tmp_path / "people.jsonl"
    with web_server() as web:
        command = [sys.executable, "-m", "passerby", "detect", f"http://admin:{PASSWORD}@{web.place}/locked"]
        command += ["--out", out, "--draw", tmp_path, "--min-height", "90", "--threads", "1"]
        # A test run in the background ignores Ctrl-C, and its children would inherit that.
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        signal.signal(signal.SIGINT, inherited)
        try:
            wait_until(lambda: process.poll() or web.requests)
            wait_until(lambda: process.poll() or (out.exists() and out.read_text().count("\n") >= 5))
            process.send_signal(stop)
            _, err = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode == 130 and "dropped" in err and "Traceback" not in err and not leaks(err)
    results = [json.loads(line) for line in out.read_text().splitlines()]
    assert {result["source"] for result in results} == {f"http://{web.place}/locked"}
    assert len(list(read_video(tmp_path / f"127-0-0-1-{web.server_port}-locked.mp4"))) >= 3


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_restarted_count_keeps_its_logs(tmp_path):
    tracks, rows = tmp_path / "t.jsonl", []
    with web_server() as web:
        arguments = (
            "count",
            f"http://admin:{PASSWORD}@{web.place}/locked",
            "--line",
            "50,0,50,99",
            "--out",
            tracks,
        )
        for run in range(2):
            with start(*arguments, "--intervals", tmp_path / "i.csv", "--interval", 0.2) as process:
                wait_until(
                    lambda run=run: (
                        len(list(tmp_path.glob("t*"))) > run
                        and tracks.exists()
                        and tracks.read_text().count("\n") > 4
                    )
                )
                process.terminate()
                process.communicate(timeout=PATIENCE)
            rows.append((tmp_path / "i.csv").read_text())
    assert rows[1].startswith(rows[0]) and rows[1] != rows[0] and rows[1].count("seconds_observed") == 1
    assert (tmp_path / "t-1.jsonl").read_text().count("\n") > 4


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["detect", "rtsp://{}"], 1, "connection was refused"),
        (["detect", "rtps://{}"], 1, "must start with rtsp://"),
        (["detect", "rtsp://{}", "a.mp4"], 2, "only input"),
        (["rtsp://{}"], 2, "No such command"),
        (["detect", "a.mp4", "--threads=rtsp://{}"], 2, "Invalid value"),
        (["evaluate", "rtsp://{}"], 1, "127.0.0.1"),
    ],
)
def test_no_failure_shows_the_password(capsys, arguments, status, message):
    place = f"admin:{PASSWORD}@127.0.0.1:{free_port()}/door?token=Zq7"
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit) as stop:
        main([argument.format(place) for argument in arguments])
    out, err = capsys.readouterr()
    assert stop.value.code == status and message in err and not leaks(out + err)
    assert signal.getsignal(signal.SIGTERM) == handler


def test_count_reads_a_file_over_http(tmp_path, capsys):
    with web_server() as web, pytest.raises(SystemExit) as stop:
        web.files["/a.mp4"] = make_video(tmp_path / "a.mp4", [picture(0)] * 5).read_bytes()
        url = f"http://admin:{PASSWORD}@{web.place}/a.mp4"
        main(["count", url, "--line", "60,0,60,90", "--json", "--min-height", "90"])
    out, err = capsys.readouterr()
    assert stop.value.code == 0 and len(json.loads(out)["lines"]) == 1 and not leaks(out + err)
    assert "dropped 0 of 5 frames" in err


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_sigterm_ends_a_live_count_with_its_totals(tmp_path):
    out = tmp_path / "tracks.jsonl"
    with RtspCamera(tmp_path) as camera:
        command = [sys.executable, "-m", "passerby", "count", camera.url, "--line", "60,0,60,90", "--json"]
        command += ["--out", out, "--min-height", "90", "--threads", "1"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        try:
            wait_until(lambda: process.poll() or (out.exists() and out.read_text().count("\n") >= 2))
            process.terminate()
            totals, err = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode == 130 and json.loads(totals)["lines"][0]["in"] == 0
    assert not leaks(totals + err + out.read_text())
