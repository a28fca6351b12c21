"""The compiled loops of boosting. Importing this module imports Numba.

A patch is a *column* of `integrals`, so a rectangle corner of all patches is one contiguous row.
"""

import numpy as np

from prlib.jit import compile_cached, register_inline

FEATURES_PER_PASS = 4
"""Histograms are filled this many at a time, which shares the loads of the sample weights."""
_MIN_SIDE_WEIGHT = 1e-12


@register_inline
def _evaluate_feature(
    integrals: np.ndarray, normalisers: np.ndarray, terms: np.ndarray, values: np.ndarray
) -> None:
    """Write one feature's value on each patch. It equals the cascade evaluator's, bit for bit."""
    values[:] = 0
    for term in range(len(terms)):
        weight = np.float32(terms[term, 4])
        if weight != 0:
            a, b = integrals[terms[term, 0]], integrals[terms[term, 1]]
            c, d = integrals[terms[term, 2]], integrals[terms[term, 3]]
            for index in range(len(values)):
                total = np.int32(a[index] - b[index] - c[index] + d[index])
                values[index] += np.float32(total) * weight
    for index in range(len(values)):
        values[index] *= normalisers[index]


def _compute_values(
    integrals: np.ndarray, normalisers: np.ndarray, terms: np.ndarray, values: np.ndarray
) -> None:
    """Evaluate features.

    Args:
        integrals: ``int32`` integral images, shape (n_points, n_patches).
        normalisers: ``float32`` contrast factors, shape (n_patches,).
        terms: Each rectangle's four rows of `integrals` and its weight, shape (n_features, 3, 5).
        values: ``float32`` output, shape (n_features, n_patches).
    """
    for feature in range(len(terms)):
        _evaluate_feature(integrals, normalisers, terms[feature], values[feature])


def _quantise_values(
    values: np.ndarray, lows: np.ndarray, scales: np.ndarray, bins: np.ndarray
) -> None:
    """Write ``floor((values - lows) * scales)`` to the ``uint8`` array `bins`, row by row."""
    for feature in range(len(values)):
        row, bin_row = values[feature], bins[feature]
        low, scale = lows[feature], scales[feature]
        for index in range(len(row)):
            bin_row[index] = np.int32((row[index] - low) * scale)


@register_inline
def _bound_error(negative: np.ndarray, positive: np.ndarray) -> tuple[float, float]:
    """Return a lower and an upper bound of the least weighted error of a feature's stumps."""
    negative_total = positive_total = 0.0
    # The error of "object if above" is `negative_total` plus the signed weight below the threshold.
    balance = 0.0
    edge_min = inner_min = np.inf
    edge_max = inner_max = -np.inf
    for index in range(len(negative)):
        if index:
            edge_min, edge_max = min(edge_min, balance), max(edge_max, balance)
        # At best, a threshold inside a bin separates the bin's two classes.
        inner_min = min(inner_min, balance - negative[index])
        inner_max = max(inner_max, balance + positive[index])
        balance += positive[index] - negative[index]
        negative_total += negative[index]
        positive_total += positive[index]
    lower = min(negative_total + inner_min, positive_total - inner_max)
    return lower, min(negative_total + edge_min, positive_total - edge_max)


@register_inline
def _compute_squared_error(negative: np.ndarray, positive: np.ndarray) -> float:
    """Return the least weighted squared error of a regression stump at a bin edge."""
    total = balance = 0.0
    for index in range(len(negative)):
        total += positive[index] + negative[index]
        balance += positive[index] - negative[index]
    below = below_balance = gain = 0.0
    for index in range(len(negative) - 1):
        below += positive[index] + negative[index]
        below_balance += positive[index] - negative[index]
        above = max(total - below, 0.0) + _MIN_SIDE_WEIGHT
        above_gain = (balance - below_balance) ** 2 / above
        gain = max(gain, below_balance**2 / (below + _MIN_SIDE_WEIGHT) + above_gain)
    return total - gain


def _screen_features(
    bins: np.ndarray,
    feature_indices: np.ndarray,
    sample_indices: np.ndarray,
    weights: np.ndarray,
    negative_count: int,
    bin_count: int,
    is_discrete: bool,
    losses: np.ndarray,
) -> None:
    """Estimate each feature's loss from a weighted histogram per class.

    Args:
        bins: ``uint8`` quantised values, shape (n_features, n_patches).
        feature_indices: The rows of `bins` to screen, and of `losses` to write.
        sample_indices: The ``uint32`` columns of `bins` to count, negatives first.
        weights: The ``float64`` weight of each of `sample_indices`.
        negative_count: Number of negatives in `sample_indices`.
        bin_count: Number of bins.
        is_discrete: Whether the loss is the weighted error, or else the weighted squared error.
        losses: Output of shape (n_features, 2): a lower and an upper bound of the weighted error,
            or the squared error at the best bin edge in both columns.
    """
    histograms = np.empty((2, FEATURES_PER_PASS, bin_count))
    last = len(feature_indices) - 1
    for first in range(0, last + 1, FEATURES_PER_PASS):
        histograms[:] = 0
        bins_0 = bins[feature_indices[first]]
        bins_1 = bins[feature_indices[min(first + 1, last)]]
        bins_2 = bins[feature_indices[min(first + 2, last)]]
        bins_3 = bins[feature_indices[min(first + 3, last)]]
        for label in range(2):
            counts_0, counts_1 = histograms[label, 0], histograms[label, 1]
            counts_2, counts_3 = histograms[label, 2], histograms[label, 3]
            start, stop = (negative_count, len(weights)) if label else (0, negative_count)
            # Unsigned indices need no test for a negative value.
            for position in range(np.uint64(start), np.uint64(stop)):
                index, weight = sample_indices[position], weights[position]
                counts_0[bins_0[index]] += weight
                counts_1[bins_1[index]] += weight
                counts_2[bins_2[index]] += weight
                counts_3[bins_3[index]] += weight
        for offset in range(min(FEATURES_PER_PASS, last + 1 - first)):
            negative, positive = histograms[0, offset], histograms[1, offset]
            if is_discrete:
                lower, upper = _bound_error(negative, positive)
            else:
                lower = upper = _compute_squared_error(negative, positive)
            losses[feature_indices[first + offset], 0] = lower
            losses[feature_indices[first + offset], 1] = upper


compute_values = compile_cached(_compute_values)
quantise_values = compile_cached(_quantise_values)
screen_features = compile_cached(_screen_features)
