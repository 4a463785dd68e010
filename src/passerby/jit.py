"""How hot loops are compiled.

Kernels neither check bounds nor allocate: their Python wrappers do. So they run without Numba's reference
counts, which cost a fifth of the time where rows are sliced often. Inner loops index with `range` variables
or unsigned integers, since a signed index needs a wrap-around test that stops vectorisation. A kernel calls
only kernels of its own file, because Numba's cache does not notice changes in another. For the same reason,
delete `__pycache__` after changing a constant that another file's kernels read.
"""

import ctypes
import logging
import math
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from itertools import count
from threading import current_thread, get_ident, main_thread
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import DTypeLike

from passerby.arrays import Array
from passerby.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE_LINE = 64
_KEPT_SCRATCH = 32
_INTERPRETED_CALLS, _INTERPRETED_ROWS = 4, 128

# No reassociation: a value must not depend on which vector lane computed it.
_FAST_MATH = frozenset({"nsz", "contract", "nnan"})
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function, fast_math: frozenset[str] = _FAST_MATH) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk where that is possible."""
    compiled = numba.njit(nogil=True, fastmath=set(fast_math), **_OPTIONS)(function)
    compiled._cache = KernelCache(function)
    compiled.compile = _interrupts_deferred()(compiled.compile)
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """A function that only kernels call. It compiles sooner, as it needs no way in from Python.

    It rounds as its caller does.
    """
    return cast(Function, register_jitable(**_OPTIONS)(function))


def summing_kernel(function: Function) -> Function:
    """A kernel that may add in any order, which a sum along a vector needs."""
    return kernel(function, _FAST_MATH | {"reassoc"})


def exact_kernel(function: Function) -> Function:
    """A kernel that rounds after every operation, as NumPy does, and that may meet a NaN."""
    return kernel(function, frozenset())


def small_kernel(function: Function) -> Function:
    """An exact kernel that is only worth compiling for video. Its first few short calls run as Python."""
    compiled, calls = exact_kernel(function), count()

    @wraps(function)
    def either(first: Array, *others: Any) -> Any:
        is_cheap = next(calls) < _INTERPRETED_CALLS and len(first) <= _INTERPRETED_ROWS
        return (function if is_cheap else compiled)(first, *others)

    return cast(Function, either)


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
    """Like `np.empty`, but starting on a cache line, so that no vector load straddles two."""
    size = math.prod(shape if isinstance(shape, tuple) else [shape]) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # a fifth of the cost of memory.ctypes
    return np.ndarray(shape, dtype, memory, -address % _CACHE_LINE)


def scratch(make: Function) -> Function:
    """For a function that allocates a kernel's work arrays: each thread keeps those of its recent sizes."""
    kept = lru_cache(_KEPT_SCRATCH)(lambda thread, *sizes: make(*sizes))
    return cast(Function, lambda *sizes: kept(get_ident(), *sizes))


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """LLVM calls back into Python while it loads code, and an exception there crashes the process."""
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    handlers = {number: own for number in numbers if callable(own := signal.getsignal(number))}
    try:
        for number in handlers:
            signal.signal(number, lambda number, _: caught.append(number))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for pending in caught:
            signal.raise_signal(pending)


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
