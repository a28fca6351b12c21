"""The subspace analysis view: PCA and LDA of the training images of the first split."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.cache import get_or_compute
from pages._ui.common.figures import render_figure_row
from pages._ui.common.i18n import get_language
from pages._ui.faces.explain.models import (
    ExplanationModels,
    get_explanation_models,
    render_fit_progress,
)
from pages._ui.faces.explain.settings import render_integer_setting
from pages._ui.faces.session import FaceSession
from pages._ui.faces.view_state import SUBSPACE_TAB_NAMES
from pages._ui.faces.widgets import render_tab_bar
from prlib.errors import InputError
from prlib.evaluation.analysis import PROJECTION_METHODS
from prlib.evaluation.explanation_settings import MAX_PROJECTED_PEOPLE
from prlib.recognition import Fisherfaces
from prlib.report.faces.subspace_figures import PEOPLE_PER_DATASET_FIGURE, SubspaceFigureBuilder


def render_subspace_view(session: FaceSession) -> None:
    """Render the tab bar and the figures of the selected tab.

    Args:
        session: The lab's session.

    Raises:
        InputError: The model that the tab needs cannot be fitted on the training images.
    """
    toolbar = st.container(horizontal=True)
    with toolbar:
        render_tab_bar(session, "recognition.subspace.view", "subspace_tab", SUBSPACE_TAB_NAMES)
    experiment = session.experiment
    models = get_explanation_models(
        session, experiment.splitter.get_explanation_split(session.faces)
    )
    analysis = models.analysis
    builder = SubspaceFigureBuilder(analysis, get_language())
    match session.view.subspace_tab:
        case "dataset":
            with toolbar:
                people = _render_page_selector(session, analysis.people)
            render_figure_row([builder.build_dataset(people)])
        case "projections":
            _render_projections(session, builder)
        case "fisherfaces":
            recogniser = experiment.create_estimator("fisherfaces", session.faces)
            fit_lda = partial(
                analysis.fit_lda, recogniser, experiment.splitter.get_bursts(session.faces)
            )
            if lda := _render_model_progress(session, models, "lda", repr(recogniser), fit_lda):
                _render_fisherfaces(builder, lda)
        case tab_name:
            if not _render_model_progress(session, models, "pca", "", lambda: analysis.pca):
                return
            if tab_name == "reconstruction":
                _render_reconstruction(session, builder)
            else:
                _render_eigenfaces(builder)


def _render_model_progress(
    session: FaceSession,
    models: ExplanationModels,
    name: str,
    identity: str,
    fit_model: Callable[[], Any],
) -> Any:
    """Return a model, or None until its job has fitted it. The fit's `InputError` is raised."""
    model = render_fit_progress(session, models, {name: (identity, fit_model)}).get(name)
    if isinstance(model, InputError):
        raise model.with_traceback(None)
    return model


def _render_page_selector(session: FaceSession, people: list[str]) -> list[str]:
    """Render a select box that pages through `people`, and return those on the selected page."""
    pages = {
        start: people[start : start + PEOPLE_PER_DATASET_FIGURE]
        for start in range(0, len(people), PEOPLE_PER_DATASET_FIGURE)
    }
    selected_start = session.view.first_person_index
    if selected_start not in pages:
        selected_start = 0

    def format_page(start: int) -> str:
        page = pages[start]
        return page[0] if len(page) == 1 else f"{page[0]} – {page[-1]}"

    render_bound_choice(
        st.selectbox,
        "recognition.subspace.page",
        pages,
        selected_start,
        partial(session.edit_view, "first_person_index"),
        format_func=format_page,
        label_visibility="collapsed",
        width=190,
    )
    return pages[selected_start]


def _render_eigenfaces(builder: SubspaceFigureBuilder) -> None:
    mean_column, eigenface_column = st.columns([1, 4.5])
    with mean_column:
        render_figure_row([builder.build_mean_face()])
    with eigenface_column:
        render_figure_row([builder.build_eigenfaces()])
    render_figure_row([builder.build_spectrum()])


def _render_reconstruction(session: FaceSession, builder: SubspaceFigureBuilder) -> None:
    analysis = builder.analysis
    test_indices = analysis.split.test_indices
    max_component_count = len(analysis.pca.components_)
    with st.container(horizontal=True, gap="medium"):
        probe_number = render_integer_setting(
            session,
            st.number_input,
            "probe_number",
            minimum=1,
            maximum=len(test_indices),
            width=150,
        )
        component_count = render_integer_setting(
            session, st.slider, "component_count", minimum=0, maximum=max_component_count
        )
    image_index = test_indices[probe_number - 1]
    render_figure_row(builder.build_reconstruction(image_index, component_count))
    series_figure = get_or_compute(
        "recognition.reconstruction_series",
        (probe_number, builder.language),
        partial(builder.build_reconstruction_series, image_index),
        scope=analysis,
    )
    render_figure_row([series_figure])


def _render_fisherfaces(builder: SubspaceFigureBuilder, lda: Fisherfaces) -> None:
    figures = get_or_compute(
        "recognition.lda_figures",
        builder.language,
        partial(builder.build_fisherfaces, lda),
        scope=lda,
    )
    render_figure_row(figures)


def _render_projections(session: FaceSession, builder: SubspaceFigureBuilder) -> None:
    people = _render_people_selector(session, builder.analysis.people)
    columns = st.columns(len(PROJECTION_METHODS), gap="medium")
    for method, column in zip(PROJECTION_METHODS, columns, strict=True):
        figure = builder.build_projection(method, people)
        with column:
            render_figure_row([figure])


def _render_people_selector(session: FaceSession, people: list[str]) -> list[str]:
    """Render a multiple selection of `people`, and return the selected ones in their order."""
    stored_indices = session.settings.selected.explanation.person_indices
    # The stored selection may come from a larger face set.
    selected_indices = tuple(index for index in range(len(people)) if index in stored_indices)
    render_bound_choice(
        st.multiselect,
        "recognition.person_indices",
        range(len(people)),
        selected_indices,
        lambda indices: session.edit_explanation("person_indices", tuple(sorted(indices))),
        format_func=people.__getitem__,
        max_selections=MAX_PROJECTED_PEOPLE,
    )
    return [people[index] for index in selected_indices]
