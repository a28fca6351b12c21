"""The main display: the live view while the camera is on, and the still view otherwise."""

from pathlib import Path

import streamlit as st

from pages._ui.camera.buttons import render_download_progress
from pages._ui.camera.live_view import render_live_view
from pages._ui.camera.review_view import render_review_view
from pages._ui.camera.session import CameraSession
from pages._ui.camera.source_controls import render_toolbar
from pages._ui.camera.still_view import render_still_view
from pages._ui.camera.video_controls import render_video_controls
from pages._ui.common.i18n import t
from pages._ui.common.reruns import rerun_page_when
from prlib.vision.cascade_comparison import CUSTOM_COLOUR, OPENCV_COLOUR

_STYLESHEET_PATH = Path(__file__).parent / "frontend" / "viewer.css"


def render_viewer(session: CameraSession) -> None:
    """Render the toolbar, the camera's error, the current view and the controls of a video."""
    # The annotation may end at any point of this run, so all parts use one reading of its result.
    video, reviewable_video = session.annotated_video, session.reviewable_video
    if session.source.is_video and video is None:
        rerun_page_when("camera.annotated_video", lambda: session.annotated_video is not None)

    has_regions = reviewable_video is not None or not session.source.is_video
    is_reviewable = session.look.is_anonymising and has_regions
    st.html(_STYLESHEET_PATH)
    render_toolbar(session, video, is_reviewable)
    session.camera_error.render()
    with st.container(key="viewer"):
        if session.camera:
            render_live_view(session, session.camera)
        elif is_reviewable and session.source.review.is_open:
            render_review_view(session, reviewable_video)
        else:
            render_still_view(session, video)
    with st.container():
        if session.training.compared_cascade and session.boxes:
            _render_legend()
    render_download_progress("snapshot", "save_frame")
    if session.source.is_video:
        render_video_controls(session, video)


def _render_legend() -> None:
    items = "".join(
        f'<span style="--box-colour: {colour}">{t(f"boosting.detector.{name}")}</span>'
        for name, colour in (("custom", CUSTOM_COLOUR), ("opencv", OPENCV_COLOUR))
    )
    st.html(f'<div class="cascade-legend">{items}</div>')
