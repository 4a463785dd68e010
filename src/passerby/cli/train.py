"""passerby train"""

import time
from pathlib import Path
from typing import Annotated

import typer

from passerby.cli.console import counted, say, steps
from passerby.cli.options import ModelOut, Threads


def train(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="Folders of labelled images.")],
    out: ModelOut,
    recipe: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="A bundled recipe's name, or a TOML file.")
    ] = "default",
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same model.")] = 0,
    person_class: Annotated[list[str] | None, typer.Option("--class")] = None,
    threads: Threads = None,
) -> None:
    """Train a detector on labelled images. By default it fine-tunes the bundled network."""
    from passerby.batch.outputs import check_outputs
    from passerby.detection.convnet.recipe import NetworkRecipe
    from passerby.detection.models import save
    from passerby.detection.recipes import read_recipe
    from passerby.labels import load_dataset
    from passerby.training.trainer import check_trainable
    from passerby.training.trainer import train as train_detector

    checkpoint = out.with_suffix(".checkpoint")
    check_outputs([out, checkpoint], [])
    parts = read_recipe(recipe)
    check_trainable(parts)
    datasets = [load_dataset(path, person_class or ()) for path in data]
    for dataset in datasets:
        people = counted(sum(len(sample.people) for sample in dataset.samples), "person", "people")
        say(f"{dataset.name}: {counted(len(dataset.samples), 'image')}, {people}.")
        for note in dataset.notes:
            say(f"  {note}")

    started = time.monotonic()
    with steps() as report:
        detector = train_detector(
            datasets, parts, seed=seed, threads=threads, checkpoint=checkpoint, report=report
        )
    save(detector, out)
    if isinstance(parts, NetworkRecipe):
        checkpoint.unlink(missing_ok=True)
    say(f"Wrote {out} after {time.monotonic() - started:.0f} s.")
    say(f"Held out: {detector.card.held_out or 'nobody'}.")
