"""The page's three views, which share the viewer."""

from typing import get_args

import streamlit as st

from pages._ui.camera.enrolment_form import render_enrolment_form
from pages._ui.camera.gallery_panel import render_gallery_panel
from pages._ui.camera.session import CameraSession, ViewName
from pages._ui.camera.settings_panel import render_detector_popover, render_settings_panel
from pages._ui.camera.source_controls import render_media_uploader
from pages._ui.camera.training import cascade_controls
from pages._ui.camera.viewer import render_viewer
from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.i18n import t

_LIVE_COLUMN_WEIGHTS = (3, 2)
_STUDY_COLUMN_WEIGHTS = (3, 7)


def render_view_selector(session: CameraSession) -> None:
    """Render the tabs Live, How it works and Train."""
    render_bound_choice(
        st.segmented_control,
        "camera.view",
        get_args(ViewName),
        session.view_name,
        session.select_view,
        required=True,
        label_visibility="collapsed",
    )


def render_current_view(session: CameraSession) -> None:
    """Render the viewer, and the selected view beside it.

    The viewer keeps its position among the page's elements, because the camera closes when its
    element leaves the document.
    """
    view_name = session.view_name
    weights = _LIVE_COLUMN_WEIGHTS if view_name == "live" else _STUDY_COLUMN_WEIGHTS
    viewer_column, view_column = st.container(key="camera_columns").columns(weights, gap="medium")
    with view_column, st.container(key=f"camera.{view_name}"):
        match view_name:
            case "live":
                render_media_uploader(session)
                render_settings_panel(session)
                render_enrolment_form(session)
                render_gallery_panel(session)
            case "explanation":
                _render_explanation_view(session)
            case "training":
                from pages._ui.camera.training.view import render_training_view  # Loads Altair.

                render_training_view(session)
    with viewer_column:
        with st.container():
            render_viewer(session)
        if view_name != "live":
            _render_viewer_controls(session)


def _render_viewer_controls(session: CameraSession) -> None:
    """Render what "How it works" and "Train" need below the viewer."""
    is_training_view = session.view_name == "training"
    with st.container(gap="xsmall"):
        cascade_controls.render_comparison_toggle(session.training)
        with st.container(horizontal=True, gap="xsmall"):
            if is_training_view:
                cascade_controls.render_cascade_buttons(session.training)
            render_detector_popover(session)
        if is_training_view:
            cascade_controls.render_cascade_status(session.training)
        render_media_uploader(session)


def _render_explanation_view(session: CameraSession) -> None:
    if session.look.is_anonymising:
        st.info(t("camera.explanation.anonymised"), icon=":material/visibility_off:")
        return
    from pages._ui.camera.cascade_view import render_cascade_view  # Loads Altair.

    render_cascade_view(session)
