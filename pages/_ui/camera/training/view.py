"""The view "Train": the samples, the button, the progress, and the tabs of the results."""

from functools import partial
from typing import get_args

import streamlit as st

from pages._ui.camera.session import CameraSession
from pages._ui.camera.training.result_views import render_boosting_tab, render_stages_tab
from pages._ui.camera.training.sample_controls import render_training_controls
from pages._ui.camera.training.score_view import render_score_tab
from pages._ui.camera.training.state import SectionName, TrainingState
from pages._ui.camera.training.training_job import TrainingJob
from pages._ui.camera.training.widgets import render_table_block
from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.i18n import get_language, t
from pages._ui.common.job_progress import render_job_progress
from prlib.report.camera.boosting_section import build_stage_table


def render_training_view(session: CameraSession) -> None:
    """Render the controls, and below them the running training or else the results."""
    state = session.training
    render_training_controls(session)
    state.error.render()
    with st.container():
        _render_progress(state)
    if state.is_training and not (state.job and state.job.is_replay):
        return
    view = state.view
    tab_row = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    with tab_row:
        render_bound_choice(
            st.segmented_control,
            "camera.section",
            get_args(SectionName),
            view.section_name,
            partial(setattr, view, "section_name"),
            required=True,
            label_visibility="collapsed",
        )
    with st.container(key=f"camera.{view.section_name}", gap="xsmall"):
        match view.section_name:
            case "boosting":
                render_boosting_tab(session, tab_row)
            case "stages":
                render_stages_tab(session, tab_row)
            case "score":
                render_score_tab(session)


def _render_progress(state: TrainingState) -> None:
    if state.is_start_pending:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(t("camera.samples.waiting"))
            st.button(
                t("app.job.cancel"), key="camera.cancel_start", on_click=state.cancel_training
            )
    elif job := state.job:
        render_stages = partial(_render_finished_stages, job)
        render_job_progress("camera.training", job.job, render_partial_results=render_stages)


def _render_finished_stages(job: TrainingJob) -> None:
    if (cascade := job.partial_cascade) and not job.is_replay:
        st.caption(t("camera.results.cancel_hint"))
        summaries = [record.summary for record in cascade.stage_records]
        render_table_block(build_stage_table(summaries, get_language()))
