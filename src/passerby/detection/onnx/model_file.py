"""From an .onnx file to a detector: its family, the sizes that it takes, and its person class."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from passerby.detection.onnx.canvases import Planner
from passerby.detection.onnx.classes import person_classes
from passerby.detection.onnx.detector import OnnxDetector
from passerby.detection.onnx.graph import Graph, read_graph, with_free_size
from passerby.detection.onnx.layouts import Layout, Yolox
from passerby.detection.onnx.network import Network, Outputs
from passerby.detection.onnx.recognition import probe, recognise
from passerby.detection.runtime import GraphError, Session
from passerby.errors import InputError

USUAL_SIDE = 640
"""What a network is taken to be trained at, if its input has no size."""
FAMILIES = "YOLOX, YOLOv5, v8, v10, 11 and 26, DETR and RT-DETR"
_TRIAL_SHAPES = (256, 320), (192, 448)
"""Small and not square, in multiples of every stride."""


def read_onnx(path: Path, classes: Sequence[str] = ()) -> OnnxDetector:
    return from_graph(path, read_graph(path), classes)


def from_graph(path: Path, graph: Graph, classes: Sequence[str]) -> OnnxDetector:
    if (task := graph.metadata.get("task", "detect")) != "detect":
        raise InputError(f"{path}: is a model for {task!r:.30}, not for detection. Export a detection model.")
    try:
        network, layout, shape = _recognised(path, graph)
    except GraphError as error:
        raise InputError(f"{path}: damaged, or ONNX Runtime cannot run it ({error}).") from None
    people = np.array(person_classes(path, layout, graph.names, classes))
    free = _resizable(network, graph, layout, shape)
    least, most = ((side, side) for side in layout.sides) if free else (shape, shape)
    person_height = min(layout.person_height, min(most) / 4)
    planner = Planner(least, most, layout.strides[-1], person_height, max(network.size or (USUAL_SIDE,)))
    return OnnxDetector(path, graph, free or network, layout, planner, people)


def _recognised(path: Path, graph: Graph) -> tuple[Network, Layout, tuple[int, int]]:
    """Also gives a size of input that it is known to take."""
    session = Session(graph.content)
    if (network := Network.of(session)) is None:
        raise _unknown(path, session, {})
    shape = network.size or (USUAL_SIDE, USUAL_SIDE)
    outputs = probe(network, shape)
    if (layout := recognise(network, graph, outputs, shape)) is None:
        raise _unknown(path, session, outputs)
    return network, layout, shape


def _resizable(network: Network, graph: Graph, layout: Layout, shape: tuple[int, int]) -> Network | None:
    """The network for inputs of any size, if it proves to take another.

    Exporters declare sizes free that are not. YOLOX's fixes one, though nothing depends on it.
    """
    if layout.sides[0] == layout.sides[1] or (network.size and not isinstance(layout, Yolox)):
        return None
    other = next(each for each in _TRIAL_SHAPES if each[0] * each[1] != shape[0] * shape[1])
    with suppress(GraphError):
        free = (
            Network.of(Session(with_free_size(graph.content, network.image.name)))
            if network.size
            else network
        )
        if free and recognise(free, graph, probe(free, other), other) == layout:
            return free
    return None


def _unknown(path: Path, session: Session, outputs: Outputs) -> InputError:
    def listed(shapes: dict[str, str]) -> str:
        return ", ".join(f"{name!r:.40} {shape}" for name, shape in list(shapes.items())[:8]) or "nothing"

    inputs = {
        port.name: f"{_shape_text(port.shape)} {port.type.removeprefix('tensor')}" for port in session.inputs
    }
    given = {port.name: _shape_text(port.shape) for port in session.outputs}
    given |= {name: _shape_text(each.shape) for name, each in outputs.items() if isinstance(each, np.ndarray)}
    return InputError(
        f"{path}: has a layout that passerby does not know. It takes {listed(inputs)}, and gives "
        f"{listed(given)}. Use a detection model from the usual exporter of one of these: {FAMILIES}."
    )


def _shape_text(shape: Sequence[int | None]) -> str:
    return f"[{', '.join('?' if side is None else str(side) for side in shape)}]"
