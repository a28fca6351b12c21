"""The controls that select the input: the camera, an uploaded image or video, or the sample."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from pages._ui.camera.buttons import render_button, render_download_button
from pages._ui.camera.session import FRAME_FILE_NAME, CameraSession
from pages._ui.common.i18n import t
from pages._ui.common.missing_uploads import render_missing_uploads
from pages._ui.common.uploader import clear_upload_error, render_uploader
from prlib.datasets.io.images import IMAGE_EXTENSIONS
from prlib.imaging import encode_png
from prlib.vision.live import LiveStream
from prlib.vision.region_review import read_rendered_frame
from prlib.vision.video.media import VIDEO_EXTENSIONS

if TYPE_CHECKING:
    from prlib.vision.video import AnnotatedVideo

MEDIA_UPLOADER_KEY = "camera.upload"
SNAPSHOT_FILE_NAME = "snapshot.png"


def render_missing_files(session: CameraSession) -> None:
    """Render the names of the files that the server no longer has, if any."""
    names = [session.missing_file_name] if session.missing_file_name else []
    if session.gallery_editor.is_missing:
        names.append(t("camera.gallery_file.missing"))
    if session.training.is_missing:
        names.append(t("camera.samples.missing_cascade"))
    with st.container():
        render_missing_uploads(names)


def render_media_uploader(session: CameraSession) -> None:
    """Render the uploader for an image or a video."""
    extensions = sorted({*IMAGE_EXTENSIONS, *VIDEO_EXTENSIONS})
    render_uploader(MEDIA_UPLOADER_KEY, session.load_file, extensions=extensions)


def render_toolbar(
    session: CameraSession, video: AnnotatedVideo | None, is_reviewable: bool
) -> None:
    """Render the camera and download buttons that apply to the current source.

    Args:
        session: The page's state.
        video: The annotated video that this run shows, if any.
        is_reviewable: Whether the viewer has anonymised regions that the user can edit.
    """
    still_image, review = session.still_image, session.source.review
    with st.container(horizontal=True, gap="xsmall"):
        if session.camera:
            render_button("stop", "stop_circle", on_click=session.stop_camera, type="primary")
            render_button("freeze", "ac_unit", on_click=session.freeze_frame)
        else:
            _render_source_button("start", "videocam", session.start_camera, type="primary")
        _render_snapshot_button(session, video, is_reviewable and review.is_open)
        if still_image.source in ("camera_frame", "video_file") and not session.look.is_anonymising:
            render_download_button(
                "save_frame", "image", FRAME_FILE_NAME, lambda: encode_png(still_image.pixels)
            )
        if session.camera:
            return
        if is_reviewable:
            name, icon = (
                ("end_review", "check") if review.is_open else ("start_review", "crop_free")
            )
            render_button(
                name, icon, on_click=setattr, args=(review, "is_open", not review.is_open)
            )
        if still_image.source != "sample" or session.missing_file_name:
            _render_source_button("load_sample", "restart_alt", session.load_sample)
        if session.previous_source:
            _render_source_button("undo", "undo", session.undo_source_change)


def _render_source_button(
    name: str, icon: str, change_source: Callable[[], None], **button_options: str
) -> None:
    def handle_click() -> None:
        clear_upload_error(MEDIA_UPLOADER_KEY)
        change_source()

    render_button(name, icon, on_click=handle_click, **button_options)


def _render_snapshot_button(
    session: CameraSession, video: AnnotatedVideo | None, is_reviewing: bool
) -> None:
    """Render the button that saves what the viewer shows. A still image keeps its full size."""
    render_snapshot = partial(
        render_download_button, "snapshot", "photo_camera", SNAPSHOT_FILE_NAME
    )
    if session.camera:
        stream = session.camera.stream
        render_snapshot(partial(_encode_live_frame, stream), disabled=stream.latest_frame is None)
    elif video and is_reviewing:
        frame_index = session.source.review.frame_index
        render_snapshot(lambda: encode_png(read_rendered_frame(video.mp4, frame_index)))
    elif video:
        # Only the browser knows which frame is on screen: see frontend/video_snapshot.js.
        render_button("snapshot", "photo_camera", key="camera.video_snapshot")
    else:
        is_outdated = is_reviewing and session.source.is_video
        render_snapshot(session.create_still_renderer().encode_snapshot, disabled=is_outdated)


def _encode_live_frame(stream: LiveStream) -> bytes:
    frame = stream.draw_snapshot()
    assert frame is not None
    return encode_png(frame)
