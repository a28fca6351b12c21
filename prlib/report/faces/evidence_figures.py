"""Captioned figures for each type in `prlib.recognition.evidence`.

A figure's name is part of its file name in the report.
"""

from functools import singledispatch

import numpy as np
from PIL import ImageColor

from prlib.evaluation.analysis import PredictionExplanation
from prlib.imaging import clip_to_uint8
from prlib.locales import Language, translate
from prlib.palette import COLOURS
from prlib.recognition.evidence import (
    BlockVotes,
    ClassScores,
    FeatureImages,
    Neighbours,
    Occlusion,
    Representation,
)
from prlib.report.document import Figure
from prlib.report.faces.evidence_charts import TOP_RANK_COUNT, EvidenceChartBuilder
from prlib.report.faces.image_grid import create_image_strip_chart

_NORM_EPSILON = 1e-9
_MASK_OPACITY = 0.7
_LARGE_IMAGE_SIDE_PIXELS = 150
_FEATURE_MAP_SIDE_PIXELS = 92
_MID_GREY = 127.5


def build_evidence_figures(explanation: PredictionExplanation, language: Language) -> list[Figure]:
    """Build the figures for all evidence of one prediction.

    Args:
        explanation: The result of `FittedRecogniser.explain`.
        language: The language of the captions and labels.

    Returns:
        The figures, in the order of the evidence.

    Raises:
        TypeError: No figures are registered for the type of a piece of evidence.
    """
    return [
        figure
        for evidence in explanation.evidence
        for figure in build_figures_by_type(evidence, explanation, language)
    ]


@singledispatch
def build_figures_by_type(
    evidence: object, explanation: PredictionExplanation, language: Language
) -> list[Figure]:
    """Build the figures for one piece of evidence. Register a function here for each new type."""
    raise TypeError(f"No figures are registered for evidence of type {type(evidence).__name__}.")


@build_figures_by_type.register
def _build_neighbour_figures(
    evidence: Neighbours, explanation: PredictionExplanation, language: Language
) -> list[Figure]:
    charts = EvidenceChartBuilder(explanation, language)
    class_indices = explanation.class_indices[evidence.indices]
    ranking_chart = charts.create_ranking_chart(
        explanation.get_training_images(evidence.indices[:TOP_RANK_COUNT]),
        class_indices[:TOP_RANK_COUNT],
        evidence.distances[:TOP_RANK_COUNT],
    )
    distance_chart = charts.create_class_dot_chart(class_indices, evidence.distances, "distance")
    return [
        Figure("neighbours", translate(language, "recognition.figure.neighbours"), ranking_chart),
        Figure("distances", translate(language, "recognition.figure.distances"), distance_chart),
    ]


@build_figures_by_type.register
def _build_representation_figures(
    evidence: Representation, explanation: PredictionExplanation, language: Language
) -> list[Figure]:
    charts = EvidenceChartBuilder(explanation, language)
    ranked_classes = np.argsort(evidence.residuals, kind="stable")
    top_classes = ranked_classes[:TOP_RANK_COUNT]
    images = _rescale_reconstructions(evidence.reconstructions[top_classes], explanation.probe)
    return [
        Figure(
            "shares",
            translate(language, "recognition.figure.class_reconstructions"),
            charts.create_ranking_chart(images, top_classes, evidence.residuals[top_classes]),
        ),
        Figure(
            "residuals",
            translate(language, "recognition.figure.residuals"),
            charts.create_class_dot_chart(
                ranked_classes, evidence.residuals[ranked_classes], "residual"
            ),
        ),
        Figure(
            "coefficients",
            translate(language, "recognition.figure.coefficients"),
            charts.create_coefficient_chart(evidence.coefficients),
        ),
    ]


@build_figures_by_type.register
def _build_block_vote_figures(
    evidence: BlockVotes, explanation: PredictionExplanation, language: Language
) -> list[Figure]:
    charts = EvidenceChartBuilder(explanation, language)
    vote_chart = charts.create_block_vote_chart(evidence)
    weight_chart = charts.create_block_weight_chart(evidence)
    total_chart = charts.create_total_vote_chart(evidence)
    return [
        Figure("votes", translate(language, "recognition.figure.block_votes"), vote_chart),
        Figure("weights", translate(language, "recognition.figure.block_weights"), weight_chart),
        Figure("tally", translate(language, "recognition.figure.total_votes"), total_chart),
    ]


@build_figures_by_type.register
def _build_occlusion_figures(
    evidence: Occlusion, explanation: PredictionExplanation, language: Language
) -> list[Figure]:
    alpha = _MASK_OPACITY * evidence.mask[..., None]
    overlay = (1 - alpha) * explanation.probe[..., None] + alpha * ImageColor.getrgb(COLOURS[1])
    occluded_percent = 100 * float(np.mean(evidence.mask > 0.5))
    labels = [
        [translate(language, "recognition.image.occlusion_mask", percent=occluded_percent)],
        [translate(language, "recognition.image.inpainted")],
    ]
    images = [clip_to_uint8(overlay), clip_to_uint8(evidence.restored)]
    chart = create_image_strip_chart(images, labels, _LARGE_IMAGE_SIDE_PIXELS)
    return [Figure("cover", translate(language, "recognition.figure.occlusion"), chart)]


@build_figures_by_type.register
def _build_class_score_figures(
    evidence: ClassScores, explanation: PredictionExplanation, language: Language
) -> list[Figure]:
    ranked_classes = np.argsort(-evidence.scores, kind="stable")
    values = -evidence.scores if evidence.kind == "mean_distance" else evidence.scores
    chart = EvidenceChartBuilder(explanation, language).create_class_dot_chart(
        ranked_classes, values[ranked_classes], evidence.kind
    )
    caption = translate(language, f"recognition.figure.scores.{evidence.kind}")
    return [Figure("scores", caption, chart)]


@build_figures_by_type.register
def _build_feature_image_figures(
    evidence: FeatureImages, explanation: PredictionExplanation, language: Language
) -> list[Figure]:
    images = evidence.images
    if evidence.kind == "svm_gradient":
        images = _MID_GREY * (1 + images / (np.abs(images).max() or 1))
    side_pixels = _LARGE_IMAGE_SIDE_PIXELS if len(images) == 1 else _FEATURE_MAP_SIDE_PIXELS
    labels = [[str(index + 1) if len(images) > 1 else ""] for index in range(len(images))]
    chart = create_image_strip_chart(clip_to_uint8(images), labels, side_pixels)
    caption = translate(language, f"recognition.figure.features.{evidence.kind}")
    return [Figure("features", caption, chart)]


def _rescale_reconstructions(reconstructions: np.ndarray, probe: np.ndarray) -> np.ndarray:
    """Scale class reconstructions (n, h, w) to `uint8` for display.

    The one with the largest norm becomes as bright as the probe. The others are darker by the
    square root of their relative norm, so that they remain visible.
    """
    norms = np.linalg.norm(reconstructions, axis=(1, 2), keepdims=True) + _NORM_EPSILON
    gains = np.linalg.norm(probe) / np.sqrt(norms * norms.max())
    return clip_to_uint8(gains * reconstructions)
