"""Background jobs with progress and cancellation, identified by their inputs."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from prlib.errors import InputError

type JobStatus = Literal["running", "completed", "failed", "cancelled"]

_logger = logging.getLogger(__name__)


class JobCancelledError(Exception):
    """Unwinds the function of a cancelled job."""


class Progress(NamedTuple):
    """The progress of a job.

    Attributes:
        fraction: Completed share of the work, from 0 to 1.
        message: Description of the current step, normally a `Message`, or None.
    """

    fraction: float = 0.0
    message: str | None = None


class Job[R]:
    """A function that runs on its own thread, starting immediately.

    The status leaves ``"running"`` exactly once, so a cancelled job never publishes a result.

    Args:
        function: Computes the result. It receives the job, and calls `report_progress` regularly.
        inputs: Everything that the result depends on, as a value that supports ``==``.

    Attributes:
        inputs: The identity of the inputs.
        start_time: The value of `time.monotonic` when the job started.
        status: The current status.
        progress: The last reported progress.
        result: The function's return value if the status is ``"completed"``, otherwise None.
        error: The function's exception if the status is ``"failed"``, otherwise None.

    Example:
        >>> job = Job(lambda job: 6 * 7)
        >>> job.wait(), job.result
        (True, 42)
    """

    def __init__(self, function: Callable[[Job[R]], R], inputs: object = None) -> None:
        self.inputs = inputs
        self.start_time = time.monotonic()
        self.status: JobStatus = "running"
        self.progress = Progress()
        self.result: R | None = None
        self.error: Exception | None = None
        self._lock = threading.Lock()
        self._ended = threading.Event()
        threading.Thread(
            target=self._run_function, args=(function,), name="prlib-job", daemon=True
        ).start()

    @property
    def is_running(self) -> bool:
        """Whether the job has not yet completed, failed or been cancelled."""
        return self.status == "running"

    def report_progress(self, fraction: float, message: str | None = None) -> None:
        """Publish the progress. This is also the job's cancellation point.

        Args:
            fraction: Completed share of the work. It is clipped to the range from 0 to 1.
            message: Description of the current step.

        Raises:
            JobCancelledError: The job has been cancelled. Let it propagate.
        """
        if self.status == "cancelled":
            raise JobCancelledError
        self.progress = Progress(min(max(float(fraction), 0.0), 1.0), message)

    def cancel(self) -> None:
        """End a running job now. Its function stops at its next call of `report_progress`."""
        self._set_outcome("cancelled")

    def wait(self, timeout_seconds: float | None = None) -> bool:
        """Block until the job ends or `timeout_seconds` elapse, and return whether it has ended."""
        return self._ended.wait(timeout_seconds)

    def _run_function(self, function: Callable[[Job[R]], R]) -> None:
        try:
            result = function(self)
        except JobCancelledError:
            self.cancel()
        except Exception as error:
            if not isinstance(error, InputError):
                _logger.exception("A job raised an unexpected exception.")
            # The traceback's frames would keep the job's intermediate arrays alive.
            self._set_outcome("failed", error=error.with_traceback(None))
        else:
            self._set_outcome("completed", result=result)

    def _set_outcome(
        self, status: JobStatus, result: R | None = None, error: Exception | None = None
    ) -> None:
        with self._lock:
            if self.is_running:
                self.result, self.error = result, error
                self.status = status
                self._ended.set()


class JobGroup:
    """The jobs of one owner, at most one per name. A job is returned only for its own inputs."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job[Any]] = {}

    def get(self, name: str, inputs: object) -> Job[Any] | None:
        """Return the job `name` if it was started with `inputs`, otherwise None."""
        job = self._jobs.get(name)
        return job if job is not None and job.inputs == inputs else None

    def start[R](self, name: str, inputs: object, function: Callable[[Job[R]], R]) -> Job[R]:
        """Start a job, and cancel the previous job of that name. See `Job` for the arguments."""
        self.discard(name)
        job = self._jobs[name] = Job(function, inputs)
        return job

    def get_or_start[R](self, name: str, inputs: object, function: Callable[[Job[R]], R]) -> Job[R]:
        """Return the job with these inputs, even a cancelled or failed one, or else start it."""
        return self.get(name, inputs) or self.start(name, inputs, function)

    def discard(self, name: str) -> None:
        """Cancel and remove the job `name`, if it exists."""
        if job := self._jobs.pop(name, None):
            job.cancel()

    def clear(self) -> None:
        """Cancel and remove all jobs."""
        for name in list(self._jobs):
            self.discard(name)
