"""Upload of an image to use as the probe in the single-prediction view."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from pages._ui.common.cache import clear_cache, get_or_compute
from pages._ui.common.i18n import t
from pages._ui.common.uploader import render_uploader
from pages._ui.faces.session import FaceSession
from prlib.datasets import read_image
from prlib.evaluation.analysis import SubspaceAnalysis, contains_face
from prlib.imaging import resize_image

UPLOADER_KEY = "recognition.upload"
_PROBE_CACHE_NAME = "recognition.uploaded_probe"


class UploadedProbe(NamedTuple):
    """A grey image of the experiment's resolution, and whether the upload shows a face."""

    image: np.ndarray
    has_face: bool


def render_upload_button(session: FaceSession) -> None:
    """Render the upload popover, or a remove button if an image is already uploaded."""
    if session.probe_data is not None:
        st.button(
            t("recognition.upload.remove"),
            help=t("recognition.upload.remove_help"),
            on_click=_remove_upload,
            args=(session,),
            icon=":material/close:",
        )
        return
    with st.popover(
        t("recognition.upload.label"),
        help=t("recognition.upload.button_help"),
        icon=":material/upload:",
    ):
        render_uploader(UPLOADER_KEY, session.load_probe, show_error=False)


def get_uploaded_probe(session: FaceSession, analysis: SubspaceAnalysis) -> UploadedProbe | None:
    """Convert the uploaded image to a probe.

    Args:
        session: Supplies the upload, and the face set to which it is aligned.
        analysis: Supplies the training indices and the experiment's resolution.

    Returns:
        The probe, or None if nothing is uploaded.

    Raises:
        InputError: The uploaded file is not a readable image.
    """
    file_content = session.probe_data
    if file_content is None:
        return None

    def create_probe() -> UploadedProbe:
        # Imported here, so that the page does not load the face detector at start-up.
        from prlib.vision.alignment import align_to_gallery

        gallery = session.faces.images[analysis.split.train_indices]
        photo = read_image(file_content)
        aligned = align_to_gallery(photo, gallery)
        image = resize_image(aligned, analysis.faces.images.shape[1:], interpolation="antialiased")
        return UploadedProbe(image, contains_face(photo))

    return get_or_compute(_PROBE_CACHE_NAME, file_content, create_probe, scope=analysis)


def _remove_upload(session: FaceSession) -> None:
    session.remove_probe()
    clear_cache(_PROBE_CACHE_NAME)
