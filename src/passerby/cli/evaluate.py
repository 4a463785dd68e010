"""`passerby evaluate`: score models and saved detections against labels."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import passerby
from passerby.cli.console import counted, progress, say
from passerby.cli.options import (
    MaxHeight,
    MinHeight,
    Motion,
    PersonClass,
    Threads,
    Threshold,
    Track,
    check_heights,
)
from passerby.errors import InputError, UsageError

if TYPE_CHECKING:
    from passerby.boxes import Detections
    from passerby.evaluation import Curve, Protocol
    from passerby.labels import Dataset
    from passerby.video.settings import Settings

_LIKELY_CUT = 0.25
"""A detector's whole list of candidates reaches well below this confidence."""


def evaluate(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A labelled data set's folder or label file.")],
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="NAME|FILE",
            help="A model to run. Repeat it to compare.",
            show_default="default, unless --detections is given",
        ),
    ] = None,
    saved: Annotated[
        list[Path] | None,
        typer.Option("--detections", metavar="FILE", help="Saved results to score. Repeat it to compare."),
    ] = None,
    json_output: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the miss-rate curves as PNG, SVG or PDF.")
    ] = None,
    mistakes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the worst misses and false alarms as a PNG sheet."),
    ] = None,
    person_class: PersonClass = None,
    model_class: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|N",
            help="The class of the .onnx models that means a person.",
            show_default="the one called person, or else --class",
        ),
    ] = None,
    plain_iou: Annotated[
        bool, typer.Option("--plain-iou", help="Match boxes as they are, whatever their width and height.")
    ] = False,
    min_height: MinHeight = None,
    max_height: MaxHeight = None,
    threshold: Threshold = 0.5,
    motion: Motion = "auto",
    track: Track = False,
    threads: Threads = None,
) -> None:
    """Score models or saved detections against labels, side by side."""
    from rich.console import Console

    from passerby.batch.outputs import check_outputs
    from passerby.evaluation.matching import PEDESTRIAN, PLAIN_IOU
    from passerby.evaluation.metrics import curve
    from passerby.evaluation.mistakes import save_contact_sheet
    from passerby.evaluation.plot import check_plot_path, plot_curves
    from passerby.evaluation.report import as_json, as_table
    from passerby.labels import load_dataset
    from passerby.video.settings import Settings

    saved = saved or []
    models = models or ([] if saved else ["default"])
    protocol = PLAIN_IOU if plain_iou else PEDESTRIAN
    check_heights(min_height, max_height)
    if plot:
        check_plot_path(plot)
    if mistakes and mistakes.suffix.lower() != ".png":
        raise UsageError(f"{mistakes}: the contact sheet is saved as .png.")
    pictures = [path for path in (plot, mistakes) if path]

    # Whatever can fail does so before the first model runs.
    dataset = load_dataset(data, person_class or (), split="test")
    for note in dataset.notes:
        say(f"{dataset.name}: {note}")
    check_outputs(pictures, [*saved, *map(Path, models), *{sample.path for sample in dataset.samples}])
    for picture in pictures:
        _protect_data(picture, data)
    _describe(dataset, protocol)
    read = {str(path): _read(path, dataset, threshold) for path in dict.fromkeys(saved)}
    detectors = {name: _load(name, model_class or [], person_class or []) for name in dict.fromkeys(models)}

    settings = Settings(min_height, max_height, threshold, threads, motion, track)
    found = {name: _run(name, each, dataset, settings) for name, each in detectors.items()}
    curves: dict[str, Curve] = {
        name: curve(dataset.samples, detections, protocol) for name, detections in (found | read).items()
    }
    short_names = {Path(name).name: each for name, each in curves.items()}
    shown = short_names if len(short_names) == len(curves) else curves
    if json_output:
        print(json.dumps(as_json(dataset.name, curves, threshold, protocol), indent=2))
    else:
        console = Console(highlight=False)
        if not console.is_terminal:
            console.width = 80 + max(map(len, shown))  # one line a detector, for grep and logs
        console.print(as_table(shown, threshold))
    if plot:
        plot_curves(shown, plot, dataset.name)
        say(f"The plot is in {plot}.")
    if mistakes:
        save_contact_sheet(mistakes, dataset.samples, found | read, threshold, protocol)
        say(f"The mistakes are in {mistakes}.")


def _load(name: str, classes: list[str], label_classes: list[str]) -> "passerby.Detector":
    """A model that was trained on these labels has their classes."""
    from passerby.detection.models import is_onnx
    from passerby.detection.onnx.classes import NoPersonClassError

    try:
        return passerby.load(name, classes if is_onnx(name) else ())
    except NoPersonClassError as error:
        if not label_classes:
            raise UsageError(str(error).replace("--class", "--model-class")) from None
        return passerby.load(name, label_classes)


def _protect_data(picture: Path, data: Path) -> None:
    """The photos of other splits, and those without labels, are the user's data too."""
    from passerby.evaluation.plot import is_plot

    folder = data if data.is_dir() else data.parent
    if picture.exists() and picture.resolve().is_relative_to(folder.resolve()) and not is_plot(picture):
        raise UsageError(f"{picture}: this would overwrite an input. Choose another name.")


def _describe(dataset: "Dataset", protocol: "Protocol") -> None:
    """Say what will be scored; raise if that is nobody."""
    from passerby.boxes import Detections
    from passerby.evaluation import curve

    counts = curve(dataset.samples, [Detections()] * len(dataset.samples), protocol)
    short = sum(len(sample.people) for sample in dataset.samples) - counts.people
    too_short = f"{short:,} under {protocol.min_person_height:g} px tall"
    if not counts.people:
        advice = f"it has only {too_short}. Use --plain-iou to count them." if short else "check --class."
        raise InputError(f"{dataset.name}: has no labelled people to find; {advice}")
    say(
        f"{dataset.name}: {counted(counts.people, 'person', 'people')} in {counted(counts.frames, 'frame')}; "
        f"the protocol ignored {counted(counts.ignored_labels, 'label')}{f' ({too_short})' if short else ''}."
    )


def _read(path: Path, dataset: "Dataset", threshold: float) -> list["Detections"]:
    from passerby.evaluation.pairing import pair_results
    from passerby.labels.results import read_results

    detections, notes = pair_results(dataset.samples, read_results(path, dataset.person_ids), path)
    scores = [float(score) for people in detections for score in people.confidence]
    if not scores:
        notes.append("It holds no detections for these images.")
    elif min(scores) < 0 or max(scores) > 1:
        notes.append(f"Its scores are not confidences from 0 to 1; threshold {threshold:g} applies as it is.")
    elif min(scores) >= _LIKELY_CUT:
        notes.append(
            f"Its confidences end at {min(scores):.2f}. If a threshold cut them, LAMR and AP are "
            "worse than the detector's own: save with --threshold 0."
        )
    for note in notes:
        say(f"{path}: {note}")
    return detections


def _run(
    name: str, detector: "passerby.Detector", dataset: "Dataset", settings: "Settings"
) -> list["Detections"]:
    from passerby.evaluation.running import detect_samples

    with progress() as bar:
        found = detect_samples(detector, dataset.samples, settings)
        return list(bar.track(found, len(dataset.samples), description=name))
