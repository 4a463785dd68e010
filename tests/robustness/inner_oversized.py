"""Input that would take gigabytes or hours. `test_isolated.py` runs this under caps that allow neither."""

import json
import re
import struct
import zlib
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.cli import main
from tests.media.making import make_video

SIDE = 11_000
"""Just over the limit, and below the size that Pillow or FFmpeg would refuse by themselves."""


def png(width, height):
    """Black, in a thousandth of its size."""
    packer, rows = zlib.compressobj(), bytes((4 * width + 1) * 100)
    start, more = (packer.compress(rows) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    header = struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + start + more * (height // 100 - 1), b"IEND"]
    framed = [struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def png_video(path, stated, sides):
    with av.open(str(path), "w") as output:
        stream = output.add_stream("png", 10, width=stated, height=stated, pix_fmt="rgba")
        for index, side in enumerate(sides):
            packet = av.Packet(png(side, side))
            packet.stream, packet.pts, packet.dts, packet.time_base = stream, index, index, Fraction(1, 10)
            output.mux(packet)


def restated(path, layout, marker, offset):
    """A small photo whose header claims more."""
    Image.new("RGB", (16, 16)).save(path)
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, content.index(marker) + offset, SIDE, SIDE)
    path.write_bytes(content)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oversized")
    (folder / "bomb.png").write_bytes(png(SIDE, SIDE))
    restated(folder / "bomb.jpg", ">HH", b"\xff\xc0", 5)
    restated(folder / "bomb.gif", "<HH", b"GIF", 6)
    restated(folder / "bomb.bmp", "<II", b"BM", 18)
    (folder / "bomb.ppm").write_bytes(b"P6 1 999999999 255 ")
    Image.new("1", (SIDE, SIDE)).save(folder / "bomb.tif", compression="group4")
    png_video(folder / "bomb.mov", SIDE, [SIDE])
    png_video(folder / "disguised.avi", 100, [SIDE])
    png_video(folder / "growing.mov", 100, [100, SIDE])
    for name, size in {"large": (3000, 2000), "wide": (60_000, 2), "tall": (2, 60_000)}.items():
        Image.new("RGB", size).save(folder / f"{name}.png")
    make_video(folder / "large.mp4", [np.zeros((1080, 1920, 3), np.uint8)] * 2)
    return folder


@pytest.fixture
def refusal(folder, capsys, monkeypatch):
    """Runs a command on an input, and returns what it says as it fails."""
    monkeypatch.chdir(folder)

    def run(command, name, *options):
        if command == "evaluate":
            person = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 2]}
            labels = {"images": [{"id": 1, "file_name": name}], "annotations": [person]}
            name = "labels.json"
            Path(name).write_text(json.dumps(labels | {"categories": [{"id": 1, "name": "person"}]}))
            options += ("--plain-iou",)  # or so small a person would not count
        needed = {"adapt": ["--out", "m.safetensors"], "count": ["--line", "0,0,50,50"]}.get(command, [])
        with pytest.raises(SystemExit) as stop:
            main([command, name, *needed, *options])
        assert stop.value.code == 1
        return capsys.readouterr().err

    return run


@pytest.fixture(autouse=True)
def modest_peak():
    """FFmpeg survives a refused allocation, so the cap alone would not show that it tried one."""

    def megabytes():
        return int(re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) >> 10

    before = megabytes()
    yield
    assert megabytes() - before < 250


def test_the_cap_is_on():
    with pytest.raises(MemoryError):
        np.empty(1 << 30, np.uint8)


@pytest.mark.parametrize("suffix", ["png", "jpg", "gif", "bmp", "ppm", "tif"])
@pytest.mark.parametrize("command", ["detect", "explain", "evaluate"])
def test_a_photo_of_too_many_pixels(refusal, command, suffix):
    assert "120 megapixels" in refusal(command, f"bomb.{suffix}")


@pytest.mark.parametrize("name", ["bomb.mov", "disguised.avi"])
@pytest.mark.parametrize("command", ["detect", "count", "adapt"])
def test_a_video_of_too_many_pixels(refusal, command, name):
    assert "120 megapixels" in refusal(command, name)


def test_a_video_that_grows_too_large(refusal):
    assert "read 1 frames" in refusal("detect", "growing.mov")


@pytest.mark.parametrize(
    "heights",
    [["--min-height", "0.1"], ["--max-height", "0.1"], ["--min-height=1e-300", "--max-height=1e-300"]],
)
@pytest.mark.parametrize(
    ("command", "name"),
    [
        *((c, f"{n}.png") for c in ("detect", "explain", "evaluate") for n in ("large", "wide", "tall")),
        *((command, "large.mp4") for command in ("detect", "count", "adapt")),
    ],
)
def test_a_tiny_height(refusal, command, name, heights):
    assert "Raise the minimum height" in refusal(command, name, *heights)


@pytest.mark.parametrize(
    ("shape", "height", "cause"),
    [
        ((10**5, 10**5, 3), None, "over the limit"),
        ((1, 10**10), None, "over the limit"),
        ((10**10, 1, 4), None, "over the limit"),
        ((3000, 4000, 3), 5, "Raise the minimum height to 12"),
        ((1, 1, 3), 1e-3, "Raise the minimum height to 1"),
    ],
)
def test_an_array(detector, shape, height, cause):
    image = np.broadcast_to(np.uint8(0), shape)
    calls = (
        lambda: detector.detect(image, height, height),
        lambda: detector.explain(image, [0, 0, 1, 4], height, height),
        lambda: passerby.VideoDetector(detector, height, height).update(image),
    )
    for call in calls:
        with pytest.raises(passerby.InputError, match=cause):
            call()
