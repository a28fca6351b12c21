"""The buttons at the end of each lab: download or add to the report, show the code, open a file."""

from collections.abc import Callable

import msgspec
import streamlit as st

from pages._ui.common.downloads import render_download_progress
from pages._ui.common.i18n import t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.layout import create_page
from pages._ui.common.workspace import get_session, get_workspace
from pages._ui.report.download import Result, render_report_download
from pages._ui.report.opening import render_open_popover, render_opened_report
from pages._ui.report.session import ReportSession
from pages._ui.server.internals import defer_interruptions
from prlib.experiments.serialization import get_lab_name
from prlib.locales import Language
from prlib.report.document import Report
from prlib.report.experiment import ExperimentData


def render_export_bar[E: msgspec.Struct](
    experiment: E,
    build_report: Callable[[Language], Report] | None,
    code_snippet: str,
    restore_experiment: Callable[[E], None],
    data: ExperimentData = None,
    item: tuple[E, Callable[[Language], Report]] | None = None,
) -> None:
    """Render the export bar of a lab.

    Args:
        experiment: The current experiment, which is saved in the report.
        build_report: Builds the report of `experiment` in a language. It runs in a job while the
            user goes on editing, so it must not use Streamlit or read the session. None if there
            are no results.
        code_snippet: Python code that reproduces the page's results.
        restore_experiment: Writes an uploaded experiment of this lab to the session, or raises
            `InputError`. It is called at the start of a page run.
        data: The face set or the photo of `experiment`, with which opened reports are rerun.
        item: What "Add to report" keeps, if not `experiment` and `build_report`.
    """
    lab_name = get_lab_name(experiment)
    session = get_session(ReportSession)
    session.provide_data(experiment, data)
    current_result = (experiment, build_report) if build_report else None
    added_result = item or current_result
    _handle_add_request(session, lab_name, added_result)

    with st.container(horizontal=True):
        download_key = render_report_download(session, lab_name, current_result)
        st.button(
            t("outline.add.label"),
            key=f"{lab_name}.add",
            help=t("outline.add.help"),
            icon=":material/playlist_add:",
            on_click=lambda: st.session_state.update({f"{lab_name}.add:requested": True}),
            disabled=added_result is None,
        )
        with st.popover(t("report.code.label"), icon=":material/code:", help=t("report.code.help")):
            st.code(code_snippet, "python")
        render_open_popover(session, lab_name, restore_experiment)
    render_download_progress(download_key)
    if session.additions:
        render_job_progress("report.add", session.additions[-1])
    _render_outline_status(session, added_result)
    render_opened_report(session)


def _handle_add_request(session: ReportSession, lab_name: str, result: Result | None) -> None:
    """Add the result of the run that follows the click, which has seen all earlier edits."""
    workspace = get_workspace()
    with defer_interruptions():
        if st.session_state.pop(f"{lab_name}.add:requested", False) and result:
            session.add_result(*result, lambda: setattr(workspace, "has_unsaved_edits", True))


def _render_outline_status(session: ReportSession, result: Result | None) -> None:
    entries = session.outline.entries
    if not entries:
        return
    is_added = result and any(entry.item.experiment == result[0] for entry in entries)
    with st.container(horizontal=True, vertical_alignment="center", key="outline-status"):
        st.page_link(
            create_page("report"),
            label=t("outline.status.link", count=len(entries)),
            icon=":material/description:",
        )
        st.caption(t("outline.status.added" if is_added else "outline.status.not_added"))
