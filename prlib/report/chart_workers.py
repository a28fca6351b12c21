"""The processes that render charts. vl-convert would block every thread of the calling process."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cache

import joblib
from joblib.externals import loky

from prlib.report.chart_renderer import warm_up_renderer

_MIN_WORKER_COUNT = 2
_MAX_WORKER_COUNT = 4
_WORKER_IDLE_TIMEOUT_SECONDS = 300


def start_workers() -> None:
    """Start the workers without waiting, so that they load while the caller builds a report."""
    try:
        submit_task(int, 0)
    except loky.BrokenProcessPool:  # An idle worker was killed. The export starts a new pool.
        discard_broken_workers()


def submit_task[T, R](function: Callable[[T], R], argument: T) -> Future[R]:
    """Schedule ``function(argument)`` in a worker.

    Raises:
        BrokenProcessPool: A worker was killed. Call `discard_broken_workers`, and submit again.
    """
    return _get_executor().submit(function, argument)


def discard_broken_workers() -> None:
    """Make the next task start a new pool. A broken pool ends its remaining workers itself."""
    _get_executor.cache_clear()


def stop_workers() -> None:
    """End the workers. A process that a signal terminates would leave them running."""
    if _get_executor.cache_info().currsize:
        _get_executor().shutdown(kill_workers=True)
        _get_executor.cache_clear()


@cache
def _get_executor() -> loky.ProcessPoolExecutor:
    """Return the shared pool.

    `joblib.Parallel` is not used because it fails if the temporary directory's path is not
    ASCII. The standard library's pools would import the caller's main script in each worker.
    """
    worker_count = min(max(joblib.cpu_count(), _MIN_WORKER_COUNT), _MAX_WORKER_COUNT)
    return loky.ProcessPoolExecutor(
        worker_count, timeout=_WORKER_IDLE_TIMEOUT_SECONDS, initializer=warm_up_renderer
    )
