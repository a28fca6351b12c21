"""A verified test of whether any discriminant classifies every sample correctly.

By Gordan's theorem, either some ``a`` has ``Ya > 0``, or the linear programme

    Yᵀλ = 0,  Σλ = 1,  λ ≥ 0

has a solution, and never both. An active-set solver proposes an answer in floating point. The
answer is accepted only after verification, against a rounding error bound or in exact arithmetic.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import lcm

import numpy as np

from prlib.linear.features import augment_features, count_weights, expand_features
from prlib.linear.kesler import build_kesler_matrix, is_kesler_matrix_within_limit

_MAX_EXACT_ROW_COUNT = 45
_MAX_SOLVER_ITERATIONS_PER_ROW = 50


@dataclass(frozen=True)
class SeparabilityResult:
    """The result of `separability`.

    Attributes:
        separable: True or False if that answer was proved, and None if neither was.
        witnesses: If not separable, the indices of a small subset that is itself not separable.
    """

    separable: bool | None
    witnesses: tuple[int, ...] = ()


_UNDECIDED = SeparabilityResult(separable=None)


def separability(X: np.ndarray, y: np.ndarray, degree: int = 1) -> SeparabilityResult:
    """Test whether polynomial discriminants can separate the classes.

    Args:
        X: Samples, shape (n_samples, n_features).
        y: Class labels, shape (n_samples,).
        degree: The degree of the discriminants. 1 tests linear separability.

    Returns:
        The proved answer, or an undecided result if the classes are within rounding error of each
        other or the multiclass problem is too large.

    Raises:
        InputError: If the polynomial expansion of `X` exceeds the size limit.
    """
    X = np.asarray(X, dtype=float)
    classes, labels = np.unique(y, return_inverse=True)
    class_count = len(classes)
    if class_count < 2:
        return SeparabilityResult(separable=True)
    if class_count > 2:
        # One non-separable pair of classes decides the problem, with fewer witnesses.
        for label_pair in combinations(range(class_count), 2):
            indices = np.flatnonzero(np.isin(labels, label_pair))
            pair_result = separability(X[indices], labels[indices], degree)
            if pair_result.separable is False:
                witnesses = indices[list(pair_result.witnesses)]
                return SeparabilityResult(separable=False, witnesses=tuple(witnesses.tolist()))
    if not is_kesler_matrix_within_limit(len(X), count_weights(X.shape[1], degree), class_count):
        return _UNDECIDED
    return _solve_and_verify(X, labels, class_count, degree)


def _solve_and_verify(
    X: np.ndarray, labels: np.ndarray, class_count: int, degree: int
) -> SeparabilityResult:
    """Solve the linear programme in floating point, and verify whichever answer it suggests."""
    from scipy.optimize import nnls  # Imported lazily, for the start-up time of the page.

    with np.errstate(all="ignore"):
        Y = build_kesler_matrix(expand_features(_scale_by_median(X), degree), labels, class_count)
        Y /= np.abs(Y).max(axis=1, keepdims=True)
    if not np.isfinite(Y).all():
        return _UNDECIDED
    error_bound = 4 * (Y.shape[1] + 3 * degree) * np.finfo(float).eps

    # Orthogonal columns define the same programme, and are much better conditioned.
    left_vectors, singular_values, right_vectors = np.linalg.svd(Y, full_matrices=False)
    is_significant = singular_values > error_bound * singular_values[0]
    Q = left_vectors[:, is_significant] * len(Y) ** 0.5
    system, right_hand_side = _build_programme(Q)
    try:
        multipliers, _ = nnls(
            system, right_hand_side, maxiter=_MAX_SOLVER_ITERATIONS_PER_ROW * len(Y)
        )
    except RuntimeError:
        return _UNDECIDED
    support = np.flatnonzero(multipliers)

    # If the programme is infeasible, the support rows define the maximum-margin solution.
    solution = np.linalg.lstsq(Q[support], np.ones(len(support)))[0]
    a = right_vectors[is_significant].T @ (solution / singular_values[is_significant])
    if (Y @ a > error_bound * (np.abs(Y) @ np.abs(a))).all():
        return SeparabilityResult(separable=True)

    sample_indices, row_offsets = np.divmod(support, class_count - 1)

    def build_exact_support_rows(to_fraction: Callable[[float], Fraction]) -> np.ndarray:
        samples = np.array([list(map(to_fraction, row)) for row in X[sample_indices].tolist()])
        features = expand_features(samples, degree)
        rows = build_kesler_matrix(features, labels[sample_indices], class_count)
        return rows[np.arange(len(support)) * (class_count - 1) + row_offsets]

    is_proved = _is_origin_strictly_inside(Y[support], error_bound)
    if not is_proved and len(support) <= _MAX_EXACT_ROW_COUNT:
        # A float represents both its binary value and the decimal that the user entered.
        is_proved = any(
            _has_nonnegative_null_vector(build_exact_support_rows(to_fraction))
            for to_fraction in (Fraction, _to_decimal_fraction)
        )
    if not is_proved:
        return _UNDECIDED
    return SeparabilityResult(separable=False, witnesses=tuple(np.unique(sample_indices).tolist()))


def _build_programme(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrix and the right-hand side of the constraints ``rowsᵀλ = 0, Σλ = 1``."""
    system = augment_features(rows).T
    right_hand_side = np.zeros(len(system))
    right_hand_side[-1] = 1
    return system, right_hand_side


def _to_decimal_fraction(value: float) -> Fraction:
    return Fraction(repr(value))


def _scale_by_median(X: np.ndarray) -> np.ndarray:
    """Centre and scale by medians, so that an outlier does not compress the other samples."""
    median_index = len(X) // 2
    centred = X - np.partition(X, median_index, axis=0)[median_index]
    deviations = np.sort(np.abs(centred), axis=0)
    median_deviation = deviations[median_index]
    fallback_scale = np.where(deviations[-1] > 0, deviations[-1], 1)
    return centred / np.where(median_deviation > 0, median_deviation, fallback_scale)


def _is_origin_strictly_inside(rows: np.ndarray, error_bound: float) -> bool:
    """Return whether the rows form a simplex that contains the origin despite rounding error.

    This holds if the programme on `rows` is square, and its solution λ stays positive under any
    relative perturbation up to `error_bound`.
    """
    system, right_hand_side = _build_programme(rows[:, rows.any(axis=0)])
    if len(system) != len(rows):
        return False
    multipliers, _, _, singular_values = np.linalg.lstsq(system, right_hand_side)
    max_perturbation = error_bound * np.linalg.norm(system)
    residual = np.linalg.norm(system @ multipliers - right_hand_side)
    max_residual = residual + max_perturbation * np.linalg.norm(multipliers)
    min_singular_value = singular_values[-1] - max_perturbation
    return bool(min_singular_value > 0 and multipliers.min() * min_singular_value > max_residual)


def _has_nonnegative_null_vector(rows: np.ndarray) -> bool:
    """Search for a nonzero λ ≥ 0 with ``rowsᵀλ = 0``, by fraction-free (Bareiss) elimination.

    Args:
        rows: An object array of exact fractions, shape (n_rows, n_columns).
    """
    common_denominators = [lcm(*(value.denominator for value in column)) for column in rows.T]
    scaled_columns = (rows * np.array(common_denominators, dtype=object)).T
    matrix = np.array([list(map(int, column)) for column in scaled_columns], dtype=object)
    previous_pivot = 1
    for j in range(len(rows)):
        pivot_candidates = j + np.flatnonzero(matrix[j:, j])
        if len(pivot_candidates) == 0:
            # Row j combines the earlier rows, with coefficients matrix[:j, j] / previous_pivot.
            if all(matrix[:j, j] * previous_pivot <= 0):
                return True
            return _has_nonnegative_null_vector(np.delete(rows, j, axis=0))
        pivot_index = pivot_candidates[0]
        matrix[[j, pivot_index]] = matrix[[pivot_index, j]]
        pivot_row = matrix[j].copy()
        matrix = (matrix * pivot_row[j] - np.outer(matrix[:, j], pivot_row)) // previous_pivot
        matrix[j] = pivot_row
        previous_pivot = pivot_row[j]
    return False
