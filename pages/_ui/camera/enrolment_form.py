"""The enrolment form: the name, the source, and the progress and outcome of an enrolment."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import streamlit as st

from pages._ui.camera.buttons import get_button_options, render_button
from pages._ui.camera.enrolment_state import EnrolmentRequest, EnrolmentSource, EnrolmentState
from pages._ui.camera.session import CameraSession
from pages._ui.camera.source_controls import MEDIA_UPLOADER_KEY
from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.uploader import is_upload_pending, render_uploader
from prlib.datasets.io.images import IMAGE_EXTENSIONS

if TYPE_CHECKING:
    from prlib.vision.image_enrolment import SkippedImage

_UPLOADER_KEYS: dict[EnrolmentSource, str] = {
    "viewer": MEDIA_UPLOADER_KEY,
    "images": "camera.enrolment_images",
}
_MAX_LISTED_FILE_NAMES = 6


def get_pending_sources() -> set[EnrolmentSource]:
    """Return the enrolment sources for which an upload is in transit."""
    return {source for source, key in _UPLOADER_KEYS.items() if is_upload_pending(key)}


def render_enrolment_form(session: CameraSession) -> None:
    """Render the form, and below it the state of the current or the last enrolment."""
    state = session.enrolment
    with st.container(gap="xsmall", key="enrolment"):
        _render_name_input(state)
        _render_source(session)
        if request := state.request:
            _render_request(state, request)
        state.error.render()
        if state.skipped_images:
            _render_skipped_images(state.skipped_images)


def _render_name_input(state: EnrolmentState) -> None:
    input_key = f"camera.name.{state.input_version}"

    def submit_name() -> None:
        state.submit_name(st.session_state[input_key], state.source in get_pending_sources())

    with (
        st.form("camera.enrolment_form", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"),
    ):
        st.text_input(
            t("camera.name.label"),
            state.initial_name,
            key=input_key,
            help=t("camera.name.help"),
            placeholder=t("camera.name.placeholder"),
            autocomplete="off",
        )
        st.form_submit_button(**get_button_options("enrol", "person_add"), on_click=submit_name)


def _render_source(session: CameraSession) -> None:
    """Render the source selector, and name what an enrolment would use now."""
    state = session.enrolment
    labels = {
        "viewer": t(f"camera.enrolment_source.{'camera' if session.camera else 'still_image'}"),
        "images": t("camera.enrolment_source.images"),
    }
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        render_bound_choice(
            st.segmented_control,
            "camera.enrolment_source",
            labels,
            state.source,
            state.select_source,
            format_func=labels.__getitem__,
            required=True,
            label_visibility="collapsed",
        )
        if state.source == "images" and state.files:
            render_button("clear_images", "close", on_click=state.clear_files, type="tertiary")
    if state.source == "images":
        render_uploader(
            _UPLOADER_KEYS["images"],
            state.add_files,
            mode="files",
            extensions=IMAGE_EXTENSIONS,
            show_label=False,
        )
    st.caption(t("camera.enrolment.source", source=_describe_source(session)))


def _describe_source(session: CameraSession) -> str:
    state = session.enrolment
    if state.source in get_pending_sources():
        return t("camera.enrolment.from.upload")
    if state.source == "viewer":
        kind = "camera" if session.camera else session.still_image.source
        file_name = escape_markdown(session.still_image.file_name)
        return t(f"camera.enrolment.from.{kind}", name=file_name)
    if not state.files:
        return t("camera.enrolment.from.no_images")
    names = [escape_markdown(file.name) for file in state.files[:_MAX_LISTED_FILE_NAMES]]
    if len(state.files) > _MAX_LISTED_FILE_NAMES:
        names.append("…")
    name_list = t("app.list_separator").join(names)
    return t("camera.enrolment.from.images", count=len(state.files), names=name_list)


def _render_request(state: EnrolmentState, request: EnrolmentRequest) -> None:
    if request.job:
        if not request.job.error:  # The next run moves the error to the session.
            render_job_progress("camera.enrolment", request.job)
        return
    text_key = "camera.enrolment.waiting" if request.is_waiting else "camera.enrolment.collecting"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(t(text_key, name=escape_markdown(request.name)), width="stretch")
        render_button("cancel_enrolment", "close", on_click=state.cancel_request)


def _render_skipped_images(images: Sequence[SkippedImage]) -> None:
    """Render one line per reason, with the names of all its files."""
    names_by_reason: dict[str, list[str]] = {}
    for file_name, reason in images:
        names_by_reason.setdefault(reason.to(get_language()), []).append(file_name)
    lines = [
        t("camera.enrolment.skipped", names=t("app.list_separator").join(names), reason=reason)
        for reason, names in names_by_reason.items()
    ]
    st.warning("\n\n".join(map(escape_markdown, lines)), icon=":material/warning:")
