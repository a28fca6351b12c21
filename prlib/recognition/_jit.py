"""Compilation of the recognisers' Numba kernels on first use."""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

from prlib.jit import compile_cached

_compile_memoised = cache(compile_cached)


def compile_once[Kernel: Callable[..., Any]](kernel: Kernel) -> Kernel:
    """Return the Numba version of `kernel`. Importing a recogniser does not import Numba."""
    return cast("Kernel", _compile_memoised(kernel))
