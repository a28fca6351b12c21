"""The linear classifier page: draw points, and compare learning rules on them."""

import time

import streamlit as st

from pages._ui.common.layout import render_page_header
from pages._ui.common.reruns import rerun_fragment_when, rerun_page_when
from pages._ui.common.workspace import get_session
from pages._ui.linear.canvas import TRAINING_TIMEOUT_SECONDS, render_canvas
from pages._ui.linear.controls import render_controls
from pages._ui.linear.query_params import write_query_params
from pages._ui.linear.results import render_results
from pages._ui.linear.session import LinearSession
from prlib.linear.warmup import start_background_compilation

COMPILATION_DELAY_SECONDS = 0.7
"""Numba holds the GIL, and would delay the static files of the first page load."""
IDLE_SECONDS = 0.15
"""The pause in drawing after which the rest of the page follows the canvas."""

render_page_header("linear")
session = get_session(LinearSession)
controls_state = session.state
render_controls(session, controls_state)
render_canvas(session)


def is_idle() -> bool:
    """Return whether the last edit is at least `IDLE_SECONDS` old."""
    return time.monotonic() - session.last_edit_time >= IDLE_SECONDS


def are_controls_outdated() -> bool:
    """Return whether a value that the controls display has changed since they were rendered."""
    return session.state.control_values != controls_state.control_values


@st.fragment
def render_current_results() -> None:
    """Render everything below the canvas, and rerun when the canvas has edited the session."""
    results = session.wait_for_results(TRAINING_TIMEOUT_SECONDS)
    write_query_params(results.state)
    rerun_fragment_when(
        "linear-results",
        lambda: session.state is not results.state and is_idle() and not are_controls_outdated(),
    )
    render_results(session, results)


rerun_page_when("linear-controls", lambda: are_controls_outdated() and is_idle())
render_current_results()
start_background_compilation(COMPILATION_DELAY_SECONDS)
