"""Single-sample relaxation with margin (Duda, Hart and Stork, section 5.6)."""

from typing import TYPE_CHECKING, override

import numpy as np

from prlib.linear.kernels import (
    CONVERGED,
    DIVERGED,
    LIMIT_REACHED,
    OVERFLOW_THRESHOLD,
    TIE_RTOL,
    KernelResult,
    apply_perceptron_update,
    compute_margin,
    record_update,
)
from prlib.linear.problem import (
    DEFAULT_MAX_UPDATES,
    TrainingConfig,
    TrainingProblem,
    TrainingResult,
)
from prlib.linear.rules.base import LearningRule
from prlib.linear.update_details import UpdateDetails

if TYPE_CHECKING:
    from prlib.linear.experiment import LinearSettings

DEFAULT_STEP = 1.5
DEFAULT_MARGIN = 1.0


class RelaxationRule(LearningRule):
    """Visit the samples in order, and apply ``a += η (b − a·y) y / ‖y‖²`` where ``a·y < b``.

    A sample with ``a·y = b`` is skipped, because its update would be zero. `Trace.statistics` holds
    ``‖y‖²``.
    """

    name = "relaxation"
    criterion = "relaxation"
    max_step = 2
    requires_margin = True
    setting_fields = (
        "relaxation_step",
        "relaxation_margin",
        "max_updates",
        "rescale",
        "start_weights",
    )
    step_field = "relaxation_step"
    update_formula = "a ← a + η (b − a·y) / ‖y‖² y"
    update_template = (
        "{weights_before} + {step} × {residual} / {squared_norm} × {direction} = {weights_after}"
    )
    update_notes = ("margin_violation",)
    updates_competing_class = True
    estimator_name = "Relaxation"
    estimator_defaults = TrainingConfig(
        step=DEFAULT_STEP, margin=DEFAULT_MARGIN, max_updates=DEFAULT_MAX_UPDATES
    )

    @override
    def create_config(self, settings: LinearSettings, X: np.ndarray) -> TrainingConfig:
        return TrainingConfig(
            step=settings.relaxation_step,
            margin=settings.relaxation_margin,
            degree=settings.degree,
            rescale=settings.rescale,
            max_updates=settings.max_updates,
            initial_weights=settings.start_weights or None,
        )

    @override
    def train(self, problem: TrainingProblem) -> TrainingResult:
        step = float(problem.config.step or DEFAULT_STEP)
        margin = float(problem.config.margin)
        squared_norms = compute_squared_norms(problem.Z, problem.class_count)
        limits = problem.resolve_limits()
        return problem.run_kernel(
            _run_relaxation,
            (problem.Z, problem.labels, squared_norms, step, margin, *limits),
            weights=problem.create_initial_weights(),
            step=step,
            max_updates=limits.max_updates,
        )

    @override
    def compute_playback_columns(
        self, details: UpdateDetails, result: TrainingResult
    ) -> dict[str, np.ndarray]:
        return super().compute_playback_columns(details, result) | {
            "residual": result.margin - details.margins,
            "squared_norm": details.statistics,
            "sample_margin": details.margins,
        }

    @override
    def select_sensitivity_steps(self, Z: np.ndarray) -> list[float]:
        return [0.5, 1.0, 1.5, 1.9]


def compute_squared_norms(Z: np.ndarray, class_count: int) -> np.ndarray:
    """Compute ``‖y‖²`` of each row of `Z`. With more than two classes, y holds the sample twice."""
    return (np.einsum("ij,ij->i", Z, Z) + 1) * (1 if class_count == 2 else 2)


def _run_relaxation(
    a: np.ndarray,
    Z: np.ndarray,
    labels: np.ndarray,
    squared_norms: np.ndarray,
    step: float,
    margin: float,
    max_updates: int,
    max_epochs: int,
    weight_log: np.ndarray,
    update_log: np.ndarray,
) -> KernelResult:
    """Run the training kernel. `prlib.linear.kernels` describes the shared arguments."""
    update = 0
    for epoch in range(1, max_epochs + 1):
        previous_update = update
        for i in range(len(Z)):
            sample_margin, competing_label = compute_margin(
                a, Z, i, labels[i], margin, 0.0, TIE_RTOL
            )
            squared_norm = squared_norms[i]
            if not abs(sample_margin) + squared_norm < OVERFLOW_THRESHOLD:  # Also true for NaN.
                return DIVERGED, update, epoch
            if sample_margin >= margin:
                continue
            if update == max_updates:
                return LIMIT_REACHED, update, epoch
            factor = step * (margin - sample_margin) / squared_norm
            apply_perceptron_update(a, Z, i, labels[i], competing_label, factor)
            update += 1
            record_update(
                weight_log, update_log, update, a, epoch, i, competing_label, step, squared_norm
            )
        if update == previous_update:
            return CONVERGED, update, epoch
    return LIMIT_REACHED, update, max_epochs
