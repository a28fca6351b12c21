"""Least-squares LDA on two descriptors, weighted by their leave-one-out performance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from prlib.recognition._linalg.scatter import compute_class_means
from prlib.recognition._linalg.triangular import invert_lower_triangle

# The candidate weights of the second descriptor. The first is used if nothing can be left out.
_CANDIDATE_WEIGHTS = (0.0, 0.75, 1.0)
_MARGIN_SLOPE = 2
# A smaller ridge, relative to the mean eigenvalue, is below the rounding error of float32.
_MIN_REGULARISATION = 1e-4
_MIN_RIDGE = 1e-6
_STD_EPSILON = 1e-12


class _RidgeFit(NamedTuple):
    axes: np.ndarray
    outputs: np.ndarray
    held_out_outputs: np.ndarray


class FusedDiscriminant:
    """Ridge regression of the class indicators on each of two descriptors, and a weighted sum.

    The regression spans the same subspace as regularised LDA, and is also defined for one sample
    per class.

    Args:
        descriptors: Two centred `float32` matrices, shapes (n_train, d₁) and (n_train, d₂).
        class_indices: The class of each sample, shape (n_train,).
        regularisation: The ridge, as a multiple of a descriptor's mean squared norm.

    Attributes:
        weights: The weight of each descriptor. They sum to 1.
        gallery: The projected training samples, shape (n_train, n_classes).
        class_means: Their class means, shape (n_classes, n_classes).

    References:
        J. Ye, "Least squares linear discriminant analysis", 2007.
    """

    def __init__(
        self, descriptors: list[np.ndarray], class_indices: np.ndarray, regularisation: float
    ) -> None:
        class_sizes = np.bincount(class_indices)
        targets = np.diag(class_sizes**-0.5)[class_indices]
        targets -= targets.mean(axis=0)
        first, second = fits = [_fit_ridge(rows, targets, regularisation) for rows in descriptors]

        can_leave_out = class_sizes[class_indices] > 1
        first_outputs, second_outputs = (fit.held_out_outputs[can_leave_out] for fit in fits)
        weight = max(
            _CANDIDATE_WEIGHTS,
            key=lambda weight: _compute_soft_correct_count(
                (1 - weight) * first_outputs + weight * second_outputs, class_indices[can_leave_out]
            ),
        )
        self.weights = (1 - weight, weight)
        self._axes = ((1 - weight) * first.axes, weight * second.axes)
        self.gallery = (1 - weight) * first.outputs + weight * second.outputs
        self.class_means = compute_class_means(self.gallery, class_indices)

    def project(self, descriptor_getters: list[Callable[[], np.ndarray]]) -> np.ndarray:
        """Project samples to shape (n, n_classes). A descriptor of weight 0 is not computed.

        Args:
            descriptor_getters: For each descriptor, a function that returns its centred rows.
        """
        terms = zip(descriptor_getters, self._axes, self.weights, strict=True)
        projections = [get_rows() @ axes for get_rows, axes, weight in terms if weight]
        return np.sum(projections, axis=0, dtype=float)


def _fit_ridge(rows: np.ndarray, targets: np.ndarray, regularisation: float) -> _RidgeFit:
    """Regress centred `targets` on centred `rows` in the dual, with an unpenalised intercept."""
    sample_count = len(rows)
    gram = (rows @ rows.T).astype(float)
    mean_eigenvalue = np.trace(gram) / sample_count
    ridge = max(max(regularisation, _MIN_REGULARISATION) * mean_eigenvalue, _MIN_RIDGE)
    gram[np.diag_indices(sample_count)] += ridge
    factor, _ = lapack.dpotrf(gram.T, lower=True, overwrite_a=True)
    dual_weights, _ = lapack.dpotrs(factor, targets, lower=True)
    inverse_factor = invert_lower_triangle(factor)
    # 1 − h for each diagonal element h of the hat matrix. 1 / n is the intercept's part of h.
    complements = ridge * np.einsum("ij,ij->j", inverse_factor, inverse_factor) - 1 / sample_count
    residuals = ridge * dual_weights
    return _RidgeFit(
        axes=rows.T @ dual_weights.astype(np.float32),
        outputs=targets - residuals,
        held_out_outputs=targets - residuals / np.maximum(complements, _STD_EPSILON)[:, None],
    )


def _compute_soft_correct_count(scores: np.ndarray, class_indices: np.ndarray) -> float:
    """Sum a sigmoid of each sample's margin, which is less noisy than counting positive margins."""
    scores = scores / (scores.std(axis=1, keepdims=True) + _STD_EPSILON)
    true_class = (np.arange(len(scores)), class_indices)
    true_scores = scores[true_class]
    scores[true_class] = -np.inf
    return float(expit(_MARGIN_SLOPE * (true_scores - scores.max(axis=1))).sum())
