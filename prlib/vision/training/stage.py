"""The training of one stage of a cascade."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from prlib.vision.detection.haar_cascade import (
    CascadeStage,
    DecisionNode,
    DecisionTree,
    HaarFeature,
)
from prlib.vision.training.boosting import Booster, Stump
from prlib.vision.training.features import (
    IntegralPatches,
    convert_to_haar_feature,
    sample_features,
)
from prlib.vision.training.patches import MARGIN_PIXELS
from prlib.vision.training.records import RoundRecord
from prlib.vision.training.settings import TrainingSettings

_HISTOGRAM_BIN_COUNT = 32
_HEAVIEST_SAMPLE_COUNT = 8
_MIN_SCORE_GAP = 1e-3
"""Closer scores are not separated, so that rounding in an evaluator changes no decision."""


class LabelledPatches(NamedTuple):
    """Samples of both classes.

    Attributes:
        patches: ``uint8``, shape (n_samples, height, width).
        is_positive: Their classes, shape (n_samples,).
    """

    patches: np.ndarray
    is_positive: np.ndarray

    @classmethod
    def from_classes(cls, positives: np.ndarray, negatives: np.ndarray) -> LabelledPatches:
        """Concatenate the patches of the two classes."""
        patches = np.concatenate([positives, negatives])
        return cls(patches, np.arange(len(patches)) < len(positives))

    def compute_rates(self, is_accepted: np.ndarray) -> tuple[float, float]:
        """Return the accepted fraction of the positives and of the negatives, or 0 if none."""
        positive, negative = is_accepted[self.is_positive], is_accepted[~self.is_positive]
        return (
            int(positive.sum()) / max(len(positive), 1),
            int(negative.sum()) / max(len(negative), 1),
        )


class TrainedStage(NamedTuple):
    """The result of `train_stage`.

    Attributes:
        stage: The stage.
        rounds: Its boosting rounds.
        training_rates: Its detection rate and false-positive rate on the training samples.
        held_out_rates: The same on the held-out samples.
    """

    stage: CascadeStage
    rounds: tuple[RoundRecord, ...]
    training_rates: tuple[float, float]
    held_out_rates: tuple[float, float]


def train_stage(
    training: LabelledPatches,
    held_out: LabelledPatches,
    settings: TrainingSettings,
    rng: np.random.Generator,
    on_round: Callable[[int], object],
) -> TrainedStage | None:
    """Add stumps until the stage, at its detection rate, rejects enough negatives.

    Args:
        training: The samples that determine the stumps and the threshold.
        held_out: Samples that are only measured.
        settings: The parameters.
        rng: Draws the features.
        on_round: Called with the 1-based number of each round before it starts.

    Returns:
        The stage, or None if it would reject no negative.
    """
    window_shape = training.patches.shape[1:]
    features = sample_features(window_shape, settings.feature_count, rng, MARGIN_PIXELS)
    booster = Booster(*training, features, settings.variant)
    held_out_patches = IntegralPatches(held_out.patches)
    held_out_scores = np.zeros(len(held_out_patches))
    rounds: list[RoundRecord] = []
    threshold, rates = 0.0, (1.0, 1.0)
    while len(rounds) < settings.max_round_count and rates[1] > settings.max_false_positive_rate:
        on_round(len(rounds) + 1)
        previous_weights = booster.weights
        stump = booster.run_round()
        if stump is None:
            break
        (held_out_values,) = held_out_patches.compute_values(features[[stump.feature_index]])
        held_out_scores += stump.compute_votes(held_out_values)
        feature = convert_to_haar_feature(features[stump.feature_index])
        rounds.append(
            _record_round(
                feature,
                stump,
                booster,
                previous_weights,
                training,
                held_out,
                held_out_scores,
                settings,
            )
        )
        threshold = select_threshold(
            booster.scores, training.is_positive, settings.min_detection_rate
        )
        rates = training.compute_rates(booster.scores >= threshold)
    if rates[1] == 1:
        return None
    trees = tuple(
        DecisionTree(
            (DecisionNode(record.feature, record.threshold),),
            (record.below_value, record.above_value),
        )
        for record in rounds
    )
    held_out_rates = held_out.compute_rates(held_out_scores >= threshold)
    return TrainedStage(CascadeStage(trees, threshold), tuple(rounds), rates, held_out_rates)


def select_threshold(scores: np.ndarray, is_positive: np.ndarray, detection_rate: float) -> float:
    """Return a threshold that accepts at least `detection_rate` of the positives.

    It lies midway between the lowest score that must be accepted and the next lower score.
    """
    positive_scores = np.sort(scores[is_positive])
    accepted_count = math.ceil(round(detection_rate * len(positive_scores), 6))
    lowest_accepted = positive_scores[-accepted_count]
    lower_scores = scores[scores < lowest_accepted - _MIN_SCORE_GAP]
    next_lower = lower_scores.max() if len(lower_scores) else lowest_accepted - 1
    return float(lowest_accepted + next_lower) / 2


def compute_roc(scores: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    """Return the vertices of the ROC as false-positive rate and detection rate, shape (n, 2)."""
    _, ranks = np.unique(-scores, return_inverse=True)
    counts = np.column_stack([np.bincount(ranks, ~is_positive), np.bincount(ranks, is_positive)])
    # A point between two horizontal or two vertical segments is no vertex.
    is_vertex = np.append(~((counts[1:] == 0) & (counts[:-1] == 0)).any(axis=1), True)
    points = counts.cumsum(axis=0)[is_vertex] / counts.sum(axis=0).clip(1)
    return np.vstack([(0, 0), points])


def _compute_error(samples: LabelledPatches, scores: np.ndarray) -> float:
    detection_rate, false_positive_rate = samples.compute_rates(scores > 0)
    return (1 - detection_rate + false_positive_rate) / 2


def _record_round(
    feature: HaarFeature,
    stump: Stump,
    booster: Booster,
    previous_weights: np.ndarray,
    training: LabelledPatches,
    held_out: LabelledPatches,
    held_out_scores: np.ndarray,
    settings: TrainingSettings,
) -> RoundRecord:
    values = booster.compute_values(stump.feature_index).astype(float)
    bin_edges = np.linspace(values.min(), values.max(), _HISTOGRAM_BIN_COUNT + 1)
    bins = ((values - bin_edges[0]) / (bin_edges[1] - bin_edges[0])).astype(int)
    cells = 2 * bins.clip(max=_HISTOGRAM_BIN_COUNT - 1) + training.is_positive
    histograms = np.bincount(cells, previous_weights, 2 * _HISTOGRAM_BIN_COUNT)
    min_weight = np.partition(booster.weights, -_HEAVIEST_SAMPLE_COUNT)[-_HEAVIEST_SAMPLE_COUNT]
    heavy = np.flatnonzero(booster.weights >= min_weight)
    heaviest = heavy[np.argsort(-booster.weights[heavy], kind="stable")[:_HEAVIEST_SAMPLE_COUNT]]
    alpha = abs(stump.below_value) if settings.variant == "discrete" else None
    roc = compute_roc(held_out_scores, held_out.is_positive)
    return RoundRecord(
        feature=feature,
        threshold=stump.threshold,
        below_value=stump.below_value,
        above_value=stump.above_value,
        polarity=1 if stump.below_value > stump.above_value else -1,
        weighted_error=stump.weighted_error,
        alpha=alpha,
        beta=None if alpha is None else math.exp(-alpha),
        side_weights=stump.side_weights,
        bin_edges=bin_edges,
        positive_histogram=histograms[1::2],
        negative_histogram=histograms[::2],
        heaviest_patches=training.patches[heaviest],
        heaviest_weights=booster.weights[heaviest],
        heaviest_is_positive=training.is_positive[heaviest],
        training_error=_compute_error(training, booster.scores),
        held_out_error=_compute_error(held_out, held_out_scores),
        roc=roc,
        roc_area=float(np.trapezoid(roc[:, 1], roc[:, 0])),
    )
