"""The parts that several tabs of "Train" share."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages._ui.camera.session import CameraSession
from pages._ui.camera.training.samples import Upload
from pages._ui.common.figures import render_figure
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.job_progress import render_job_progress
from prlib.locales import join_sentences
from prlib.report.document import Figure, Table


def render_table_block(table: Table) -> None:
    """Render a report's table above its caption."""
    cells = table.rows.map(_format_cell)
    st.table(cells, border="horizontal", hide_index=True)
    st.caption(escape_markdown(table.caption))


def render_sample_figure(session: CameraSession, figure: Figure) -> None:
    """Render a figure that may show faces, unless the effect is anonymising."""
    if session.look.is_anonymising:
        st.caption(t("camera.results.anonymised"))
    else:
        render_figure(figure)


def render_upload_status(
    key: str, upload: Upload[Any], describe: Callable[[Any], str] | None = None
) -> None:
    """Render the progress or the error of `upload`, and what it holds.

    Args:
        key: Identifies the upload's job on the page.
        upload: Its content has ``notes``.
        describe: Returns a translated sentence about the content, if its notes do not suffice.
    """
    with st.container(gap="xxsmall"):
        if upload.job:
            render_job_progress(key, upload.job)
        if (loaded := upload.loaded) and not upload.is_loading:
            sentences = [describe(loaded.content)] if describe else []
            text = join_sentences([*sentences, *loaded.content.notes], get_language())
            st.caption(escape_markdown(t("camera.samples.summary", name=loaded.name, text=text)))


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else escape_markdown(value)
