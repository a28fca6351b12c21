"""The box that the user places round an object in the live video."""

from typing import Annotated

import msgspec
import streamlit as st

from pages._ui.camera.training.state import TrainingState
from pages._ui.common.components import create_component
from pages._ui.common.i18n import t

_KEY = "camera.recording_box"

_Coordinate = Annotated[int, msgspec.Meta(ge=0)]

_render_component = create_component(
    "prlib_recording_box",
    "camera/frontend/recording_box.js",
    html_path="camera/frontend/recording_box.html",
    css_paths=["camera/frontend/box_editor.css"],
)


def render_recording_box(state: TrainingState, frame_shape: tuple[int, ...]) -> None:
    """Render the editor of `state.recording_box`, which viewer.css lays over the video."""

    def store_box() -> None:
        box_type = tuple[_Coordinate, _Coordinate, _Coordinate, _Coordinate]
        try:
            state.recording_box = msgspec.convert(st.session_state[_KEY].box, box_type)
        except msgspec.ValidationError:
            return

    data = {
        "box": state.get_recording_box(frame_shape),
        "imageWidth": frame_shape[1],
        "imageHeight": frame_shape[0],
        "label": t("camera.recording.box"),
    }
    _render_component(key=_KEY, data=data, on_box_change=store_box)
