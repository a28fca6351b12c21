"""Jobs publish one outcome, and only for their own inputs."""

import threading

import pytest

from prlib.errors import InputError
from prlib.jobs import Job, JobCancelledError, JobGroup, Progress

TIMEOUT_SECONDS = 30


class BlockingFunction:
    """A job function that reports progress, waits for `release`, and reports again."""

    def __init__(self):
        self.started = threading.Event()
        self.release = threading.Event()
        self.interrupted = threading.Event()

    def __call__(self, job):
        try:
            job.report_progress(0.5, "half")
            self.started.set()
            self.release.wait(TIMEOUT_SECONDS)
            job.report_progress(7)
        except JobCancelledError:
            self.interrupted.set()
            raise
        return "result"


def test_job_publishes_progress_and_then_its_result():
    function = BlockingFunction()
    job = Job(function)
    assert function.started.wait(TIMEOUT_SECONDS)
    assert (job.status, job.progress, job.result) == ("running", Progress(0.5, "half"), None)
    assert not job.wait(0)

    function.release.set()
    assert job.wait(TIMEOUT_SECONDS)
    job.cancel()
    assert (job.status, job.progress, job.result) == ("completed", Progress(1.0), "result")


def test_cancel_ends_the_job_at_once_and_interrupts_its_function():
    function = BlockingFunction()
    job = Job(function)
    assert function.started.wait(TIMEOUT_SECONDS)
    job.cancel()
    assert job.wait(0)

    function.release.set()
    assert function.interrupted.wait(TIMEOUT_SECONDS)
    assert (job.status, job.result, job.error) == ("cancelled", None, None)


def test_cancelled_job_discards_a_late_result():
    threads = []

    def cancel_and_return(job):
        threads.append(threading.current_thread())
        job.cancel()
        return "late"

    job = Job(cancel_and_return)
    assert job.wait(TIMEOUT_SECONDS)
    threads[0].join()
    assert (job.status, job.result) == ("cancelled", None)


@pytest.mark.parametrize(
    ("error", "is_logged"),
    [(InputError("report.error.not_an_experiment"), False), (KeyError("bug"), True)],
)
def test_job_keeps_its_error_and_logs_only_unexpected_ones(error, is_logged, caplog):
    def raise_error(job):
        raise error

    job = Job(raise_error)
    assert job.wait(TIMEOUT_SECONDS)
    assert (job.status, job.error) == ("failed", error)
    assert bool(caplog.records) == is_logged


def test_group_returns_a_job_only_for_its_inputs():
    jobs = JobGroup()
    function = BlockingFunction()
    first_job = jobs.get_or_start("name", (1, "a"), function)
    assert jobs.get_or_start("name", (1, "a"), function) is first_job
    assert jobs.get("name", (2, "a")) is None
    assert first_job.is_running

    second_job = jobs.get_or_start("name", (2, "a"), function)
    assert (first_job.status, second_job.status) == ("cancelled", "running")

    second_job.cancel()
    assert jobs.get_or_start("name", (2, "a"), function) is second_job
    third_job = jobs.start("name", (2, "a"), function)
    jobs.clear()
    assert third_job.status == "cancelled"
    assert jobs.get("name", (2, "a")) is None
    function.release.set()
