"""Results of the short jobs that start automatically, and so have no progress bar or Cancel."""

from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.reruns import rerun_page_when
from prlib.jobs import Job

_RESULT_TIMEOUT_SECONDS = 0.25
"""A result that takes less time replaces the previous one without an intermediate state."""


def poll_job_result[R](key: str, job: Job[R]) -> R | None:
    """Return the result of `job`, or None if it is still running or has failed.

    Args:
        key: Identifies the job on the page.
        job: The page reruns when it ends. Its error, if any, is rendered.
    """
    if not job.wait(_RESULT_TIMEOUT_SECONDS):
        rerun_page_when(key, lambda: not job.is_running)
        return None
    return job.result if render_job_progress(key, job) else None
