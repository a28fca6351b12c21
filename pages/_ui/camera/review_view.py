"""The editor in which the user adds and removes anonymised regions before a download."""

import base64
from functools import partial
from typing import TYPE_CHECKING

import msgspec
import streamlit as st

from pages._ui.camera.buttons import render_button
from pages._ui.camera.job_results import poll_job_result
from pages._ui.camera.review_state import EditMessage
from pages._ui.camera.session import CameraSession
from pages._ui.common.bound_controls import render_bound_control
from pages._ui.common.components import create_component
from pages._ui.common.i18n import t
from prlib.imaging import encode_jpeg
from prlib.vision.region_review import Box, get_hidden_boxes, read_rendered_frame

if TYPE_CHECKING:
    from prlib.vision.video import AnnotatedVideo

_render_editor = create_component(
    "prlib_region_editor",
    "camera/frontend/region_editor.js",
    html_path="camera/frontend/region_editor.html",
    css_paths=["camera/frontend/region_editor.css"],
)


def render_review_view(session: CameraSession, video: AnnotatedVideo | None) -> None:
    """Render the editor and its controls.

    Args:
        session: The page's state. Its effect is anonymising.
        video: For a video source, its `reviewable_video`.
    """
    review = session.source.review
    height, width = session.still_image.pixels.shape[:2]
    if video:
        shape = (video.frame_count, round(height * video.scale), round(width * video.scale))
        jpeg, boxes = _get_video_frame(session, video)
    else:
        shape = (1, height, width)
        preview = poll_job_result("camera.preview", session.get_preview_job())
        jpeg, boxes = (preview.jpeg, preview.hidden_boxes) if preview else (None, [])
    key = f"camera.region_editor.{session.source.id}"

    def apply_edits() -> None:
        try:
            messages = msgspec.convert(st.session_state[key].edits, list[EditMessage])
        except msgspec.ValidationError:
            return
        for message in messages:
            review.apply_message(message, shape, video.hidden_regions if video else None)
        session.update_annotation()

    def undo_edit() -> None:
        review.undo_edit()
        session.update_annotation()

    # Without an image, the editor keeps the one that it has.
    image_url = jpeg and f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    data = {
        "imageUrl": image_url,
        "width": shape[2],
        "height": shape[1],
        "frameIndex": review.frame_index,
        "boxes": boxes,
        "removeLabel": t("camera.review.remove_region"),
    }
    _render_editor(key=key, data=data, on_edits_change=apply_edits)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        status = t("camera.review.instructions", count=len(boxes))
        st.caption(status if jpeg else t("camera.still_view.detecting"))
        render_button("undo_edit", "undo", on_click=undo_edit, disabled=not review.history)
    if video and video.frame_count > 1:
        render_bound_control(
            st.slider,
            "camera.review_frame",
            review.frame_index,
            partial(setattr, review, "frame_index"),
            min_value=0,
            max_value=video.frame_count - 1,
        )


def _get_video_frame(
    session: CameraSession, video: AnnotatedVideo
) -> tuple[bytes | None, list[Box]]:
    """Return the selected frame as JPEG, or None while it is being decoded, and its boxes."""
    review = session.source.review
    frame_index = review.frame_index
    job = session.jobs.get_or_start(
        "review_frame",
        (video.mp4, frame_index),
        lambda _: encode_jpeg(read_rendered_frame(video.mp4, frame_index)),
    )
    boxes = get_hidden_boxes(video.hidden_regions, frame_index)
    if video is not session.annotated_video:
        boxes = review.edits.apply_to_boxes(boxes, frame_index)
    return poll_job_result("camera.review_frame", job), boxes
