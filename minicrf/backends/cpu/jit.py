"""How every CPU kernel is compiled."""

import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys

log = logging.getLogger("minicrf")

# Allow only fused multiply-adds. Plain `fastmath=True` would assume that no score is -inf. It would also
# reorder sums, and then a freshly compiled kernel rounds differently from one loaded from the cache.
_FAST_MATH = {"contract"}
_OPTIONS: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
INNER: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first call, and keep the result on disk. Kernels release the GIL, and check no bounds.

    Numba's cache notices edits only to the kernel's own file: after changing this package, delete
    the `__pycache__` folders of the kernels that call it.
    """
    compiled: Any = numba.njit(function, nogil=True, **_OPTIONS)
    try:
        compiled._cache = _Cache(function)  # what `cache=True` does
    except RuntimeError:
        _CompilationNotice.remedy = "to keep them, set NUMBA_CACHE_DIR to a folder that you can write in"
    return compiled


class _Cache(caching.FunctionCache):
    """Numba's cache, but quicker to load. A damaged file or a full disk only means compiling again.

    This class and the next use Numba's private API, so pyproject.toml has an upper bound on its version.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's method first imports its whole compiler, and SciPy. A cached kernel needs only the runtime.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise any kind
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


class _CheckedFile(caching.IndexDataCacheFile):
    """A cache file with a checksum (zlib's), since damaged machine code would crash the process."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, zlib.compress(self._dump(data), level=0))

    def load(self, key: Any) -> Any:
        stored = super().load(key)
        return None if stored is None else pickle.loads(zlib.decompress(stored))


def subroutine(function: Callable[..., Any]) -> Any:
    """A function that only kernels call. It compiles faster, since it needs no wrapper for Python."""
    return numba.njit(function, **INNER)


def inlined(function: Callable[..., Any]) -> Any:
    """A subroutine that is pasted into its caller, so that a loop around it still vectorises."""
    return numba.njit(function, forceinline=True, **INNER)


class _CompilationNotice(event.Listener):
    """Tells the user, once, that the pause is for compiling. On a terminal, a line counts the kernels."""

    remedy = "later runs skip this"

    def __init__(self) -> None:
        self.count, self.kernel = 0, None  # the one being compiled. Numba's lock allows one at a time

    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        module = dispatcher.py_func.__module__ or ""  # it may be another library's
        if self.kernel is not None or not module.startswith("minicrf."):
            return
        from tqdm import tqdm

        if not self.count:
            log.info("Compiling kernels for this processor; %s.", self.remedy)
        self.count, self.kernel = self.count + 1, dispatcher
        text = f"Compiling kernel {self.count}: {module.removeprefix('minicrf.')}.{dispatcher.__name__}"
        is_quiet = not log.isEnabledFor(logging.INFO)
        self.line = tqdm(desc=text, bar_format="{desc}", leave=False, disable=is_quiet or None)

    def on_end(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] is self.kernel:
            self.kernel = None
            self.line.close()


event.register("numba:compile", _CompilationNotice())
