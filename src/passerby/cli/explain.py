"""The `explain` command."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import passerby
from passerby.cli.console import say
from passerby.cli.options import MaxHeight, MinHeight, Model, ModelClass, Threshold, check_heights
from passerby.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image


def explain(
    image: Annotated[
        Path | None,
        typer.Argument(metavar="[IMAGE]", help="A photo. Without one, draw what the model looks for."),
    ] = None,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Save the picture as .png, or the figures as .json. Repeat for both."
        ),
    ] = None,
    box: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X1,Y1,X2,Y2",
            help="Explain this box, found or missed. Repeat it for several. [default: every detection]",
        ),
    ] = None,
    model: Model = "default",
    classes: ModelClass = None,
    min_height: MinHeight = None,
    max_height: MaxHeight = None,
    threshold: Threshold = 0.5,
) -> None:
    """Show why a box is taken for a person, or why it is not."""
    from passerby.batch.outputs import check_outputs
    from passerby.detection import explanation
    from passerby.detection.evidence.picture import draw_explanations
    from passerby.media.images import read_image

    check_heights(min_height, max_height)
    if image is None:
        if box:
            raise UsageError("--box needs an image. Name the photo that the box is in.")
        _show_model(model, classes or [], out or [Path(f"{Path(model).stem}-looks-for.png")])
        return
    boxes, outputs = [_parse_box(text) for text in box] if box else None, out or []
    _check_suffixes(outputs, "an explanation", ".png", ".json")
    check_outputs(outputs, [image, Path(model)])
    detector, pixels = passerby.load(model, classes or ()), read_image(image)
    explained = explanation.explain(detector, pixels, boxes, min_height, max_height, threshold)
    for path in outputs:
        if path.suffix.lower() == ".png":
            _save_picture(draw_explanations(pixels, explained), path)
        else:
            records = [each.as_dict() for each in explained]
            _save_json({"source": str(image), "model": model, "explanations": records}, path)
    for number, each in enumerate(explained, 1):
        print(f"{number}. {each}")
    if not explained:
        say("Nobody was found. To ask why somebody was missed, give --box X1,Y1,X2,Y2.")


def _show_model(model: str, classes: list[str], outputs: list[Path]) -> None:
    from passerby.batch.outputs import check_outputs
    from passerby.detection.model_picture import draw_model
    from passerby.detection.models import own_model

    _check_suffixes(outputs, "what a model looks for", ".png")
    check_outputs(outputs, [Path(model)])
    picture = draw_model(own_model(passerby.load(model, classes), "drawn without an image"))
    for path in outputs:
        _save_picture(picture, path)
        say(f"What the model looks for is drawn in {path}")


def _parse_box(text: str) -> list[float]:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise UsageError(f"--box {text}: give four numbers of pixels, as X1,Y1,X2,Y2.") from None
    return [left, top, right, bottom]


def _check_suffixes(outputs: list[Path], what: str, *allowed: str) -> None:
    for path in outputs:
        if path.suffix.lower() not in allowed:
            raise UsageError(f"{path}: {what} is saved as {' or '.join(allowed)}.")


def _save_picture(picture: "Image", path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, "PNG")


def _save_json(content: dict[str, Any], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, allow_nan=False) + "\n", encoding="utf-8")
