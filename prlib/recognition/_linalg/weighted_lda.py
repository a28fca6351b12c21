"""Regularised LDA of one set of samples under several sets of weights, as bagging needs it.

With G = (Sw + λI)⁻¹, a fit is determined by inner products under G: those of the class means m,
and of each sample's deviation u from its class mean. The primal solver factorises Sw + λI. The
dual solver factorises K + λW⁻¹, where K is the samples' Gram matrix and W holds the weights, so
that only the diagonal differs between fits.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

from prlib.recognition._jit import compile_once
from prlib.recognition._linalg.gram_basis import GramBasis
from prlib.recognition._linalg.products import (
    combine_rows,
    compute_inner_products,
    compute_squared_norms,
)
from prlib.recognition._linalg.scatter import ClassScatter, whiten_rows
from prlib.recognition._linalg.triangular import invert_lower_triangle

# The dual solver is the faster one up to this many samples per pixel.
_MAX_DUAL_SAMPLES_PER_PIXEL = 2
# The dual solver loses precision if λ is below this fraction of the trace of K.
_MIN_DUAL_RIDGE_FRACTION = 1e-8
# A squared distance below this fraction of the largest is rounding error.
_RANK_RTOL = 1e-11
_MIN_DENOMINATOR = np.finfo(float).eps


class WeightedFit(NamedTuple):
    """The inner products of one fit.

    Attributes:
        sample_weights: The multiplicity of each sample, shape (n,).
        deviation_norms: uᵀGu, shape (n,).
        cross_products: uᵀGm, shape (n, n_classes).
        mean_products: mᵀGm, shape (n_classes, n_classes).
        combine_means: Maps coefficients (k, n_classes) to those combinations of the vectors Gm,
            shape (k, d), and to the samples' projections on them, shape (n, k).
    """

    sample_weights: np.ndarray
    deviation_norms: np.ndarray
    cross_products: np.ndarray
    mean_products: np.ndarray
    combine_means: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

    def compute_leave_one_out_accuracy(self, class_indices: np.ndarray) -> float:
        """Compute the leave-one-out accuracy of the nearest-class-mean rule, from 0 to 1.

        Removing all copies of a sample subtracts γuuᵀ from Sw, so the Sherman-Morrison formula
        gives the distances under every leave-one-out fit. λ is held fixed. A sample that is alone
        in its class cannot be left out, and is not counted.
        """
        return compile_once(_compute_leave_one_out_accuracy)(class_indices, *self[:4])

    def compute_discriminants(self) -> tuple[np.ndarray, np.ndarray]:
        """Compute a basis of the discriminant subspace, with wᵀ(Sw + λI)w = 1 for each axis w.

        Returns:
            At most n_classes − 1 axes, shape (k, d), and the projected samples, shape (n, k).
        """
        class_count = len(self.mean_products)
        differences = np.eye(class_count)[1:] - np.eye(class_count)[0]
        products = self.mean_products[1:] - self.mean_products[0]
        products = products[:, 1:] - products[:, :1]
        tolerance = _RANK_RTOL * np.abs(self.mean_products).max()
        if products.max() <= tolerance:
            return self.combine_means(differences[:0])
        factor, pivots, rank, _ = lapack.dpstrf(products, tol=tolerance, lower=True)
        independent = differences[pivots[:rank] - 1]  # LAPACK's indices are 1-based.
        return self.combine_means(blas.dtrsm(1, factor[:rank, :rank], independent, lower=1))


class WeightedLDASolver:
    """Fits LDA to one set of samples, and shares the work that the weights do not affect.

    Args:
        rows: Samples, shape (n, d).
        class_indices: The class of each sample, shape (n,). Some class has two samples.
        regularisation: As for `ClassScatter.compute_ridge`.
    """

    def __init__(self, rows: np.ndarray, class_indices: np.ndarray, regularisation: float) -> None:
        self._rows = rows
        self._class_indices = class_indices
        self._regularisation = regularisation

    def fit_weights(self, sample_weights: np.ndarray) -> WeightedFit:
        """Fit with the multiplicities `sample_weights`, which are at least 1, shape (n,)."""
        sample_count, pixel_count = self._rows.shape
        if sample_count <= _MAX_DUAL_SAMPLES_PER_PIXEL * pixel_count:
            class_sizes = np.bincount(self._class_indices, sample_weights)
            first, second, products = self._classmate_products
            total_trace = sample_weights @ self._gram.diagonal()
            pair_weights = (sample_weights / class_sizes[self._class_indices])[first]
            within_trace = total_trace - (pair_weights * sample_weights[second]) @ products
            ridge = self._regularisation * within_trace / (sample_count - len(class_sizes))
            if min(ridge, within_trace) > _MIN_DUAL_RIDGE_FRACTION * total_trace:
                return self._fit_dual(sample_weights, class_sizes, ridge)
        return self._fit_primal(sample_weights)

    @cached_property
    def _gram(self) -> np.ndarray:
        return compute_inner_products(self._rows, self._rows)

    @cached_property
    def _classmate_products(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row indices, column indices and values of the elements of K within a class."""
        is_classmate = self._class_indices[:, None] == self._class_indices
        first, second = np.divmod(np.flatnonzero(is_classmate), len(is_classmate))
        return first, second, self._gram[first, second]

    @cached_property
    def _basis(self) -> GramBasis:
        return GramBasis(self._rows)

    def _fit_dual(self, weights: np.ndarray, class_sizes: np.ndarray, ridge: float) -> WeightedFit:
        """With A = K + λW⁻¹, class indicators E and H = (EᵀA⁻¹E)⁻¹, Gm is XᵀA⁻¹EH / λ."""
        matrix = self._gram.copy()
        matrix.flat[:: len(matrix) + 1] += ridge / weights
        inverse_factor = _invert_cholesky_factor(matrix)
        class_sums, inverse_diagonal = compile_once(_sum_columns_by_class)(
            inverse_factor.T, self._class_indices, len(class_sizes)
        )
        class_factor = _invert_cholesky_factor(class_sums @ class_sums.T)
        # P = A⁻¹ − A⁻¹EHEᵀA⁻¹ is the inverse of A within the classes, and VVᵀ is its second term.
        halves = blas.dtrmm(1, inverse_factor, (class_factor @ class_sums).T, lower=1, trans_a=1)
        within_diagonal = inverse_diagonal - np.einsum("ij,ij->i", halves, halves)
        coefficients = halves @ class_factor

        fractions = weights / class_sizes[self._class_indices]
        cross_products = coefficients / -weights[:, None]
        cross_products[np.arange(len(weights)), self._class_indices] += fractions / weights

        def combine_means(mean_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            row_weights = mean_weights @ coefficients.T / ridge
            return combine_rows(row_weights, self._rows), self._gram @ row_weights.T

        return WeightedFit(
            weights,
            deviation_norms=(1 - fractions - ridge * within_diagonal / weights) / weights,
            cross_products=cross_products,
            mean_products=class_factor.T @ class_factor / ridge - np.diag(1 / class_sizes),
            combine_means=combine_means,
        )

    def _fit_primal(self, weights: np.ndarray) -> WeightedFit:
        points = self._basis.coordinates
        scatter = ClassScatter(points, self._class_indices, weights)
        factor = scatter.factorise_within(self._regularisation)
        inverse_factor = invert_lower_triangle(factor.copy(order="F"))
        deviations = blas.dtrmm(1, inverse_factor, scatter.within.T, lower=1, overwrite_b=1).T
        deviations /= np.sqrt(weights)[:, None]
        means = whiten_rows(factor, scatter.between) / np.sqrt(scatter.class_sizes)[:, None]

        def combine_means(mean_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            axes = solve_triangular(factor, (mean_weights @ means).T, lower=True, trans="T").T
            return self._basis.inverse_transform(axes), points @ axes.T

        return WeightedFit(
            weights,
            compute_squared_norms(deviations),
            deviations @ means.T,
            means @ means.T,
            combine_means,
        )


def _invert_cholesky_factor(matrix: np.ndarray) -> np.ndarray:
    """Return L⁻¹ in Fortran order, where LLᵀ is the symmetric `matrix`, which is overwritten."""
    factor, _ = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    return invert_lower_triangle(factor)


def _sum_columns_by_class(
    columns: np.ndarray, class_indices: np.ndarray, class_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the class sums and squared norms of a lower triangle's columns, given as rows."""
    sums = np.zeros((class_count, len(columns)))
    squared_norms = np.empty(len(columns))
    for index in range(len(columns)):
        column, total = columns[index, index:], sums[class_indices[index], index:]
        for i in range(len(column)):
            total[i] += column[i]
        squared_norms[index] = np.dot(column, column)
    return sums, squared_norms


def _compute_leave_one_out_accuracy(
    class_indices: np.ndarray,
    sample_weights: np.ndarray,
    deviation_norms: np.ndarray,
    cross_products: np.ndarray,
    mean_products: np.ndarray,
) -> float:
    class_sizes = np.bincount(class_indices, sample_weights)
    mean_norms = np.diag(mean_products)
    correct_count = tested_count = 0
    for index, own in enumerate(class_indices):
        remaining_size = class_sizes[own] - sample_weights[index]
        if remaining_size == 0:
            continue
        # The deviation of x from the mean of the rest of its class is deviation_scale * u.
        deviation_scale = class_sizes[own] / remaining_size
        gamma = sample_weights[index] * deviation_scale
        norm = deviation_norms[index]
        denominator = max(1 - gamma * norm, _MIN_DENOMINATOR)
        own_distance = deviation_scale**2 * norm / denominator
        nearer_count = 0
        for other in range(len(class_sizes)):
            # uᵀG(x − m) and the squared distance under the downdated scatter, with x = u + m_own.
            projection = norm + cross_products[index, own] - cross_products[index, other]
            distance = mean_norms[own] + mean_norms[other] - 2 * mean_products[own, other] - norm
            distance += projection * (2 + gamma / denominator * projection)
            nearer_count += (distance <= own_distance) & (other != own)
        correct_count += nearer_count == 0
        tested_count += 1
    return correct_count / tested_count
