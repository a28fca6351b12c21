"""The thread pools that the evaluation jobs of all users share.

An idle worker takes its next task from the job that has used the least CPU time, so a new or cheap
job runs ahead of an expensive one. Tasks cannot be preempted, so jobs with long tasks use a
separate thread pool.
"""

import itertools
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from queue import PriorityQueue

from prlib.evaluation.evaluation_plan import get_cpu_count

# A user submits up to one task per core, so this backlog corresponds to about five active users.
_SATURATED_QUEUE_LENGTH_PER_CORE = 4


class _PriorityExecutor:
    """Runs callables on a thread pool in ascending order of priority, then of submission."""

    def __init__(self, thread_pool: Executor) -> None:
        self._thread_pool = thread_pool
        self._queue: PriorityQueue[tuple[float, int, Callable[[], None]]] = PriorityQueue()
        self._sequence_numbers = itertools.count()

    @property
    def queue_length(self) -> int:
        return self._queue.qsize()

    def submit(self, function: Callable[[], None], priority: float) -> None:
        self._queue.put((priority, next(self._sequence_numbers), function))
        # The pool is FIFO, so the callable is selected only when a worker becomes free.
        self._thread_pool.submit(self._run_next)

    def _run_next(self) -> None:
        _, _, function = self._queue.get()
        function()


class JobScheduler:
    """The thread pools and the clock that a set of jobs share.

    Args:
        short_task_pool: Executor for short tasks. Defaults to one thread per core.
        long_task_pool: Executor for long tasks. Defaults to one thread per core.
        cpu_clock: Returns the CPU seconds of the calling thread. It measures tasks.
    """

    def __init__(
        self,
        short_task_pool: Executor | None = None,
        long_task_pool: Executor | None = None,
        *,
        cpu_clock: Callable[[], float] = time.thread_time,
    ) -> None:
        self._short_task_executor = _PriorityExecutor(short_task_pool or _create_thread_pool())
        self._long_task_executor = _PriorityExecutor(long_task_pool or _create_thread_pool())
        self.cpu_clock = cpu_clock

    @property
    def is_saturated(self) -> bool:
        """Whether the queues hold the backlog of about five or more active users."""
        queue_length = (
            self._short_task_executor.queue_length + self._long_task_executor.queue_length
        )
        return queue_length >= _SATURATED_QUEUE_LENGTH_PER_CORE * get_cpu_count()

    def submit(self, function: Callable[[], None], *, priority: float, is_long: bool) -> None:
        """Queue a callable.

        Args:
            function: The work. It must handle its own exceptions.
            priority: Lower values run first.
            is_long: Whether to use the long-task pool.
        """
        executor = self._long_task_executor if is_long else self._short_task_executor
        executor.submit(function, priority)


_default_scheduler: JobScheduler | None = None
_default_scheduler_lock = threading.Lock()


def get_default_scheduler() -> JobScheduler:
    """Return the process-wide scheduler, creating it on first use."""
    global _default_scheduler
    with _default_scheduler_lock:
        if _default_scheduler is None:
            _default_scheduler = JobScheduler()
        return _default_scheduler


def _create_thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(get_cpu_count(), thread_name_prefix="prlib-evaluation")
