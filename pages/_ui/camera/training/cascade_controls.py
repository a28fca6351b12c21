"""The controls beside the viewer that use, download and replace the user's cascade."""

from functools import partial

import streamlit as st

from pages._ui.camera.buttons import render_button, render_download_button, render_download_progress
from pages._ui.camera.training.state import TrainingState
from pages._ui.common.bound_controls import render_bound_control
from pages._ui.common.i18n import escape_markdown, t
from pages._ui.common.uploader import render_upload_error, render_uploader
from prlib.report.camera.training_code import CASCADE_FILE_NAME

_UPLOADER_KEY = "camera.cascade_file"


def render_comparison_toggle(state: TrainingState) -> None:
    """Render the toggle that draws the boxes of both cascades, if the user has a cascade."""
    if state.current:
        set_compared = partial(setattr, state.view, "is_compared")
        render_bound_control(st.toggle, "camera.compare", state.view.is_compared, set_compared)


def render_cascade_buttons(state: TrainingState) -> None:
    """Render Download XML, Open XML and Undo, in the enclosing row."""
    if current := state.current:
        xml = current.record.cascade_xml or ""
        render_download_button("save_cascade", "download", CASCADE_FILE_NAME, xml.encode)
    with st.popover(
        t("camera.open_cascade.label"),
        help=t("camera.open_cascade.help"),
        icon=":material/folder_open:",
        key="camera.open_cascade",
    ):
        render_uploader(_UPLOADER_KEY, state.load_cascade, extensions=["xml"], show_error=False)
    if state.previous:
        render_button("undo_cascade", "undo", on_click=state.undo_replacement)


def render_cascade_status(state: TrainingState) -> None:
    """Render the size of the cascade, and the errors of its transfers."""
    with st.container(gap="xxsmall"):
        if current := state.current:
            cascade = current.cascade
            is_trained = current.record.training is not None
            name = t("boosting.detector.custom") if is_trained else current.file_names.cascade
            summary = t(
                "camera.results.cascade",
                name=escape_markdown(name),
                stage_count=len(cascade.stages),
                width=cascade.window_width,
                height=cascade.window_height,
            )
            st.caption(summary)
        render_upload_error(_UPLOADER_KEY)
        render_download_progress("save_cascade")
