"""The comparison view: the eigenfaces and a reconstruction beside each method's accuracy."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages._ui.common.cache import get_or_compute
from pages._ui.common.charts import render_chart
from pages._ui.common.errors import catch_input_errors
from pages._ui.common.figures import render_figure
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.faces.job_progress import render_evaluation_progress
from pages._ui.faces.results import ExperimentResults
from pages._ui.faces.session import FaceSession
from pages._ui.faces.widgets import render_table, render_thumbnails
from prlib.evaluation import EvaluationResults
from prlib.evaluation.plan_builders import COMPARISON
from prlib.report.faces import labels, tables
from prlib.report.faces.accuracy_charts import create_accuracy_chart
from prlib.report.faces.image_grid import create_probe_thumbnails
from prlib.report.faces.subspace_section import build_overview_figures


def render_comparison_view(session: FaceSession) -> None:
    """Render the faces, and the results of the comparison as they arrive."""
    results = session.results
    is_complete = False
    face_column, result_column = st.columns([1, 1.35], gap="medium")
    with face_column, st.container(key="overview", gap="xsmall"):
        _render_overview(session)
    with result_column, catch_input_errors():
        plan = results.get_evaluation().plan
        st.caption(labels.describe_setup(plan, get_language()), help=t("faces.caption.accuracy"))
        render_accuracies = partial(_render_accuracies, results)
        is_complete = render_evaluation_progress(session, COMPARISON, render_accuracies)
    if results.get_error(COMPARISON) is None:
        _render_details(results, is_complete)


def _render_overview(session: FaceSession) -> None:
    experiment, faces, language = session.experiment, session.faces, get_language()
    first_split_key = replace(experiment.splitter, repeats=1)
    key = (first_split_key, experiment.resolution, experiment.explanation.probe_number, language)
    build_figures = partial(build_overview_figures, experiment, faces, language)
    for figure in get_or_compute("faces.overview", key, build_figures, scope=faces):
        render_figure(figure)


def _render_details(results: ExperimentResults, is_complete: bool) -> None:
    evaluation = results.get_evaluation()
    plan = evaluation.plan
    if is_complete and len(evaluation.results.successful_methods) > 1:
        _render_significance_tests(results, evaluation.results)
    is_resized = plan.faces is not results.faces
    if is_resized or results.experiment.corruption_percent:
        st.caption(t("faces.caption.probes"))
        render_thumbnails(create_probe_thumbnails(plan))


def _render_accuracies(results: ExperimentResults) -> None:
    comparison = results.get_evaluation().results
    if comparison.successful_methods:
        chart = results.get_cached_view(create_accuracy_chart, comparison)
        render_chart(chart, t("faces.caption.accuracy"))
    if comparison.trials:
        with st.container(key="summary-table"):
            render_table(results.get_cached_view(tables.create_summary_table, comparison))


def _render_significance_tests(results: ExperimentResults, comparison: EvaluationResults) -> None:
    plan = results.get_evaluation().plan
    verdict = results.get_cached_view(labels.describe_verdict, comparison, plan)
    with st.expander(escape_markdown(verdict)):
        render_table(results.get_cached_view(tables.create_significance_table, comparison))
        st.caption(labels.describe_paired_test(comparison, get_language()))
