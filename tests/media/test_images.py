import struct
import zlib

import av
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageOps

from passerby import InputError
from passerby.media.images import MAX_PIXELS, as_rgb, image_size, read_image
from passerby.sample import CLIP
from tests.media.making import cut_short, difference


@pytest.fixture
def photo(street):
    return street[220:380, 540:680].copy()


def turned(code):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = code
    return exif


def png_header(path, width, height):
    """A PNG that states a size and has no pixels."""
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT"]
    framed = [struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    return path


@pytest.mark.parametrize(
    ("name", "mode", "tolerance"),
    [
        ("a.png", "RGB", 0),
        ("Café 街 [1].PNG", "RGBA", 0),
        ("a.bmp", "RGB", 0),
        ("a.ppm", "RGB", 0),
        ("a.tiff", "RGB", 0),
        ("a.tif", "CMYK", 0),
        ("a.JPG", "RGB", 4),
        ("a.jpg", "CMYK", 4),
        ("a.webp", "RGBA", 4),
        ("a.avif", "RGB", 4),
        ("a.png", "P", 4),
        ("a.gif", "P", 4),
    ],
)
def test_formats_and_modes_give_the_same_pixels(tmp_path, photo, name, mode, tolerance):
    Image.fromarray(photo).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    pixels = read_image(tmp_path / name)
    assert difference(pixels, photo) <= tolerance
    assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous and pixels.flags.writeable


@pytest.mark.parametrize("code", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_every_exif_orientation_is_applied(tmp_path, photo, code, suffix):
    path, stored = tmp_path / f"a{suffix}", Image.fromarray(photo)
    stored.save(path, exif=turned(code))
    stored.info["exif"] = turned(code).tobytes()
    upright = ImageOps.exif_transpose(stored)
    assert difference(read_image(path), np.asarray(upright)) < 4
    assert image_size(path) == upright.size
    with Image.open(path) as opened:
        assert np.array_equal(as_rgb(opened), read_image(path))


@pytest.mark.parametrize("name", ["IMG_1.HEIC", "misnamed.jpg"])
def test_heic_is_turned_upright_once(tmp_path, photo, name):
    sideways = Image.fromarray(np.rot90(photo))
    pillow_heif.from_pillow(sideways).save(tmp_path / name, quality=90, exif=turned(6).tobytes())
    assert difference(read_image(tmp_path / name), photo) < 4
    assert image_size(tmp_path / name) == (140, 160)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_deep_grey_is_scaled_by_the_bits_in_use(tmp_path, photo, bits, suffix):
    grey = photo[..., 1]
    Image.fromarray(grey.astype(np.uint16) << (bits - 8)).save(tmp_path / f"a{suffix}")
    assert np.array_equal(read_image(tmp_path / f"a{suffix}"), np.dstack([grey] * 3))


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize(("codec", "layout"), [("png", "rgb48be"), ("tiff", "rgb48le")])
def test_deep_colour_is_scaled_by_the_bits_in_use(tmp_path, photo, bits, codec, layout):
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width, encoder.pix_fmt = *photo.shape[:2], layout
    frame = av.VideoFrame.from_ndarray(photo.astype(np.uint16) << (bits - 8), format=layout)
    path = tmp_path / f"a.{codec}"
    path.write_bytes(b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode(None)])))
    assert np.array_equal(read_image(path), photo)
    with pytest.raises(InputError, match="damaged"):
        read_image(cut_short(path))


def test_only_wholly_transparent_pixels_are_hidden(photo):
    alpha = np.full(photo.shape[:2], 128, np.uint8)
    alpha[:40] = 0
    pixels = as_rgb(Image.fromarray(np.dstack([photo, alpha])))
    assert (pixels[:40] == 255).all() and np.array_equal(pixels[40:], photo[40:])


def test_broken_exif_does_not_spoil_a_photo(tmp_path, photo):
    Image.fromarray(photo).save(tmp_path / "a.jpg", exif=b"Exif\0\0nonsense")
    assert difference(read_image(tmp_path / "a.jpg"), photo) < 4


@pytest.mark.filterwarnings("error")
def test_the_size_limit_admits_a_phone_and_is_checked_on_the_header(tmp_path):
    assert image_size(png_header(tmp_path / "phone.png", 12_000, 9_000)) == (12_000, 9_000)
    for height in (MAX_PIXELS // 12_000 + 1, 1_000_000):
        with pytest.raises(InputError, match=r"huge\.png.*120 megapixels"):
            read_image(png_header(tmp_path / "huge.png", 12_000, height))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic", ".avif"])
def test_half_a_photo_is_refused_in_one_line(tmp_path, photo, suffix):
    path, image = tmp_path / f"half{suffix}", Image.fromarray(photo)
    (pillow_heif.from_pillow(image) if suffix == ".heic" else image).save(path)
    with pytest.raises(InputError, match=r"\A.*half.*damaged.*\Z"):
        read_image(cut_short(path))


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such"), (b"", "empty"), (b"notes", "not an image")]
)
def test_other_files_are_refused_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.jpg: .*{cause}"):
        read_image(tmp_path / "a.jpg")


def test_a_video_is_refused_as_one():
    with pytest.raises(InputError, match="is a video"):
        read_image(CLIP)


def test_a_clean_array_is_not_copied(photo):
    assert np.shares_memory(as_rgb(photo), photo)


def test_other_layouts_become_contiguous_rgb(photo):
    grey, backwards = photo[..., 1], photo[..., ::-1]
    for pixels, expected in [
        (as_rgb(np.asfortranarray(photo)), photo),
        (as_rgb(photo[::2, ::-1]), photo[::2, ::-1]),
        (as_rgb(np.dstack([photo, grey])), photo),
        (as_rgb(np.asfortranarray(backwards), bgr=True), photo),
        (as_rgb(np.dstack([backwards, grey]), bgr=True), photo),
        (as_rgb(grey.T), np.dstack([grey.T] * 3)),
    ]:
        assert pixels.flags.c_contiguous and np.array_equal(pixels, expected)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "None"),
        ([[1, 2]], "list"),
        (np.zeros((9, 9, 3)), "float64"),
        (np.zeros((3, 9, 9), np.uint8), r"\(3, 9, 9\)"),
        (np.zeros((2, 9, 9, 3), np.uint8), "one image"),
        (np.zeros((0, 9, 3), np.uint8), "no pixels"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "megapixels"),
    ],
)
def test_wrong_images_get_a_clear_error(image, cause):
    with pytest.raises(InputError, match=cause):
        as_rgb(image)
