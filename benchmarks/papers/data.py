"""Finding the papers' data sets in a folder, in the layouts in which their authors publish them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passerby.boxes import from_centres, from_xywh
from passerby.labels import Dataset, Sample, load_dataset
from passerby.text.documents import read_xml

_PETS = "from http://www.cvg.reading.ac.uk/PETS2009/a.html, and {} from http://www.milanton.de/data/"
_INRIA = "INRIAPerson.tar, from ftp://ftp.inrialpes.fr/pub/lear/douze/data/"


class Published(NamedTuple):
    download: str
    pattern: str
    """Finds it below the data folder."""
    read: Callable[[Path, Path], Sequence[Sample]]
    """From the data folder and what the pattern found."""


def _inria(_: Path, split: Path) -> Sequence[Sample]:
    """As in the usual protocol, only the photos with people are tested on."""
    samples = load_dataset(split).samples
    return [own for own in samples if len(own.people)] if split.name == "Test" else samples


def _usc(_: Path, folder: Path) -> Sequence[Sample]:
    samples = []
    for path in sorted(folder.rglob("*.gt.xml")):
        boxes = [
            [own.get(key) for key in ("x", "y", "width", "height")] for own in read_xml(path).iter("rect")
        ]
        image = folder / path.name.replace(".gt.xml", ".bmp")
        samples.append(Sample(image, image.name, 0, from_xywh(boxes)))
    return samples


def _pets(labels: str) -> Callable[[Path, Path], Sequence[Sample]]:
    def read(data: Path, view: Path) -> Sequence[Sample]:
        samples = []
        for frame in read_xml(path).iter("frame") if (path := next(data.rglob(labels), None)) else ():
            rows = [[box.get(key) for key in ("xc", "yc", "w", "h")] for box in frame.iter("box")]
            table, number = np.array(rows, float).reshape(-1, 4), int(frame.attrib["number"])
            people = from_centres(table[:, :2] - 1, table[:, 2:])  # they count pixels from 1
            samples.append(Sample(view / f"frame_{number:04}.jpg", view.name, number, people, sequence=view))
        return samples

    return read


SETS = {
    "inria-train": Published(_INRIA, "INRIAPerson/Train", _inria),
    "inria-test": Published(_INRIA, "INRIAPerson/Test", _inria),
    "usc-a": Published(
        "USC pedestrian set A, from http://iris.usc.edu/Vision-Users/OldUsers/bowu/DatasetWebpage/dataset.html",
        "USCPedestrianSetA",
        _usc,
    ),
    "pets-s2l1": Published(
        "PETS 2009 S2.L1, " + _PETS.format("PETS2009-S2L1.xml"),
        "S2/L1/Time_12-34/View_001",
        _pets("PETS2009-S2L1.xml"),
    ),
    "pets-s3mf1": Published(
        "PETS 2009 S3 Multiple Flow, " + _PETS.format("PETS2009-S3MF1.xml"),
        "S3/*/Time_12-43/View_001",
        _pets("PETS2009-S3MF1.xml"),
    ),
}


def find_sets(data: Path, names: Sequence[str]) -> dict[str, Dataset]:
    """A folder of a set's own name may also hold it, in any format that passerby reads.

    Exits with what to download, if any is missing.
    """
    found, missing = {}, {}
    for name in names:
        own = SETS[name]
        if (data / name).is_dir():
            found[name] = load_dataset(data / name)
        elif (place := next(data.rglob(own.pattern), None)) and (samples := own.read(data, place)):
            found[name] = Dataset(name, samples)
        else:
            missing[own.download] = own.pattern
    if missing:
        lines = "".join(
            f"\n- {download}\n  It is looked for as {place}." for download, place in missing.items()
        )
        raise SystemExit(
            f"Download these, and unpack them anywhere below {data}, or name their folder with --data:{lines}"
        )
    return found
