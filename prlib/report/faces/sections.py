"""Report blocks for the comparison, the paper table, the curves and the error analysis.

The name of each figure and table is also its file name in the report's zip.
"""

import re
from dataclasses import replace

from prlib.evaluation import EvaluationPlan, EvaluationResults
from prlib.evaluation.analysis import PredictionExplanation
from prlib.evaluation.plan_builders import PAPER_TABLE
from prlib.locales import Language, translate
from prlib.report.document import Block, Figure, Paragraph, Table
from prlib.report.faces import accuracy_charts, error_charts, image_grid, labels, tables
from prlib.report.faces.evidence_figures import build_evidence_figures

_MAX_TABULATED_SPLITS = 30


def build_comparison_blocks(
    plan: EvaluationPlan, results: EvaluationResults, language: Language
) -> list[Block]:
    """Build the accuracy chart, the summary tables and the significance tests.

    Args:
        plan: The comparison's plan.
        results: Its results.
        language: Language of the text.

    Returns:
        The blocks, without a heading. Those that have no data are omitted.
    """
    blocks: list[Block] = [Paragraph(labels.describe_setup(plan, language))]
    if plan.corruptions[0].percent:
        chart = image_grid.create_thumbnail_grid_chart(image_grid.create_probe_thumbnails(plan))
        blocks.append(Figure("test-images", _get_caption("probes", language), chart))
    if results.successful_methods:
        chart = accuracy_charts.create_accuracy_chart(results, language)
        blocks.append(Figure("comparison", _get_caption("accuracy", language), chart))

    rows = tables.create_summary_table(results, language)
    time_columns = [labels.get_column_title("milliseconds", language)]
    caption = _get_caption("summary", language)
    blocks.append(Table("comparison", caption, rows, time_columns=time_columns))
    if results.successful_methods and 1 < len(plan.splits) <= _MAX_TABULATED_SPLITS:
        rows = tables.create_split_table(results, language)
        blocks.append(Table("splits", _get_caption("splits", language), rows))
    if len(results.successful_methods) > 1:
        rows = tables.create_significance_table(results, language)
        verdict = labels.describe_verdict(results, plan, language)
        blocks.append(
            Paragraph(translate(language, "faces.significance.sentence", verdict=verdict))
        )
        blocks.append(Paragraph(labels.describe_paired_test(results, language)))
        blocks.append(Table("differences", _get_caption("differences", language), rows))
    return blocks


def build_paper_table_blocks(
    plan: EvaluationPlan,
    results: EvaluationResults,
    language: Language,
    *,
    follows_comparison: bool,
) -> list[Block]:
    """Build the table of methods × training sizes, its curve, and the tests at each size.

    Args:
        plan: The plan `PAPER_TABLE`.
        results: Its results.
        language: Language of the text.
        follows_comparison: Whether the report already has the tests of the comparison's size.

    Returns:
        The blocks, without a heading. Those that have no data are omitted.
    """
    table = tables.create_paper_table(results, language)
    blocks: list[Block] = [
        Paragraph(labels.describe_curve(PAPER_TABLE, plan, results, language, has_chart=False)),
        Table("paper", table.caption, table.to_frame(), bold_cells=table.bold_cells),
    ]
    sizes = plan.splitter.train_per_person
    # Counts and fractions have no common axis.
    if len(sizes) > 1 and len(set(map(type, sizes))) == 1 and table.is_best.any():
        chart = accuracy_charts.create_curve_chart(results, PAPER_TABLE, language)
        blocks.append(Figure("paper", labels.get_curve_title(PAPER_TABLE, language), chart))
    if not results.differences.empty and (len(sizes) > 1 or not follows_comparison):
        rows = tables.create_significance_table(results, language)
        blocks.append(
            Table("paper-differences", _get_caption("differences_by_size", language), rows)
        )
    return blocks


def build_curve_blocks(
    curve_name: str, plan: EvaluationPlan, results: EvaluationResults, language: Language
) -> list[Block]:
    """Build the description, the chart and the tables of one curve.

    Args:
        curve_name: Key in `CURVES` or `CLASSIC_CURVES`.
        plan: The curve's plan.
        results: Its results.
        language: Language of the text.

    Returns:
        The blocks, without a heading. Those that have no data are omitted.
    """
    file_stem = re.sub("[._]", "-", f"curve-{curve_name}")
    blocks: list[Block] = [Paragraph(labels.describe_curve(curve_name, plan, results, language))]
    if len(plan.corruptions) > 1:
        thumbnails = image_grid.create_corruption_thumbnails(plan)
        chart = image_grid.create_thumbnail_grid_chart(thumbnails)
        caption = _get_caption("corruption_levels", language)
        blocks.append(Figure(f"{file_stem}-examples", caption, chart))
    if results.summary["mean"].notna().any():
        chart = accuracy_charts.create_curve_chart(results, curve_name, language)
        blocks.append(Figure(file_stem, labels.get_curve_title(curve_name, language), chart))
    for table in tables.create_curve_tables(results, curve_name, language):
        blocks.append(replace(table, name=f"{file_stem}-{table.name}"))
    return blocks


def build_reconstruction_figure(explanation: PredictionExplanation, language: Language) -> Figure:
    """Build the classic figure of TPTSR's per-class reconstructions.

    Args:
        explanation: Result of `prlib.experiments.faces.explain_classic_tptsr`.
        language: Language of the text.

    Returns:
        The reconstructions of the probe from the classes with the smallest residuals.
    """
    figures = {figure.name: figure for figure in build_evidence_figures(explanation, language)}
    caption = _get_caption("class_reconstructions", language, person=explanation.true_label)
    return replace(figures["shares"], name="classic-shares", caption=caption)


def build_error_analysis_blocks(
    plan: EvaluationPlan, results: EvaluationResults, method_key: str, language: Language
) -> list[Block]:
    """Build the CMC and ROC curves, and one method's confusion matrix and misclassifications.

    Args:
        plan: The comparison's plan.
        results: Its results, with at least one successful method.
        method_key: See `ExplanationSettings.error_method`.
        language: Language of the text.

    Returns:
        The blocks, without a heading. A figure that would show no error is omitted.
    """
    blocks: list[Block] = []
    if keys := results.scored_methods:
        if any(results.cumulative_match(key, max_rank=1)[0] < 1 for key in keys):
            chart = error_charts.create_cumulative_match_chart(results, plan, language)
            blocks.append(Figure("match", _get_caption("cumulative_match", language), chart))
        if any(map(results.equal_error_rate, keys)):
            roc_chart = error_charts.create_roc_chart(results, language)
            blocks.append(Figure("roc", _get_caption("roc", language), roc_chart))
        rates = tables.create_verification_table(results, language)
        blocks.append(Table("verification", _get_caption("rates", language), rates))

    key = method_key if method_key in results.successful_methods else results.successful_methods[0]
    method_name = labels.get_method_name(key, language)
    thumbnails = image_grid.create_misclassification_thumbnails(results, key, plan, language)
    if not thumbnails:
        return [
            *blocks,
            Paragraph(translate(language, "faces.report.no_errors", method=method_name)),
        ]
    file_suffix = re.sub("[^A-Za-z0-9]+", "-", key).strip("-")
    confusion_chart = error_charts.create_confusion_chart(results, key, plan, language)
    caption = _get_caption("confusion", language, method=method_name)
    blocks.append(Figure(f"confusion-{file_suffix}", caption, confusion_chart))
    grid_chart = image_grid.create_thumbnail_grid_chart(thumbnails)
    caption = _get_caption("misclassifications", language, method=method_name)
    return [*blocks, Figure(f"mistakes-{file_suffix}", caption, grid_chart)]


def _get_caption(name: str, language: Language, **values: object) -> str:
    return translate(language, f"faces.caption.{name}", **values)
