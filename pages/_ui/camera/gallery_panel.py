"""The list of enrolled people, and the gallery's import and export."""

from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from pages._ui.camera.buttons import render_button, render_download_button, render_download_progress
from pages._ui.camera.gallery_editor import GalleryEditor
from pages._ui.camera.session import CameraSession
from pages._ui.common.bound_controls import render_bound_control
from pages._ui.common.i18n import escape_markdown, t
from pages._ui.common.uploader import render_upload_error, render_uploader
from prlib.imaging import encode_png
from prlib.vision.effects.anonymisation import blur_image

if TYPE_CHECKING:
    from prlib.vision.gallery.core import Person

_MAX_ROWS_WITHOUT_SCROLLING = 5
_SCROLL_HEIGHT_PIXELS = 250
_THUMBNAIL_WIDTH_PIXELS = 38
_BLURRED_THUMBNAIL_SAMPLE_COUNT = 4
_UPLOADER_KEY = "camera.gallery_file"


def render_gallery_panel(session: CameraSession) -> None:
    """Render the people and the file controls."""
    editor = session.gallery_editor
    people_by_id = editor.get_people_by_id()
    is_scrollable = len(people_by_id) > _MAX_ROWS_WITHOUT_SCROLLING
    with st.container(height=_SCROLL_HEIGHT_PIXELS if is_scrollable else "content", gap="xsmall"):
        for person_id, person in people_by_id.items():
            _render_person_row(session, person_id, person)
    # Above the rows, a rename's error would move Delete between a click's press and its release.
    editor.error.render()
    _render_file_controls(editor)


def _render_person_row(session: CameraSession, person_id: int, person: Person) -> None:
    editor = session.gallery_editor
    thumbnail = person.thumbnail
    if session.look.is_anonymising:
        thumbnail = blur_image(thumbnail, _BLURRED_THUMBNAIL_SAMPLE_COUNT)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.image(encode_png(thumbnail), width=_THUMBNAIL_WIDTH_PIXELS, alt=person.name)
        render_bound_control(
            st.text_input,
            f"camera.person.{person_id}",
            person.name,
            partial(editor.rename_person, person_id),
            label=t("camera.rename.label", name=escape_markdown(person.name)),
            label_visibility="collapsed",
            autocomplete="off",
        )
        st.caption(
            t("camera.enrolment.sample_count", count=person.chip_count),
            help=t("camera.rename.help"),
            width="content",
        )
        render_button(
            "delete",
            "delete",
            key=f"camera.delete.{person_id}",
            on_click=editor.delete_person,
            args=[person_id],
        )


def _render_file_controls(editor: GalleryEditor) -> None:
    with st.expander(t("camera.gallery_file.title"), key=_UPLOADER_KEY, icon=":material/folder:"):
        render_uploader(
            _UPLOADER_KEY, lambda files: editor.import_file(files[0].data), show_error=False
        )
        if gallery := editor.copy_gallery():
            from prlib.vision.gallery.serialization import FILE_SUFFIX

            render_download_button(
                "save_gallery", "download", f"gallery{FILE_SUFFIX}", gallery.to_bytes
            )
            render_download_progress("save_gallery")
    render_upload_error(_UPLOADER_KEY)
