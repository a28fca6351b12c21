"""Two-phase test sample sparse representation (TPTSR)."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from prlib.recognition.base.representation import RepresentationRecogniser
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_integer, validate_number

_DEFAULT_NEIGHBOUR_FRACTION = 0.25
_MAX_DEFAULT_NEIGHBOURS = 200
# With a smaller penalty, rounding can make the system of duplicate samples indefinite.
_MIN_PHASE_2_MU = 1e-12
_UNSELECTED_CLASS_MARGIN = 1e-6


class TPTSR(RepresentationRecogniser):
    """Classify by a ridge-regression representation on M selected training samples.

    Phase 1 represents the probe by all training samples, and selects the M whose terms approximate
    it best. Phase 2 represents it by those alone. The prediction is the class with the smallest
    residual.

    Args:
        n_neighbors: M, capped at n_train. None selects a quarter of the samples, up to 200.
        mu: The L2 penalty μ > 0, in both phases.
        lighting: See `Recogniser`.

    Attributes:
        n_neighbors_: The value of M in effect.
        ridge_inverse_: Multiplies by (XᵀX + μI)⁻¹.

    References:
        Y. Xu, D. Zhang, J. Yang and J.-Y. Yang, "A two-phase test sample sparse representation
        method for use with face recognition", 2011.
    """

    rotation_invariant = True
    nested_parameter = "n_neighbors"

    def __init__(
        self, n_neighbors: int | None = None, mu: float = 0.01, *, lighting: Lighting = "none"
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mu = mu
        self.lighting = lighting

    def iter_nested_scores(self, X: ArrayLike, values: Iterable[int]) -> Iterator[np.ndarray]:
        """Score the probes for several values of `n_neighbors`, running phase 1 only once.

        Args:
            X: Probes, as for `class_scores`.
            values: Values of `n_neighbors`.

        Yields:
            `class_scores` for each value.

        Raises:
            InputError: A value is not a positive integer.
        """
        correlations = self._compute_correlations(self._validate_probes(X))
        ranking = self._rank_samples(correlations)
        for neighbour_count in values:
            validate_integer("n_neighbors", neighbour_count)
            coefficients = self._solve_on_neighbours(correlations, ranking[:, :neighbour_count])
            yield -self._compute_residuals(correlations, coefficients)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        neighbour_count = self.n_neighbors
        if neighbour_count is None:
            neighbour_count = min(
                math.ceil(_DEFAULT_NEIGHBOUR_FRACTION * len(samples)), _MAX_DEFAULT_NEIGHBOURS
            )
        validate_integer("n_neighbors", neighbour_count)
        validate_number("mu", self.mu)
        super()._fit(samples, class_indices)
        self.n_neighbors_ = min(neighbour_count, len(samples))
        self.ridge_inverse_ = self._compute_ridge_inverse(self.mu)

    def _compute_coefficients(self, correlations: np.ndarray) -> np.ndarray:
        neighbours = self._rank_samples(correlations)[:, : self.n_neighbors_]
        return self._solve_on_neighbours(correlations, neighbours)

    def _rank_samples(self, correlations: np.ndarray) -> np.ndarray:
        """Phase 1: sort the samples by ‖y − aᵢxᵢ‖² − 1, where a = (XᵀX + μI)⁻¹Xᵀy."""
        coefficients = self.ridge_inverse_.apply(correlations)
        return np.argsort(coefficients * (coefficients - 2 * correlations), axis=1)

    def _solve_on_neighbours(self, correlations: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
        """Phase 2: solve (ZᵀZ + μI)b = Zᵀy, where Z holds the selected samples of a probe.

        Args:
            correlations: Xᵀy for each probe, shape (n_probes, n_train).
            neighbours: The indices of each probe's selected samples, shape (n_probes, M).

        Returns:
            Coefficients, which are 0 for unselected samples, shape (n_probes, n_train).
        """
        coefficients = np.zeros_like(correlations)
        ridge = max(self.mu, _MIN_PHASE_2_MU) * np.eye(neighbours.shape[1])
        # Sorted indices read the Gram matrix in memory order.
        for probe_index, selected in enumerate(np.sort(neighbours)):
            system = self.gram_.take(len(self.gram_) * selected[:, None] + selected) + ridge
            _, coefficients[probe_index, selected], _ = lapack.dposv(
                system.T, correlations[probe_index, selected], lower=True, overwrite_a=True
            )
        return coefficients

    def _compute_residuals(self, correlations: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        residuals = super()._compute_residuals(correlations, coefficients)
        is_selected = np.transpose(
            [coefficients[:, members].any(axis=1) for members in self.class_members_]
        )
        # A class with no selected sample has the residual ‖y‖ = 1. Selected classes can all exceed
        # that, so raise it above the best of them: an unselected class must never be predicted.
        max_residuals = residuals.max(axis=1, keepdims=True)
        best_residuals = np.where(is_selected, residuals, max_residuals).min(axis=1, keepdims=True)
        unselected_residuals = np.maximum(1, best_residuals + _UNSELECTED_CLASS_MARGIN)
        return np.where(is_selected, residuals, unselected_residuals)
