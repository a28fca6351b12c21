"""A trained cascade, with a record of each stage and boosting round."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from prlib.locales import Message
from prlib.vision.detection.haar_cascade import HaarCascade, HaarFeature
from prlib.vision.training.settings import StageSummary, StopReason, TrainingSettings


class RoundRecord(NamedTuple):
    """One boosting round.

    Attributes:
        feature: The selected feature.
        threshold: The stump's threshold on the feature's normalised value.
        below_value: The vote if the value is less than `threshold`.
        above_value: The vote otherwise.
        polarity: 1 if smaller values indicate the object, otherwise -1.
        weighted_error: The weight e of the samples whose vote has the wrong sign.
        alpha: ln(1 / beta) in discrete AdaBoost, otherwise None.
        beta: e / (1 - e) in discrete AdaBoost, otherwise None.
        side_weights: The weight of the samples [below, above] that are [negative, positive].
        bin_edges: The edges of both histograms, shape (33,).
        positive_histogram: The positives' weight per bin before the update, shape (32,).
        negative_histogram: The negatives' weight per bin before the update, shape (32,).
        heaviest_patches: The samples with the largest weights after the update, shape (8, h, w).
        heaviest_weights: Their weights, in descending order.
        heaviest_is_positive: Their classes.
        training_error: Mean error rate of the two classes, for the sign of the votes so far.
        held_out_error: The same on held-out samples.
        roc: Held-out false-positive rates and detection rates, shape (n_points, 2).
        roc_area: The area under `roc`.
    """

    feature: HaarFeature
    threshold: float
    below_value: float
    above_value: float
    polarity: int
    weighted_error: float
    alpha: float | None
    beta: float | None
    side_weights: np.ndarray
    bin_edges: np.ndarray
    positive_histogram: np.ndarray
    negative_histogram: np.ndarray
    heaviest_patches: np.ndarray
    heaviest_weights: np.ndarray
    heaviest_is_positive: np.ndarray
    training_error: float
    held_out_error: float
    roc: np.ndarray
    roc_area: float


class StageRecord(NamedTuple):
    """The training of one stage.

    Attributes:
        summary: Its sizes and rates.
        rounds: Its boosting rounds.
        hard_negatives: Up to 32 of its negatives, which pass all earlier stages, shape (n, h, w).
    """

    summary: StageSummary
    rounds: tuple[RoundRecord, ...]
    hard_negatives: np.ndarray


@dataclass(frozen=True, eq=False)
class TrainedCascade(HaarCascade):
    """The result of `train_cascade`.

    Attributes:
        settings: The parameters of training.
        stage_records: One record per stage.
        mean_positive: The mean of the positives, as a ``uint8`` image of the window's size.
        positive_count: Number of positive patches, including the held-out ones.
        held_out_count: Number of positive patches that were not trained on.
        background_count: Number of background images.
        sample_digest: SHA-256 of all samples, in hexadecimal.
        stop_reason: Why training ended, or None while it continues.
    """

    settings: TrainingSettings
    stage_records: tuple[StageRecord, ...] = field(repr=False)
    mean_positive: np.ndarray = field(repr=False)
    positive_count: int
    held_out_count: int
    background_count: int
    sample_digest: str
    stop_reason: StopReason | None = None

    def describe_stop(self) -> Message:
        """Return why training ended, and what would let it continue."""
        return describe_stop_reason(self.stop_reason, len(self.stages))


def describe_stop_reason(stop_reason: StopReason | None, stage_count: int) -> Message:
    """Return a sentence on why training ended after `stage_count` stages."""
    return Message(f"training.stop.{stop_reason or 'running'}", count=stage_count)
