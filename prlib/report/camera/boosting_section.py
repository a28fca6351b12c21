"""The rounds and stages of a trained cascade as document blocks, for the page and the report."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from prlib.locales import Language, join_sentences, translate
from prlib.report.camera import cascade_figures, training_charts
from prlib.report.camera.round_numbers import clamp_round_numbers
from prlib.report.document import Analysis, Block, Figure, Formula, Heading, Paragraph, Table
from prlib.vision.training.records import RoundRecord, TrainedCascade, describe_stop_reason
from prlib.vision.training.settings import StageSummary, TrainingRun

MAX_TABULATED_ROUND_COUNT = 20
_HEAVIEST_COLUMN_COUNT = 4
_NEGATIVE_COLUMN_COUNT = 16


class RoundBlocks(NamedTuple):
    """The presentation of one boosting round.

    Attributes:
        feature: The chosen feature on the mean positive.
        values: Both classes' histograms, with the threshold.
        rule: The weak classifier in words.
        arithmetic: The weighted error, and α or the two votes.
        heaviest: The samples with the greatest weights after the round.
        errors: The training and held-out error of the stage's rounds.
        roc: The held-out ROC curve after the round.
    """

    feature: Figure
    values: Figure
    rule: Paragraph
    arithmetic: list[Formula]
    heaviest: Figure
    errors: Figure
    roc: Figure


def build_round_blocks(
    cascade: TrainedCascade, stage_number: int, round_number: int, language: Language
) -> RoundBlocks:
    """Present one round of one stage. Both numbers are 1-based."""
    t = partial(translate, language)
    rounds = cascade.stage_records[stage_number - 1].rounds
    record = rounds[round_number - 1]
    kind = t(f"detection.feature_kind.{record.feature.kind}")
    heaviest_labels = [
        f"{'+' if is_positive else '−'} {weight:.2%}"
        for is_positive, weight in zip(
            record.heaviest_is_positive, record.heaviest_weights, strict=True
        )
    ]
    rule = t(
        "boosting.round.rule",
        stage_number=stage_number,
        round_number=round_number,
        threshold=record.threshold,
        below=record.below_value,
        above=record.above_value,
    )
    vote_rule = t(f"boosting.round.{cascade.settings.variant}_rule")
    errors_caption = t(
        "boosting.round.errors_caption",
        training_error=record.training_error,
        held_out_error=record.held_out_error,
    )
    return RoundBlocks(
        Figure(
            "round-feature",
            t("boosting.round.feature_caption", kind=kind),
            cascade_figures.draw_feature_on_patch(record.feature, cascade.mean_positive),
        ),
        Figure(
            "round-values",
            t("boosting.round.values_caption"),
            training_charts.create_value_chart(record, language),
        ),
        Paragraph(join_sentences([rule, vote_rule], language)),
        _build_arithmetic(record),
        Figure(
            "round-heaviest",
            t("boosting.round.heaviest_caption"),
            cascade_figures.make_patch_grid(
                record.heaviest_patches, _HEAVIEST_COLUMN_COUNT, heaviest_labels
            ),
        ),
        Figure(
            "round-errors",
            errors_caption,
            training_charts.create_error_chart(rounds, round_number, language),
        ),
        Figure(
            "round-roc",
            t("boosting.round.roc_caption", number=round_number, area=record.roc_area),
            training_charts.create_roc_chart(record, language),
        ),
    )


def build_boosting_section(
    cascade: TrainedCascade, numbers: tuple[int, int], language: Language
) -> list[Block]:
    """Build the report's section on the round that the user has selected, and on its stage.

    Args:
        cascade: The trained cascade.
        numbers: The 1-based stage and round numbers. They may exceed those of `cascade`.
        language: The report's language.

    Returns:
        The round in detail, a table of the stage's first rounds, and the place for the analysis.
    """
    t = partial(translate, language)
    stage_number, round_number = clamp_round_numbers(cascade, numbers)
    blocks = build_round_blocks(cascade, stage_number, round_number, language)
    stage_rounds = cascade.stage_records[stage_number - 1].rounds
    last_blocks = build_round_blocks(cascade, stage_number, len(stage_rounds), language)
    rounds = stage_rounds[:MAX_TABULATED_ROUND_COUNT]
    caption = t("boosting.round.table_caption", count=len(rounds), stage_number=stage_number)
    return [
        Heading(t("boosting.round.heading")),
        blocks.rule,
        *blocks.arithmetic,
        blocks.feature,
        blocks.values,
        blocks.heaviest,
        blocks.errors,
        last_blocks.roc,  # After one round, the curve is only two lines.
        Table("boosting-rounds", caption, _tabulate_rounds(rounds, language)),
        Analysis("camera.boosting"),
    ]


def build_stage_table(
    stages: Sequence[StageSummary], language: Language, *, is_reproducible: bool = True
) -> Table:
    """Tabulate each stage's size and rates, and the cascade's rates up to it."""
    t = partial(translate, language)
    rows = pd.DataFrame(
        {
            t("detection.axis.stage"): number,
            t("detection.axis.feature_count"): stage.round_count,
            t("boosting.column.detection"): round(100 * stage.detection_rate, 2),
            t("boosting.column.false_positives"): round(100 * stage.false_positive_rate, 2),
            t("boosting.column.scanned"): stage.scanned_window_count,
            t("boosting.column.total_detection"): round(100 * stage.cumulative_detection_rate, 2),
            t("boosting.column.total_false"): f"{stage.cumulative_false_positive_rate:.1e}",
        }
        for number, stage in enumerate(stages, 1)
    )
    caption = t("boosting.stage.table_caption")
    return Table("training-stages", caption, rows, is_reproducible=is_reproducible)


def build_stage_chart(stages: Sequence[StageSummary], language: Language) -> Figure:
    """Chart the fall of the false-positive rate."""
    caption = translate(language, "boosting.stage.chart_caption")
    return Figure("training-rates", caption, training_charts.create_stage_chart(stages, language))


def build_negatives_figure(
    cascade: TrainedCascade,
    stage_number: int,
    language: Language,
    column_count: int = _NEGATIVE_COLUMN_COUNT,
) -> Figure:
    """Show a sample of the negatives that were mined for the 1-based `stage_number`."""
    record = cascade.stage_records[stage_number - 1]
    caption = translate(
        language,
        "boosting.stage.hard_caption" if stage_number > 1 else "boosting.stage.first_caption",
        stage_number=stage_number,
        count=record.summary.negative_count,
        scanned_count=record.summary.scanned_window_count,
    )
    grid = cascade_figures.make_patch_grid(record.hard_negatives, column_count)
    return Figure(f"negatives-{stage_number}", caption, grid)


def build_stage_section(
    run: TrainingRun, cascade: TrainedCascade | None, stage_number: int, language: Language
) -> list[Block]:
    """Build the report's section on the stages.

    Args:
        run: The saved record of the training.
        cascade: Its result with the samples, or None if only the record is available.
        stage_number: A stage whose negatives are shown, beside those of the first and the last.
        language: The report's language.

    Returns:
        The samples in words, the rates, the mined negatives and the place for the analysis.
    """
    t = partial(translate, language)
    stages = [record.summary for record in cascade.stage_records] if cascade else run.stages
    blocks: list[Block] = [
        Heading(t("boosting.stage.heading")),
        Paragraph(describe_run(run, language)),
        build_stage_table(stages, language, is_reproducible=cascade is not None),
        build_stage_chart(stages, language),
    ]
    if cascade:
        numbers = sorted({1, min(stage_number, len(stages)), len(stages)})
        blocks += [build_negatives_figure(cascade, number, language) for number in numbers]
    return [*blocks, Analysis("camera.training")]


def describe_run(run: TrainingRun, language: Language) -> str:
    """Say what a cascade was trained on, how large it is, and why the training ended."""
    t = partial(translate, language)
    description = t(
        "boosting.stage.description",
        stage_count=len(run.stages),
        feature_count=sum(stage.round_count for stage in run.stages),
        positive_count=run.positive_count,
        positive_source=t(f"boosting.positive_source.{run.positive_source}"),
        background_count=run.background_count,
        background_source=t(f"boosting.background_source.{run.background_source}"),
    )
    stop_message = describe_stop_reason(run.stop_reason, len(run.stages))
    return join_sentences([description, stop_message], language)


def _build_arithmetic(record: RoundRecord) -> list[Formula]:
    """Write the weighted error as the sum of the two wrong weights, then α or the votes."""
    below, above = record.side_weights
    first, second = below[int(record.below_value <= 0)], above[int(record.above_value <= 0)]
    formulas = [rf"\varepsilon = {first:.4f} + {second:.4f} = {record.weighted_error:.4f}"]
    if record.alpha is not None:
        formulas += [
            rf"\beta = \frac{{\varepsilon}}{{1 - \varepsilon}} = {record.beta:.4f}",
            rf"\alpha = \ln(1 / \beta) = {record.alpha:.3f}",
        ]
    else:
        sides = [("<", below, record.below_value), (r"\geq", above, record.above_value)]
        formulas += [
            rf"h_{{{sign}}} = \frac{{{positive:.3f} - {negative:.3f}}}"
            rf"{{{positive:.3f} + {negative:.3f}}} = {vote:.2f}"
            for sign, (negative, positive), vote in sides
        ]
    return list(map(Formula, formulas))


def _tabulate_rounds(rounds: Sequence[RoundRecord], language: Language) -> pd.DataFrame:
    t = partial(translate, language)
    rows = []
    for number, record in enumerate(rounds, 1):
        votes = {"h<": record.below_value, "h≥": record.above_value}
        weights = votes if record.alpha is None else {"α": record.alpha}
        rows.append(
            {
                t("boosting.axis.round"): number,
                t("boosting.column.feature"): t(f"detection.feature_kind.{record.feature.kind}"),
                t("boosting.column.threshold"): f"{record.threshold:.4f}",
                "ε": f"{record.weighted_error:.4f}",
                **{name: f"{value:.3f}" for name, value in weights.items()},
                t("boosting.column.training_error"): round(100 * record.training_error, 2),
                t("boosting.column.held_out_error"): round(100 * record.held_out_error, 2),
            }
        )
    return pd.DataFrame(rows)
