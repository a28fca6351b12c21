"""Scores, margins and criterion functions, vectorised over any leading axes of the weights."""

import numpy as np

from prlib.linear.features import augment_features
from prlib.linear.kernels import TIE_RTOL


def compute_scores(weights: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """Evaluate each discriminant at each sample.

    Args:
        weights: Shape (..., n_discriminants, n_terms + 1), with the bias last.
        Z: Features, shape (n_samples, n_terms).

    Returns:
        Scores, shape (..., n_discriminants, n_samples).
    """
    weight_rows = weights.reshape(-1, weights.shape[-1])
    return (weight_rows @ augment_features(Z).T).reshape(*weights.shape[:-1], len(Z))


def encode_targets(labels: np.ndarray, class_count: int) -> np.ndarray:
    """Encode labels as least-squares targets.

    Args:
        labels: 0-based class labels, shape (n_samples,).
        class_count: The number of classes. Two classes share the discriminant of label 1.

    Returns:
        1 for the samples of a discriminant's class and −1 for the others, shape
        (n_discriminants, n_samples).
    """
    discriminant_labels = np.array([1]) if class_count == 2 else np.arange(class_count)
    return np.where(labels == discriminant_labels[:, None], 1.0, -1.0)


def compute_margins(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Compute ``a·y``: the score of each sample's class minus the highest other score.

    Args:
        scores: Shape (..., n_discriminants, n_samples).
        labels: 0-based class labels, shape (n_samples,).

    Returns:
        Margins, shape (..., n_samples). Positive for correctly classified samples.
    """
    discriminant_count = scores.shape[-2]
    if discriminant_count == 1:
        return scores[..., 0, :] * (2.0 * labels - 1)
    is_true_class = labels == np.arange(discriminant_count)[:, None]
    competing_scores = np.where(is_true_class, -np.inf, scores).max(axis=-2)
    return scores[..., labels, np.arange(len(labels))] - competing_scores


def compute_weight_margins(weights: np.ndarray, Z: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Compute ``a·y`` as `compute_margins` does, with 0 for a margin that is only rounding error.

    Args:
        weights: Shape (..., n_discriminants, n_terms + 1), with the bias last.
        Z: Features, shape (n_samples, n_terms).
        labels: 0-based class labels, shape (n_samples,).

    Returns:
        Margins, shape (..., n_samples).
    """
    margins = compute_margins(compute_scores(weights, Z), labels)
    tolerances = compute_scores(TIE_RTOL * np.abs(weights), np.abs(Z)).max(axis=-2)
    margins[np.abs(margins) < tolerances] = 0
    return margins


def count_errors(margins: np.ndarray) -> np.ndarray:
    """Count the misclassified samples, including those on the boundary.

    Args:
        margins: Shape (..., n_samples).

    Returns:
        Error counts, shape (...).
    """
    return margins.shape[-1] - np.count_nonzero(margins > 0, axis=-1)


def compute_perceptron_criterion(margins: np.ndarray, required_margin: float) -> np.ndarray:
    """Sum ``m − a·y`` over the samples with ``a·y ≤ m``.

    Args:
        margins: ``a·y``, shape (..., n_samples).
        required_margin: ``m``.

    Returns:
        Criterion values, shape (...).
    """
    return np.maximum(required_margin - margins, 0).sum(axis=-1)


def compute_squared_error(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Compute ``‖Ya − b‖²`` with ``b = 1``, summed over the discriminants.

    Args:
        scores: Shape (..., n_discriminants, n_samples).
        labels: 0-based class labels, shape (n_samples,).

    Returns:
        Criterion values, shape (...).
    """
    class_count = max(scores.shape[-2], 2)
    residuals = scores - encode_targets(labels, class_count)
    return np.einsum("...kn,...kn->...", residuals, residuals)


def compute_relaxation_criterion(
    margins: np.ndarray, required_margin: float, squared_norms: np.ndarray
) -> np.ndarray:
    """Sum ``½ (b − a·y)² / ‖y‖²`` over the samples with ``a·y ≤ b``.

    Args:
        margins: ``a·y``, shape (..., n_samples).
        required_margin: ``b``.
        squared_norms: ``‖y‖²``, shape (n_samples,).

    Returns:
        Criterion values, shape (...).
    """
    return (np.maximum(required_margin - margins, 0) ** 2 / squared_norms).sum(axis=-1) / 2


@np.errstate(all="ignore")
def compute_fisher_criterion(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Divide the between-class scatter of the scores by their within-class scatter.

    For two classes this is the textbook's ``(m₁ − m₂)² / (s₁² + s₂²)``.

    Args:
        scores: Projections of the samples, shape (..., n_discriminants, n_samples).
        labels: 0-based class labels, shape (n_samples,). Every class must occur.

    Returns:
        Criterion values, shape (...). 0 where all scores are equal.
    """
    class_sizes = np.bincount(labels)
    means = scores @ np.eye(len(class_sizes))[labels] / class_sizes
    within = ((scores - means[..., labels]) ** 2).sum(axis=(-2, -1))
    if len(class_sizes) == 2:
        between = (np.diff(means) ** 2).sum(axis=(-2, -1))
    else:
        between = ((means - scores.mean(axis=-1, keepdims=True)) ** 2 @ class_sizes).sum(axis=-1)
    return np.where(between > 0, between / within, 0.0)


def compute_hinge_loss(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Sum ``max(0, 1 − a·y)`` over all discriminants. Shapes are as for `compute_squared_error`."""
    targets = encode_targets(labels, max(scores.shape[-2], 2))
    return np.maximum(1 - targets * scores, 0).sum(axis=(-2, -1))


def compute_log_loss(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Compute the negative log-likelihood. Shapes are as for `compute_squared_error`."""
    if scores.shape[-2] == 1:
        return np.logaddexp(0, -compute_margins(scores, labels)).sum(axis=-1)
    true_scores = scores[..., labels, np.arange(len(labels))]
    return (np.logaddexp.reduce(scores, axis=-2) - true_scores).sum(axis=-1)
