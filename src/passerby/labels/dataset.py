"""Labelled images, whatever format the labels came in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from passerby.arrays import Boxes, Pixels
from passerby.boxes import as_boxes
from passerby.errors import InputError
from passerby.media.images import read_image
from passerby.media.video import read_video

Split: TypeAlias = Literal["train", "test"]


@dataclass(frozen=True, eq=False)
class Sample:
    """One labelled photo, or one labelled frame of a sequence."""

    path: Path
    """The image file, or the video file that holds the frame."""
    source: str
    """The name that results give it: the photo's or sequence's path from the data set's folder."""
    frame: int = 0
    people: Boxes = field(default_factory=as_boxes)
    ignore: Boxes = field(default_factory=as_boxes)
    """Regions that hold neither a person to find nor background to learn from."""
    is_crop: bool = False
    """A cut-out of one person, which has no background worth scanning."""
    sequence: Path | None = None
    """The video file or the folder of frames that it belongs to; None for a photo."""
    image_id: int | None = None
    """Its number in a COCO label file."""

    @property
    def in_video(self) -> bool:
        return self.path == self.sequence


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    samples: Sequence[Sample]
    notes: Sequence[str] = ()
    """One line for each kind of thing that was passed over, with its count and examples."""
    person_ids: Sequence[str] = ()
    """The numbers that the label files give to the classes that mean a person."""


def read_pixels(samples: Sequence[Sample]) -> Iterator[Pixels]:
    """Each sample's pixels in turn. A run of rising frames of one video is decoded in one pass."""
    for run in _runs(samples):
        if not run[0].in_video:
            yield read_image(run[0].path)
            continue
        frames = read_video(run[0].path)
        for sample in run:
            frame = next((frame for frame in frames if frame.index == sample.frame), None)
            if frame is None:
                raise InputError(
                    f"{sample.path}: the video ends before labelled frame {sample.frame + 1}. "
                    "Replace it with a whole copy."
                )
            yield frame.pixels


def _runs(samples: Sequence[Sample]) -> list[list[Sample]]:
    runs: list[list[Sample]] = []
    for sample in samples:
        if (
            runs
            and sample.in_video
            and sample.path == runs[-1][-1].path
            and sample.frame > runs[-1][-1].frame
        ):
            runs[-1].append(sample)
        else:
            runs.append([sample])
    return runs
