"""Reading photos, and turning whatever a caller holds into upright 8-bit RGB."""

import os
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from passerby.arrays import Array, Pixels
from passerby.errors import InputError
from passerby.media.colour import eight_bits, rgb_pixels
from passerby.media.files import MAX_PIXELS, check_size, open_file, too_large
from passerby.media.orientation import Orientation, from_exif
from passerby.media.video import VIDEO_SUFFIXES

__all__ = ["IMAGE_SUFFIXES", "MAX_PIXELS", "ImageLike", "as_rgb", "image_size", "is_animated", "read_image"]

ImageLike: TypeAlias = Array | Image.Image | str | os.PathLike[str]

_SUFFIXES = {
    "JPEG": ".jpg .jpeg .jpe .jfif .mpo",
    "PNG": ".png",
    "BMP": ".bmp",
    "GIF": ".gif",
    "PPM": ".ppm .pgm .pbm .pnm",
    "TIFF": ".tif .tiff",
    "WEBP": ".webp",
    "JPEG2000": ".jp2",
    "AVIF": ".avif",
    "HEIF": ".heic .heif .hif",
}
IMAGE_SUFFIXES = frozenset(" ".join(_SUFFIXES.values()).split())
"""In lower case. They pick photos out of a folder; a file's content decides how it is read."""

# Pillow knows more formats, but one of them (EPS) runs the file as a program.
_PILLOW_FORMATS = [name for name in _SUFFIXES if name != "HEIF"]
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error)
_warning_filters = threading.Lock()


def read_image(path: str | os.PathLike[str]) -> Pixels:
    """A photo as upright RGB; of a file with several pages, the first."""
    with _opened(Path(path)) as (image, orientation):
        deep = _has_deep_colour(image)
        pixels = rgb_pixels(image)
        # Pillow keeps the top 8 of 16 bits, which is next to nothing where only 10 to 14 are in use,
        # and it scrambles 16-bit colours that are stored one plane after another.
        if deep and (pixels.max() < 64 or image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2):
            pixels = _read_deep_colour(Path(path), image)
        elif image.format == "TIFF":  # the one format that Pillow turns upright as it loads
            return pixels
        return orientation.apply(pixels)


def image_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """The upright width and height, from the header alone."""
    with _opened(Path(path)) as (image, orientation):
        width, height = image.size
        return (height, width) if orientation.transpose and image.format != "TIFF" else (width, height)


def is_animated(path: Path) -> bool:
    with _opened(path) as (image, _):
        return bool(getattr(image, "is_animated", False))


def as_rgb(image: ImageLike, bgr: bool = False) -> Pixels:
    """An array, a PIL image or a file as upright, C-contiguous RGB. A clean array is not copied.

    Arrays are uint8: grey, three colours, or three and an alpha that is dropped. `bgr` says that an
    array has OpenCV's order of colours.
    """
    if isinstance(image, np.ndarray):
        return _from_array(np.asarray(image), bgr)
    if isinstance(image, Image.Image):
        return _from_pillow(image)
    if isinstance(image, str | os.PathLike):
        return read_image(image)
    if image is None:
        raise InputError(
            "The image is None. cv2.imread returns that for a file it cannot read: check the path."
        )
    raise InputError(
        f"Expected a NumPy array, a PIL image or a path as the image, got {type(image).__name__}."
    )


def _from_array(array: Array, bgr: bool) -> Pixels:
    if array.dtype != np.uint8:
        raise InputError(
            f"Expected an image of uint8, got {array.dtype}. Scale it to 0..255 and call .astype('uint8')."
        )
    if array.ndim != 2 and (array.ndim != 3 or array.shape[2] not in (1, 3, 4)):
        raise InputError(
            f"Expected one image shaped (height, width, 3) or (height, width), got shape {array.shape}."
        )
    if array.size == 0:
        raise InputError(f"The image has no pixels: its shape is {array.shape}.")
    check_size("The image", array.shape[1], array.shape[0])
    array = np.atleast_3d(array)
    if array.shape[2] == 1:
        return array.repeat(3, axis=2)
    if bgr or array.shape[2] == 4:
        # A plane at a time is several times faster than NumPy's copy of a reversed or gapped last axis.
        return np.stack([array[..., plane] for plane in ((2, 1, 0) if bgr else (0, 1, 2))], axis=2).copy("C")
    return np.ascontiguousarray(array)


def _from_pillow(image: Image.Image) -> Pixels:
    name = getattr(image, "filename", "") or "The image"
    check_size(name, *image.size)
    with _reporting_damage(name):
        pixels = _from_array(rgb_pixels(image), bgr=False)
        return _orientation(image).apply(pixels)


@contextmanager
def _reporting_damage(name: object) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnidentifiedImageError as error:
        if Path(str(name)).suffix.lower() in VIDEO_SUFFIXES:
            raise InputError(f"{name}: is a video, not a photo. Give one of its frames.") from error
        raise InputError(f"{name}: not an image in a known format, or its header is damaged.") from error
    except Image.DecompressionBombError as error:
        raise too_large(name, "the image") from error
    except Exception as error:  # decoders raise all kinds, and one odd file must not stop the others
        raise InputError(f"{name}: the image is damaged ({' '.join(str(error).split())}).") from error


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ImageFile.ImageFile, Orientation]]:
    """The image with only its header read, and its size checked."""
    with open_file(path) as file, _reporting_damage(path):
        # Pillow warns of odd EXIF, and of sizes below our limit. The filters are shared between threads.
        with _warning_filters, warnings.catch_warnings(action="ignore"):
            image = _identify(file)
            check_size(path, *image.size)
            orientation = _orientation(image)
        with image:
            yield image, orientation


def _identify(file: BinaryIO) -> ImageFile.ImageFile:
    brand = file.read(12)[4:]
    if brand.startswith(b"ftyp") and not brand.startswith(b"ftypavi"):
        import pillow_heif

        pillow_heif.register_heif_opener()
        return Image.open(file, formats=["HEIF", "AVIF"])
    return Image.open(file, formats=_PILLOW_FORMATS)


def _orientation(image: Image.Image) -> Orientation:
    try:
        # The base method, because PNG's own decodes the whole image in search of misplaced EXIF.
        return from_exif(Image.Image.getexif(image).get(ExifTags.Base.Orientation))
    except _DAMAGE:  # broken EXIF is no reason to refuse sound pixels
        return Orientation()


def _has_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Whether the file has 16 bits a colour. Only an image that is not yet loaded can tell."""
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        return 16 in np.ravel(image.getexif().get(ExifTags.Base.BitsPerSample, 8))
    return image.format == "PNG" and any(";16" in str(tile.args) for tile in image.tile)


def _read_deep_colour(path: Path, image: Image.Image) -> Pixels:
    import av

    from passerby.media.container import open_container

    refusal = InputError(f"{path}: this kind of 16-bit image cannot be read. Save it as PNG.")
    if ExifTags.Base.TileWidth in image.getexif():  # FFmpeg decodes tiles as black, without an error
        raise refusal
    try:
        with open_container(path) as container:
            return eight_bits(next(container.decode(video=0)).to_ndarray(format="rgb48le"))
    except (av.FFmpegError, InputError, StopIteration) as error:
        raise refusal from error
