"""The tab that scores detectors against true boxes."""

from functools import partial

import streamlit as st

from pages._ui.camera.buttons import render_button
from pages._ui.camera.session import CameraSession
from pages._ui.camera.training.scoring_state import Scores
from pages._ui.camera.training.widgets import (
    render_sample_figure,
    render_table_block,
    render_upload_status,
)
from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.figures import render_figure
from pages._ui.common.i18n import get_language, t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.uploader import render_uploader
from pages._ui.server.internals import defer_interruptions
from prlib.report.camera import score_section

_UPLOADER_KEY = "camera.annotated_photos"


def render_score_tab(session: CameraSession) -> None:
    """Render the uploader and the scores. Scoring starts by itself when its inputs change."""
    state, inputs = session.training.scoring, (session.training.cascade, session.settings)
    render_uploader(_UPLOADER_KEY, state.load_photos, mode="files")
    render_upload_status(
        _UPLOADER_KEY,
        state.photos,
        lambda photos: t(
            "camera.scoring.photos",
            photo_count=len(photos.images),
            box_count=sum(map(len, photos.boxes)),
        ),
    )
    with defer_interruptions():
        if not state.photos.is_loading and state.get_job(*inputs) is None:
            state.start_scoring(*inputs)
    with st.container():
        if job := state.get_job(*inputs):
            render_job_progress("camera.scoring", job)
            if job.status == "cancelled":
                render_button("score_again", "replay", on_click=state.start_scoring, args=inputs)
    scores = state.get_scores(*inputs)
    if saved_scores := state.get_saved_scores(*inputs):
        render_table_block(score_section.build_score_table(saved_scores, get_language()))
    elif not state.photos.loaded:
        st.caption(t("camera.scoring.introduction"))
    if scores:
        _render_figures(session, scores)


def _render_figures(session: CameraSession, scores: Scores) -> None:
    state, language = session.training.scoring, get_language()
    render_figure(score_section.build_curve_figure(scores, language))
    name = state.gallery_detector if state.gallery_detector in scores else next(iter(scores))
    render_bound_choice(
        st.pills,
        "camera.gallery_detector",
        scores,
        name,
        partial(setattr, state, "gallery_detector"),
        format_func=lambda option: t(f"boosting.detector.{option}"),
        required=True,
        wrap=True,
    )
    for figure in score_section.build_galleries(name, scores[name], language):
        render_sample_figure(session, figure)
