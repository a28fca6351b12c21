"""The controls of a video file: its annotation job and its downloads."""

from typing import TYPE_CHECKING

import streamlit as st

from pages._ui.camera.buttons import render_button, render_download_button, render_download_progress
from pages._ui.camera.media_source import AnnotationInputs
from pages._ui.camera.session import CameraSession
from pages._ui.common.i18n import t
from pages._ui.common.job_progress import render_job_progress
from prlib.vision.effects import ANONYMISING_EFFECTS

if TYPE_CHECKING:
    from prlib.vision.video import AnnotatedVideo


def render_video_controls(session: CameraSession, video: AnnotatedVideo | None) -> None:
    """Render the progress of the annotation, and its downloads or the button that starts it.

    Args:
        session: The page's state. Its source is a video.
        video: The annotated video that this run shows, if any.
    """
    job = session.source.annotation_job
    if video:
        _render_downloads(video)
        if job and job.is_running:  # It has other inputs, and the user has returned to these.
            render_job_progress("camera.annotation", job)
        elif session.look.is_anonymising and not session.source.review.is_open:
            st.caption(t("camera.review.reminder"))
        return

    inputs = job.inputs if job and job.status in ("running", "completed") else None
    if job:
        render_job_progress("camera.annotation", job)
    if inputs == session.annotation_inputs:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        render_button("annotate", "play_arrow", on_click=session.update_annotation, type="primary")
        if isinstance(inputs, AnnotationInputs):
            has_people = (
                inputs.people == session.gallery_editor.people
                or inputs.effect in ANONYMISING_EFFECTS
            )
            if has_people and inputs.cascade in (None, session.training.cascade):
                render_button(
                    "restore_settings", "history", on_click=session.restore_settings, args=[inputs]
                )
            st.caption(t("camera.video.outdated"))


def _render_downloads(video: AnnotatedVideo) -> None:
    from prlib.report.tables import encode_csv

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        render_download_button("save_video", "download", "annotated.mp4", lambda: video.mp4)
        render_download_button(
            "save_tracks", "table", "tracks.csv", lambda: encode_csv(video.tracks)
        )
        track_count = video.tracks["track"].nunique()
        st.caption(
            t("camera.video.summary", frame_count=video.frame_count, track_count=track_count)
        )
    render_download_progress("save_video", "save_tracks")
    if video.is_damaged:
        st.warning(t("camera.video.corrupt"), icon=":material/warning:")
