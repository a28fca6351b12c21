"""Score-based metrics: the cumulative match characteristic, the ROC and the equal error rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import roc_curve

MAX_IMPOSTOR_SCORES = 10_000
# Replaces scores of -inf, which `roc_curve` rejects.
_MIN_FINITE_SCORE = -1e300


@dataclass(frozen=True, eq=False)
class ScoreSummary:
    """The part of one trial's score matrix that the ranking and verification metrics require.

    Attributes:
        ranks: 1-based rank of each probe's true class, shape (n_probes,). Infinite if that class
            is not in the training set.
        genuine_scores: Scores of the probes for their true classes.
        impostor_scores: Sorted scores for all other classes, subsampled to at most
            `MAX_IMPOSTOR_SCORES` evenly spaced order statistics.
    """

    ranks: np.ndarray
    genuine_scores: np.ndarray
    impostor_scores: np.ndarray

    @classmethod
    def from_scores(cls, scores: np.ndarray, classes: np.ndarray, true_labels: np.ndarray) -> Self:
        """Summarise a score matrix.

        Args:
            scores: Shape (n_probes, n_classes). A larger score means a more likely class.
            classes: Label of each column, shape (n_classes,).
            true_labels: Label of each probe, shape (n_probes,).

        Returns:
            The summary.
        """
        scores = np.fmax(scores, -np.inf)  # NaN ranks last.
        is_genuine = true_labels[:, None] == classes
        true_columns = is_genuine.argmax(axis=1)[:, None]
        true_scores = np.take_along_axis(scores, true_columns, axis=1)
        # Of equal scores the first column ranks highest, as it does in `argmax`.
        is_earlier = np.arange(len(classes)) < true_columns
        is_ahead = (scores > true_scores) | ((scores == true_scores) & is_earlier)
        ranks = np.where(is_genuine.any(axis=1), is_ahead.sum(axis=1) + 1, np.inf)

        impostor_scores = scores[~is_genuine]
        impostor_scores.sort()
        sample_count = min(len(impostor_scores), MAX_IMPOSTOR_SCORES)
        sample_indices = np.linspace(0, len(impostor_scores) - 1, sample_count).round().astype(int)
        return cls(ranks, scores[is_genuine], impostor_scores[sample_indices])

    @property
    def nbytes(self) -> int:
        """Total size of the arrays in bytes."""
        return self.ranks.nbytes + self.genuine_scores.nbytes + self.impostor_scores.nbytes


def compute_cumulative_match(summaries: Sequence[ScoreSummary], max_rank: int) -> np.ndarray:
    """Compute the cumulative match characteristic (CMC), pooled over trials.

    Args:
        summaries: One summary per trial.
        max_rank: Largest rank to evaluate.

    Returns:
        Shape (max_rank,). Element ``k - 1`` is the fraction of probes with rank at most ``k``.
    """
    ranks = np.sort(np.concatenate([summary.ranks for summary in summaries]))
    return np.searchsorted(ranks, np.arange(1, max_rank + 1), side="right") / len(ranks)


def compute_roc(summaries: Sequence[ScoreSummary]) -> tuple[np.ndarray, np.ndarray]:
    """Compute the verification ROC for one threshold on the pooled scores.

    Args:
        summaries: One summary per trial.

    Returns:
        False and true acceptance rates, both of shape (n_thresholds,), by decreasing threshold.
    """
    genuine_scores = np.concatenate([summary.genuine_scores for summary in summaries])
    impostor_scores = np.concatenate([summary.impostor_scores for summary in summaries])
    scores = np.concatenate([genuine_scores, impostor_scores])
    is_genuine = np.arange(len(scores)) < len(genuine_scores)
    finite_scores = np.nan_to_num(scores, neginf=_MIN_FINITE_SCORE)
    false_accept_rates, true_accept_rates, _ = roc_curve(is_genuine, finite_scores)
    return false_accept_rates, true_accept_rates


def compute_equal_error_rate(
    false_accept_rates: np.ndarray, true_accept_rates: np.ndarray
) -> float:
    """Interpolate the point of a ROC where false acceptance and false rejection rates are equal.

    Args:
        false_accept_rates: First result of `compute_roc`.
        true_accept_rates: Second result of `compute_roc`.

    Returns:
        The equal error rate, from 0 to 1.
    """
    false_reject_rates = 1 - true_accept_rates
    return float(np.interp(0, false_accept_rates - false_reject_rates, false_accept_rates))
