"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer

import passerby
from passerby.cli.console import say
from passerby.cli.detect import run_with_progress, summary_line
from passerby.cli.options import Model, ModelClass, Threads
from passerby.sample import CLIP


def demo(
    draw: Annotated[Path, typer.Option(metavar="PATH", help="Where to save the video.")] = Path(
        "passerby-demo.mp4"
    ),
    model: Model = "default",
    classes: ModelClass = None,
    threads: Threads = None,
) -> None:
    """Box the people in the bundled sample clip."""
    from passerby.batch.outputs import plan_outputs
    from passerby.media.sources import Video
    from passerby.video.settings import Settings

    clip = Video(CLIP, Path("passerby-demo.mp4"))
    drawings = plan_outputs([clip], None, draw, also_read=[Path(model)])
    detector = passerby.load(model, classes or ())
    say("Finding the people in the sample clip (PETS 2009, as distributed by OpenCV).")
    summary = run_with_progress(
        detector, [clip], drawings, Settings(threads=threads, track=True), save=lambda _: None
    )
    say(summary_line(summary))
    if summary.failures:
        raise typer.Exit(1)
    say(f"The annotated video is {drawings[clip].absolute()}")
    say("Now try your own: passerby detect VIDEO --draw boxed.mp4 --out people.csv")
