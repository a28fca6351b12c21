"""The controls above the canvas: points, rules, settings, data sets and import."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.errors import render_input_error
from pages._ui.common.i18n import t
from pages._ui.linear.data_controls import (
    render_data_set_controls,
    render_data_set_selector,
    render_projection_controls,
)
from pages._ui.linear.gaussian_controls import render_gaussian_controls
from pages._ui.linear.point_upload import render_point_upload
from pages._ui.linear.session import LinearSession
from pages._ui.linear.state import DUDA_PRESET, GAUSSIAN_PRESET, PRESET_NAMES, LinearState
from prlib.datasets.presets import DUDA_TABLE
from prlib.errors import InputError
from prlib.linear.catalogue import RULE_NAMES
from prlib.linear.experiment import (
    MAX_COORDINATE,
    MAX_DEGREE,
    MAX_ERROR_COST,
    MAX_HO_KASHYAP_STEP,
    MAX_RELAXATION_STEP,
    MAX_START_WEIGHT_COUNT,
    MAX_STEP,
    MAX_UPDATES,
    MIN_ERROR_COST,
    MIN_HO_KASHYAP_STEP,
    MIN_RELAXATION_STEP,
    MIN_STEP,
)
from prlib.linear.weight_text import parse_numbers

_PRESET_KEY = "linear_page.preset"
_MAX_NAMED_RULE_COUNT = 3
_MAX_QUOTED_LENGTH = 60
_INPUT_WIDTH_PIXELS = 210
_NUMBER_RANGES = {
    "step": (MIN_STEP, MAX_STEP, 0.1),
    "margin": (0.0, MAX_STEP, 0.5),
    "ho_kashyap_step": (MIN_HO_KASHYAP_STEP, MAX_HO_KASHYAP_STEP, 0.1),
    "relaxation_step": (MIN_RELAXATION_STEP, MAX_RELAXATION_STEP, 0.1),
    "relaxation_margin": (MIN_STEP, MAX_STEP, 0.5),
    "error_cost": (MIN_ERROR_COST, MAX_ERROR_COST, 1.0),
}
"""The minimum, the maximum and the increment of each setting that is a real number."""


def render_controls(session: LinearSession, state: LinearState) -> None:
    """Render the row of controls, which display `state` and edit `session`."""
    st.html(Path(__file__).with_name("page.css"))
    if state.is_presenting:
        st.html(Path(__file__).with_name("page_presentation.css"))
    else:
        st.empty()  # Keeps the position of the canvas, which would otherwise be mounted again.
    with st.container(
        horizontal=True, vertical_alignment="center", gap="xsmall", key="linear-controls"
    ):
        popovers = [_render_point_selectors(session, state)]
        _render_model_selectors(session, state)
        if popover := _render_popover("linear_page.settings"):
            popovers.append(popover)
            with popover:
                _render_settings(session, state)
        if popover := _render_popover("linear_page.data"):
            popovers.append(popover)
            with popover:
                render_data_set_controls(session, state)
        if popover := _render_popover("linear_page.import"):
            with popover:
                render_point_upload(session.point_import, session.load_points)
        mode = "leave" if state.is_presenting else "enter"
        st.button(
            t(f"linear_page.presentation.{mode}"),
            key="linear_page.presentation",
            help=t("linear_page.presentation.help"),
            icon=":material/close:" if state.is_presenting else ":material/present_to_all:",
            type="tertiary",
            on_click=partial(session.set_presenting, not state.is_presenting),
        )
    message_area = st.container()
    if session.control_error:
        # An open popover can cover the message area.
        with next((popover for popover in popovers if popover), message_area):
            render_input_error(session.control_error)


def render_setting(
    session: LinearSession,
    state: LinearState,
    widget: Callable[..., Any],
    field_name: str,
    **widget_options: Any,
) -> None:
    """Render the control of one setting.

    Args:
        session: Receives the edits.
        state: Holds the value to display.
        widget: A Streamlit widget function, such as `st.toggle`.
        field_name: A field of `LinearSettings`.
        **widget_options: Passed to `widget`.
    """
    value = getattr(state.experiment.settings, field_name)
    on_edit = partial(session.edit_setting, field_name)
    render_bound_control(widget, f"linear.{field_name}", value, on_edit, **widget_options)


def _render_point_selectors(session: LinearSession, state: LinearState) -> DeltaGenerator | None:
    """Render the selectors, and return the generator's popover if it is open."""
    labels = {name: t(f"linear_page.preset.{name}") for name in PRESET_NAMES}
    current_label = t(f"linear_page.preset.{state.preset_name or 'custom'}")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        with st.container(width="content", key="linear-data-sets"):
            render_data_set_selector(session, state)
        st.menu_button(
            t("linear_page.preset.label", name=current_label),
            list(labels),
            format_func=labels.__getitem__,
            key=_PRESET_KEY,
            help=t("linear_page.preset.help"),
            on_click=session.create_callback(
                lambda: session.load_preset(st.session_state[_PRESET_KEY])
            ),
        )
        if state.preset_name == DUDA_PRESET:
            render_bound_choice(
                st.segmented_control,
                "linear_page.duda",
                DUDA_TABLE,
                state.duda_classes,
                session.create_callback(session.load_preset, DUDA_PRESET),
                format_func="ω{}".format,
                selection_mode="multi",
                label_visibility="collapsed",
            )
        elif state.preset_name == GAUSSIAN_PRESET:
            if popover := _render_popover("linear_page.gaussian"):
                with popover:
                    render_gaussian_controls(session, state.gaussian)
                return popover
        else:
            render_projection_controls(session, state)
    return None


def _render_model_selectors(session: LinearSession, state: LinearState) -> None:
    settings = state.experiment.settings
    names = ", ".join(t(f"linear.rules.{name}") for name in settings.rules)
    is_named = 0 < len(settings.rules) <= _MAX_NAMED_RULE_COUNT
    label = t("linear_page.rules.label", names=names if is_named else len(settings.rules))
    if settings.degree > 1:
        label += " · " + t(f"linear.degree.{settings.degree}")
    with st.popover(label, key="linear_page.rules"), st.container(width=480):
        render_bound_choice(
            st.pills,
            "linear.rules",
            RULE_NAMES,
            settings.rules,
            partial(session.edit_setting, "rules"),
            selection_mode="multi",
            wrap=True,
        )
        render_bound_choice(
            st.segmented_control,
            "linear.degree",
            range(1, MAX_DEGREE + 1),
            settings.degree,
            partial(session.edit_setting, "degree"),
            required=True,
            wrap=True,
        )


def _render_popover(key: str) -> DeltaGenerator | None:
    """Render a popover's button, and return its container if it is open."""
    popover = st.popover(t(f"{key}.label"), help=t(f"{key}.help"), key=key, on_change="rerun")
    return popover if popover.open else None


def _render_settings(session: LinearSession, state: LinearState) -> None:
    """Render the settings that affect the selected rules."""
    render = partial(render_setting, session, state)
    rules = state.experiment.settings.get_rules()
    field_names = dict.fromkeys(name for rule in rules for name in rule.setting_fields)
    with st.container(width=440, horizontal=True, vertical_alignment="bottom"):
        for name in field_names:
            if name in _NUMBER_RANGES:
                minimum, maximum, step = _NUMBER_RANGES[name]
                options = {"min_value": minimum, "max_value": maximum, "step": step}
                render(st.number_input, name, format="%g", width=_INPUT_WIDTH_PIXELS, **options)
            elif name in ("descent_step", "lms_step"):
                render(_render_optional_step, name, width=_INPUT_WIDTH_PIXELS)
        options = {"min_value": 1, "max_value": MAX_UPDATES, "step": 1000}
        render(st.number_input, "max_updates", width=_INPUT_WIDTH_PIXELS, **options)
        _render_start_weights(session, state)
    render(st.toggle, "rescale")
    for name in ("rescale_automatic", "lms_decay"):
        if name in field_names:
            render(st.toggle, name)


def _render_start_weights(session: LinearSession, state: LinearState) -> None:
    def edit_start_weights(text: str) -> None:
        weights = parse_numbers(text)
        is_in_range = all(abs(weight) <= MAX_COORDINATE for weight in weights)
        if (
            (text.strip() and not weights)
            or len(weights) > MAX_START_WEIGHT_COUNT
            or not is_in_range
        ):
            raise InputError("linear_page.error.start_weights", text=text[:_MAX_QUOTED_LENGTH])
        session.edit_setting("start_weights", weights)

    render_bound_control(
        st.text_input,
        "linear.start_weights",
        ", ".join(f"{weight:.15g}" for weight in state.experiment.settings.start_weights),
        session.create_callback(edit_start_weights),
        placeholder="0",
        width=_INPUT_WIDTH_PIXELS,
    )


def _render_optional_step(label: str, *, key: str, value: float | None, **options: Any) -> None:
    """Render a number input that can be emptied, which Streamlit allows only without a default."""
    st.session_state.setdefault(key, value)
    st.number_input(
        label,
        key=key,
        value=None,
        min_value=MIN_STEP,
        max_value=MAX_STEP,
        step=0.01,
        format="%g",
        placeholder=t("linear.settings.automatic"),
        **options,
    )
