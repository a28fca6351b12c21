"""The uploader of point files, and the controls that decide how they are read."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.errors import render_input_error
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.missing_uploads import render_missing_uploads
from pages._ui.common.uploader import clear_upload_error, render_uploader
from pages._ui.linear.point_upload_preview import TablePreview, format_preview
from pages._ui.linear.point_upload_state import (
    CLASS_FILES,
    MAX_STORED_MEGABYTES,
    PointImport,
    UploadedDataSet,
)
from pages._ui.server.transfers import UploadedFile
from prlib.datasets import PointSet
from prlib.datasets.io.ambiguity import AmbiguousInputError
from prlib.datasets.points.options import ReadOptions, format_names
from prlib.errors import InputError
from prlib.linear.experiment import MAX_CLASSES

_UPLOADER_KEY = "points.upload"
_WIDTH_PIXELS = 640
_MAX_CLASS_PILLS = 12


def render_point_upload(state: PointImport, on_load: Callable[[PointSet, str], None]) -> None:
    """Render the uploader, and the selected data set with its preview and controls.

    Args:
        state: The session's uploads.
        on_load: Receives the points of the selected classes and their file name, in a callback,
            after each upload and each edit. It may raise `InputError` to reject them.
    """
    panel = _ImportPanel(state, on_load)
    st.html(Path(__file__).with_name("point_upload.css"))
    with st.container(width=_WIDTH_PIXELS, gap="xsmall", key="point-upload"):
        render_uploader(
            _UPLOADER_KEY, panel.add_files, mode="files", max_bytes=MAX_STORED_MEGABYTES * 2**20
        )
        render_missing_uploads(state.missing_names)
        if state.selected:
            panel.render(state.selected)


class _ImportPanel:
    """Renders a `PointImport`, and passes its selected points on after each edit."""

    def __init__(self, state: PointImport, on_load: Callable[[PointSet, str], None]) -> None:
        self.state = state
        self.on_load = on_load

    def add_files(self, files: list[UploadedFile]) -> None:
        previous_data_set = self.state.selected
        try:
            self.state.add_files((file.name, file.data) for file in files)
        finally:
            if self.state.selected is not previous_data_set:
                self._show_points()

    def render(self, data_set: UploadedDataSet) -> None:
        self._render_files(data_set)
        self._render_status(data_set)
        if len(data_set.labels) > 2:
            self._render_classes(data_set)
        for preview in data_set.previews:
            st.html(format_preview(preview, get_language()))
        if data_set.previews:
            self._render_roles(data_set.previews[0])
        self._render_table_options(data_set)
        if data_set.points and data_set.points.notes:
            notes = (escape_markdown(note.to(get_language())) for note in data_set.points.notes)
            st.caption("  \n".join(notes))

    def _show_points(self) -> None:
        self.state.canvas_error = None
        points = self.state.selected and self.state.selected.select_points()
        try:
            if points:
                self.on_load(points, self.state.selected_name or "")
        except InputError as error:
            self.state.canvas_error = error.with_traceback(None)

    def _create_callback(
        self, edit: Callable[..., object], *arguments: object
    ) -> Callable[..., None]:
        """Return a callback that applies `edit`, and then updates the canvas."""

        def apply_edit(*values: object) -> None:
            clear_upload_error(_UPLOADER_KEY)
            edit(*arguments, *values)
            self._show_points()

        return apply_edit

    def _bind_option(self, name: str, **other_changes: object) -> Callable[..., None]:
        return self._create_callback(
            lambda value: self.state.set_options({name: value, **other_changes})
        )

    def _remove_file(self, name: str) -> None:
        # Removing a whole data set leaves the canvas as it is.
        was_class_file = self.state.selected_name == CLASS_FILES
        self.state.remove_file(name)
        self.state.canvas_error = None
        if was_class_file and self.state.selected_name == CLASS_FILES:
            self._show_points()

    def _render_files(self, data_set: UploadedDataSet) -> None:
        state = self.state

        def format_name(name: str) -> str:
            file_names = format_names(state.data_sets[name].files)
            return escape_markdown(name or t("points.page.class_files", names=file_names))

        if len(state.data_sets) > 1:
            render_bound_choice(
                st.radio,
                "points.data_set",
                state.data_sets,
                state.selected_name,
                self._create_callback(setattr, state, "selected_name"),
                format_func=format_name,
                horizontal=True,
            )
        with st.container(horizontal=True, gap="small"):
            for name in data_set.files:
                st.button(
                    escape_markdown(t("points.page.remove", name=name)),
                    key=f"points.remove.{name}",
                    icon=":material/close:",
                    type="tertiary",
                    on_click=partial(self._remove_file, name),
                )

    def _render_status(self, data_set: UploadedDataSet) -> None:
        error = data_set.error or self.state.canvas_error
        if isinstance(error, AmbiguousInputError):
            st.info(escape_markdown(error.question.to(get_language())), icon=":material/help:")
            for index, candidate in enumerate(error.candidates):
                if candidate.description.key != "points.candidate.merged":
                    st.button(
                        escape_markdown(candidate.description.to(get_language())),
                        key=f"points.candidate.{index}",
                        width="stretch",
                        on_click=self._create_callback(self.state.set_options, candidate.options),
                    )
        elif error:
            render_input_error(error)
        elif points := data_set.select_points():
            key = "points.page.one_class" if data_set.is_one_class else "points.page.summary"
            st.markdown(t(key, point_count=len(points.y), class_count=len(data_set.classes)))

    def _render_roles(self, preview: TablePreview) -> None:
        titles = {column.key: column.title for column in preview.columns}
        sources: dict[Any, str] = {("label_column", key): title for key, title in titles.items()}
        sources |= {("layout", name): t(f"points.layout.{name}") for name in preview.layouts}
        render_bound_choice(
            st.selectbox,
            "points.label_source",
            sources,
            preview.label_source if preview.label_source in sources else None,
            self._create_callback(self._edit_label_source),
            format_func=sources.__getitem__,
            placeholder="",
        )
        if preview.label_source not in (None, ("layout", "side_by_side")):
            features = [column for column in preview.columns if column.feature_index is not None]
            keys = [column.key for column in preview.columns if column.role != "label"]
            render_bound_choice(
                st.multiselect,
                "points.features",
                keys,
                tuple(column.key for column in features),
                self._create_callback(self._edit_features, keys),
                format_func=titles.__getitem__,
                placeholder="",
            )

    def _edit_label_source(self, option: tuple[str, Any] | None) -> None:
        if option:
            self.state.set_label_source(option)

    def _edit_features(self, keys: list[Any], selected_keys: tuple[Any, ...]) -> None:
        # The label is stated too, so that a deselected column does not become a candidate for it.
        if (data_set := self.state.selected) and (source := data_set.previews[0].label_source):
            features = [key for key in keys if key in selected_keys]
            self.state.set_options({"feature_columns": features, source[0]: source[1]})

    def _render_classes(self, data_set: UploadedDataSet) -> None:
        def edit_classes(labels: tuple[str, ...]) -> None:
            if 0 < len(labels) <= MAX_CLASSES:
                data_set.classes = labels

        render_choice = partial(
            render_bound_choice,
            key="points.classes",
            choices=data_set.labels,
            value=data_set.classes,
            on_edit=self._create_callback(edit_classes),
        )
        if len(data_set.labels) <= _MAX_CLASS_PILLS:
            render_choice(st.pills, selection_mode="multi", format_func=escape_markdown)
        else:
            render_choice(st.multiselect, max_selections=MAX_CLASSES, format_func=str)
        if data_set.points and len(data_set.labels) > MAX_CLASSES:
            class_count = data_set.points.class_count
            st.caption(t("points.page.class_limit", limit=MAX_CLASSES, count=class_count))

    def _render_table_options(self, data_set: UploadedDataSet) -> None:
        options, previews = data_set.options, data_set.previews
        # These two options renumber or rename the columns, so the other choices no longer apply.
        bind_option = partial(self._bind_option, label_column=None, feature_columns=None)
        with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
            if previews:
                header_row, is_transposed = previews[0].header_row, previews[0].is_transposed
                render_bound_control(
                    st.number_input,
                    "points.header_row",
                    header_row,
                    bind_option("header_row"),
                    min_value=0,
                    width=130,
                )
                render_bound_control(
                    st.toggle,
                    "points.transpose",
                    is_transposed,
                    bind_option("transpose", header_row=None),
                )
            if options != ReadOptions():
                reset = self._create_callback(self.state.set_options, None)
                st.button(t("points.page.reset"), key="points.reset", on_click=reset)
            if data_set.points:
                st.button(t("points.page.show"), key="points.show", on_click=self._show_points)
