"""One item of the report: its heading, its results, and the user's analysis of each."""

from functools import partial
from html import escape

import streamlit as st

from pages._ui.common.bound_controls import render_bound_control
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.layout import create_page
from pages._ui.report.opening import queue_experiment
from pages._ui.report.session import ReportSession
from prlib.experiments.serialization import get_lab_name
from prlib.report.document import Analysis, Block, Figure, Heading, Table
from prlib.report.experiment import MissingDataError
from prlib.report.outline import Entry, create_saved_report
from prlib.report.saving import MAX_ANALYSIS_LENGTH
from prlib.report.tables import format_cells

_MAX_DISPLAYED_ROWS = 30
_IMAGE_HEIGHT_PIXELS = 280


def render_item(session: ReportSession, entry: Entry) -> None:
    """Render the controls of `entry`, and its results with a text area for each analysis."""
    _render_controls(session, entry)
    with st.container():
        blocks = _get_blocks(session, entry)
    # Each group is one element, so that a text area keeps its position when figures arrive.
    group: list[Block] = []
    for block in blocks:
        if isinstance(block, Analysis):
            _render_results(group)
            _render_analysis(session, entry, block.key)
            group = []
        else:
            group.append(block)
    _render_results(group)


def _render_controls(session: ReportSession, entry: Entry) -> None:
    outline = session.outline
    render_bound_control(
        st.text_input,
        f"outline.heading.{entry.id}",
        entry.item.title,
        partial(outline.rename_entry, entry),
        label=t("outline.heading"),
        placeholder=entry.get_title(get_language()),
    )

    def move_entry(offset: int) -> None:
        session.selected_entry_id = entry.id
        outline.move_entry(entry, offset)

    with st.container(horizontal=True):
        for name, offset, end_index in (("up", -1, 0), ("down", 1, -1)):
            st.button(
                t(f"outline.move.{name}"),
                key=f"outline.move.{name}",
                on_click=partial(move_entry, offset),
                icon=f":material/arrow_{name}ward:",
                disabled=entry is outline.entries[end_index],
            )
        st.button(
            t("outline.remove"),
            key=f"outline.remove.{entry.id}",  # A double click must not remove the next item too.
            on_click=partial(session.remove_entry, entry),
            icon=":material/delete:",
        )
        if st.button(
            t("outline.open_in_lab.label"),
            key="outline.open_in_lab",
            help=t("outline.open_in_lab.help"),
            icon=":material/science:",
        ):
            queue_experiment(entry.item.experiment)
            st.switch_page(create_page(get_lab_name(entry.item.experiment)))


def _get_blocks(session: ReportSession, entry: Entry) -> list[Block]:
    """Return the item's results. Until its figures are rebuilt, those are its saved tables."""
    language = get_language()
    if language not in entry.reports:
        job = session.get_restore_job(entry, language)
        job.wait(0.1)
        if isinstance(job.error, MissingDataError):
            notice = t("outline.upload_again", reason=job.error.message)
            st.info(escape_markdown(notice), icon=":material/upload:")
        else:
            render_job_progress("report.restore", job)
    if report := entry.reports.get(language):
        return report.blocks
    return create_saved_report(entry.item.result).blocks if entry.item.result else []


def _render_results(blocks: list[Block]) -> None:
    with st.container():
        for block in blocks:
            match block:
                case Heading(text):
                    st.markdown(f"**{escape_markdown(text)}**")
                case Table():
                    _render_table(block)
        if figures := [block for block in blocks if isinstance(block, Figure)]:
            _render_figures(figures)


def _render_figures(figures: list[Figure]) -> None:
    key = f"outline.figures.{figures[0].name}"
    expander = st.expander(t("outline.figures", count=len(figures)), key=key, on_change="rerun")
    if expander.open:
        from pages._ui.common.figures import render_figure  # Loads Altair.

        with expander:
            for figure in figures:
                render_figure(figure, image_height=_IMAGE_HEIGHT_PIXELS)


def _render_table(table: Table) -> None:
    header, *rows = format_cells(table.rows)
    if len(rows) > _MAX_DISPLAYED_ROWS:
        rows = [*rows[:_MAX_DISPLAYED_ROWS], ["…"] * len(header)]
    rows_html = "".join(
        f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>"
        for tag, row in [("th", header), *(("td", row) for row in rows)]
    )
    st.html(
        f'<div class="outline-table" tabindex="0"><table>{rows_html}</table></div>'
        f'<p class="outline-caption">{escape(table.caption)}</p>'
    )


def _render_analysis(session: ReportSession, entry: Entry, key: str) -> None:
    render_bound_control(
        st.text_area,
        f"outline.analysis.{entry.id}.{key}",
        entry.item.analyses.get(key, ""),
        partial(session.outline.set_analysis, entry, key),
        label=escape_markdown(t(f"course.question.{key}")),
        placeholder=t("outline.analysis_placeholder"),
        max_chars=MAX_ANALYSIS_LENGTH,
    )
