"""Progress, cancellation and partial results of the evaluation jobs."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages._ui.common.i18n import t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.reruns import rerun_page_when
from pages._ui.faces.session import FaceSession
from prlib.evaluation.job_queue import count_tasks

# Each refresh rebuilds the charts, which takes CPU time from the jobs.
_REFRESH_SECONDS = 1.0
_SATURATED_REFRESH_SECONDS = 3.0


def render_evaluation_progress(
    session: FaceSession, content_key: str, render_results: Callable[[], None] | None = None
) -> bool:
    """Render the status of the job of a part of the report, and the results so far.

    Args:
        session: The lab's session.
        content_key: `COMPARISON`, ``"classic"``, or a key in `CURVES`.
        render_results: Renders the complete or partial results. It is called on every refresh.

    Returns:
        Whether the results are complete.

    Raises:
        InputError: If the part is infeasible with the current settings.
    """
    results = session.results
    evaluations = results.get_required_evaluations(content_key)
    job = session.get_job(content_key)
    key = f"faces-{content_key}"
    has_rendered_results = False

    def render_partial_results() -> None:
        nonlocal has_rendered_results
        has_rendered_results = True
        if render_results:
            render_results()

    if job and results.is_pending(content_key):
        is_saturated = session.queue.scheduler.is_saturated
        render_job_progress(
            key,
            job,
            render_partial_results=render_partial_results,
            refresh_seconds=_SATURATED_REFRESH_SECONDS if is_saturated else _REFRESH_SECONDS,
        )
        if has_rendered_results:
            return False

    completed_count, total_count = count_tasks(evaluations)
    if completed_count < total_count:
        text = t("faces.job.stopped", completed=completed_count, total=total_count)
        resume_job = partial(session.start_job, content_key)
        render_resume_bar(key, completed_count / total_count, text, resume_job)
        # The fits that were running at the cancellation still complete.
        rerun_page_when(key, lambda: count_tasks(evaluations)[0] != completed_count)
    if render_results:
        render_results()
    return completed_count == total_count


def render_resume_bar(key: str, fraction: float, text: str, resume_job: Callable[[], None]) -> None:
    """Render the progress of a cancelled or failed job, and a button that calls `resume_job`."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.progress(fraction, text)
        st.button(
            t("faces.job.resume.label"),
            key=f"resume-{key}",
            help=t("faces.job.resume.help"),
            on_click=resume_job,
            icon=":material/play_arrow:",
        )
