"""The link between background work and script runs."""

from pages._ui.camera.enrolment_form import get_pending_sources
from pages._ui.camera.session import CameraSession
from pages._ui.camera.training.state import PATCH_UPLOADER_KEY, PHOTO_UPLOADER_KEY
from pages._ui.common.i18n import get_language
from pages._ui.common.reruns import rerun_page_when
from pages._ui.common.uploader import is_upload_pending
from pages._ui.server.internals import defer_interruptions


def process_events(session: CameraSession) -> None:
    """Apply what has happened since the last run, and rerun at the next event."""
    with defer_interruptions():
        uploader_keys = (PATCH_UPLOADER_KEY, PHOTO_UPLOADER_KEY)
        session.training.process_events(set(filter(is_upload_pending, uploader_keys)))
        session.process_events(get_language(), get_pending_sources())
    rerun_page_when("camera.training", session.training.create_event_condition())
    if request := session.enrolment.request:
        rerun_page_when("camera.enrolment", lambda: request.has_ended)
    if camera := session.camera:
        camera.webrtc.update_attempt(camera.device_id)
        revision = camera.revision
        rerun_page_when(
            "camera",
            lambda: (
                camera.revision != revision
                or camera.has_ended
                or camera.webrtc.is_update_due(camera.device_id)
            ),
        )
