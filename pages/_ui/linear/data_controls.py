"""The controls of the data sets, the test set and the projection."""

from functools import partial

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.uploader import render_uploader
from pages._ui.linear import data_set_edits
from pages._ui.linear.point_upload_state import MAX_STORED_MEGABYTES
from pages._ui.linear.session import LinearSession
from pages._ui.linear.state import LinearState
from pages._ui.server.transfers import UploadedFile
from prlib.linear.data_sets import get_data_set_name, split_points
from prlib.linear.experiment import MAX_NAME_LENGTH, MAX_SEED, MAX_TEST_SHARE, DataSet
from prlib.linear.point_conversion import convert_test_points
from prlib.linear.projection import PLANE_DIMENSION

_WIDTH_PIXELS = 440
_PERCENT = 100


def render_data_set_selector(session: LinearSession, state: LinearState) -> None:
    """Render the choice of a data set, if there are several."""
    experiment = state.experiment
    if not experiment.other_data_sets:
        return
    language = get_language()
    render_bound_choice(
        st.selectbox,
        "linear_page.data_sets",
        range(len(experiment.other_data_sets) + 1),
        experiment.data_set_index,
        session.create_callback(session.apply_edit, data_set_edits.select_data_set),
        # The browser identifies an option by its label, which the number makes unique.
        format_func=lambda index: f"{index + 1}. {get_data_set_name(experiment, index, language)}",
        label_visibility="collapsed",
        filter_mode=None,
        width=170,
    )


def render_data_set_controls(session: LinearSession, state: LinearState) -> None:
    """Render the content of the popover that manages the data sets and the test set."""
    with st.container(width=_WIDTH_PIXELS, gap="xsmall"):
        _render_name_and_actions(session, state)
        st.space("xxsmall")
        _render_test_set(session, state)


def render_projection_controls(session: LinearSession, state: LinearState) -> None:
    """Render the choice of the plane, if the points have more than two features."""
    experiment = state.experiment
    if experiment.feature_count == PLANE_DIMENSION:
        return
    features = experiment.view_features
    set_features = partial(session.apply_edit, data_set_edits.set_view_features)

    def set_axis(axis: int, index: int) -> None:
        """Put a feature on an axis. If it is on the other axis, the two are swapped."""
        indices = list(session.state.experiment.view_features or (0, 1))
        if indices[1 - axis] == index:
            indices.reverse()
        indices[axis] = index
        set_features(tuple(indices))

    with (
        st.popover(t("linear_page.plane.label"), key="linear_page.projection"),
        st.container(width=300),
    ):
        render_bound_choice(
            st.radio,
            "linear_page.plane",
            ("components", "features"),
            "features" if features else "components",
            lambda plane: set_features((0, 1) if plane == "features" else None),
        )
        for axis, index in enumerate(features or ()):
            render_bound_choice(
                st.selectbox,
                ("linear_page.x_feature", "linear_page.y_feature")[axis],
                range(experiment.feature_count),
                index,
                partial(set_axis, axis),
                format_func=lambda index: f"{index + 1}. {experiment.axes[index]}",
            )


def _render_name_and_actions(session: LinearSession, state: LinearState) -> None:
    experiment = state.experiment
    create_callback = partial(session.create_callback, session.apply_edit)
    render_bound_control(
        st.text_input,
        "linear_page.name",
        experiment.name,
        create_callback(data_set_edits.keep_data_set),
        max_chars=MAX_NAME_LENGTH,
        placeholder=state.source_name
        or get_data_set_name(experiment, experiment.data_set_index, get_language()),
    )
    with st.container(horizontal=True, gap="xsmall"):
        for action, icon, callback, is_disabled in (
            ("keep", "bookmark", create_callback(data_set_edits.keep_data_set), state.is_kept),
            ("add", "add", create_callback(data_set_edits.add_data_set, DataSet()), False),
            ("remove", "delete", session.remove_data_set, False),
        ):
            key = f"linear_page.data_sets.{action}"
            st.button(
                t(key), key=key, icon=f":material/{icon}:", on_click=callback, disabled=is_disabled
            )
    st.caption(t(f"linear_page.data_sets.{'kept' if state.is_kept else 'not_kept'}"))
    if session.removed_data_sets:
        st.button(
            escape_markdown(
                t("linear_page.data_sets.restore", count=len(session.removed_data_sets))
            ),
            key="linear_page.data_sets.restore",
            icon=":material/undo:",
            type="tertiary",
            on_click=session.create_callback(session.restore_data_sets),
        )


def _render_test_set(session: LinearSession, state: LinearState) -> None:
    experiment = state.experiment
    settings = experiment.settings
    share_column, seed_column = st.columns(2)
    with share_column:
        render_bound_control(
            st.number_input,
            "linear_page.test_percent",
            round(_PERCENT * settings.test_share, 10),
            lambda percent: session.edit_setting("test_share", round(percent / _PERCENT, 12)),
            min_value=0.0,
            max_value=_PERCENT * MAX_TEST_SHARE,
            step=10.0,
            format="%g",
        )
    with seed_column:
        render_bound_control(
            st.number_input,
            "linear_page.test_seed",
            settings.test_seed,
            partial(session.edit_setting, "test_seed"),
            min_value=0,
            max_value=MAX_SEED,
            disabled=not settings.test_share,
        )
    render_uploader(
        "linear_page.test_file",
        partial(_load_test_files, session),
        mode="files",
        max_bytes=MAX_STORED_MEGABYTES * 2**20,
    )
    split = split_points(experiment)
    st.caption(
        t("linear_page.test_set.summary", count=len(split.training), test_count=len(split.test))
    )
    if experiment.test_points:
        st.button(
            t("linear_page.test_set.remove"),
            key="linear_page.test_set.remove",
            icon=":material/close:",
            type="tertiary",
            on_click=partial(session.apply_edit, data_set_edits.set_test_points, ()),
        )


def _load_test_files(session: LinearSession, files: list[UploadedFile]) -> None:
    def load_test_points(state: LinearState) -> LinearState:
        test_points = convert_test_points(state.experiment, points.X, points.y, points.features)
        return data_set_edits.set_test_points(state, test_points)

    uploads = [(file.name, file.data) for file in files]
    points = session.point_import.read_test_files(uploads, session.state.experiment.classes)
    session.apply_edit(load_test_points)
