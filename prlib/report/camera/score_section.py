"""Detectors' scores against true boxes as document blocks, for the page and the report."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from prlib.locales import Language, translate
from prlib.report.camera import cascade_figures, training_charts
from prlib.report.document import Analysis, Block, Figure, Heading, Table

if TYPE_CHECKING:
    from prlib.vision.scoring.detector_score import DetectorScore
    from prlib.vision.scoring.summary import SavedScore

GALLERY_COLUMN_COUNT = 8
MAX_GALLERY_IMAGE_COUNT = 24
_MAX_LABEL_LENGTH = 14


def build_score_table(saved_scores: Sequence[SavedScore], language: Language) -> Table:
    """Tabulate at least one detector's counts, recall, precision and average precision."""
    t = partial(translate, language)
    summaries = {score.detector: score.summary for score in saved_scores}
    rows = pd.DataFrame(
        {
            t("boosting.column.detector"): t(f"boosting.detector.{name}"),
            t("boosting.column.found"): summary.found_count,
            t("boosting.column.false_boxes"): summary.false_box_count,
            t("boosting.column.recall"): round(100 * summary.recall, 2),
            t("boosting.column.precision"): round(100 * summary.precision, 2),
            t("boosting.column.average_precision"): round(100 * summary.average_precision, 2),
        }
        for name, summary in summaries.items()
    )
    first = saved_scores[0].summary
    caption = t(
        "boosting.score.table_caption",
        photo_count=first.photo_count,
        object_count=first.object_count,
    )
    # A rerun has no photos, so it can only copy the numbers.
    return Table("scores", caption, rows, is_reproducible=False)


def build_curve_figure(scores: Mapping[str, DetectorScore], language: Language) -> Figure:
    """Chart precision against recall for each detector."""
    chart = training_charts.create_precision_recall_chart(scores, language)
    return Figure("precision-recall", translate(language, "boosting.score.chart_caption"), chart)


def build_galleries(name: str, score: DetectorScore, language: Language) -> list[Figure]:
    """Show the misses and the false boxes of the detector `name`. An empty gallery is left out."""
    t = partial(translate, language)
    summary = score.summary
    figures = []
    for kind, all_crops, count in (
        ("misses", score.misses, summary.object_count - summary.found_count),
        ("false_boxes", score.false_boxes, summary.false_box_count),
    ):
        if crops := all_crops[:MAX_GALLERY_IMAGE_COUNT]:
            caption = t(
                f"boosting.score.{kind}_caption",
                detector=t(f"boosting.detector.{name}"),
                shown_count=len(crops),
                count=count,
            )
            grid = cascade_figures.make_labelled_grid(
                [cascade_figures.draw_box_crop(crop.image) for crop in crops],
                [_shorten_name(crop.photo_name) for crop in crops],
                GALLERY_COLUMN_COUNT,
                reserve_columns=True,
            )
            figures.append(Figure(kind.replace("_", "-"), caption, grid))
    return figures


def build_score_section(
    saved_scores: Sequence[SavedScore], scores: Mapping[str, DetectorScore], language: Language
) -> list[Block]:
    """Build the report's section on the scores.

    Args:
        saved_scores: The numbers that the experiment has saved.
        scores: The full results. Empty if the photos are not available.
        language: The report's language.

    Returns:
        The table and, with `scores`, the curves and the first detector's galleries.
    """
    blocks: list[Block] = [
        Heading(translate(language, "boosting.score.heading")),
        build_score_table(saved_scores, language),
    ]
    if scores:
        blocks.append(build_curve_figure(scores, language))
        blocks += build_galleries(*next(iter(scores.items())), language)
    return [*blocks, Analysis("camera.scoring")]


def _shorten_name(photo_name: str) -> str:
    name = photo_name.rpartition("/")[2]
    return name if len(name) <= _MAX_LABEL_LENGTH else f"{name[: _MAX_LABEL_LENGTH - 1]}…"
