"""Opening a report: its upload, the check of its numbers, and loading it into the outline."""

import secrets
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import streamlit as st

from pages._ui.common.errors import render_input_error
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.uploader import clear_upload_error, render_uploader
from pages._ui.common.workspace import get_workspace
from pages._ui.report.session import ReportSession
from pages._ui.server.transfers import UploadedFile
from prlib.errors import InputError
from prlib.experiments.serialization import EXPERIMENT_FILE_NAME, encode_experiment, get_lab_name
from prlib.locales import Message

if TYPE_CHECKING:
    from prlib.report.check.verification import Verdict


def render_open_popover(
    session: ReportSession, page_name: str, restore_experiment: Callable[[Any], None] | None = None
) -> None:
    """Render the upload popover. It shows the last upload's outcome until it is closed.

    Args:
        session: Receives the report.
        page_name: The lab, or ``"report"``.
        restore_experiment: In a lab, receives the file's first experiment of that lab.
    """
    state = st.session_state
    popover_key = f"{page_name}.open"
    uploader_key = f"{page_name}.experiment"
    success_key = f"{popover_key}:success"

    def open_file(file: UploadedFile) -> None:
        from prlib.report.check.submissions import read_submission

        submission = read_submission(file.name, file.data)
        assert submission.report is not None
        if restore_experiment is None:
            session.open_submission(submission, add_results=True)
            return
        experiments = [item.experiment for item in submission.report.items]
        lab_names = list(map(get_lab_name, experiments))
        if page_name not in lab_names:
            raise InputError("report.error.other_lab", lab=Message(f"app.{lab_names[0]}.title"))
        session.open_submission(submission, add_results=False)
        restore_experiment(experiments[lab_names.index(page_name)])

    def handle_upload(files: list[UploadedFile]) -> None:
        state[success_key] = False
        try:
            open_file(files[0])
        except InputError:
            state[popover_key] = True  # The user may have closed it during the upload.
            raise
        if restore_experiment is None:
            state[popover_key] = False  # The page itself shows the opened report.
        state[success_key] = state.get(popover_key, False)

    def clear_outcome_on_close() -> None:
        if not state[popover_key]:
            state[success_key] = False
            clear_upload_error(uploader_key)

    locale_key = "report.open" if restore_experiment else "outline.open"
    with st.popover(
        t(f"{locale_key}.label"),
        help=t(f"{locale_key}.help"),
        icon=":material/folder_open:",
        key=popover_key,
        on_change=clear_outcome_on_close,
    ):
        render_uploader(
            uploader_key, handle_upload, locale_key="report.file", extensions=["json", "zip"]
        )
        if state.get(success_key):
            st.success(t("report.open.success"))


def queue_experiment(experiment: Any) -> None:
    """Make the next run of the experiment's lab open it, as if its file had been uploaded."""
    file = UploadedFile(EXPERIMENT_FILE_NAME, encode_experiment(experiment))
    queue = get_workspace().uploads[f"{get_lab_name(experiment)}.experiment"]
    queue.batches[secrets.token_hex(8)] = [file]


def render_opened_report(session: ReportSession) -> None:
    """Render the check of the last opened file, and the question whether to load it."""
    job = session.get_check_job()
    if job is None and session.offered_report is None:
        return
    with st.container(border=True, gap="xsmall", key="opened-report"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.caption(escape_markdown(_describe_source(session)), width="stretch")
            st.button(
                t("outline.offer.dismiss"),
                key="report.dismiss",
                on_click=session.dismiss_submission,
                icon=":material/close:",
                type="tertiary",
            )
        if job and render_job_progress("report.check", job) and job.result:
            _render_verdict(job.result)
        if session.offered_report is not None:
            _render_offer(session)


def _describe_source(session: ReportSession) -> str:
    if session.submission is None:
        return t("outline.open.label")
    author = session.submission.author
    parts = [session.submission.name, author.name, author.class_name, author.student_number]
    return " · ".join(filter(None, parts))


def _render_verdict(verdict: Verdict) -> None:
    from prlib.report.check.marks import describe_differences

    language = get_language()
    details = describe_differences(verdict, language)
    details += [message.to(language) for message in verdict.limitations]
    summary = t(f"check.summary.{verdict.status}", count=verdict.match_count)
    icon = {"reproduced": ":green[:material/check_circle:]", "differs": ":red[:material/error:]"}
    lines = [f"{icon.get(verdict.status, ':material/info:')} **{escape_markdown(summary)}**", ""]
    lines += [f"- {escape_markdown(' '.join(detail.split()))}" for detail in details]
    st.markdown("\n".join(lines))


def _render_offer(session: ReportSession) -> None:
    st.markdown(t("outline.offer.question"))
    with st.container(horizontal=True):
        st.button(t("outline.offer.replace"), key="report.replace", on_click=session.accept_offer)
        st.button(t("outline.offer.merge"), key="report.merge", on_click=session.merge_offer)
    if session.error:
        render_input_error(session.error)
