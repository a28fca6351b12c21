"""The progress bar, Cancel button and error message of a job."""

import time
from collections.abc import Callable
from typing import Any

import streamlit as st

from pages._ui.common.errors import render_input_error
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.reruns import rerun_fragment_when, rerun_page_when
from prlib.errors import InputError
from prlib.jobs import Job
from prlib.locales import Message

_PROGRESS_DELAY_SECONDS = 0.1


def render_job_progress(
    key: str,
    job: Job[Any],
    *,
    render_partial_results: Callable[[], None] | None = None,
    refresh_seconds: float = 0.4,
) -> bool:
    """Render a running job's progress or a failed job's error. The page reruns when the job ends.

    Args:
        key: Identifies the view on the page. Its container has the key ``job-<key>``.
        job: The job. If it ends within 0.1 s of its start, no bar is shown.
        render_partial_results: Renders the results so far below the bar, while the job is running.
        refresh_seconds: Minimum interval between updates of the view.

    Returns:
        Whether the job has completed, so that its result is available.
    """
    if job.wait(max(0, job.start_time + _PROGRESS_DELAY_SECONDS - time.monotonic())):
        if isinstance(job.error, InputError):
            render_input_error(job.error)
        elif job.error:
            render_input_error(InputError("app.job.failed", reason=type(job.error).__name__))
        return job.status == "completed"

    @st.fragment
    def render_running_job() -> None:
        progress = job.progress
        with st.container(
            horizontal=True, vertical_alignment="center", wrap=False, key=f"job-{key}"
        ):
            st.progress(progress.fraction, _format_message(progress.message))
            st.button(
                t("app.job.cancel"),
                key=f"cancel-{key}",
                on_click=job.cancel,
                icon=":material/stop:",
            )
        if render_partial_results:
            render_partial_results()
        rerun_fragment_when(
            f"job-{key}".replace(":", "-"),
            lambda: job.is_running and job.progress != progress,
            refresh_seconds,
        )

    rerun_page_when(f"job-{key}", lambda: not job.is_running)
    # The container reserves the fragment's slot, so that later elements keep their positions.
    with st.container():
        render_running_job()
    return False


def _format_message(message: str | None) -> str:
    if message is None:
        return t("app.job.running")
    return escape_markdown(message.to(get_language()) if isinstance(message, Message) else message)
