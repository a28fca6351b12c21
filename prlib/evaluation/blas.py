"""Process-wide limit on BLAS threads.

Splits are evaluated in parallel, so multithreaded BLAS would oversubscribe the CPU cores.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

# SciPy bundles its own BLAS, which must be loaded before threadpoolctl scans for libraries.
import scipy.linalg  # noqa: F401
from threadpoolctl import ThreadpoolController


class _BlasThreadLimiter:
    """Reference-counted limit: the first `acquire` applies it and the last `release` removes it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reference_count = 0
        self._exit_stack = ExitStack()

    @cached_property
    def _controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    def acquire(self) -> None:
        with self._lock:
            if self._reference_count == 0:
                self._exit_stack.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._reference_count += 1

    def release(self) -> None:
        with self._lock:
            self._reference_count -= 1
            if self._reference_count == 0:
                self._exit_stack.close()


# The BLAS thread count is process-wide state, so there is one limiter per process.
_LIMITER = _BlasThreadLimiter()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread inside the block. Reentrant and thread-safe."""
    _LIMITER.acquire()
    try:
        yield
    finally:
        _LIMITER.release()
