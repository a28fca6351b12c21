"""The content below the canvas: the results table, the analysis views and the downloads."""

import re
from functools import partial
from html import escape
from itertools import batched

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.downloads import render_download_button, render_download_progress
from pages._ui.common.export_bar import render_export_bar
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.reruns import rerun_page_when
from pages._ui.linear.canvas import guard_results
from pages._ui.linear.program_check import render_program_check, render_trace_downloads
from pages._ui.linear.session import LinearSession
from pages._ui.linear.state import VIEW_NAMES
from pages._ui.linear.trainer import LinearResults
from prlib.jobs import Job
from prlib.linear.comparison import RuleComparison, compare_data_sets
from prlib.linear.training_run import TrainingRun
from prlib.linear.warmup import is_compilation_finished
from prlib.locales import Language, Message
from prlib.report.document import Report
from prlib.report.linear import tables
from prlib.report.linear.code_snippet import generate_code_snippet

_MIN_CHART_COLUMNS = 2
_MAX_CHART_COLUMNS = 3
_JOB_TIMEOUT_SECONDS = 0.2
_NUMERIC_CELL_PATTERN = re.compile(r"[^\w(]*(\d.*)?")
_POINTS_DOWNLOAD_KEY = "linear_page.download_points"
_GIF_DOWNLOAD_KEY = "linear_page.download_gif"


def render_results(session: LinearSession, results: LinearResults) -> None:
    """Render the open view, the table or the progress of training, and the downloads."""
    comparison = results.comparison
    runs = comparison.runs if comparison else ()
    session.chart_cache.retain(lambda cache_key: cache_key[0] in runs)
    with st.container():
        _render_analysis_view(session, results)
    with guard_results("table", results.state.experiment):
        if comparison:
            _render_results_table(session, comparison)
        elif results.status == "running":
            _render_training_progress(results.job)
        elif results.status == "cancelled":
            st.button(t("linear_page.training.restart"), on_click=session.restart_training)
    _render_downloads(session, results)


def _render_training_progress(job: Job[RuleComparison]) -> None:
    render_job_progress("linear-training", job)
    # No bar is rendered, and so no rerun requested, if the job has just ended.
    rerun_page_when("linear-training", lambda: not job.is_running)


def _render_results_table(session: LinearSession, comparison: RuleComparison) -> None:
    language = get_language()
    include_time = _wait_for_fit_times(session, comparison)
    rows = tables.build_summary_rows(comparison, language, include_time=include_time)
    _render_table("linear-results", rows, tables.format_summary_caption(comparison, language))


def _render_table(class_name: str, rows: list[list[str]], caption: str) -> None:
    """Render plain HTML, which the browser lays out without delaying the canvas.

    Args:
        class_name: The CSS class that identifies the table.
        rows: The header, followed by the body.
        caption: The text below the table.
    """
    header, *body = rows
    attributes = [
        ' class="numeric"' if all(map(_NUMERIC_CELL_PATTERN.fullmatch, column[1:])) else ""
        for column in zip(*rows, strict=True)
    ]

    def format_row(cells: list[str], tag: str) -> str:
        pairs = zip(attributes, map(escape, cells), strict=True)
        return (
            f"<tr>{''.join(f'<{tag}{attribute}>{cell}</{tag}>' for attribute, cell in pairs)}</tr>"
        )

    rows_html = format_row(header, "th") + "".join(format_row(row, "td") for row in body)
    table_html = f'<div tabindex="0"><table>{rows_html}</table></div>'
    st.html(f'<div class="linear-table {class_name}">{table_html}<p>{escape(caption)}</p></div>')


def _wait_for_fit_times(session: LinearSession, comparison: RuleComparison) -> bool:
    """Return whether the fit times are measured. If not, request a rerun for when they are.

    Measuring needs the compiled kernels, and takes as long as training.
    """

    def measure_fit_times(job: Job[None]) -> None:
        for run in comparison.runs:
            job.report_progress(0)
            _ = run.fit_seconds

    if not is_compilation_finished():
        rerun_page_when("linear-timing", is_compilation_finished)
        return False
    job = session.jobs.get_or_start("timing", comparison, measure_fit_times)
    if job.wait(_JOB_TIMEOUT_SECONDS):
        return job.status == "completed"
    rerun_page_when("linear-timing", lambda: not job.is_running)
    return False


def _render_analysis_view(session: LinearSession, results: LinearResults) -> None:
    state, comparison = results.state, results.comparison
    render_bound_choice(
        st.pills,
        "linear_page.view",
        VIEW_NAMES,
        state.view_name,
        session.select_view,
        label_visibility="collapsed",
        wrap=True,
    )
    if state.view_name == "user_weights":
        render_program_check(session, state, comparison)
    elif state.view_name == "weight_space":
        st.caption(t("linear_page.view.weight_space_caption"))  # The canvas draws this view.
    elif state.view_name == "data_sets":
        with guard_results("data-sets", state.experiment):
            _render_data_set_table(session, results)
    elif state.view_name and comparison:
        with st.spinner(t("linear_page.view.rendering")), guard_results("charts", state.experiment):
            _render_chart_grid(session, comparison, state.view_name)


def _render_data_set_table(session: LinearSession, results: LinearResults) -> None:
    experiment = results.state.experiment
    if results.status == "running":
        return
    job = session.jobs.get_or_start(
        "data_sets", experiment, lambda _: compare_data_sets(experiment, results.comparison)
    )
    if not job.wait(_JOB_TIMEOUT_SECONDS):
        st.caption(t("linear_page.training.running"))
        rerun_page_when("linear-data-sets", lambda: not job.is_running)
    elif job.result:
        hint = "" if experiment.other_data_sets else t("linear_page.view.one_data_set")
        rows = tables.build_data_set_rows(job.result, get_language())
        _render_table("linear-data-set-results", rows, hint)
    elif job.error:
        raise job.error


def _render_downloads(session: LinearSession, results: LinearResults) -> None:
    experiment = results.state.experiment
    comparison = results.comparison
    language = get_language()
    with st.container(horizontal=True):
        with st.container(width="content"):
            render_export_bar(
                experiment,
                partial(_build_report, comparison) if comparison else None,
                generate_code_snippet(experiment),
                session.restore_experiment,
            )
        render_download_button(
            t(f"{_POINTS_DOWNLOAD_KEY}.label"),
            lambda _: tables.export_points_csv(experiment, language),
            key=_POINTS_DOWNLOAD_KEY,
            file_name="points.csv",
            mime_type="text/csv",
            show_progress=False,
            help=t(f"{_POINTS_DOWNLOAD_KEY}.help"),
            disabled=not experiment.points,
        )
        render_download_button(
            t(f"{_GIF_DOWNLOAD_KEY}.label"),
            partial(_render_gif, comparison, language),
            key=_GIF_DOWNLOAD_KEY,
            file_name="training.gif",
            mime_type="image/gif",
            show_progress=False,
            help=t(f"{_GIF_DOWNLOAD_KEY}.help"),
            disabled=comparison is None,
        )
        render_trace_downloads(comparison)
    render_download_progress(_POINTS_DOWNLOAD_KEY)
    render_download_progress(_GIF_DOWNLOAD_KEY)


# The imports below are lazy, so that the first page load does not wait for Altair and pandas.


def _build_report(comparison: RuleComparison, language: Language) -> Report:
    from prlib.report.linear.builder import build_report

    return build_report(comparison, language)


def _render_gif(comparison: RuleComparison | None, language: Language, job: Job[bytes]) -> bytes:
    from prlib.report.linear.animation import render_gif

    assert comparison is not None
    message = Message(f"{_GIF_DOWNLOAD_KEY}.rendering")
    return render_gif(comparison, language, partial(job.report_progress, message=message))


def _render_chart_grid(session: LinearSession, comparison: RuleComparison, view_name: str) -> None:
    from prlib.report.linear.diagnostic_charts import select_runs_for_chart

    runs = select_runs_for_chart(view_name, comparison)
    if not runs:
        st.info(t("linear_page.view.no_step_size"))
    column_count = max(_MIN_CHART_COLUMNS, min(len(runs), _MAX_CHART_COLUMNS))
    for row_runs in batched(runs, column_count, strict=False):
        for column, run in zip(st.columns(column_count), row_runs, strict=False):
            with column:
                _render_run_chart(session, comparison, run, view_name)


def _render_run_chart(
    session: LinearSession, comparison: RuleComparison, run: TrainingRun, view_name: str
) -> None:
    from pages._ui.common.charts import render_chart
    from prlib.report.chart_specs import ChartSpec, create_chart_spec
    from prlib.report.linear.diagnostic_charts import CHART_BUILDERS

    language = get_language()

    def build_chart() -> tuple[ChartSpec, str]:
        captioned_chart = CHART_BUILDERS[view_name](comparison, run, language)
        return create_chart_spec(captioned_chart.chart), captioned_chart.caption

    spec, caption = session.chart_cache.get_or_compute((run, view_name, language), build_chart)
    title = t(f"linear.name.{run.rule.name}")
    st.markdown(f"**{title}**")
    render_chart(spec, caption)
    st.caption(escape_markdown(caption))
