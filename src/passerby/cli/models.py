"""passerby models"""

from typing import Annotated

import typer

from passerby.cli.console import counted


def models(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME|FILE]...", help="By default, all bundled models.")
    ] = None,
    recipe: Annotated[bool, typer.Option("--recipe", help="Print every setting of the recipe too.")] = False,
) -> None:
    """Show how models were made and how they did on held-out images."""
    from passerby.detection.bundled import MODELS
    from passerby.detection.sliding_window.model_file import FORMAT_VERSION, load

    for name in names or MODELS.names():
        detector = load(name)
        card = detector.card
        print(f"{name}: {detector.recipe.description}")
        print(f"  file      format {FORMAT_VERSION}, {MODELS.find(name).stat().st_size / 1e6:.2f} MB")
        for stage in detector.recipe.stages:
            print(f"  stage     {stage}")
        for data in card.data:
            print(f"  data      {data.name}: {counted(data.images, 'image')}, {data.people:,} people")
        print(f"  seed      {card.seed}")
        print(f"  held out  {card.held_out or 'nobody'}{', before adapting' if detector.site else ''}")
        if detector.site:
            print(f"  adapted   {detector.site}")
        if recipe:
            print(detector.recipe.model_dump_json(indent=2))
