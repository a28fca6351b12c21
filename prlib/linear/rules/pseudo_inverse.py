"""Least squares by the pseudo-inverse (Duda, Hart and Stork, section 5.8)."""

from typing import TYPE_CHECKING, override

import numpy as np

from prlib.linear.criteria import encode_targets
from prlib.linear.features import PolynomialBasis, augment_features, count_weights
from prlib.linear.problem import TrainingConfig, TrainingProblem, TrainingResult
from prlib.linear.rules.base import LearningRule

if TYPE_CHECKING:
    from prlib.linear.experiment import LinearSettings

_WHITENED_RCOND = 1e-12
_UNWHITENED_RCOND = 1e-9
_ZERO_WEIGHT_ATOL = 1e-14


class PseudoInverseRule(LearningRule):
    """Solve ``a = Y⁺b`` on whitened features, so that the units of X do not affect accuracy."""

    name = "pinv"
    criterion = "squared_error"
    converges_to_least_squares = True
    is_closed_form = True
    is_affine_invariant = True
    update_formula = "a = Y⁺b"
    update_template = "a = {weights_after}"
    estimator_name = "LeastSquares"

    @override
    def create_config(self, settings: LinearSettings, X: np.ndarray) -> TrainingConfig:
        return TrainingConfig(degree=settings.degree)

    @override
    def train(self, problem: TrainingProblem) -> TrainingResult:
        return problem.create_direct_result(*_solve_least_squares(problem))


def _solve_least_squares(problem: TrainingProblem) -> tuple[PolynomialBasis, np.ndarray]:
    """Return the minimum-norm solution, and the basis that it applies to."""
    b = encode_targets(problem.labels, problem.class_count).T
    Y = augment_features(problem.Z)
    # The columns of Y are orthogonal, so the normal equations are well conditioned.
    a, _, rank, _ = np.linalg.lstsq(Y.T @ Y, Y.T @ b, rcond=_WHITENED_RCOND)
    # Rounding error in a zero solution would be drawn as a spurious boundary.
    a[np.abs(a) < _ZERO_WEIGHT_ATOL] = 0

    degree = problem.basis.degree
    if rank < count_weights(problem.X.shape[1], degree):
        # The solution is not unique, and Y⁺ is defined to minimise the norm in the units of X.
        input_basis = PolynomialBasis(degree)
        input_Y = augment_features(input_basis.transform(problem.X))
        if np.isfinite(input_Y).all():
            input_a, _, input_rank, _ = np.linalg.lstsq(input_Y, b, rcond=_UNWHITENED_RCOND)
            if input_rank == rank:
                return input_basis, input_a.T
    return problem.basis, a.T
