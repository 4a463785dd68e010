"""Reading an .onnx file, and the files beside it that belong to it."""

import ast
import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message

from passerby.errors import InputError
from passerby.media.files import open_file

MAX_BYTES = 2**31 - 1
"""With its external weights. It is the most that one protocol buffer holds."""
MAX_TEXT = 1 << 20
"""Of config.json, and of the list of classes."""


@dataclass(frozen=True)
class Graph:
    content: bytes
    """The model with all its weights, so that running it opens no file."""
    sha256: str
    """Of the .onnx file alone."""
    metadata: dict[str, str]
    names: dict[int, str]
    """The classes, where the file or a config.json beside it lists them."""


def read_graph(path: Path) -> Graph:
    with open_file(path) as file:
        if path.stat().st_size > MAX_BYTES:
            raise _too_large(path)
        stored = file.read()
    try:
        model = onnx.load_model_from_string(stored)
    except DecodeError:
        raise InputError(f"{path}: damaged, or not an ONNX model. Download or export it again.") from None
    room = MAX_BYTES - len(stored)
    for tensor in _tensors(model):
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            room -= _load_external(path, tensor, room)
    metadata = {str(entry.key): str(entry.value) for entry in model.metadata_props}
    del model.metadata_props[:]  # ONNX Runtime can take settings from there, file names among them
    names = _names_in_metadata(metadata.get("names", "")) or _names_in_config(path)
    return Graph(model.SerializeToString(), hashlib.sha256(stored).hexdigest(), metadata, names)


def checked_content(stored: bytes) -> bytes:
    """A `Graph.content` that comes from a model file. ValueError if running it could open another file."""
    try:
        model = onnx.load_model_from_string(stored)
    except DecodeError:
        raise ValueError("its ONNX graph cannot be read") from None
    if model.metadata_props or any(
        each.data_location == onnx.TensorProto.EXTERNAL for each in _tensors(model)
    ):
        raise ValueError("its ONNX graph refers to other files")
    return stored


def with_free_size(content: bytes, image_input: str) -> bytes:
    """The same graph, declared to take an image of any height and width."""
    model = onnx.load_model_from_string(content)
    sides = next(port for port in model.graph.input if port.name == image_input).type.tensor_type.shape.dim
    sides[2].dim_param, sides[3].dim_param = "free_height", "free_width"
    del model.graph.value_info[:]
    for port in model.graph.output:
        if port.type.HasField("tensor_type"):
            port.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())


def _tensors(message: Message) -> Iterator[Any]:
    """Wherever they are: in attributes, subgraphs, functions and sparse tensors too."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                yield from _tensors(child)


def _load_external(path: Path, tensor: Any, room: int) -> int:
    """Move a tensor's data from its own file into the graph. Returns how many bytes that adds."""
    facts = {entry.key: entry.value for entry in tensor.external_data}
    location = facts.get("location", "")
    if (source := _beside(path, location)) is None:
        raise InputError(
            f"{path}: takes weights from {location!r:.80}, which is not a file in its own folder. "
            "Copy the weights there, or export the model as one file."
        )
    size, start, length = source.stat().st_size, str(facts.get("offset", "0")), str(facts.get("length", "0"))
    if (
        not all(text.isdecimal() and len(text) < 20 for text in (start, length))
        or int(start) + int(length) > size
    ):
        raise InputError(f"{path}: its weights in {source.name} are damaged or cut short. Copy them again.")
    count = int(length) or size - int(start)
    if count > room:
        raise _too_large(path)
    with open_file(source) as file:
        file.seek(int(start))
        tensor.raw_data = file.read(count)
    tensor.data_location = onnx.TensorProto.DEFAULT
    del tensor.external_data[:]
    return count


def _beside(path: Path, name: str) -> Path | None:
    """A plain file in or below the model's folder, wherever links lead. A linked model has two folders."""
    with suppress(OSError, ValueError, TypeError, RuntimeError):
        folders = path.parent.resolve(), path.resolve().parent
        for folder in folders:
            real = (folder / name).resolve()
            if any(map(real.is_relative_to, folders)) and real.is_file():
                return real
    return None


def _names_in_metadata(text: str) -> dict[int, str]:
    """Ultralytics writes a Python dictionary."""
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return _numbered(ast.literal_eval(text[:MAX_TEXT]))
    return {}


def _names_in_config(path: Path) -> dict[int, str]:
    """Hugging Face's exporter leaves them in config.json."""
    if config := _beside(path, "config.json"):
        with suppress(OSError, ValueError, TypeError, KeyError, RecursionError), config.open("rb") as file:
            return _numbered(json.loads(file.read(MAX_TEXT))["id2label"])
    return {}


def _numbered(names: Any) -> dict[int, str]:
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(number): str(name) for number, name in pairs}


def _too_large(path: Path) -> InputError:
    return InputError(f"{path}: is over the limit of 2 GB for an ONNX model. Use a smaller one.")
