"""The error analysis view: misclassifications, confusion matrix, CMC and ROC curves."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.charts import render_chart
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.faces.job_progress import render_evaluation_progress
from pages._ui.faces.results import ExperimentResults
from pages._ui.faces.session import FaceSession
from pages._ui.faces.view_state import ERROR_VIEW_NAMES
from pages._ui.faces.widgets import (
    render_method_selector,
    render_tab_bar,
    render_table,
    render_thumbnail,
)
from prlib.evaluation import EvaluationPlan, EvaluationResults
from prlib.evaluation.misclassifications import (
    Misclassification,
    count_distinct_misclassifications,
    find_frequent_misclassifications,
)
from prlib.evaluation.plan_builders import COMPARISON
from prlib.locales import Language
from prlib.report.faces import error_charts
from prlib.report.faces.image_grid import create_misclassification_thumbnail
from prlib.report.faces.labels import get_method_name
from prlib.report.faces.tables import create_verification_table

_ERRORS_PER_PAGE = 10
_SCORE_CURVE_VIEWS = ("cumulative_match", "roc")


def render_error_analysis_view(session: FaceSession) -> None:
    """Render the selected analysis once the comparison is complete."""
    if not render_evaluation_progress(session, COMPARISON):
        return
    results = session.results
    method_keys = results.get_evaluation().results.successful_methods
    if not method_keys:
        st.info(t("faces.all_methods_failed"))
        return

    toolbar = st.container(horizontal=True)
    with toolbar:
        render_tab_bar(session, "faces.error_view", "error_view", ERROR_VIEW_NAMES)
    view_name = session.view.error_view
    if view_name in _SCORE_CURVE_VIEWS:
        _render_score_curves(results, view_name)
        return

    with toolbar:
        method_key = render_method_selector(session, "error_method", method_keys, width=170)
    if view_name == "misclassifications":
        _render_misclassifications(session, method_key, toolbar)
    else:
        _render_confusion_matrix(results, method_key)


def _render_misclassifications(
    session: FaceSession, method_key: str, toolbar: DeltaGenerator
) -> None:
    results, language = session.results, get_language()
    evaluation = results.get_evaluation()
    method_name = escape_markdown(get_method_name(method_key, language))
    error_count = results.get_cached_view(_count_errors, evaluation.results, method_key)
    if not error_count:
        st.caption(t("faces.no_misclassifications", method=method_name))
        return
    with toolbar:
        start = _render_page_selector(session, error_count)
    errors = results.get_cached_view(
        _find_errors, evaluation.results, method_key, evaluation.plan, start
    )
    with st.container(horizontal=True):
        for index, error in enumerate(errors):
            with st.container(width="content", gap=None, horizontal_alignment="center"):
                render_thumbnail(create_misclassification_thumbnail(error, language))
                st.button(
                    t("faces.explain_error.label"),
                    key=f"faces.explain_error.{index}",
                    help=t("faces.explain_error.help"),
                    on_click=session.explain_error,
                    args=(method_key, error.split_index, error.probe_index),
                    type="tertiary",
                    icon=":material/search:",
                )
    st.caption(t("faces.caption.misclassifications", method=method_name))


def _count_errors(results: EvaluationResults, method_key: str, _language: Language) -> int:
    return count_distinct_misclassifications(results, method_key)


def _find_errors(
    results: EvaluationResults,
    method_key: str,
    plan: EvaluationPlan,
    start: int,
    _language: Language,
) -> list[Misclassification]:
    return find_frequent_misclassifications(results, method_key, plan, _ERRORS_PER_PAGE, start)


def _render_page_selector(session: FaceSession, error_count: int) -> int:
    """Render a select box that pages through the errors, and return the page's first index."""
    starts = range(0, error_count, _ERRORS_PER_PAGE)
    start = session.view.first_error_index if session.view.first_error_index in starts else 0

    def format_page(first_index: int) -> str:
        last = min(first_index + _ERRORS_PER_PAGE, error_count)
        return t("faces.error_page.range", first=first_index + 1, last=last, count=error_count)

    if len(starts) > 1:
        render_bound_choice(
            st.selectbox,
            "faces.error_page",
            starts,
            start,
            partial(session.edit_view, "first_error_index"),
            format_func=format_page,
            label_visibility="collapsed",
            width=170,
        )
    return start


def _render_confusion_matrix(results: ExperimentResults, method_key: str) -> None:
    evaluation = results.get_evaluation()
    caption = t("faces.caption.confusion", method=get_method_name(method_key, get_language()))
    chart = results.get_cached_view(
        error_charts.create_confusion_chart, evaluation.results, method_key, evaluation.plan
    )
    with st.container(horizontal=True, gap="medium"):
        with st.container(width=error_charts.CONFUSION_CHART_WIDTH):
            render_chart(chart, caption)
        st.caption(escape_markdown(caption), width=300)


def _render_score_curves(results: ExperimentResults, view_name: str) -> None:
    evaluation = results.get_evaluation()
    if not evaluation.results.scored_methods:
        st.info(t("faces.no_scored_methods"))
        return
    if view_name == "roc":
        chart = results.get_cached_view(error_charts.create_roc_chart, evaluation.results)
    else:
        chart = results.get_cached_view(
            error_charts.create_cumulative_match_chart, evaluation.results, evaluation.plan
        )
    caption = t(f"faces.caption.{view_name}")
    render_chart(chart, caption)
    st.caption(caption)
    render_table(results.get_cached_view(create_verification_table, evaluation.results))
