"""The "How it works" section: the five steps of the Viola-Jones baseline as document blocks.

The page shows one step at a time, and the report contains all of them.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from prlib.imaging import make_image_grid
from prlib.locales import Language, translate
from prlib.report.camera import cascade_charts, cascade_figures
from prlib.report.document import Block, Figure, Formula, Heading, Paragraph, Table
from prlib.vision.explanation import CascadeExplanation, LevelWindow, PyramidLevel

MAX_DISPLAYED_LEVEL_COUNT = 5
MAX_DISPLAYED_FEATURE_COUNT = 12
MAX_DISPLAYED_WINDOW_COUNT = 500_000

EQUALISATION_LATEX = r"g' = 255 \, \frac{H(g) - H(g_{\min})}{N - H(g_{\min})}"
STAGE_DECISION_LATEX = r"\sum_t h_t(x) \geq \theta"


def build_cascade_section(explanation: CascadeExplanation, language: Language) -> list[Block]:
    """Build all five steps for a report, each with a heading.

    Args:
        explanation: The result of `explain`.
        language: The language of the text.

    Returns:
        The blocks, with figures for representative stages and a table of all stages. The theory of
        the features is left to the report's principles.
    """
    feature_blocks = build_features_step(explanation, language, [1])
    feature_figures: list[Block] = [block for block in feature_blocks if isinstance(block, Figure)]
    return [
        Heading(translate(language, "detection.grey.title")),
        *_join_image_pair(build_grey_step(explanation, language), language),
        Heading(translate(language, "detection.pyramid.title")),
        *build_pyramid_step(explanation, language)[:2],  # The text has the count of windows.
        Heading(translate(language, "detection.features.title")),
        *(_join_image_pair(feature_figures, language) or feature_blocks),
        Heading(translate(language, "detection.cascade.title")),
        *_join_image_pair(
            build_cascade_step(explanation, language, [1, explanation.stage_count // 4]), language
        ),
        _build_stage_table(explanation, language),
        Heading(translate(language, "detection.grouping.title")),
        *_join_image_pair(build_grouping_step(explanation, language), language),
    ]


def build_grey_step(explanation: CascadeExplanation, language: Language) -> list[Block]:
    """Build step 1: greyscale conversion and histogram equalisation.

    Args:
        explanation: The result of `explain`.
        language: The language of the text.

    Returns:
        The description, the formula, both images and their histograms.
    """
    t = partial(translate, language)
    grey_label = t("detection.grey.original_label")
    equalised_label = t("detection.grey.equalised_label")
    histograms = cascade_charts.create_histogram_chart(
        {grey_label: explanation.grey, equalised_label: explanation.equalised}, language
    )
    if explanation.settings.equalise:
        status = t("detection.grey.equalisation_on")
    else:
        status = t("detection.grey.equalisation_off")
    height, width = explanation.grey.shape
    return [
        Paragraph(t("detection.grey.description", width=width, height=height, status=status)),
        Formula(EQUALISATION_LATEX),
        Figure("grey", grey_label, cascade_figures.fit_to_display(explanation.grey)),
        Figure("equalised", equalised_label, cascade_figures.fit_to_display(explanation.equalised)),
        Figure("histograms", t("detection.grey.chart_caption"), histograms),
    ]


def build_pyramid_step(explanation: CascadeExplanation, language: Language) -> list[Block]:
    """Build step 2: the multi-scale search.

    Args:
        explanation: The result of `explain`.
        language: The language of the text.

    Returns:
        The description, a sample of levels and the window counts, or a notice if there is no level.
    """
    t = partial(translate, language)
    if not explanation.levels:
        return [Paragraph(t("detection.image_too_small"))]
    window_size = explanation.cascade.window_size
    description = t(
        "detection.pyramid.description",
        window_size=window_size,
        scale_step=explanation.settings.scale_step,
        level_count=len(explanation.levels),
        window_count=explanation.window_count,
    )
    levels = _select_displayed_levels(explanation)
    grid = cascade_figures.make_labelled_grid(
        [
            cascade_figures.draw_pyramid_level(level, window_size, explanation.best_window)
            for level in levels
        ],
        [t("detection.pyramid.level_label", face_size=level.face_size) for level in levels],
        column_count=MAX_DISPLAYED_LEVEL_COUNT,
    )
    chart = cascade_charts.create_level_window_chart(explanation, language)
    return [
        Paragraph(description),
        Figure("pyramid", t("detection.pyramid.image_caption", level_count=len(levels)), grid),
        Figure("levels", t("detection.pyramid.chart_caption"), chart),
    ]


def build_features_step(
    explanation: CascadeExplanation, language: Language, stage_numbers: Sequence[int]
) -> list[Block]:
    """Build step 3: the Haar features of selected stages, drawn on the best window.

    Args:
        explanation: The result of `explain`.
        language: The language of the text.
        stage_numbers: 1-based numbers of the stages to draw.

    Returns:
        The description, the formula, one figure per stage and the kinds of feature, or a notice
        if no window passed the first stage.
    """
    t = partial(translate, language)
    if not explanation.levels:
        return [Paragraph(t("detection.image_too_small"))]
    window = explanation.best_window
    if window is None:
        return [Paragraph(t("detection.no_window_passed"))]
    scores = explanation.compute_stage_scores(window)
    stage_figures = [
        _build_stage_features_figure(explanation, window, scores, stage_number, language)
        for stage_number in stage_numbers
    ]
    return [
        Paragraph(t("detection.features.description")),
        Formula(STAGE_DECISION_LATEX),
        *stage_figures,
        _build_feature_kinds_figure(explanation, language),
    ]


def build_cascade_step(
    explanation: CascadeExplanation, language: Language, stage_numbers: Sequence[int]
) -> list[Block]:
    """Build step 4: the windows that remain after selected stages.

    Args:
        explanation: The result of `explain`.
        language: The language of the text.
        stage_numbers: 1-based numbers of the stages to draw.

    Returns:
        The description, one figure per stage and the survivor counts, or a notice if there is no
        pyramid level.
    """
    t = partial(translate, language)
    if not explanation.levels:
        return [Paragraph(t("detection.image_too_small"))]
    description = t(
        "detection.cascade.description",
        stage_count=explanation.stage_count,
        feature_count=sum(len(stage.features) for stage in explanation.cascade.stages),
        mean_feature_count=explanation.mean_features_per_window,
    )
    blocks: list[Block] = [Paragraph(description)]
    for stage_number in stage_numbers:
        survivors = explanation.select_survivors(stage_number, MAX_DISPLAYED_WINDOW_COUNT)
        caption = t(
            "detection.cascade.image_caption",
            stage_number=stage_number,
            survivor_count=int(explanation.survivor_counts[stage_number]),
            window_count=explanation.window_count,
        )
        image = cascade_figures.draw_windows(explanation.searched_image, survivors)
        blocks.append(Figure(f"survivors-{stage_number}", caption, image))
    chart = cascade_charts.create_survivor_chart(explanation, stage_numbers, language)
    blocks.append(Figure("survivors", t("detection.cascade.chart_caption"), chart))
    return blocks


def build_grouping_step(explanation: CascadeExplanation, language: Language) -> list[Block]:
    """Build step 5: the grouping of accepted windows into detections.

    Args:
        explanation: The result of `explain`.
        language: The language of the text.

    Returns:
        The description, the boxes before and after grouping, and a note on the default detector.
    """
    t = partial(translate, language)
    windows = explanation.select_survivors(explanation.stage_count)
    faces, window_counts = explanation.groups()
    return [
        Paragraph(t("detection.grouping.description", neighbours=explanation.settings.neighbours)),
        Figure(
            "ungrouped",
            t("detection.grouping.ungrouped_caption", window_count=len(windows)),
            cascade_figures.draw_windows(explanation.searched_image, windows),
        ),
        Figure(
            "grouped",
            t("detection.grouping.grouped_caption", face_count=len(faces)),
            cascade_figures.draw_groups(explanation.searched_image, faces, window_counts),
        ),
        Paragraph(t("detection.grouping.default_detector_note")),
    ]


def _join_image_pair(blocks: list[Block], language: Language) -> list[Block]:
    """Put the first two adjacent images of `blocks`, if any, side by side in one figure."""
    for index, pair in enumerate(pairwise(blocks)):
        match pair:
            case (
                Figure(name, left_caption, np.ndarray() as left),
                Figure(_, right_caption, np.ndarray() as right),
            ):
                left_caption, right_caption = (
                    caption.rstrip(".。") for caption in (left_caption, right_caption)
                )
                caption = translate(
                    language, "detection.pair_caption", left=left_caption, right=right_caption
                )
                figure = Figure(name, caption, make_image_grid([left, right], 2, gap=12))
                return [*blocks[:index], figure, *blocks[index + 2 :]]
    return blocks


def _select_displayed_levels(explanation: CascadeExplanation) -> list[PyramidLevel]:
    """Sample the levels evenly, replacing the nearest sample by the level of the best window."""
    levels = explanation.levels
    indices = np.linspace(0, len(levels) - 1, MAX_DISPLAYED_LEVEL_COUNT).round().astype(int)
    if explanation.best_window:
        face_sizes = [level.face_size for level in levels]
        best_index = face_sizes.index(explanation.best_window.level.face_size)
        indices[np.abs(indices - best_index).argmin()] = best_index
    return [levels[index] for index in np.unique(indices)]


def _build_stage_features_figure(
    explanation: CascadeExplanation,
    window: LevelWindow,
    scores: Sequence[float],
    stage_number: int,
    language: Language,
) -> Figure:
    """Draw a stage's first features in two rows. `scores` ends at the stage that rejects."""
    t = partial(translate, language)
    cascade = explanation.cascade
    stage = cascade.stages[stage_number - 1]
    features = stage.features[:MAX_DISPLAYED_FEATURE_COUNT]
    grid = cascade_figures.make_labelled_grid(
        [
            cascade_figures.draw_feature_on_window(feature, window, cascade.window_size)
            for feature in features
        ],
        [t(f"detection.feature_kind.{feature.kind}") for feature in features],
        column_count=(len(features) + 1) // 2,
    )
    if stage_number > len(scores):
        outcome = t("detection.features.not_reached")
    else:
        score = scores[stage_number - 1]
        if score >= stage.threshold:
            outcome = t("detection.features.passed", score=score, threshold=stage.threshold)
        else:
            outcome = t("detection.features.rejected", score=score, threshold=stage.threshold)
    caption = t(
        "detection.features.stage_caption",
        stage_number=stage_number,
        displayed_count=len(features),
        feature_count=len(stage.features),
        outcome=outcome,
    )
    return Figure(f"features-{stage_number}", caption, grid)


def _build_feature_kinds_figure(explanation: CascadeExplanation, language: Language) -> Figure:
    t = partial(translate, language)
    examples = cascade_figures.EXAMPLE_FEATURES
    grid = cascade_figures.make_labelled_grid(
        [cascade_figures.draw_example_feature(feature) for feature in examples],
        [t(f"detection.feature_kind.{feature.kind}") for feature in examples],
        column_count=2,
    )
    counts = Counter(
        feature.kind for stage in explanation.cascade.stages for feature in stage.features
    )
    caption = t(
        "detection.features.kinds_caption",
        edge=counts["edge"],
        line=counts["line"],
        centre=counts["centre"],
        diagonal=counts["diagonal"],
    )
    return Figure("feature-kinds", caption, grid)


def _build_stage_table(explanation: CascadeExplanation, language: Language) -> Table:
    t = partial(translate, language)
    stages = explanation.cascade.stages
    columns = {
        t("detection.axis.stage"): range(1, len(stages) + 1),
        t("detection.axis.feature_count"): [len(stage.features) for stage in stages],
        t("detection.axis.evaluated_count"): explanation.survivor_counts[:-1],
        t("detection.axis.passed_count"): explanation.survivor_counts[1:],
    }
    return Table("stages", t("detection.cascade.table_caption"), pd.DataFrame(columns))
