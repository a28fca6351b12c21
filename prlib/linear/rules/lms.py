"""The Widrow-Hoff or least-mean-squares rule (Duda, Hart and Stork, section 5.8)."""

from math import gcd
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
    add_scaled_sample,
    add_scaled_weights,
    compute_max_norm,
    compute_negative_gradient,
    compute_score,
    copy_weights,
    get_target,
    record_update,
)
from prlib.linear.problem import (
    DEFAULT_MAX_UPDATES,
    TrainingConfig,
    TrainingProblem,
    TrainingResult,
)
from prlib.linear.rules.base import LearningRule, scale_steps
from prlib.linear.update_details import UpdateDetails

if TYPE_CHECKING:
    from prlib.linear.experiment import LinearSettings

_MIN_DEFAULT_EPOCHS = 20
_WHITENED_TOLERANCE = 1e-3
"""The distance of each weight from the optimum at which a run on whitened features converges."""
_ASYMPTOTIC_GAIN = 3
"""A decaying automatic step tends to this over k: the initial error decays fast, then the noise."""
_MAX_CONSTANT_STEP_SUM = 10
"""The limit on a constant automatic step times the maximum number of updates."""
_TIME_CONSTANT_COUNT = 7
"""The time constants of the flattest direction that the default number of updates should span."""
_SINGULAR_VALUE_RTOL = 1e-12
_INVERSE_GOLDEN_RATIO = 0.618
# The stability limit is sufficient but not necessary, so divergence requires a large factor.
_SENSITIVITY_STEP_FACTORS = (0.001, 0.01, 0.1, 0.5, 10)


class LMSRule(LearningRule):
    """Apply ``a += η_k (b − a·y) y`` to each sample; ``η_k = η / (1 + decay_rate·(k − 1))``."""

    name = "lms"
    criterion = "squared_error"
    converges_to_least_squares = True
    has_automatic_step = True
    setting_fields = (
        "lms_step",
        "lms_decay",
        "max_updates",
        "rescale",
        "rescale_automatic",
        "start_weights",
    )
    step_field = "lms_step"
    update_formula = "a ← a + η (b − a·y) y"
    update_template = "{weights_before} + {step} × {residual} × {direction} = {weights_after}"
    update_notes = ("sample_margin",)
    estimator_name = "LMS"

    @override
    def create_config(self, settings: LinearSettings, X: np.ndarray) -> TrainingConfig:
        return TrainingConfig(
            step=self.resolve_step(settings, X),
            decay=settings.lms_decay,
            degree=settings.degree,
            rescale=settings.rescale,
            max_updates=settings.max_updates,
            initial_weights=settings.start_weights or None,
        )

    @override
    def train(self, problem: TrainingProblem) -> TrainingResult:
        config = problem.config
        Z = problem.Z
        labels = problem.labels
        limits = problem.resolve_limits(max(DEFAULT_MAX_UPDATES, _MIN_DEFAULT_EPOCHS * len(Z)))
        if config.step is None:
            # Samples that are sorted by class would make the boundary oscillate in every epoch.
            sample_order = _interleave_indices(len(Z))
            Z = Z.take(sample_order, axis=0)
            labels = labels[sample_order]
            step, decay_rate = self._select_step_schedule(Z, config.decay, limits.max_updates)
        else:
            sample_order = None
            step = float(config.step)
            decay_rate = 1.0 if config.decay else 0.0

        tolerance = _WHITENED_TOLERANCE if self.uses_whitening(config) else 0.0
        result = problem.run_kernel(
            _run_lms,
            (Z, labels, step, decay_rate, tolerance, *limits),
            weights=problem.create_initial_weights(),
            step=step,
            max_updates=limits.max_updates,
        )
        if result.trace is not None and sample_order is not None:
            sample_indices = result.trace.sample_indices
            sample_indices[1:] = sample_order[sample_indices[1:]]
        return result

    @override
    def compute_playback_columns(
        self, details: UpdateDetails, result: TrainingResult
    ) -> dict[str, np.ndarray]:
        columns = super().compute_playback_columns(details, result)
        return columns | {"residual": 1 - details.scores, "sample_margin": details.scores}

    @override
    def _compute_efficient_step(self, Z: np.ndarray) -> float:
        # A larger step than the flattest direction needs only widens the final oscillation.
        singular_values = np.linalg.svd(augment_features(Z), compute_uv=False)
        is_significant = singular_values > _SINGULAR_VALUE_RTOL * singular_values[0]
        min_curvature = singular_values[is_significant][-1] ** 2 / len(Z)
        sufficient_step = _TIME_CONSTANT_COUNT / (DEFAULT_MAX_UPDATES * min_curvature)
        return min(float(sufficient_step), self.compute_stability_limit(Z) / 2)

    @override
    def compute_stability_limit(self, Z: np.ndarray) -> float:
        """Return ``2 / max‖y‖²``."""
        with np.errstate(over="ignore"):
            return float(2 / (np.einsum("ij,ij->i", Z, Z).max() + 1))

    @override
    def select_sensitivity_steps(self, Z: np.ndarray) -> list[float]:
        return scale_steps(self.compute_stability_limit(Z), _SENSITIVITY_STEP_FACTORS)

    def _select_step_schedule(
        self, Z: np.ndarray, decay: bool | None, max_updates: int
    ) -> tuple[float, float]:
        """Return the automatic initial step and its decay rate."""
        step = self.compute_stability_limit(Z) / 2
        if decay is False:
            return min(step, _MAX_CONSTANT_STEP_SUM / max_updates), 0.0
        return step, step / _ASYMPTOTIC_GAIN


def _interleave_indices(count: int) -> np.ndarray:
    """Permute ``range(count)`` with a golden-ratio stride, which mixes the indices uniformly."""
    stride = round(count * _INVERSE_GOLDEN_RATIO)
    while gcd(stride, count) > 1:
        stride += 1
    return np.arange(0, count * stride, stride) % count


def _run_lms(
    a: np.ndarray,
    Z: np.ndarray,
    labels: np.ndarray,
    initial_step: float,
    decay_rate: float,
    tolerance: float,
    max_updates: int,
    max_epochs: int,
    weight_log: np.ndarray,
    update_log: np.ndarray,
) -> KernelResult:
    """Run the training kernel. `prlib.linear.kernels` describes the shared arguments."""
    weight_change = a.copy()
    negative_gradient = a.copy()
    max_residual = DIVERGENCE_THRESHOLD
    if compute_max_norm(a) > 0:  # Large initial residuals are not divergence.
        max_residual *= 1 + compute_negative_gradient(a, Z, labels, negative_gradient) ** 0.5
    update = 0
    for epoch in range(1, max_epochs + 1):
        copy_weights(weight_change, a)
        for i in range(min(len(Z), max_updates - update)):
            step = initial_step / (1 + decay_rate * update)
            for k in range(len(a)):
                residual = get_target(a, k, labels[i]) - compute_score(a, k, Z, i)
                if not abs(residual) < max_residual:  # Also true for NaN.
                    return DIVERGED, update, epoch
                add_scaled_sample(a, k, Z, i, step * residual)
            update += 1
            record_update(weight_log, update_log, update, a, epoch, i, NO_INDEX, step, 0)

        add_scaled_weights(weight_change, a, -1.0)
        is_epoch_complete = update == epoch * len(Z)
        if is_epoch_complete and (
            compute_max_norm(weight_change) <= CONVERGENCE_RTOL * compute_max_norm(a)
        ):
            return CONVERGED, update, epoch
        # The gradient costs another pass over the samples, so test it only after a small change.
        if compute_max_norm(weight_change) <= tolerance:
            compute_negative_gradient(a, Z, labels, negative_gradient)
            if compute_max_norm(negative_gradient) <= tolerance * len(Z):
                return CONVERGED, update, epoch
        if update == max_updates:
            return LIMIT_REACHED, update, epoch
    return LIMIT_REACHED, update, max_epochs
