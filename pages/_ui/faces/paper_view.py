"""The paper table: methods × training sizes, and its LaTeX."""

from functools import partial

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.downloads import render_download_button
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.faces.job_progress import render_evaluation_progress
from pages._ui.faces.results import ExperimentResults
from pages._ui.faces.session import FaceSession
from pages._ui.faces.widgets import render_table
from prlib.evaluation.experiment import MAX_TRAINING_SIZE_COUNT
from prlib.evaluation.paper_table import format_training_size
from prlib.evaluation.plan_builders import (
    PAPER_TABLE,
    get_curve_training_sizes,
    get_paper_training_sizes,
)
from prlib.evaluation.splits import SIZED_PROTOCOLS, TrainingSize
from prlib.locales import join_sentences
from prlib.report.faces import labels, tables


def render_paper_view(session: FaceSession) -> None:
    """Render the training sizes, the table as its results arrive, and finally its LaTeX."""
    if session.experiment.protocol in SIZED_PROTOCOLS:
        _render_size_selector(session)
    results, language = session.results, get_language()
    evaluation = results.get_evaluation(PAPER_TABLE)
    if not render_evaluation_progress(session, PAPER_TABLE, partial(_render_table, results)):
        return
    table = results.get_cached_view(tables.create_paper_table, evaluation.results)
    description = labels.describe_curve(
        PAPER_TABLE, evaluation.plan, evaluation.results, language, has_chart=False
    )
    sentences = [table.caption, description]
    if labels.is_generated(results.faces):
        sentences.append(t("faces.report.generated"))
    st.caption(escape_markdown(join_sentences(sentences, language)))
    latex = table.to_latex()
    with st.expander("LaTeX", key="faces.latex_source"):
        st.code(latex, "latex")
        render_download_button(
            t("faces.paper.download.label"),
            lambda _job: latex.encode(),
            key="faces.latex",
            file_name="accuracy.tex",
            mime_type="application/x-tex",
            help=t("faces.paper.download.help"),
        )
    if not evaluation.results.differences.empty:
        with st.expander(t("faces.paper.tests")):
            render_table(
                results.get_cached_view(tables.create_significance_table, evaluation.results)
            )
            st.caption(labels.describe_paired_test(evaluation.results, language))


def _render_size_selector(session: FaceSession) -> None:
    selected_sizes = get_paper_training_sizes(session.experiment, session.faces)

    def select_sizes(sizes: tuple[TrainingSize, ...]) -> None:
        if sizes:
            session.edit_setting("training_sizes", tuple(sorted(sizes))[:MAX_TRAINING_SIZE_COUNT])

    render_bound_choice(
        st.pills,
        "faces.training_sizes",
        sorted({*get_curve_training_sizes(session.faces), *selected_sizes}),
        selected_sizes,
        select_sizes,
        format_func=format_training_size,
        selection_mode="multi",
        wrap=True,
    )


def _render_table(results: ExperimentResults) -> None:
    paper_results = results.get_evaluation(PAPER_TABLE).results
    if paper_results.trials:
        table = results.get_cached_view(tables.create_paper_table, paper_results)
        with st.container(key="paper-table"):
            render_table(table.to_frame(), table.bold_cells)
