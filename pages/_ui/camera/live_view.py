"""The viewer while the camera is on.

Frames first travel as JPEG over a binary WebSocket. WebRTC connects in parallel and takes over
when its frames arrive, so the user never waits for the negotiation. Both feed one `LiveStream`,
and neither involves a script run.
"""

from functools import partial

import msgspec
import streamlit as st

from pages._ui.camera.session import CameraSession
from pages._ui.camera.training.recording_box import render_recording_box
from pages._ui.camera.transport.live_camera import LiveCamera
from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.components import create_component
from pages._ui.common.errors import catch_input_errors
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.reruns import rerun_fragment_when
from pages._ui.common.workspace import register_socket_handler
from prlib.locales import Message, join_sentences

_SOCKET_NAME = "camera"
_STATUS_INTERVAL_SECONDS = 0.5

_render_camera_canvas = create_component(
    "prlib_camera",
    "camera/frontend/camera.js",
    html_path="camera/frontend/camera.html",
    css_paths=["camera/frontend/camera.css"],
)


def render_live_view(session: CameraSession, camera: LiveCamera) -> None:
    """Render the video, its status and the camera selector."""
    register_socket_handler(_SOCKET_NAME, session.serve_socket)
    with st.container(key="live_view", gap="xsmall"):
        with st.container(key="camera_canvas"):
            data = {
                "cameraId": camera.id,
                "deviceId": camera.device_id,
                "socketName": _SOCKET_NAME,
                "texts": {
                    name: t(f"camera.live_view.{name}") for name in ("waiting", "starting", "label")
                },
            }
            _render_camera_canvas(key=f"camera.canvas.{camera.id}", data=data)
        # Without its own container, later elements would shift when the fragment is dropped.
        with st.container():
            _render_status(camera)
        with st.container(key="recording_box"):
            if _is_placing_box(session) and (frame := camera.stream.latest_frame):
                render_recording_box(session.training, frame.image.shape)
        if attempt := camera.webrtc.attempt:
            # Imported only after the first JPEG frame is shown, because it is slow to load.
            from pages._ui.camera.transport.webrtc import render_webrtc_streamer

            with catch_input_errors(), st.container(key="webrtc"):
                render_webrtc_streamer(attempt, camera.stream)

    labels = camera.device_labels
    if len(labels) > 1:
        device_id = camera.device_id
        render_bound_choice(
            st.selectbox,
            "camera.device",
            labels,
            device_id if device_id in labels else None,
            partial(setattr, camera, "device_id"),
            format_func=labels.__getitem__,
        )


def _is_placing_box(session: CameraSession) -> bool:
    training = session.training
    is_webcam_source = session.view_name == "training" and training.view.positive_source == "webcam"
    return is_webcam_source and training.samples.recording is None


@st.fragment
def _render_status(camera: LiveCamera) -> None:
    """Render a recent processing error, or else the transport and the timing comparison."""
    error, sentences = status = _get_status(camera)
    if error:
        text = t("camera.error.frame_failed", cause=escape_markdown(error))
        st.error(text, icon=":material/error:")
    else:
        st.caption(join_sentences(sentences, get_language()))
    rerun_fragment_when(
        "camera-status", lambda: _get_status(camera) != status, _STATUS_INTERVAL_SECONDS
    )


def _get_status(camera: LiveCamera) -> tuple[str | None, list[Message]]:
    """Return the stream's recent error and the sentences of the status line."""
    stream = camera.stream
    sentences = [Message(f"camera.transport.{camera.transport_state}")]
    tracker_rate, baseline_rate = (
        stream.frame_rates.get(msgspec.structs.replace(stream.settings, plain=is_baseline))
        for is_baseline in (False, True)
    )
    if tracker_rate and baseline_rate:
        comparison = Message(
            "camera.live_view.time_comparison",
            tracker=tracker_rate.milliseconds_per_frame,
            baseline=baseline_rate.milliseconds_per_frame,
        )
        sentences.append(comparison)
    return stream.recent_error, sentences
