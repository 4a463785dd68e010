"""Building the kinds of video that people have."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image


def make_video(
    path,
    frames,
    *,
    codec="libx264",
    times=None,
    rotation=0,
    mirror=False,
    sound=0,
    pixel_aspect=1,
    **container,
):
    """Ten frames a second unless `times` are given; `sound` is the seconds of silence to go with them."""
    with av.open(str(path.absolute()), "w", **container) as output:
        stream = output.add_stream(codec, 10, options={"preset": "veryfast"} if codec == "libx264" else {})
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = {"ffv1": "bgr0", "utvideo": "gbrp"}.get(codec, "yuv420p")
        unit = stream.codec_context.time_base = Fraction(1, 10 if times is None else 1000)
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        if sound:
            audio = output.add_stream("aac", 8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            output.mux([*audio.encode(silence), *audio.encode(None)])
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            frame.pts, frame.time_base = (index if times is None else round(times[index] / unit)), unit
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def make_sequence(folder, frames, rate=None):
    """A MOT sequence folder."""
    (folder / "img1").mkdir(parents=True)
    for number, pixels in enumerate(frames, start=1):
        Image.fromarray(pixels).save(folder / "img1" / f"{number:06}.bmp")
    if rate:
        (folder / "seqinfo.ini").write_text(f"[Sequence]\nimDir=img1\nframeRate={rate}\n")
    return folder


def cut_short(path, share=0.71):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    return path


def difference(first, second):
    """The mean absolute difference of two pictures of one shape."""
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()
