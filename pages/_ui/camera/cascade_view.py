"""The "How it works" view: the Viola-Jones baseline on the still image, one step at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

import msgspec
import streamlit as st

from pages._ui.camera.explorer_state import ExplanationView, StepName
from pages._ui.camera.explorer_view import render_feature_explorer, render_window_explorer
from pages._ui.camera.job_results import poll_job_result
from pages._ui.camera.session import CameraSession
from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.figures import render_figure_row
from pages._ui.common.i18n import escape_markdown, get_language, t
from prlib.jobs import Job
from prlib.report.camera import cascade_section
from prlib.report.document import Block, Figure, Formula, Paragraph
from prlib.vision.explanation import CascadeExplanation, explain

STEP_IMAGE_HEIGHT_PIXELS = 400
"""Small enough for a whole step to fit on a projector."""


@st.fragment
def render_cascade_view(session: CameraSession) -> None:
    """Render the step selector and the selected step. A fragment, so the page does not rerun."""
    view = session.explanation
    render_bound_choice(
        st.segmented_control,
        "detection.step",
        get_args(StepName),
        view.step_name,
        partial(setattr, view, "step_name"),
        required=True,
        wrap=True,
        label_visibility="collapsed",
    )
    job = _get_explanation_job(session)
    explanation = poll_job_result("camera.explanation", job)
    if explanation is None:
        if not job.error:
            st.caption(t("detection.scanning"))
        return

    explanation = replace(explanation, settings=session.settings)
    language = get_language()
    match view.step_name:
        case "grey":
            _render_step(cascade_section.build_grey_step(explanation, language))
        case "pyramid":
            _render_step(cascade_section.build_pyramid_step(explanation, language))
        case "features":
            with st.container(gap="xsmall"):
                render_feature_explorer(session, explanation)
            stage_numbers = [_render_stage_slider(view, explanation.stage_count)]
            _render_step(cascade_section.build_features_step(explanation, language, stage_numbers))
        case "cascade":
            with st.container(gap="xsmall"):
                render_window_explorer(session, explanation)
            stage_numbers = [_render_stage_slider(view, explanation.stage_count)]
            _render_step(cascade_section.build_cascade_step(explanation, language, stage_numbers))
        case "grouping":
            _render_step(cascade_section.build_grouping_step(explanation, language))


def _get_explanation_job(session: CameraSession) -> Job[CascadeExplanation]:
    # The scan depends on neither field, so fixing them avoids a new scan when they change.
    settings = msgspec.structs.replace(session.settings, neighbours=0, plain=True)
    still_image = session.still_image
    return session.jobs.get_or_start(
        "explanation", (still_image, settings), lambda _: explain(still_image.pixels, settings)
    )


def _render_stage_slider(view: ExplanationView, stage_count: int) -> int:
    """Render the slider, and return the 1-based number of the selected stage."""
    stage_number = min(view.stage_number, stage_count)
    set_stage = partial(setattr, view, "stage_number")
    render_bound_control(
        st.slider, "detection.stage", stage_number, set_stage, min_value=1, max_value=stage_count
    )
    return stage_number


def _render_step(blocks: Sequence[Block]) -> None:
    """Render the figures in one row above the text, so that they are visible without scrolling."""
    figures = [block for block in blocks if isinstance(block, Figure)]
    render_figure_row(figures, image_height=STEP_IMAGE_HEIGHT_PIXELS)
    for block in blocks:
        if isinstance(block, Paragraph):
            st.markdown(escape_markdown(block.text))
        elif isinstance(block, Formula):
            st.latex(block.latex)
