"""Polynomial feature expansion and whitening."""

import sys
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations_with_replacement, compress, product
from math import comb, log2, prod
from typing import override

import numpy as np

from prlib.errors import InputError

MAX_MATRIX_ELEMENTS = 50_000_000
"""The size limit of a derived matrix that is larger than the input samples."""

_DIGITS_TO_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_EXPONENT_SUFFIXES = ("", "", *"²³⁴⁵⁶⁷⁸⁹")
_SINGULAR_VALUE_RTOL = 1e-12
_MIN_EIGENVALUE_RATIO = 1e-6
_CONSTANT_RTOL = 1e-13
_RESIDUE_QUANTUM = 2.0**-62
"""The difference of two float64 values of magnitude 0.001 or more is a multiple of this."""


@lru_cache(maxsize=16)
def get_polynomial_terms(feature_count: int, degree: int) -> tuple[tuple[int, ...], ...]:
    """List the non-constant terms in scikit-learn's order: x₁, x₂, x₁², x₁x₂, x₂² and so on.

    Args:
        feature_count: The number of input features.
        degree: The maximum degree of a term.

    Returns:
        For each term, the feature indices of its factors: ``(0, 0, 1)`` is x₁²x₂.
    """
    return tuple(
        factors
        for term_degree in range(1, degree + 1)
        for factors in combinations_with_replacement(range(feature_count), term_degree)
    )


def count_weights(feature_count: int, degree: int) -> int:
    """Count the weights of one discriminant of `degree`, including the bias."""
    return comb(feature_count + degree, degree)


def format_term_names(degree: int, feature_count: int = 2) -> list[str]:
    """Return the display names of the terms up to `degree`, such as ``x₁²x₂``."""
    return [
        "".join(
            f"x{feature + 1}".translate(_DIGITS_TO_SUBSCRIPTS)
            + _EXPONENT_SUFFIXES[factors.count(feature)]
            for feature in sorted(set(factors))
        )
        for factors in get_polynomial_terms(feature_count, degree)
    ]


def expand_features(X: np.ndarray, degree: int) -> np.ndarray:
    """Compute the polynomial terms of the samples, without the constant term.

    Args:
        X: Samples, shape (n_samples, n_features). An object array of fractions stays exact.
        degree: The maximum degree of a term.

    Returns:
        Shape (n_samples, n_terms), in the order of `get_polynomial_terms`. For degree 1, `X`.

    Raises:
        InputError: If the result would have more than `MAX_MATRIX_ELEMENTS` elements.
    """
    if degree == 1:
        return X
    sample_count, feature_count = X.shape
    if sample_count * count_weights(feature_count, degree) > MAX_MATRIX_ELEMENTS:
        raise InputError("linear.error.too_many_terms", degree=degree, shape=X.shape)
    columns: dict[tuple[int, ...], np.ndarray] = {(): np.ones(sample_count, X.dtype)}
    for factors in get_polynomial_terms(feature_count, degree):
        columns[factors] = columns[factors[:-1]] * X[:, factors[-1]]
    return np.column_stack(list(columns.values())[1:])


def augment_features(Z: np.ndarray) -> np.ndarray:
    """Append a column of ones to `Z`, for the bias."""
    return np.column_stack([Z, np.ones(len(Z), Z.dtype)])


@dataclass(frozen=True)
class PolynomialBasis:
    """The polynomial terms of the unscaled samples.

    Attributes:
        degree: The maximum degree of a term.
        centre: The offset that is subtracted from the samples before the expansion.
        scale: The divisor that is applied to the centred samples.
    """

    degree: int
    centre: np.ndarray | float = field(default=0.0, kw_only=True)
    scale: np.ndarray | float = field(default=1.0, kw_only=True)

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Map samples (n_samples, n_features) to features (n_samples, n_terms) in this basis."""
        return expand_features(X, self.degree)

    def to_scaled_weights(self, weights: np.ndarray) -> np.ndarray:
        """Convert weights (..., n_terms + 1) to weights of the terms of (X − centre) / scale."""
        return weights

    def to_input_weights(self, weights: np.ndarray) -> np.ndarray:
        """Convert weights (..., n_terms + 1) to weights of the terms of X, with the bias last."""
        return weights

    def to_finite_input_weights(self, weights: np.ndarray) -> np.ndarray:
        """Convert weights as `to_input_weights` does.

        Raises:
            InputError: If the scale of X puts the weights outside the range of float64.
        """
        return weights


@dataclass(frozen=True)
class WhitenedBasis(PolynomialBasis):
    """Uncorrelated linear combinations of the polynomial terms, with mean 0 and variance 1.

    They span the same discriminants as the terms, and do not depend on the units or origin of X.

    Attributes:
        mean: The mean of each term of the scaled samples, shape (n_terms,).
        whitening_matrix: Maps the centred terms to the features, shape (n_terms, n_components).
    """

    centre: np.ndarray = field(kw_only=True)
    scale: np.ndarray = field(kw_only=True)
    mean: np.ndarray
    whitening_matrix: np.ndarray

    @override
    def transform(self, X: np.ndarray) -> np.ndarray:
        terms = expand_features((X - self.centre) / self.scale, self.degree)
        return (terms - self.mean) @ self.whitening_matrix

    @override
    def to_scaled_weights(self, weights: np.ndarray) -> np.ndarray:
        term_weights = weights[..., :-1] @ self.whitening_matrix.T
        bias = weights[..., -1:] - (term_weights @ self.mean)[..., None]
        return np.concatenate([term_weights, bias], axis=-1)

    @override
    @np.errstate(all="ignore")
    def to_input_weights(self, weights: np.ndarray) -> np.ndarray:
        scaled_weights = self.to_scaled_weights(weights)
        offset = -self.centre / self.scale
        if self.degree == 1:
            scaled_weights[..., -1] += scaled_weights[..., :-1] @ offset
            scaled_weights[..., :-1] /= self.scale
            return scaled_weights

        # Each scaled term is a product of factors (x / scale + offset). Expand that product. The
        # binary exponents of the scales are applied last, so that no partial product overflows.
        mantissas, exponents = np.frexp(self.scale)
        terms = [*get_polynomial_terms(len(offset), self.degree), ()]
        term_indices = {factors: index for index, factors in enumerate(terms)}
        input_weights = np.zeros_like(scaled_weights)
        for source_index, factors in enumerate(terms):
            source_weights = scaled_weights[..., source_index]
            if not source_weights.any():  # The offset of a constant feature is unbounded.
                continue
            for variable_mask in product((True, False), repeat=len(factors)):
                coefficient = prod(
                    1 / mantissas[feature] if is_variable else offset[feature]
                    for feature, is_variable in zip(factors, variable_mask, strict=True)
                )
                target_index = term_indices[tuple(compress(factors, variable_mask))]
                input_weights[..., target_index] += coefficient * source_weights
        term_exponents = [sum(exponents[feature] for feature in factors) for factors in terms]
        return np.ldexp(input_weights, -np.array(term_exponents, np.intc))

    @override
    def to_finite_input_weights(self, weights: np.ndarray) -> np.ndarray:
        input_weights = self.to_input_weights(weights)
        # Where a term of X overflows, its weight underflows to 0.
        if self.degree > 1 and self.degree * log2(self.scale.max()) >= sys.float_info.max_exp:
            raise InputError("linear.error.feature_overflow", degree=self.degree)
        if not np.isfinite(input_weights).all():
            raise InputError(
                "linear.error.weight_overflow", degree=self.degree, extent=2 * self.scale.min()
            )
        return input_weights


def whiten_features(X: np.ndarray, degree: int) -> tuple[WhitenedBasis, np.ndarray]:
    """Fit a whitened basis to the samples, and transform them.

    Args:
        X: Samples, shape (n_samples, n_features).
        degree: The maximum degree of a term.

    Returns:
        The basis, and the features in that basis, shape (n_samples, n_components).

    Raises:
        InputError: If the expansion would have more than `MAX_MATRIX_ELEMENTS` elements.
    """
    sample_count = len(X)
    columns = np.array(X.T, order="C")  # NumPy reduces along a contiguous axis many times faster.
    # Halve the extremes first, so that their sum and difference cannot overflow.
    half_min = columns.min(axis=1) / 2
    half_max = columns.max(axis=1) / 2
    centre = half_max + half_min
    scale = half_max - half_min
    constant_features = _find_constant_features(columns, centre, scale)
    for feature in constant_features:
        scale[feature] = 1
        columns[feature] = centre[feature]
    columns -= centre[:, None]
    columns /= scale[:, None]

    terms = expand_features(columns.T, degree)
    mean = terms.sum(axis=0) / sample_count
    terms -= mean
    singular_values, axes = _compute_principal_axes(terms)
    is_significant = singular_values > _SINGULAR_VALUE_RTOL * singular_values.max()
    inverse_stds = np.divide(
        sample_count**0.5, singular_values, out=np.zeros_like(singular_values), where=is_significant
    )
    whitening_matrix = axes * inverse_stds
    if len(singular_values) == len(axes):
        # Rotate back (ZCA whitening), so that each feature stays close to its original term.
        whitening_matrix = whitening_matrix @ axes.T
    if constant_features:
        # Rounding errors in the weights of constant terms would be multiplied by the offset.
        whitening_matrix[~terms.any(axis=0)] = 0
    basis = WhitenedBasis(degree, mean, whitening_matrix, centre=centre, scale=scale)
    return basis, terms @ whitening_matrix


def _find_constant_features(
    columns: np.ndarray, centre: np.ndarray, half_range: np.ndarray
) -> list[int]:
    """Return the indices of the rows of `columns` that vary by no more than rounding error."""
    indices = []
    for index, (offset, extent) in enumerate(
        zip(centre.tolist(), half_range.tolist(), strict=True)
    ):
        if extent <= _CONSTANT_RTOL * abs(offset):
            # Large integers, such as timestamps, are exact.
            if extent == 0 or abs(offset) > 2**53 or (columns[index] % 1).any():
                indices.append(index)
        # Around zero, only their few significant bits tell residues from small measurements.
        elif extent <= _CONSTANT_RTOL and not (columns[index] % _RESIDUE_QUANTUM).any():
            indices.append(index)
    return indices


def _compute_principal_axes(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the singular values of `matrix`, and its right singular vectors as columns."""
    if len(matrix) > matrix.shape[1]:
        # The Gram matrix is faster, but squares the condition number.
        eigenvalues, eigenvectors = np.linalg.eigh(matrix.T @ matrix)
        if eigenvalues[0] > _MIN_EIGENVALUE_RATIO * eigenvalues[-1]:
            return np.sqrt(eigenvalues), eigenvectors
    _, singular_values, right_vectors = np.linalg.svd(matrix, full_matrices=False)
    return singular_values, right_vectors.T
