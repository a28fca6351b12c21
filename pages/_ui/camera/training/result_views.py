"""The tabs that step through the boosting rounds and through the stages."""

import time
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.camera.buttons import get_button_options
from pages._ui.camera.session import CameraSession
from pages._ui.camera.training.state import TrainingState
from pages._ui.camera.training.widgets import render_sample_figure, render_table_block
from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.figures import render_figure
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.reruns import rerun_page_when
from prlib.report.camera import boosting_section
from prlib.vision.training.records import TrainedCascade

_STAGE_SELECTOR_WIDTH_PIXELS = 120
_NEGATIVE_COLUMN_COUNT = 8


def render_boosting_tab(session: CameraSession, tab_row: DeltaGenerator) -> None:
    """Render the selected round. Its controls go into `tab_row`."""
    state = session.training
    cascade = state.cascade
    if not isinstance(cascade, TrainedCascade):
        _render_missing_records(state)
        return
    stage_number, round_number = state.get_round_numbers(cascade)
    with tab_row:
        _render_stage_selector(state, cascade)
        _render_round_controls(state, cascade)
    blocks = boosting_section.build_round_blocks(
        cascade, stage_number, round_number, get_language()
    )
    feature_column, value_column, text_column = st.columns([3, 7, 6], gap="small")
    with feature_column:
        render_sample_figure(session, blocks.feature)
    with value_column:
        render_figure(blocks.values)
    with text_column, st.container(gap="xsmall"):
        st.markdown(escape_markdown(blocks.rule.text))
        for formula in blocks.arithmetic:
            st.markdown(f"${formula.latex}$")
    heaviest_column, error_column, roc_column = st.columns([5, 6, 5], gap="small")
    with heaviest_column:
        render_sample_figure(session, blocks.heaviest)
    with error_column:
        render_figure(blocks.errors)
    with roc_column:
        render_figure(blocks.roc)


def render_stages_tab(session: CameraSession, tab_row: DeltaGenerator) -> None:
    """Render the stages' rates, and the negatives of the stage that is selected in `tab_row`."""
    state, language = session.training, get_language()
    run = state.current and state.current.record.training
    if not run:
        _render_missing_records(state)
        return
    st.markdown(escape_markdown(boosting_section.describe_run(run, language)))
    chart_column, negative_column = st.columns(2, gap="medium")
    with chart_column:
        render_figure(boosting_section.build_stage_chart(run.stages, language))
    with negative_column:
        if isinstance(cascade := state.cascade, TrainedCascade):
            with tab_row:
                _render_stage_selector(state, cascade)
            figure = boosting_section.build_negatives_figure(
                cascade, state.get_round_numbers(cascade)[0], language, _NEGATIVE_COLUMN_COUNT
            )
            render_sample_figure(session, figure)
        else:
            _render_missing_records(state)
    render_table_block(boosting_section.build_stage_table(run.stages, language))


def _render_missing_records(state: TrainingState) -> None:
    if state.current is None:
        st.markdown(t("camera.results.introduction"))
    elif state.current.record.training is None:
        st.caption(t("camera.results.uploaded"))
    elif not state.is_training:
        st.caption(t("camera.results.restored"))


def _render_stage_selector(state: TrainingState, cascade: TrainedCascade) -> None:
    render_bound_choice(
        st.selectbox,
        "camera.training_stage",
        range(1, len(cascade.stages) + 1),
        state.get_round_numbers(cascade)[0],
        state.select_stage,
        format_func=lambda number: t("camera.training_stage.option", number=number),
        label_visibility="collapsed",
        width=_STAGE_SELECTOR_WIDTH_PIXELS,
    )


def _render_round_controls(state: TrainingState, cascade: TrainedCascade) -> None:
    stage_number, round_number = state.get_round_numbers(cascade)
    round_count = len(cascade.stage_records[stage_number - 1].rounds)
    next_round_time = state.next_round_time
    play_name, play_icon = ("pause", "pause") if next_round_time else ("play", "play_arrow")
    with st.container(horizontal=True, gap="xxsmall", width="content", key="round_buttons"):
        for name, icon, on_click in (
            ("previous_round", "skip_previous", partial(state.step_round, -1)),
            (play_name, play_icon, partial(state.set_playing, not next_round_time)),
            ("next_round", "skip_next", partial(state.step_round, 1)),
        ):
            st.button(**get_button_options(name, icon), on_click=on_click)
    if round_count > 1:
        render_bound_control(
            st.slider,
            "camera.training_round",
            round_number,
            state.select_round,
            min_value=1,
            max_value=round_count,
            label_visibility="collapsed",
        )
    if next_round_time:
        rerun_page_when("camera.next_round", lambda: time.monotonic() >= next_round_time)
