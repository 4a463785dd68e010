import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def pytest_collection_modifyitems(items):
    """Small files go last, so that the workers finish together."""
    items.sort(
        key=lambda item: item.path.parent.name in ("evaluation", "features", "labels", "manual", "reduction")
    )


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


@pytest.fixture(scope="session")
def detector():
    import passerby

    return passerby.load()


@pytest.fixture(scope="session")
def upright():
    import passerby

    return passerby.load("upright")


@pytest.fixture(scope="session")
def labelled(tmp_path_factory, clip_frames, upright):
    """A small COCO data set: frames of the clip, model-labelled by `upright`."""
    folder = tmp_path_factory.mktemp("labelled")
    images, annotations = [], []
    for number, pixels in enumerate(clip_frames):
        Image.fromarray(pixels).save(folder / f"{number}.jpg", quality=95)
        images.append({"id": number, "file_name": f"{number}.jpg"})
        people = upright.detect(pixels, min_height=60, threshold=0.2)
        annotations += [{"image_id": number, "category_id": 1, "bbox": box} for box in people.xywh.tolist()]
    content = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "person"}]}
    (folder / "annotations.json").write_text(json.dumps(content))
    return folder


@pytest.fixture(scope="session")
def planes(street):
    """A 192x160 piece of the frame, as features take it."""
    return np.ascontiguousarray(street[140:300, 430:622].transpose(2, 0, 1))
