from itertools import islice
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and reference detections beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the labelled data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def clip_frames():
    """Every fifth frame of the sample clip, read-only."""
    from passerby.media.video import read_video
    from passerby.sample import CLIP

    frames = [frame.pixels for frame in islice(read_video(CLIP), 0, None, 5)]
    for pixels in frames:
        pixels.flags.writeable = False
    return frames


@pytest.fixture(scope="session")
def street(clip_frames):
    """One real frame with several people in it."""
    return clip_frames[0]
