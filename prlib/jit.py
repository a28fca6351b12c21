"""Just-in-time compilation with Numba, cached on disk."""

import threading
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from time import perf_counter
from types import FunctionType, ModuleType
from typing import Any, cast


class _RunClock(threading.local):
    """A clock per thread that can be paused. Pauses may be nested."""

    def __init__(self) -> None:
        self._pause_depth = 0
        self._pause_start_seconds = 0.0
        self._paused_seconds = 0.0

    def read_seconds(self) -> float:
        return perf_counter() - self._paused_seconds

    def pause(self) -> None:
        if not self._pause_depth:
            self._pause_start_seconds = perf_counter()
        self._pause_depth += 1

    def resume(self) -> None:
        self._pause_depth = max(self._pause_depth - 1, 0)
        if not self._pause_depth and self._pause_start_seconds:
            self._paused_seconds += perf_counter() - self._pause_start_seconds
            self._pause_start_seconds = 0.0


_run_clock = _RunClock()


def read_run_seconds() -> float:
    """Read a clock for timing a method, which stops while this thread loads or compiles kernels."""
    return _run_clock.read_seconds()


def compile_cached[Function: Callable[..., Any]](
    function: Function, *inlined_modules: ModuleType
) -> Function:
    """Return the Numba version of a function, which is compiled on its first call.

    The result releases the GIL. Floating-point operations are not reordered. The machine code is
    cached on disk, unless no cache directory is writable.

    Args:
        function: A module-level function without default arguments.
        *inlined_modules: Other modules whose code is compiled into `function`.
    """
    _run_clock.pause()
    try:
        return cast("Function", _create_dispatcher(_copy_with_checksum(function, inlined_modules)))
    finally:
        _run_clock.resume()


def register_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Make a function that allocates no array callable from compiled code, and return it."""
    from numba.extending import register_jitable

    # Reference counting would dominate the run time of a short function.
    register_jitable(forceinline=True, _nrt=False)(function)
    return function


def _create_dispatcher(function: FunctionType) -> Any:
    import numba  # Imported lazily, because it loads slowly.

    _pause_run_clock_in_compiler()
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # No cache directory is writable.
        return numba.njit(function, nogil=True, error_model="numpy")


@cache
def _pause_run_clock_in_compiler() -> None:
    """Listen to Numba's lock, which a thread takes to compile a kernel or to load a cached one."""
    from numba.core import event

    class CompilerListener(event.Listener):
        def on_start(self, _event: event.Event) -> None:
            _run_clock.pause()

        def on_end(self, _event: event.Event) -> None:
            _run_clock.resume()

    event.register("numba:compiler_lock", CompilerListener())


def _copy_with_checksum(
    function: Callable[..., Any], modules: tuple[ModuleType, ...]
) -> FunctionType:
    """Copy `function` under a qualified name that ends with a checksum of the `modules`' sources.

    Numba invalidates a cache file only when the function's own module changes. It names the file
    after the function, so the checksum makes a change to an inlined module a cache miss.
    """
    checksum = zlib.crc32(b"".join(Path(str(module.__file__)).read_bytes() for module in modules))
    renamed = FunctionType(function.__code__, function.__globals__)
    renamed.__qualname__ = f"{function.__qualname__}_{checksum:08x}"
    return renamed
