"""The outline of the report: its title block, its items and its source files."""

import dataclasses
from functools import partial

import streamlit as st

from pages._ui.common.bound_controls import render_bound_control
from pages._ui.common.errors import render_input_error
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.uploader import render_uploader
from pages._ui.report.session import ReportSession
from pages._ui.server.transfers import UploadedFile
from prlib.report.document import TitleBlock
from prlib.report.outline import read_source_file
from prlib.report.saving import MAX_TITLE_LENGTH

_MAX_UPLOAD_BYTES = 4 * 2**20


def render_title_block(session: ReportSession) -> None:
    """Render an input for each field of the title block."""

    def set_field(field_name: str, value: str) -> None:
        outline = session.outline
        text = value.strip()[:MAX_TITLE_LENGTH]
        outline.title_block = dataclasses.replace(outline.title_block, **{field_name: text})

    with st.container(horizontal=True):
        for field in dataclasses.fields(TitleBlock):
            render_bound_control(
                st.text_input,
                f"outline.{field.name}",
                getattr(session.outline.title_block, field.name),
                partial(set_field, field.name),
                label=t(f"outline.field.{field.name}"),
                placeholder=t("outline.today") if field.name == "date" else None,
                width=340 if field.name == "title" else 160,
            )


def render_item_list(session: ReportSession) -> None:
    """Render a button that selects each item, and one that undoes the last removal."""
    language = get_language()
    st.subheader(t("outline.items"), anchor=False)
    with st.container(gap="xxsmall", key="outline-items"):
        for number, entry in enumerate(session.outline.entries, 1):
            is_selected = entry is session.selected_entry
            st.button(
                escape_markdown(f"{number}. {entry.get_title(language)}"),
                key=f"outline.select.{entry.id}",
                on_click=partial(setattr, session, "selected_entry_id", entry.id),
                type="secondary" if is_selected else "tertiary",
                width="stretch",
            )
    with st.container():
        if not session.has_items:
            st.caption(t("outline.empty"))
        if session.removal:
            title = escape_markdown(session.removal[1].get_title(language))
            st.button(
                t("outline.undo", title=title),
                key="outline.undo",
                on_click=session.undo_removal,
                icon=":material/undo:",
                type="tertiary",
            )
            if session.error:
                render_input_error(session.error)


def render_source_files(session: ReportSession) -> None:
    """Render the attached source files, and their uploader."""

    def attach_files(files: list[UploadedFile]) -> None:
        session.outline.attach_source_files([read_source_file(f.name, f.data) for f in files])

    st.subheader(t("outline.source_files.label"), help=t("outline.source_files.help"), anchor=False)
    render_uploader(
        "outline.source_files",
        attach_files,
        mode="files",
        max_bytes=_MAX_UPLOAD_BYTES,
        show_label=False,
    )
    for file in session.outline.source_files:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.text(file.name, width="stretch")
            st.button(
                t("outline.remove"),
                key=f"outline.detach.{file.name}",
                on_click=partial(session.outline.remove_source_file, file.name),
                type="tertiary",
            )
