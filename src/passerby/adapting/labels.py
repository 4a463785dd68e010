"""Boxes that a person or another detector drew, paired with the frames that they are of."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

import numpy as np

from passerby.adapting.stills import EvenSample, Still, frames_of
from passerby.arrays import Boxes
from passerby.boxes import as_boxes, widened
from passerby.errors import InputError
from passerby.labels import load_dataset, read_pixels
from passerby.labels.mot import read_mot_boxes
from passerby.labels.notes import some
from passerby.labels.results import Result, read_results
from passerby.labels.spreadsheet import refuse_workbook
from passerby.media.images import IMAGE_SUFFIXES, read_image
from passerby.media.sources import Source
from passerby.text.reading import path_parts, read_text

SURE = 0.5
"""Another detector's weaker boxes are neither people nor background."""

_GROUND_TRUTH = re.compile(r"(?<![a-z])gt(?![a-z])", re.IGNORECASE)
"""Also "gt (1)" and "door_gt". Read as results, their cars and bicycles would be people."""

_Boxes: TypeAlias = tuple[Boxes, Boxes]
"""The people, and the regions to ignore."""


def read_labels(
    path: Path, sources: Sequence[Source], shape: tuple[int, int], notes: list[str]
) -> list[Still]:
    """An even share of the labelled frames: of the footage, or of the same camera's labelled photos."""
    kept: EvenSample[Still] = EvenSample(shape)
    for still in _stills(path, sources, notes):
        if len(still.people):
            low, high = still.people[:, :2], still.people[:, 2:]
            if (
                not (((low + high) / 2 <= shape[::-1]) & (high > 0) & (high - low >= 2)).all(axis=1).mean()
                > 0.9
            ):
                raise InputError(
                    f"{path}: the boxes of {still.where} do not fit its {shape[1]}x{shape[0]} pixels. "
                    "Give them in pixels of this footage."
                )
            kept.add(still.pixels, still.where, still)
    if not kept.items:
        raise InputError(f"{path}: has no person in any frame of {some([s.name for s in sources])}.")
    return [still for _, still in kept.items]


def _stills(path: Path, sources: Sequence[Source], notes: list[str]) -> Iterator[Still]:
    suffix = path.suffix.lower() if path.is_file() else None
    refuse_workbook(path)
    if suffix == ".txt" and _GROUND_TRUTH.search(path.stem):
        yield from _of_footage(path, {"": read_mot_boxes(path)}, sources, notes)
    elif suffix in (".jsonl", ".csv", ".txt") or (suffix == ".json" and _is_list(path)):
        sequences: defaultdict[str, dict[int, _Boxes]] = defaultdict(dict)
        for result in read_results(path):
            # COCO results that name no file can only number the frames, which COCO does from 1.
            by_id = not result.source and result.image_id is not None
            sequences[result.source][(result.image_id or 0) - 1 if by_id else result.frame] = _split(result)
        yield from _of_footage(path, sequences, sources, notes)
    else:
        dataset = load_dataset(path)
        notes += dataset.notes
        for sample, pixels in zip(dataset.samples, read_pixels(dataset.samples), strict=True):
            where = f"{sample.source} frame {sample.frame}" if sample.sequence else sample.source
            yield Still(pixels, where, sample.people, sample.ignore)


def _is_list(path: Path) -> bool:
    return read_text(path, limit=4096).lstrip().startswith("[")


def _split(result: Result) -> _Boxes:
    sure = (result.people.confidence >= SURE) | (result.people.confidence == -1)  # MOT's "not stated"
    return result.people.xyxy[sure], result.people.xyxy[~sure]


def _of_footage(
    path: Path, sequences: Mapping[str, Mapping[int, _Boxes]], sources: Sequence[Source], notes: list[str]
) -> Iterator[Still]:
    for name, frames in sequences.items():
        own = [source for source in sources if source.name == name]
        own = own or [source for source in sources if (source.path.name,) == tuple(path_parts(name)[-1:])]
        photos = [
            p for p in (Path(name), path.parent / name) if p.suffix.lower() in IMAGE_SUFFIXES and p.is_file()
        ]
        if photos:
            yield Still(read_image(photos[0]), name, *frames.get(0, (as_boxes(), as_boxes())))
        elif len(own) == 1 or len(sources) == len(sequences) == 1:
            yield from _labelled_frames((own or sources)[0], frames)
        elif not name:
            raise InputError(f"{path}: does not say which video it is of. Adapt with that video alone.")
        else:
            notes.append(f"{path}: the boxes of {name} were left out, as it is none of the inputs.")


def _labelled_frames(source: Source, labels: Mapping[int, _Boxes]) -> Iterator[Still]:
    last = np.max([-1, *labels])
    with closing(frames_of(source, [])) as frames:
        for frame in frames:
            if frame.index in labels:
                people, others = (widened(boxes, frame.stretch) for boxes in labels[frame.index])
                yield Still(frame.squared().pixels, f"{source.path.name} frame {frame.index}", people, others)
            if frame.index >= last:
                break
