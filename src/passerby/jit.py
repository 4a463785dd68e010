"""How hot loops are compiled.

Kernels do not check bounds: their Python wrappers do. Inner loops index with `range` variables or
unsigned integers, since a signed index needs a wrap-around test that stops vectorisation. A kernel calls
only kernels of its own file, because Numba's cache does not notice changes in another.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# No reassociation: a value must not depend on which vector lane computed it.
_FAST_MATH = {"nsz", "contract", "nnan"}


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk where that is possible."""
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=_FAST_MATH)(function)
    with suppress(RuntimeError):  # no writable cache folder: compile in every process
        compiled.enable_caching()
    return cast(Function, compiled)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once a process."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("passerby."):
            self.said = True
            logging.getLogger("passerby").info("Compiling for this CPU; a first run takes some seconds more.")

    def on_end(self, ended: Any) -> None:
        """The start is all that is worth saying."""


event.register("numba:compile", _CompileNotice())
