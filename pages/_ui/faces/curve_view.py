"""The curve view and the classic figures: accuracy against one setting at a time."""

from functools import partial

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.cache import get_or_compute
from pages._ui.common.charts import render_chart
from pages._ui.common.errors import catch_input_errors
from pages._ui.common.figures import render_figure_row
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.faces.job_progress import render_evaluation_progress
from pages._ui.faces.results import ExperimentResults
from pages._ui.faces.session import FaceSession
from pages._ui.faces.widgets import render_table, render_thumbnails
from prlib.evaluation.plan_builders import CLASSIC_CURVES, CURVES
from prlib.experiments.faces import explain_classic_tptsr
from prlib.report.document import Figure
from prlib.report.faces.accuracy_charts import create_curve_chart
from prlib.report.faces.image_grid import create_corruption_thumbnails
from prlib.report.faces.labels import describe_curve, get_curve_title
from prlib.report.faces.sections import build_reconstruction_figure
from prlib.report.faces.tables import create_curve_tables


def render_curve_view(session: FaceSession) -> None:
    """Render the curve selector, and the results of the selected curve as they arrive."""
    curve_name = session.view.curve
    render_bound_choice(
        st.selectbox,
        "faces.curve",
        CURVES,
        curve_name,
        partial(session.edit_view, "curve"),
        format_func=partial(get_curve_title, language=get_language()),
        label_visibility="collapsed",
        width=420,
    )
    results = session.results
    evaluation = results.get_evaluation(curve_name)
    render_curve = partial(_render_curve, results, curve_name)
    is_complete = render_evaluation_progress(session, curve_name, render_curve)
    if len(evaluation.plan.corruptions) > 1:
        render_thumbnails(create_corruption_thumbnails(evaluation.plan))
    if is_complete:
        _render_curve_description(results, curve_name)
        tables = results.get_cached_view(create_curve_tables, evaluation.results, curve_name)
        with st.expander(t("faces.curve_data")):
            for table in tables:
                st.caption(table.caption)
                render_table(table.rows)


def render_classic_view(session: FaceSession) -> None:
    """Render the three classic curves and TPTSR's reconstructions in a 2×2 grid."""
    results = session.results
    st.caption(t("faces.classic_introduction"))
    render_evaluation_progress(session, "classic", partial(_render_classic_grid, results))


def _get_reconstruction_figure(results: ExperimentResults) -> Figure:
    language = get_language()

    def build_figure() -> Figure:
        explanation = explain_classic_tptsr(results.experiment, results.faces)
        return build_reconstruction_figure(explanation, language)

    # The figure uses fixed settings, so it depends only on the face set and the language.
    return get_or_compute("faces.classic_figure", language, build_figure, scope=results.faces)


def _render_classic_grid(results: ExperimentResults) -> None:
    *curve_cells, figure_cell = [*st.columns(2, gap="medium"), *st.columns(2, gap="medium")]
    for cell, curve_name in zip(curve_cells, CLASSIC_CURVES, strict=True):
        is_complete = results.get_evaluation(curve_name).is_complete
        with cell:
            st.markdown(f"**{get_curve_title(curve_name, get_language())}**")
            _render_curve(results, curve_name)
            if is_complete:
                _render_curve_description(results, curve_name)
    with figure_cell, catch_input_errors():
        st.markdown(f"**{t('faces.classic_reconstructions')}**")
        render_figure_row([_get_reconstruction_figure(results)])


def _render_curve(results: ExperimentResults, curve_name: str) -> None:
    curve = results.get_evaluation(curve_name).results
    if curve.summary["mean"].notna().any():
        chart = results.get_cached_view(create_curve_chart, curve, curve_name)
        render_chart(chart, get_curve_title(curve_name, get_language()))


def _render_curve_description(results: ExperimentResults, curve_name: str) -> None:
    evaluation = results.get_evaluation(curve_name)
    description = describe_curve(curve_name, evaluation.plan, evaluation.results, get_language())
    st.caption(escape_markdown(description))
