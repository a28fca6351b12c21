"""The controls for the effect and the detector."""

from functools import partial

import msgspec
import streamlit as st

from pages._ui.camera.session import CameraSession
from pages._ui.camera.training.cascade_controls import render_comparison_toggle
from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.i18n import t
from prlib.vision import CASCADES, DetectorSettings
from prlib.vision.effects import EFFECTS

_SLIDER_STEPS = {"scale_step": 0.01, "neighbours": 1, "smallest_face": 5}


def render_settings_panel(session: CameraSession) -> None:
    """Render the effect selector, the toggles and the detector's popover."""
    set_effect = partial(setattr, session, "effect")
    render_bound_choice(
        st.pills, "camera.effect", EFFECTS, session.effect, set_effect, required=True, wrap=True
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        set_boxes = partial(setattr, session, "boxes")
        render_bound_control(st.toggle, "camera.boxes", session.boxes, set_boxes)
        set_baseline = partial(session.edit_setting, "plain")
        render_bound_control(st.toggle, "camera.baseline", session.settings.plain, set_baseline)
        render_detector_popover(session)
        render_comparison_toggle(session.training)


def render_detector_popover(session: CameraSession) -> None:
    """Render the button that opens the detector's settings."""
    with st.popover(
        t("camera.detector.label"),
        help=t("camera.detector.help"),
        icon=":material/tune:",
        key="camera.detector",
    ):
        _render_detector_controls(session)


def _render_detector_controls(session: CameraSession) -> None:
    settings = session.settings
    set_cascade = partial(session.edit_setting, "cascade")
    render_bound_choice(st.selectbox, "camera.cascade", CASCADES, settings.cascade, set_cascade)
    field_types = {field.name: field.type for field in msgspec.structs.fields(DetectorSettings)}
    for field_name, step in _SLIDER_STEPS.items():
        constraints = field_types[field_name].__metadata__[0]
        render_bound_control(
            st.slider,
            f"camera.{field_name}",
            getattr(settings, field_name),
            partial(session.edit_setting, field_name),
            min_value=constraints.ge,
            max_value=constraints.le,
            step=step,
        )
    set_equalise = partial(session.edit_setting, "equalise")
    render_bound_control(st.toggle, "camera.equalise", settings.equalise, set_equalise)
