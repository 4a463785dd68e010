"""Running a graph under ONNX Runtime: on the caller's thread alone, and without a word to anybody."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from passerby.arrays import Array

_FATAL_ONLY = 4
_PREAMBLE = re.compile(
    r"^\[ONNXRuntimeError\] : \d+ : \w+ : |\S+\.(?:cc|h):\d+ (?:.*?\)(?: const)?(?: \[with .*?\])? )?"
)


class GraphError(Exception):
    """ONNX Runtime refuses a graph, or fails on it. The message is one line."""


class Port(NamedTuple):
    name: str
    type: str
    """Such as "tensor(float)"."""
    shape: tuple[int | None, ...]
    """None for a side that is free."""


class Session:
    """Threads may share it. It pickles, as the graph's bytes."""

    def __init__(self, content: bytes) -> None:
        self.content = content

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self.content,)

    @cached_property
    def inputs(self) -> list[Port]:
        return list(map(_port, self._session.get_inputs()))

    @cached_property
    def outputs(self) -> list[Port]:
        return list(map(_port, self._session.get_outputs()))

    def run(self, feeds: Mapping[str, Array]) -> dict[str, Any]:
        names = [port.name for port in self.outputs]
        try:
            return dict(zip(names, self._session.run(names, feeds), strict=True))
        except Exception as error:  # its errors share no base class
            raise _one_line(error) from None

    @cached_property
    def _session(self) -> Any:
        os.environ.setdefault(
            "ORT_DISABLE_TELEMETRY", "1"
        )  # read on import; its wheels report usage otherwise
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY  # it would print each error that it also raises
        options.enable_mem_pattern = False  # it keeps a plan for every size of input, and gating makes many
        try:
            return onnxruntime.InferenceSession(
                self.content, options, ["CPUExecutionProvider"], enable_fallback=0
            )
        except Exception as error:
            raise _one_line(error) from None


def _port(port: Any) -> Port:
    try:
        return Port(
            port.name, port.type, tuple(s if isinstance(s, int) and s > 0 else None for s in port.shape)
        )
    except UnicodeDecodeError:
        raise GraphError("a name in it is not text") from None


def _one_line(error: Exception) -> GraphError:
    return GraphError(_PREAMBLE.sub("", " ".join(str(error).split()))[:240].rstrip(". "))
