"""The contact sheet of what an adapted model learned from."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from passerby.adapting.learning import Adaptation
from passerby.adapting.stills import Example
from passerby.arguments import spread
from passerby.arrays import Pixels
from passerby.boxes import PERSON_ASPECT, as_boxes, iou
from passerby.detection.perspective import Perspective
from passerby.media.contact_sheet import BLUE, COLUMNS, HEADING, RED, YELLOW, blank, save_sheet, section, tile

SHOWN = 2 * COLUMNS
VIEW = 640, 480


def save_contact_sheet(path: Path, adaptation: Adaptation) -> None:
    held, site = adaptation.held_back, adaptation.detector.site
    labels = "given and model-labelled" if site and site.given_boxes else "model-labelled"
    doubts = [
        tile(adaptation.background, box, YELLOW, [",".join(f"{v:.0f}" for v in box), f"{confidence:.2f}"])
        for box, confidence in zip(held.xyxy, held.confidence, strict=True)
    ]
    people, negatives, fixtures = adaptation.people, adaptation.negatives, adaptation.fixtures
    save_sheet(
        path,
        [
            _view(adaptation, site.perspective if site else None),
            section(
                f"Held back: {len(held)} still figures. Any that is not a person belongs in --empty.", doubts
            ),
            *_changes(adaptation),
            _section(f"People, {labels}: {len(people):,}", spread(people, SHOWN), BLUE),
            *[
                _section(
                    f"Background, model-labelled, hardest first: {len(negatives):,}", _apart(negatives), RED
                )
            ]
            * bool(negatives),
            _section(f"Fixtures, declared not to be people: {len(fixtures):,}", _apart(fixtures), RED),
        ],
    )


def _section(title: str, shown: Sequence[Example], colour: str) -> Pixels:
    return section(
        title,
        [tile(each.pixels, each.box, colour, _caption(each)) for each in shown],
    )


def _caption(example: Example) -> list[str]:
    *name, last = re.split(" (?=frame [0-9]+$)", example.where)
    return [*([example.kind] if example.kind else name), last]


def _changes(adaptation: Adaptation) -> list[Pixels]:
    """What fine-tuning did to the held-out footage, whether or not it was kept."""
    if (proof := adaptation.proof) is None:
        return []
    titles = (
        f"Gained on held-out footage: {len(proof.gained):,} people found or false alarms gone",
        f"Lost: {len(proof.lost):,} people now missed or new false alarms",
    )
    return [
        _section(titles[0], spread(proof.gained, SHOWN), BLUE),
        _section(titles[1], spread(proof.lost, SHOWN), RED),
    ]


def _apart(examples: Sequence[Example]) -> list[Example]:
    """The first of each place."""
    chosen: list[Example] = []
    for each in examples:
        if len(chosen) < SHOWN and not (iou(each.box[None], as_boxes([c.box for c in chosen])) > 0.3).any():
            chosen.append(each)
    return chosen


def _view(adaptation: Adaptation, perspective: Perspective | None) -> Pixels:
    """The median frame, with people of the usual height standing about in it."""
    view = Image.fromarray(adaptation.background)
    (width, height), canvas = view.size, ImageDraw.Draw(view)
    line = max(round(1.5 * width / VIEW[0]), 1)
    if perspective:
        y = np.linspace(0.05, 0.98, 12) * height
        x = (0.08 + np.arange(len(y)) * 0.382 % 1 * 0.84) * width
        for left, bottom, usual in zip(x, y, perspective.usual(x, y)[0], strict=True):
            if height / 40 < usual < min(bottom, height * 0.6):
                reach = usual * PERSON_ASPECT / 2
                canvas.rectangle(
                    [left - reach, bottom - usual, left + reach, bottom], outline=BLUE, width=line
                )
    for box in adaptation.held_back.xyxy:
        canvas.rectangle(box.tolist(), outline=YELLOW, width=line)
    view.thumbnail(VIEW)
    heights = "the usual height of a person in blue" if perspective else "no heights learned"
    rows = blank(f"The view: {heights}, and what was held back in yellow", view.height + 8)
    rows.paste(view, (0, HEADING))
    return np.asarray(rows)
