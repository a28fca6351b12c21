"""The dialog that uploads a face data set, previews it, and offers its readings and options."""

from functools import partial
from typing import Any

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.reruns import rerun_page_when
from pages._ui.common.uploader import is_upload_pending, render_uploader
from pages._ui.faces.dataset import preview
from pages._ui.faces.dataset.pending_upload import PendingUpload
from pages._ui.faces.dataset.state import DatasetState
from prlib.datasets import FaceSet
from prlib.datasets.faces.file_classification import FaceFiles
from prlib.datasets.io.ambiguity import AmbiguousInputError

FILES_KEY = "upload.files"
DIRECTORY_KEY = "upload.directory"

_AUTOMATIC = 0
"""The option of a select box that stands for None."""
_ROTATION_LABELS = ("0°", "90°", "180°", "270°")
_PROGRESS_DELAY_SECONDS = 0.3
_MAX_NUMBER = 10**5


def render_upload_dialog(state: DatasetState) -> None:
    """Render the dialog if it is open."""
    if state.is_dialog_open:
        on_dismiss = partial(state.set_dialog_open, False)
        as_dialog = st.dialog(t("upload.dialog.title"), width="large", on_dismiss=on_dismiss)
        as_dialog(_render_dialog)(state)


def _render_dialog(state: DatasetState) -> None:
    # The confirm button reruns only the dialog, but changes the whole page.
    if not state.is_dialog_open:
        st.rerun()
    input_column, preview_column = st.columns([1, 1.7], gap="medium")
    with input_column:
        render_uploader(FILES_KEY, state.receive_files, mode="files")
        render_uploader(DIRECTORY_KEY, state.receive_files, mode="directory")
    upload = state.upload
    if upload is None:
        preview_column.info(t("upload.dialog.hint"), icon=":material/lightbulb:")
        return
    with preview_column:
        with st.container(key="upload-preview"):
            faces = _render_result(upload)
        _render_buttons(state, upload, faces)
    if upload.files:
        with input_column:
            _render_load_options(upload, upload.files)


def _render_result(upload: PendingUpload) -> FaceSet | None:
    """Render the progress, the question, the error or the preview. Return the previewed set."""
    job = upload.job
    title = f"**{preview.format_name(upload.name)}**"
    if not job.wait(_PROGRESS_DELAY_SECONDS):
        # Also for a question that arrives just as the progress is rendered.
        rerun_page_when("upload-result", lambda: not job.is_running)
    if isinstance(job.error, AmbiguousInputError):
        st.markdown(title)
        _render_question(upload, job.error)
    elif not render_job_progress("upload", job):
        if job.status == "cancelled":
            st.button(t("upload.dialog.resume"), key="upload.resume", on_click=upload.edit_options)
    elif isinstance(faces := job.result, FaceSet):
        summary = (
            f"{preview.format_size_summary(faces)} · {preview.format_images_per_person(faces)}"
        )
        st.markdown(f"{title} &ensp;{summary}")
        preview.render_people(faces)
        preview.render_notes(faces.notes)
        return faces
    elif batch := job.result:
        st.markdown(title)
        preview.render_unlabelled_images(batch.images)
        prompt = t("upload.dialog.missing_labels", image_count=len(batch.images))
        st.warning(prompt, icon=":material/help:")
    return None


def _render_question(upload: PendingUpload, error: AmbiguousInputError) -> None:
    question = escape_markdown(error.question.to(get_language()))
    st.warning(t("upload.dialog.question", question=question), icon=":material/help:")
    for index, candidate in enumerate(error.candidates):
        with st.container(border=True, gap="xsmall"):
            st.button(
                escape_markdown(candidate.description.to(get_language())),
                key=f"upload.candidate.{index}",
                on_click=partial(upload.edit_options, **candidate.options),
                icon=":material/check:",
            )
            preview.render_candidate_images(candidate.preview or {})


def _render_buttons(state: DatasetState, upload: PendingUpload, faces: FaceSet | None) -> None:
    is_superseded = is_upload_pending(FILES_KEY) or is_upload_pending(DIRECTORY_KEY)
    with st.container(horizontal=True):
        st.button(
            t("upload.confirm.label"),
            key="upload.confirm",
            help=t("upload.confirm.help"),
            on_click=state.confirm_upload,
            args=(faces,),
            type="primary",
            disabled=faces is None or is_superseded,
        )
        if upload.options.to_dict():
            st.button(
                t("upload.reset.label"),
                key="upload.reset",
                help=t("upload.reset.help"),
                on_click=upload.reset_options,
            )


def _render_load_options(upload: PendingUpload, files: FaceFiles) -> None:
    options = upload.options
    number_options: dict[str, Any] = {"min_value": 1, "max_value": _MAX_NUMBER, "step": 1}
    left_column, right_column = st.columns(2)
    render_bound_control(
        left_column.number_input,
        "upload.per_person",
        options.per_person,
        lambda value: upload.edit_options(per_person=value),
        **number_options,
    )
    is_shape_unknown = files.variables and upload.job.error and not upload.candidate_shapes
    is_question = isinstance(upload.job.error, AmbiguousInputError)
    if files.sheet or any(upload.tile_size.values()) or (is_shape_unknown and not is_question):
        for column, side_name in zip(st.columns(2), ("width", "height"), strict=True):
            on_edit = partial(upload.edit_tile_size, side_name)
            length = upload.tile_size[side_name]
            key = f"upload.{side_name}"
            render_bound_control(column.number_input, key, length, on_edit, **number_options)
    elif upload.candidate_shapes:
        labels = {shape: f"{shape[1]}×{shape[0]}" for shape in upload.candidate_shapes}
        with right_column:
            _render_option_selector(upload, "shape", labels)
    elif upload.path_fields:
        fields = {number: f"{number}. {text}" for number, text in enumerate(upload.path_fields, 1)}
        with right_column:
            _render_option_selector(upload, "person_field", fields)
    render_bound_choice(
        st.segmented_control,
        "upload.rotation",
        range(len(_ROTATION_LABELS)),
        options.turns,
        lambda turns: upload.edit_options(turns=turns),
        required=True,
        format_func=_ROTATION_LABELS.__getitem__,
    )
    if files.image_files and not files.sheet:
        render_bound_control(
            st.toggle, "upload.crop", options.crop, lambda crop: upload.edit_options(crop=crop)
        )


def _render_option_selector(upload: PendingUpload, name: str, labels: dict[Any, str]) -> None:
    """Render a select box for the load option `name`, whose values have these `labels`."""
    value = getattr(upload.options, name) or _AUTOMATIC
    labels = {_AUTOMATIC: t("upload.dialog.automatic")} | labels
    labels.setdefault(value, str(value))
    render_bound_choice(
        st.selectbox,
        f"upload.{name}",
        labels,
        value,
        lambda choice: upload.edit_options(**{name: choice or None}),
        format_func=labels.__getitem__,
    )
