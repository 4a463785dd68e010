"""passerby models"""

from typing import TYPE_CHECKING, Annotated

import typer

from passerby.cli.console import counted
from passerby.cli.options import ModelClass

if TYPE_CHECKING:
    from passerby.detection.onnx.detector import OnnxDetector


def models(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME|FILE]...", help="By default, all bundled models.")
    ] = None,
    recipe: Annotated[bool, typer.Option("--recipe", help="Print every setting of the recipe too.")] = False,
    classes: ModelClass = None,
) -> None:
    """Show how models were made and how they did on held-out images."""
    from passerby.detection.adaptable import AdaptedDetector
    from passerby.detection.bundled import MODELS
    from passerby.detection.convnet.recipe import NetworkRecipe
    from passerby.detection.model_file import format_of
    from passerby.detection.models import load, own_model
    from passerby.detection.onnx.detector import OnnxDetector

    for name in names or MODELS.names():
        loaded = load(name, classes or ())
        if isinstance(loaded, OnnxDetector):
            _show_onnx(name, loaded)
            continue
        if isinstance(loaded, AdaptedDetector) and isinstance(loaded.base, OnnxDetector):
            _show_onnx(name, loaded.base)
            print(f"  adapted   {loaded.site}")
            continue
        detector = own_model(loaded, "shown")
        card = detector.card
        print(f"{name}: {detector.description}")
        print(f"  file      format {format_of(detector)}, {MODELS.find(name).stat().st_size / 1e6:.2f} MB")
        if isinstance(detector.recipe, NetworkRecipe):
            print(f"  network   {detector.recipe.network}")
        else:
            for stage in detector.recipe.stages:
                print(f"  stage     {stage}")
        for data in card.data:
            print(f"  data      {data.name}: {counted(data.images, 'image')}, {data.people:,} people")
        print(f"  seed      {card.seed}")
        print(f"  held out  {card.held_out or 'nobody'}{', before adapting' if detector.site else ''}")
        if detector.site:
            print(f"  adapted   {detector.site}")
        if detector.site and (teaching := detector.site.teaching):
            print(f"  taught    on {teaching.frames:,} model-labelled frames; {teaching}")
        if recipe:
            print(detector.recipe.model_dump_json(indent=2))


def _show_onnx(name: str, detector: "OnnxDetector") -> None:
    height, width = detector.planner.most
    size = (
        "resized to each image" if detector.planner.least != (height, width) else f"fixed at {width}x{height}"
    )
    print(f"{name}: {detector.layout.family}")
    print(f"  file      ONNX, {len(detector.network.session.content) / 1e6:.2f} MB")
    print(f"  input     {size}")
    print(f"  person    class {', '.join(map(str, detector.people))}")
