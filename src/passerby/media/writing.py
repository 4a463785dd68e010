"""Saving photos, and H.264 video that a browser plays."""

from pathlib import Path
from typing import TYPE_CHECKING, Self

from PIL import Image

from passerby.arrays import Pixels
from passerby.atomic_write import atomic_write
from passerby.media.files import reporting_failure

if TYPE_CHECKING:
    from passerby.media.encoding import Encoder

WRITABLE_PHOTOS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
WRITABLE_VIDEOS = (".mp4", ".m4v", ".mov", ".mkv")

_UNTIMED_INTERVAL = 1 / 25
_PHOTO_QUALITY = 92


def write_image(path: Path, pixels: Pixels) -> None:
    """Save in the format that the extension names."""
    options = {"quality": _PHOTO_QUALITY} if path.suffix.lower() in (".jpg", ".jpeg", ".webp") else {}
    with reporting_failure(path), atomic_write(path) as temporary:
        Image.fromarray(pixels).save(
            temporary, Image.registered_extensions().get(path.suffix.lower()), **options
        )


class VideoWriter:
    """Writes frames at their own times. No file is made until there is a frame to put in it."""

    def __init__(self, path: Path, threads: int | None = None) -> None:
        self._path, self._threads = path, threads
        self._encoder: Encoder | None = None
        # One frame is held back, because it takes the next to tell how long it lasts.
        self._held: tuple[Pixels, float] | None = None
        self._interval, self._pixel_aspect = _UNTIMED_INTERVAL, 1.0

    def write(self, pixels: Pixels, time: float | None = None, pixel_aspect: float = 1) -> None:
        """Add a frame. Without a time in seconds, frames follow at 25 a second."""
        if self._held:
            last = self._held[1]
            time = last + _UNTIMED_INTERVAL if time is None else time
            self._interval = time - last if time > last else self._interval
            self._encode_held()
        self._held, self._pixel_aspect = (pixels, time or 0.0), pixel_aspect

    def amend(self, pixels: Pixels) -> None:
        """Show these pixels in place of the last frame's."""
        self._held = self._held and (pixels, self._held[1])

    def close(self) -> None:
        try:
            self._encode_held()
        finally:
            encoder, self._encoder = self._encoder, None
            if encoder:
                encoder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _encode_held(self) -> None:
        from passerby.media.encoding import Encoder  # PyAV is slow to import, and photos do without it

        if self._held:
            (pixels, time), self._held = self._held, None
            if self._encoder is None:
                self._encoder = Encoder(
                    self._path, pixels.shape[:2], self._pixel_aspect, self._interval, self._threads
                )
            self._encoder.encode(pixels, time, self._interval)
