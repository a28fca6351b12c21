"""The controls of a `FaceExperiment`. The control of a field has the key ``faces.<field>``."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.i18n import get_language, t
from pages._ui.faces.method_selector import render_method_selection
from pages._ui.faces.session import FaceSession
from pages._ui.faces.user_settings import get_max_training_size
from pages._ui.faces.view_state import PANEL_NAMES
from pages._ui.faces.widgets import render_method_selector, render_tab_bar
from prlib.evaluation import CATALOGUE, FaceExperiment
from prlib.evaluation.catalogue import ParameterValue, get_parameter_locale_key
from prlib.evaluation.corruption import CORRUPTION_KINDS
from prlib.evaluation.experiment import (
    MAX_CORRUPTION_PERCENT,
    MAX_FOLDS,
    MAX_REPEATS,
    MAX_SEED,
    RESOLUTIONS,
    Resolution,
    get_resolution_shape,
)
from prlib.evaluation.splits import SIZED_PROTOCOLS, SPLIT_PROTOCOLS, has_predefined_split
from prlib.report.faces.labels import (
    describe_parameter_settings,
    format_parameter_value,
)

_MIN_TRAINING_FRACTION = 0.05


def render_settings(session: FaceSession) -> None:
    """Render the settings column."""
    st.html(Path(__file__).with_name("page.css"))
    experiment = session.experiment
    if session.view.name == "classic":  # Its methods, splits and images are fixed.
        with st.container(border=True):
            _render_random_fields(session)
        return
    with st.container(gap="xsmall"):
        render_method_selection(session)
    with st.container(border=True):
        render_tab_bar(session, "faces.panel", "panel", PANEL_NAMES)
        match session.view.panel:
            case "split":
                _render_split_panel(session)
            case "parameters":
                _render_parameter_panel(session)
            case "images":
                _render_image_panel(session)
    if description := describe_parameter_settings(experiment, get_language()):
        st.caption(description)


def _render_field(
    session: FaceSession, widget: Callable[..., Any], name: str, **widget_options: Any
) -> None:
    value = getattr(session.experiment, name)
    on_edit = partial(session.edit_setting, name)
    if name in session.view.ignored_settings:
        widget_options["disabled"] = True
    render_bound_control(widget, f"faces.{name}", value, on_edit, **widget_options)


def _render_select_box(
    session: FaceSession, name: str, choices: Iterable[object], **widget_options: Any
) -> None:
    value = getattr(session.experiment, name)
    on_edit = partial(session.edit_setting, name)
    widget_options["disabled"] = name in session.view.ignored_settings
    render_bound_choice(st.selectbox, f"faces.{name}", choices, value, on_edit, **widget_options)


def _render_split_panel(session: FaceSession) -> None:
    faces, experiment = session.faces, session.experiment
    protocols = [
        name for name in SPLIT_PROTOCOLS if name != "folders" or has_predefined_split(faces)
    ]
    _render_select_box(session, "protocol", protocols)
    is_sized = experiment.protocol in SIZED_PROTOCOLS
    if is_sized and isinstance(experiment.train_per_person, float):  # From an opened experiment.
        render_bound_control(
            st.number_input,
            "faces.train_fraction",
            experiment.train_per_person,
            partial(session.edit_setting, "train_per_person"),
            min_value=min(_MIN_TRAINING_FRACTION, experiment.train_per_person),
            max_value=max(1 - _MIN_TRAINING_FRACTION, experiment.train_per_person),
            step=_MIN_TRAINING_FRACTION,
            disabled="train_per_person" in session.view.ignored_settings,
        )
        st.button(
            t("faces.train_fraction.use_count"),
            help=t("faces.train_per_person.help"),
            on_click=session.edit_setting,
            args=("train_per_person", FaceExperiment.default(faces).train_per_person),
            type="tertiary",
        )
    elif is_sized:
        max_training_size = get_max_training_size(faces)
        _render_field(
            session,
            st.slider,
            "train_per_person",
            min_value=1,
            max_value=max(max_training_size, 2),  # A slider's range cannot be empty.
            disabled=max_training_size == 1,
        )
    _render_random_fields(session)


def _render_random_fields(session: FaceSession) -> None:
    faces, experiment = session.faces, session.experiment
    # Curves against the training size use random splits even under the other protocols.
    is_classic = session.view.name == "classic"
    is_size_curve = session.view.content_key == "training_size"
    is_curve_view = is_classic or (is_size_curve and experiment.protocol != "first")
    with st.container(horizontal=True):
        if experiment.protocol == "kfold" and not is_curve_view:
            _render_field(session, st.number_input, "folds", min_value=2, max_value=MAX_FOLDS)
        if experiment.protocol == "random" or is_curve_view:
            _render_field(session, st.number_input, "repeats", min_value=1, max_value=MAX_REPEATS)
        _render_field(session, st.number_input, "seed", min_value=0, max_value=MAX_SEED)
    if faces.bursts is not None:
        on_edit = partial(session.edit_setting, "group_bursts")
        render_bound_control(st.toggle, "upload.group_bursts", experiment.group_bursts, on_edit)


def _render_parameter_panel(session: FaceSession) -> None:
    experiment = session.experiment
    _render_field(session, st.toggle, "tune")
    if not experiment.methods:
        return
    method_key = render_method_selector(session, "configured_method", experiment.methods)
    values = experiment.create_recogniser(method_key).get_params()
    with st.container(horizontal=True):
        for parameter in CATALOGUE[method_key].parameters:
            choices = parameter.choices
            captions = [format_parameter_value(value, get_language()) for value in choices]
            locale_key = get_parameter_locale_key(method_key, parameter.name)
            # The options are indices, because a choice can be None or a tuple.
            render_bound_choice(
                st.selectbox,
                f"methods.{method_key}.{parameter.name}",
                range(len(choices)),
                choices.index(values[parameter.name]),
                partial(_select_parameter_value, session, method_key, parameter.name, choices),
                label=t(f"{locale_key}.label"),
                help=t(f"{locale_key}.help"),
                format_func=captions.__getitem__,
                disabled=(experiment.tune and parameter.is_tuned)
                or f"{method_key}.{parameter.name}" in session.view.ignored_settings,
                width=240 if isinstance(choices[0], str) else "stretch",
            )
    st.caption(t(f"methods.{method_key}.description"))


def _select_parameter_value(
    session: FaceSession,
    method_key: str,
    parameter_name: str,
    choices: tuple[ParameterValue, ...],
    choice_index: int,
) -> None:
    session.edit_parameter(method_key, parameter_name, choices[choice_index])


def _render_image_panel(session: FaceSession) -> None:
    def format_resolution(resolution: Resolution) -> str:
        height, width = get_resolution_shape(resolution, session.faces)
        name = "custom" if isinstance(resolution, tuple) else resolution
        return t(f"faces.resolution.{name}", height=height, width=width)

    resolutions = dict.fromkeys([*RESOLUTIONS, session.experiment.resolution])
    _render_select_box(session, "resolution", resolutions, format_func=format_resolution)
    _render_select_box(session, "corruption_kind", CORRUPTION_KINDS)
    _render_field(
        session,
        st.slider,
        "corruption_percent",
        min_value=0,
        max_value=MAX_CORRUPTION_PERCENT,
        step=5,
        format="%d%%",
    )
