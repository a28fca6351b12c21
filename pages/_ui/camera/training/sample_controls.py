"""The selectors of the samples, the options of the training, and the button that starts it."""

from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

import msgspec
import numpy as np
import streamlit as st

from pages._ui.camera.buttons import render_button, render_download_button, render_download_progress
from pages._ui.camera.session import CameraSession
from pages._ui.camera.training.state import PATCH_UPLOADER_KEY, PHOTO_UPLOADER_KEY, TrainingState
from pages._ui.camera.training.widgets import render_upload_status
from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.uploader import render_uploader
from pages._ui.common.workspace import get_session
from prlib.locales import Message
from prlib.vision.live.recording import RECORDING_SECONDS, encode_image_archive
from prlib.vision.training.settings import (
    VARIANTS,
    BackgroundSource,
    PositiveSource,
    TrainingSettings,
)

if TYPE_CHECKING:
    from pages._ui.faces.dataset.state import NamedDataset

_SLIDER_STEPS = {
    "max_stage_count": 1,
    "max_round_count": 1,
    "feature_count": 100,
    "sample_count": 100,
    "min_detection_rate": 0.001,
    "max_false_positive_rate": 0.05,
}
_DEFAULT_TARGET_RATE = TrainingSettings().target_false_positive_rate
_TARGET_RATES = (1e-1, 1e-2, 1e-3, 1e-4, 3e-5, _DEFAULT_TARGET_RATE, 3e-6, 1e-6, 1e-7)
_SELECTOR_WIDTH_PIXELS = 190


def render_training_controls(session: CameraSession) -> None:
    """Render one row of selectors and buttons, and below it what the selected sources need."""
    state = session.training
    view = state.view

    def request_training() -> None:
        state.request_training(
            _get_face_set().faces if view.positive_source == "face_set" else None
        )

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        render_selector = partial(render_bound_choice, st.selectbox, width=_SELECTOR_WIDTH_PIXELS)
        for name, sources in (
            ("positive_source", PositiveSource),
            ("background_source", BackgroundSource),
        ):
            set_source = partial(state.select_source, name)
            render_selector(f"camera.{name}", get_args(sources), getattr(view, name), set_source)
        set_variant = partial(state.edit_setting, "variant")
        render_selector("camera.variant", VARIANTS, view.settings.variant, set_variant)
        with st.popover(
            t("camera.options.label"), help=t("camera.options.help"), key="camera.options"
        ):
            _render_options(state)
        render_button(
            "train",
            "model_training",
            on_click=request_training,
            type="primary",
            disabled=state.is_training,
        )
    # Always occupy one element, so that the results keep their positions.
    placeholder = st.empty()
    if (view.positive_source, view.background_source) != ("generated", "generated"):
        positive_column, background_column = placeholder.columns(2, gap="medium")
        with positive_column:
            _render_positive_source(session)
        with background_column:
            _render_background_source(session)


def _get_face_set() -> NamedDataset:
    from pages._ui.faces.session import FaceSession  # Loads scikit-learn.

    return get_session(FaceSession).dataset.current


def _render_options(state: TrainingState) -> None:
    settings = state.view.settings
    render_bound_choice(
        st.select_slider,
        "camera.target_false_positive_rate",
        sorted({*_TARGET_RATES, settings.target_false_positive_rate}, reverse=True),
        settings.target_false_positive_rate,
        partial(state.edit_setting, "target_false_positive_rate"),
        format_func=str,
    )
    field_types = {field.name: field.type for field in msgspec.structs.fields(TrainingSettings)}
    for name in [*_SLIDER_STEPS, "seed"]:
        bounds = field_types[name].__metadata__[0]
        step = _SLIDER_STEPS.get(name, 1)
        number_type = type(step)
        render_bound_control(
            st.slider if name in _SLIDER_STEPS else st.number_input,
            f"camera.{name}",
            number_type(getattr(settings, name)),
            partial(state.edit_setting, name),
            min_value=number_type(bounds.ge),
            max_value=number_type(bounds.le),
            step=step,
            format="%.3f" if number_type is float else "%d",
        )
    set_mirror = partial(state.edit_setting, "mirror")
    render_bound_control(st.toggle, "camera.mirror", settings.mirror, set_mirror)


def _render_positive_source(session: CameraSession) -> None:
    samples = session.training.samples
    match session.training.view.positive_source:
        case "face_set":
            faces, _, name = _get_face_set()
            name = name.to(get_language()) if isinstance(name, Message) else name
            count = len(faces.images)
            st.caption(t("camera.samples.face_set", name=escape_markdown(name), count=count))
        case "patches":
            render_uploader(PATCH_UPLOADER_KEY, samples.load_patches, mode="files")
            render_upload_status(PATCH_UPLOADER_KEY, samples.patches)
        case "webcam":
            patches = samples.recorded_patches
            _render_recording_controls(session, "object", [] if patches is None else list(patches))


def _render_background_source(session: CameraSession) -> None:
    samples = session.training.samples
    match session.training.view.background_source:
        case "photos":
            render_uploader(PHOTO_UPLOADER_KEY, samples.load_photos, mode="files")
            render_upload_status(
                PHOTO_UPLOADER_KEY,
                samples.photos,
                lambda photos: t("camera.samples.photos", count=len(photos.images)),
            )
        case "webcam":
            _render_recording_controls(session, "background", samples.recorded_backgrounds)


def _render_recording_controls(
    session: CameraSession, kind: Literal["object", "background"], images: list[np.ndarray]
) -> None:
    """Render the buttons that record and download `images`, and the next thing to do."""
    state, camera = session.training, session.camera
    is_streaming = camera is not None and camera.stream.latest_frame is not None

    def start_recording() -> None:
        if session.camera and (frame := session.camera.stream.latest_frame):
            state.start_recording(frame.image, has_object=kind == "object")

    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, gap="xsmall"):
            render_button(
                f"record_{kind}",
                "radio_button_checked",
                on_click=start_recording,
                disabled=not is_streaming or state.samples.recording is not None,
            )
            if images and not session.look.is_anonymising:
                encode_images = partial(encode_image_archive, images)
                render_download_button(f"save_{kind}", "download", f"{kind}.zip", encode_images)
        render_download_progress(f"save_{kind}")
        if state.samples.recording:
            st.caption(t("camera.recording.running"))
        elif images:
            st.caption(t(f"camera.recording.{kind}_count", count=len(images)))
        elif is_streaming:
            st.caption(t(f"camera.recording.{kind}_instructions", seconds=RECORDING_SECONDS))
        else:
            st.caption(t("camera.recording.needs_camera"))
