"""Paired significance tests for the difference in accuracy between two methods."""

import numpy as np
from scipy import stats


def compute_corrected_t_p_value(
    differences: np.ndarray, train_count: float, test_count: float
) -> float:
    """Run the corrected resampled t-test on splits that share images.

    Overlapping splits are not independent, so ``test_count / train_count`` is added to the usual
    variance factor ``1 / n_splits``. Accuracy is quantised in steps of ``1 / test_count``, so the
    variance has a floor: its value if one split differed by one step. Without the floor, identical
    differences would have zero variance.

    Args:
        differences: Difference in accuracy on each split, shape (n_splits,), with n_splits >= 2.
        train_count: Mean number of training images per split.
        test_count: Mean number of test images per split.

    Returns:
        The two-sided p-value.

    References:
        C. Nadeau and Y. Bengio, "Inference for the generalization error", 2003.
    """
    split_count = len(differences)
    min_variance = 1 / (split_count * test_count**2)
    variance = max(differences.var(ddof=1), min_variance)
    standard_error = np.sqrt((1 / split_count + test_count / train_count) * variance)
    t_statistic = differences.mean() / standard_error
    return float(2 * stats.t.sf(abs(t_statistic), split_count - 1))


def compute_mcnemar_p_value(is_first_correct: np.ndarray, is_second_correct: np.ndarray) -> float:
    """Run McNemar's exact test (1947) on the predictions of two methods for one split.

    Args:
        is_first_correct: Boolean mask of the first method's correct predictions, shape (n_probes,).
        is_second_correct: The same for the second method.

    Returns:
        The two-sided p-value.
    """
    first_only_count = np.sum(is_first_correct & ~is_second_correct)
    second_only_count = np.sum(is_second_correct & ~is_first_correct)
    discordant_count = first_only_count + second_only_count
    tail = stats.binom.cdf(min(first_only_count, second_only_count), discordant_count, 0.5)
    return min(1.0, float(2 * tail))


def apply_holm_correction(p_values: np.ndarray) -> np.ndarray:
    """Adjust p-values to control the family-wise error rate (Holm, 1979).

    Args:
        p_values: One p-value per test, shape (n_tests,).

    Returns:
        The adjusted p-values in the same order.
    """
    order = np.argsort(p_values)
    multipliers = np.arange(len(p_values), 0, -1)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * multipliers)
    return np.minimum(adjusted, 1)
