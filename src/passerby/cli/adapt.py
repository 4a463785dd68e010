"""passerby adapt"""

import time
from pathlib import Path
from typing import Annotated

import typer

import passerby
from passerby.cli.console import say, steps
from passerby.cli.options import (
    MaxHeight,
    MinHeight,
    Model,
    ModelClass,
    ModelOut,
    Rotate,
    SourceFps,
    Threads,
    check_heights,
)
from passerby.errors import UsageError


def adapt(
    videos: Annotated[
        list[str], typer.Argument(metavar="VIDEO...", help="One fixed camera's footage: files or folders.")
    ],
    out: ModelOut,
    model: Model = "default",
    teacher: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="A heavier detector, such as an .onnx file, that labels the footage. "
            "Without one, the model teaches itself.",
        ),
    ] = None,
    classes: ModelClass = None,
    frames: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            help="How many frames to label. With 0, the network is not fine-tuned. "
            "[default: 100 to 600, by their size]",
        ),
    ] = None,
    empty: Annotated[
        list[str] | None,
        typer.Option(metavar="VIDEO|IMAGE", help="The same view with nobody in it. Repeat it for several."),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="People's boxes in this footage, from a person or another detector."
        ),
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The contact sheet to write. [default: --out, as .sheet.png]"),
    ] = None,
    min_height: MinHeight = None,
    max_height: MaxHeight = None,
    rotate: Rotate = 0,
    source_fps: SourceFps = None,
    threads: Threads = None,
) -> None:
    """Make a model for one fixed camera, without labels."""
    from passerby.adapting.adapter import adapt as adapt_detector
    from passerby.adapting.adapter import recordings
    from passerby.adapting.contact_sheet import save_contact_sheet
    from passerby.batch.outputs import check_outputs
    from passerby.detection.bundled import MODELS

    check_heights(min_height, max_height)
    sheet = sheet or out.with_suffix(".sheet.png")
    if sheet.suffix.lower() != ".png":
        raise UsageError(f"{sheet}: the contact sheet is saved as .png.")
    sources, empties = (
        [each.corrected(rotate, source_fps) for each in recordings(given)] for given in (videos, empty or ())
    )
    read = [
        *map(MODELS.find, filter(None, [model, teacher])),
        *filter(None, [labels]),
        *(f for each in sources + empties for f in each.files()),
    ]
    check_outputs([out, sheet], read)
    started = time.monotonic()
    base = passerby.load(model, () if teacher else classes or ())
    tutor = passerby.load(teacher, classes or ()) if teacher else None
    with steps() as report:
        adaptation = adapt_detector(
            base,
            sources,
            teacher=tutor,
            frames=frames,
            empty=empties,
            labels=labels,
            min_height=min_height,
            max_height=max_height,
            threads=threads,
            report=report,
        )
    passerby.save(adaptation.detector, out)
    save_contact_sheet(sheet, adaptation)
    for note in adaptation.summary():
        say(note)
    if held := adaptation.held_back:
        say(
            "These still figures may be people, so they were held back and will be reported. "
            "To be rid of one that is not, give --empty a picture of it with nobody in view."
        )
        for box, confidence in zip(held.xyxy, held.confidence, strict=True):
            say(f"  {','.join(f'{edge:.0f}' for edge in box)} with confidence {confidence:.2f}")
    say(f"Wrote {out} after {time.monotonic() - started:.0f} s: {adaptation.detector.site}.")
    say(f"See what it learned from in {sheet}.")
