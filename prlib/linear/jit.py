"""Just-in-time compilation of the training kernels with Numba, cached on disk."""

from functools import cache

from prlib.jit import compile_cached, register_inline
from prlib.linear import kernels
from prlib.linear.kernels import PRIMITIVES, Kernel


@cache
def compile_kernel(kernel: Kernel) -> Kernel:
    """Return the Numba version of a kernel, which is compiled on its first call.

    Floating-point operations are not reordered, so the results equal those of the Python function.

    Args:
        kernel: A module-level function that follows the conventions of `prlib.linear.kernels`.
    """
    register_primitives()
    return compile_cached(kernel, kernels)


@cache
def register_primitives() -> None:
    """Make `prlib.linear.kernels.PRIMITIVES` callable from compiled code."""
    for primitive in PRIMITIVES:
        register_inline(primitive)
