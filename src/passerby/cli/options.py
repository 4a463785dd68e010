"""Options that several commands share. Typer takes each default from the command's own signature."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from passerby.errors import UsageError

MODEL_SUFFIX = ".safetensors"


def check_heights(low: float | None, high: float | None) -> None:
    """Before any work, and in the flags' own names."""
    if low and high and low > high:
        raise UsageError(f"--min-height {low:g} is above --max-height {high:g}. Swap them.")


def check_folder(out_dir: Path | None, scheduler: str | None) -> None:
    if scheduler is not None and (out_dir is None or not scheduler.strip()):
        raise UsageError("--scheduler needs an address, and an --out-dir on storage that the workers share.")
    if out_dir and any(place.is_file() for place in (out_dir, *out_dir.parents)):
        raise UsageError(f"{out_dir}: --out-dir needs a folder, and a file is in the way.")


def check_blur(blur: bool, draw: Path | None) -> None:
    if blur and not draw:
        raise UsageError("--blur hides people in what is drawn, so it needs --draw.")


def _turn(degrees: int) -> int:
    if degrees not in (0, 90, 180, 270):
        raise typer.BadParameter(f"The rotation is 90, 180 or 270 degrees clockwise, not {degrees}.")
    return degrees


def _height(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("a height is a number of pixels above 0.")
    return value


def _rate(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("a rate is a number of frames a second above 0.")
    return value


def check_confidence(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter("a confidence is a number from 0 to 1.")
    return value


def _model_path(path: Path) -> Path:
    if path.suffix.lower() != MODEL_SUFFIX:  # which also keeps a slip from replacing a photo or a label file
        raise UsageError(f"{path}: --out must end in {MODEL_SUFFIX}.")
    return path


ModelOut = Annotated[
    Path,
    typer.Option(
        "--out", metavar="FILE", callback=_model_path, help=f"The model to write, ending in {MODEL_SUFFIX}."
    ),
]
Model = Annotated[
    str,
    typer.Option(
        "--model", metavar="NAME|FILE", help="A bundled model's name, a model file, or an .onnx file."
    ),
]
MinHeight = Annotated[
    float | None,
    typer.Option(
        "--min-height",
        metavar="PX",
        callback=_height,
        help="The shortest person to look for. Larger is much faster. "
        "[default: 50, or in a photo 1/20 of its height if that is more]",
    ),
]
MaxHeight = Annotated[
    float | None,
    typer.Option(
        "--max-height",
        metavar="PX",
        callback=_height,
        help="The tallest person to look for. [default: the image's height]",
    ),
]
Threshold = Annotated[
    float,
    typer.Option(
        "--threshold", metavar="P", callback=check_confidence, help="The least confidence, from 0 to 1."
    ),
]
Threads = Annotated[
    int | None,
    typer.Option("--threads", metavar="N", min=1, help="Threads to work on, by default one a core."),
]
PersonClass = Annotated[
    list[str] | None,
    typer.Option("--class", metavar="NAME", help="A class that means a person. Repeat it for several."),
]
ModelClass = Annotated[
    list[str] | None,
    typer.Option(
        "--class",
        metavar="NAME|N",
        help="The class of an .onnx model that means a person. Repeat it for several.",
    ),
]
Motion = Annotated[
    Literal["auto", "on", "off", "blobs"],
    typer.Option(
        "--motion",
        help="In video, scan only where people can be. auto scans whole frames while the camera or the light "
        "changes; on never does; off always does; blobs finds only who moves, "
        "and favours boxes that fit them.",
    ),
]
Blur = Annotated[bool, typer.Option("--blur", help="Hide the people in the pictures that are saved.")]
Track = Annotated[bool, typer.Option("--track", help="In video, follow people and give them ids.")]
Fps = Annotated[
    float | None,
    typer.Option("--fps", metavar="N", callback=_rate, help="In video, work on at most N frames a second."),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster. It needs --out-dir."),
]
Rotate = Annotated[
    int,
    typer.Option(
        "--rotate",
        metavar="90|180|270",
        callback=_turn,
        show_default=False,
        help="Turn the frames clockwise, to make them upright.",
    ),
]
SourceFps = Annotated[
    float | None,
    typer.Option(
        "--source-fps",
        metavar="N",
        callback=_rate,
        help="The true frame rate, where a video states a wrong one.",
    ),
]
