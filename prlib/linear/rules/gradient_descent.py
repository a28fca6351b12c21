"""Least squares by batch gradient descent (Duda, Hart and Stork, section 5.8)."""

from typing import TYPE_CHECKING, override

import numpy as np

from prlib.linear.features import augment_features
from prlib.linear.kernels import (
    CONVERGED,
    CONVERGENCE_RTOL,
    DIVERGED,
    DIVERGENCE_THRESHOLD,
    LIMIT_REACHED,
    NO_INDEX,
    KernelResult,
    add_scaled_weights,
    compute_max_norm,
    compute_negative_gradient,
    record_update,
)
from prlib.linear.problem import (
    DEFAULT_MAX_UPDATES,
    TrainingConfig,
    TrainingProblem,
    TrainingResult,
)
from prlib.linear.rules.base import LearningRule, scale_steps

if TYPE_CHECKING:
    from prlib.linear.experiment import LinearSettings

_WHITENED_TOLERANCE = 1e-8
"""The distance of each weight from the optimum at which a run on whitened features converges."""
_SENSITIVITY_STEP_FACTORS = (0.01, 0.1, 0.4, 0.95, 1.1)


class GradientDescentRule(LearningRule):
    """Once per epoch, apply ``a += η Yᵀ(b − Ya)``, until the gradient or the change is small."""

    name = "descent"
    criterion = "squared_error"
    converges_to_least_squares = True
    has_automatic_step = True
    setting_fields = (
        "descent_step",
        "max_updates",
        "rescale",
        "rescale_automatic",
        "start_weights",
    )
    step_field = "descent_step"
    update_formula = "a ← a + η Yᵀ(b − Ya)"
    estimator_name = "LeastSquaresDescent"
    estimator_defaults = TrainingConfig(max_updates=DEFAULT_MAX_UPDATES)

    @override
    def create_config(self, settings: LinearSettings, X: np.ndarray) -> TrainingConfig:
        return TrainingConfig(
            step=self.resolve_step(settings, X),
            degree=settings.degree,
            rescale=settings.rescale,
            max_updates=settings.max_updates,
            initial_weights=settings.start_weights or None,
        )

    @override
    def train(self, problem: TrainingProblem) -> TrainingResult:
        # On whitened features YᵀY = nI. The automatic step then halves the distance to the optimum
        # in each update, and the gradient divided by n equals that distance.
        step = float(problem.config.step or 0.5 / len(problem.Z))
        tolerance = _WHITENED_TOLERANCE if self.uses_whitening(problem.config) else 0.0
        limits = problem.resolve_limits()
        return problem.run_kernel(
            _run_gradient_descent,
            (problem.Z, problem.labels, step, tolerance, *limits),
            weights=problem.create_initial_weights(),
            step=step,
            max_updates=limits.max_batch_updates,
        )

    @override
    def compute_stability_limit(self, Z: np.ndarray) -> float:
        """Return ``2 / λmax(YᵀY)``."""
        with np.errstate(over="ignore"):
            return float(2 / np.linalg.norm(augment_features(Z), 2) ** 2)

    @override
    def select_sensitivity_steps(self, Z: np.ndarray) -> list[float]:
        return scale_steps(self.compute_stability_limit(Z), _SENSITIVITY_STEP_FACTORS)


def _run_gradient_descent(
    a: np.ndarray,
    Z: np.ndarray,
    labels: np.ndarray,
    step: float,
    tolerance: float,
    max_updates: int,
    max_epochs: int,
    weight_log: np.ndarray,
    update_log: np.ndarray,
) -> KernelResult:
    """Run the training kernel. `prlib.linear.kernels` describes the shared arguments."""
    negative_gradient = a.copy()
    zero_criterion = float(len(Z) * len(a))
    initial_criterion = max(zero_criterion, compute_negative_gradient(a, Z, labels, a.copy()))
    for update in range(max_epochs):
        epoch = update + 1
        criterion = compute_negative_gradient(a, Z, labels, negative_gradient)
        if not criterion < DIVERGENCE_THRESHOLD * initial_criterion:  # Also true for NaN.
            return DIVERGED, update, epoch
        gradient_norm = compute_max_norm(negative_gradient)
        if gradient_norm <= tolerance * len(Z):
            return CONVERGED, update, epoch
        if step * gradient_norm <= CONVERGENCE_RTOL * compute_max_norm(a):
            return CONVERGED, update, epoch
        if update == max_updates:
            # A stable step never increases the criterion.
            stop_code = DIVERGED if criterion > initial_criterion else LIMIT_REACHED
            return stop_code, update, epoch
        add_scaled_weights(a, negative_gradient, step)
        record_update(weight_log, update_log, update + 1, a, epoch, NO_INDEX, NO_INDEX, step, 0)
    return LIMIT_REACHED, max_epochs, max_epochs
