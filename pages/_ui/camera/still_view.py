"""The viewer while the camera is off: an annotated image or video file."""

from typing import TYPE_CHECKING

import streamlit as st

from pages._ui.camera.job_results import poll_job_result
from pages._ui.camera.session import CameraSession
from pages._ui.camera.source_controls import SNAPSHOT_FILE_NAME
from pages._ui.camera.still_renderer import Preview
from pages._ui.common.components import create_component
from pages._ui.common.i18n import escape_markdown, get_language, t
from prlib.imaging import encode_jpeg
from prlib.locales import join_sentences
from prlib.vision.still_image import StillImage

if TYPE_CHECKING:
    from prlib.vision.video import AnnotatedVideo

_render_video_snapshot_handler = create_component(
    "prlib_video_snapshot", "camera/frontend/video_snapshot.js"
)


def render_still_view(session: CameraSession, video: AnnotatedVideo | None) -> None:
    """Render `video`, or else the still image, which is unannotated until its job has ended."""
    media_container = st.container(key="still_view")
    if video:
        with media_container:
            st.video(video.mp4, autoplay=True, muted=True, loop=True)
            _render_video_snapshot_handler(key="video_snapshot_handler", data=SNAPSHOT_FILE_NAME)
        return

    job = session.get_preview_job()
    if preview := poll_job_result("camera.preview", job):
        jpeg, status = preview.jpeg, _format_result(session, preview)
    else:
        jpeg = encode_jpeg(session.still_image.draw_placeholder(session.look))
        status = "" if job.error else t("camera.still_view.detecting")
    source_text = format_image_source(session.still_image)
    media_container.image(jpeg, width="stretch", output_format="JPEG", alt=status or source_text)
    st.caption(join_sentences([status, source_text], get_language()))


def format_image_source(still_image: StillImage) -> str:
    """Return a Markdown description of where `still_image` came from."""
    return t(f"camera.source.{still_image.source}", name=escape_markdown(still_image.file_name))


def _format_result(session: CameraSession, preview: Preview) -> str:
    if compared := preview.compared_boxes:
        counts = {"custom_count": len(compared.custom), "opencv_count": len(compared.opencv)}
        return t("camera.still_view.compared", **counts)
    face_count = preview.face_count
    if face_count == 0 and not session.source.is_video:
        return t("camera.still_view.no_face")
    if face_count == 1 and session.effect == "swap":
        return t("camera.still_view.swap_needs_two_faces")
    return t("camera.still_view.face_count", count=face_count)
