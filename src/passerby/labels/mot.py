"""MOTChallenge sequences: gt/gt.txt beside a folder of frames or a video."""

import math
from collections import defaultdict
from pathlib import Path

from passerby.arrays import Boxes
from passerby.boxes import as_boxes
from passerby.errors import InputError
from passerby.labels.checks import is_box
from passerby.labels.classes import person_classes
from passerby.labels.dataset import Sample
from passerby.labels.draft import Draft, Entry, Label
from passerby.labels.folder import Folder, is_image
from passerby.labels.mot_rows import read_mot_rows
from passerby.labels.notes import some
from passerby.media.seqinfo import SequenceInfo, frame_indices, read_seqinfo
from passerby.media.video import VIDEO_SUFFIXES, read_video
from passerby.text import limits
from passerby.text.reading import file_named, read_lines

MIN_VISIBILITY = 0.65
"""A pedestrian who shows less than this is an ignore region, as in the Caltech benchmark."""

_PEDESTRIAN = 1
_LOOKALIKES = (2, 7, 8, 12)
"""MOT16's person on a vehicle, static person, distractor and reflection."""
_NON_MOTORISED_VEHICLE = 6
"""A pram or a wheelchair. MOT20 ignores it too, where MOT16 and MOT17 count a box on it as false."""


def read_mot(draft: Draft) -> bool:
    """Fill the draft and return True, if the folder holds one or more MOT sequences."""
    files = [path for path in draft.folder.label_files(".txt") if path.name.lower() == "gt.txt"]
    for path in draft.files_of_split(files):
        _read_sequence(path, draft)
    draft.only_people = bool(files) and not draft.classes
    return bool(files)


def read_mot_boxes(path: Path) -> dict[int, tuple[Boxes, Boxes]]:
    """Each frame's people and ignore regions, from a gt.txt that need not lie beside its frames."""
    draft, boxes = Draft(Folder(path.parent, path), "train"), {}
    labels, people = _read_labels(path, draft), person_classes(draft, ()) | {"person"}
    for frame, own in labels.items():
        usable = [label for label in own if label.name is None or label.name in people]
        for label in usable:
            if label.name is None or not is_box(label.box):
                # Left out, the person would be learnt as background.
                fault = "a class that labels.txt lacks" if label.name is None else "no box of four numbers"
                raise InputError(f"{path.parent / label.origin}: has {fault}. Repair the row.")
        wanted, ignored = (
            [label.box for label in usable if label.ignore == ignore] for ignore in (False, True)
        )
        boxes[frame] = as_boxes(wanted), as_boxes(ignored)
    return boxes


def _read_sequence(path: Path, draft: Draft) -> None:
    home = path.parent.parent if path.parent.name.lower() == "gt" else path.parent
    labels = _read_labels(path, draft)
    frames, size = _frames(home, draft)
    if draft.split == "train" and labels:
        # A clip that was labelled only in part looks the same as one whose ends are empty.
        first, last = min(labels), max(labels)
        for sample in frames:
            if not first <= sample.frame <= last:
                draft.notes.count(
                    "Frames skipped, before the first label or after the last",
                    f"{sample.source} frame {sample.frame + 1}",
                )
        frames = [sample for sample in frames if first <= sample.frame <= last]
    draft.entries += [Entry(sample, labels.pop(sample.frame, []), known_size=size) for sample in frames]
    draft.missing += [f"frame {frame + 1} of {draft.folder.name(path)}" for frame in sorted(labels)]


def _read_labels(path: Path, draft: Draft) -> dict[int, list[Label]]:
    """The labels of each frame, both counted from 0 where the file counts from 1."""
    # CVAT numbers its classes in its own way, and lists them here.
    names_file = file_named(path.parent, "labels.txt")
    names = [line for _, line in read_lines(names_file, limits.SETTINGS_BYTES)] if names_file else []
    classes = {str(index): name for index, name in enumerate(names, start=1)}
    draft.classes.update(classes)
    labels: dict[int, list[Label]] = defaultdict(list)
    file_name = draft.folder.name(path)
    is_older = any(part.lower().startswith(("mot16", "mot17")) for part in path.absolute().parts[-3:])
    lookalikes = _LOOKALIKES if is_older else (*_LOOKALIKES, _NON_MOTORISED_VEHICLE)
    for line_number, frame, fields in read_mot_rows(path):
        left, top, width, height, considered = [*fields, *[math.nan] * 6][2:7]
        # Ten columns are MOT15's, whose last three are a position on the ground.
        kind, visibility = fields[7:] if len(fields) == 9 else (-1, -1)
        name: str | None = "person"
        ignore = considered == 0 or 0 <= visibility < MIN_VISIBILITY
        if classes and kind > 0:
            name = classes.get(f"{kind:g}")
        elif kind in lookalikes:
            ignore = True
        elif kind > _PEDESTRIAN:
            labels.setdefault(frame, [])
            continue
        box = (left - 1, top - 1, left - 1 + width, top - 1 + height)
        labels[frame].append(Label(name, box, f"{file_name} line {line_number}", ignore))
    for frame, own in labels.items():
        limits.check_labels(path, len(own), f"frame {frame + 1}")
    return labels


def _frames(home: Path, draft: Draft) -> tuple[list[Sample], tuple[int, int] | None]:
    """A sample for every frame, and the frames' size if they are in a video."""
    info = read_seqinfo(home) or SequenceInfo()
    folder = home / info.frame_folder
    images = [path for path in draft.folder.files if path.parent == folder and is_image(path)]
    if images:
        source, numbered = draft.folder.name(folder), zip(frame_indices(images, info), images, strict=True)
        return [Sample(path, source, index, sequence=folder) for index, path in numbered], None
    videos = [
        path for path in draft.folder.files if path.parent == home and path.suffix.lower() in VIDEO_SUFFIXES
    ]
    videos = [path for path in videos if path.stem in ("video", home.name)] or videos
    if len(videos) != 1:
        found = some([path.name for path in videos]) or "neither"
        raise InputError(
            f"{home}: MOT labels need a folder {folder.name} or one video beside them; found {found}."
        )
    count, size = _measure(videos[0])
    source = draft.folder.name(videos[0])
    return [Sample(videos[0], source, index, sequence=videos[0]) for index in range(count)], size


def _measure(video: Path) -> tuple[int, tuple[int, int]]:
    """The number of frames and their size. Headers misstate the number, so the video is decoded."""
    count, size = 0, (0, 0)
    for frame in read_video(video):
        count, size = count + 1, (frame.pixels.shape[1], frame.pixels.shape[0])
    return count, size
