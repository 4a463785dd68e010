"""Numba's cache of machine code, made quick to load and safe against damage.

This is the one place that builds on Numba's inner classes.
"""

import pickle
import zlib
from contextlib import suppress
from functools import cached_property
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.serialize import dumps


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """A power cut leaves files that are empty or partly zeros. Such a file counts as not there."""

    def _load_index(self) -> Any:
        try:
            return dict(super()._load_index())
        except Exception:  # unpickling raises all kinds
            return {}

    def save(self, key: Any, data: Any) -> None:
        content = dumps((key, data))
        super().save(key, (zlib.crc32(content), content))

    def load(self, key: Any) -> Any:
        with suppress(Exception):
            checksum, content = super().load(key)
            if zlib.crc32(content) == checksum:  # damaged machine code would crash the process
                own_key, data = pickle.loads(content)
                return data if own_key == key else None  # two processes may have taken one file name
        return None


class KernelCache(NullCache):  # type: ignore[misc]
    """Most kernels are never called, so nothing is looked up until one is."""

    def __init__(self, function: Any) -> None:
        self._function = function

    @cached_property
    def _cache(self) -> Any:
        try:
            cache = FunctionCache(self._function)
        except RuntimeError:  # no folder can be written: compile in every process
            return None
        stamp = cache._impl.locator.get_source_stamp()
        cache._cache_file = _CheckedFiles(cache.cache_path, cache._impl.filename_base, stamp)
        return cache

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, which takes longer than the rest of a start."""
        return self._cache and self._cache._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._cache:
            with suppress(OSError):  # a full disk costs only the next run's time
                self._cache.save_overload(signature, compiled)
