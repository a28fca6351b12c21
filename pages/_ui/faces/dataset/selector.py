"""The row that shows the session's face data set, with the buttons that change it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages._ui.common.errors import render_input_error
from pages._ui.common.i18n import t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.missing_uploads import render_missing_uploads
from pages._ui.faces.dataset import preview
from pages._ui.faces.dataset.state import DatasetState, NamedDataset
from pages._ui.faces.dataset.upload_dialog import render_upload_dialog
from prlib.datasets import FaceSet
from prlib.errors import InputError


def render_dataset_selector(state: DatasetState) -> None:
    """Render the row, its notices and the upload dialog. A completed download is selected first."""
    state.collect_download()
    with st.container(
        horizontal=True, vertical_alignment="center", gap="xsmall", key="dataset-selector"
    ):
        _render_summary(state.current)
        _render_details_popover(state.faces)
        _render_button("upload.open_dialog", "upload", partial(state.set_dialog_open, True))
        if state.current.kind != "orl":
            _render_button("upload.download_orl", "cloud_download", state.start_download)
        if state.current is not state.default or state.missing_names:
            key = f"upload.use_{state.default.kind}"
            _render_button(key, "restart_alt", partial(state.select, state.default))
        if state.replaced:
            name = preview.format_name(state.replaced.name)
            _render_button("upload.undo", "undo", state.undo_replacement, name=name)
    # The placeholder exists even when empty, so that later elements keep their delta paths.
    with st.empty():
        if state.orl_job:
            with st.container():
                if render_job_progress("orl", state.orl_job):
                    st.rerun()
        elif state.missing_names:
            render_missing_uploads(state.missing_names)
        elif state.preload_error and state.current is state.default:
            error = InputError("upload.error.preload_failed", reason=state.preload_error)
            render_input_error(error)
    render_upload_dialog(state)


def _render_summary(dataset: NamedDataset) -> None:
    preview.render_thumbnail_strip(dataset.faces)
    title = f"**{preview.format_name(dataset.name)}**"
    if dataset.kind == "practice":
        title += f" :orange-badge[{t('upload.dataset.synthetic')}]"
    summary = preview.format_size_summary(dataset.faces)
    st.markdown(f"{title} &ensp;:gray[{summary}]", width="stretch")


def _render_details_popover(faces: FaceSet) -> None:
    if faces.notes:
        label = t("upload.details.label_with_notes", note_count=len(faces.notes))
    else:
        label = t("upload.details.label")
    popover = st.popover(
        label, help=t("upload.details.help"), key="upload.details", on_change="rerun"
    )
    if not popover.open:
        return
    notes = list(faces.notes)
    if faces.origin and faces.origin.citation:
        notes.append(faces.origin.citation)
    with popover, st.container(width=620):
        preview.render_people(faces)
        preview.render_notes(notes)


def _render_button(key: str, icon_name: str, on_click: Callable[[], None], **values: str) -> None:
    st.button(
        t(f"{key}.label"),
        key=key,
        help=t(f"{key}.help", **values),
        on_click=on_click,
        icon=f":material/{icon_name}:",
    )
