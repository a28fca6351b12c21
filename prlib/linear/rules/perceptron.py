"""The single-sample perceptron (Duda, Hart and Stork, section 5.5)."""

from typing import TYPE_CHECKING, ClassVar, override

import numpy as np

from prlib.linear.kernels import (
    CONVERGED,
    DIVERGED,
    LIMIT_REACHED,
    OVERFLOW_THRESHOLD,
    TIE_RTOL,
    Kernel,
    KernelResult,
    apply_perceptron_update,
    compute_margin,
    copy_weights,
    count_errors_up_to,
    record_update,
)
from prlib.linear.problem import (
    DEFAULT_MAX_UPDATES,
    TrainingConfig,
    TrainingProblem,
    TrainingResult,
)
from prlib.linear.rules.base import LearningRule, UpdateNote
from prlib.linear.update_details import UpdateDetails

if TYPE_CHECKING:
    from prlib.linear.experiment import LinearSettings

DEFAULT_STEP = 1.0


class BasePerceptronRule(LearningRule):
    """The settings and the criterion that all perceptron variants share."""

    criterion = "perceptron"
    setting_fields = ("step", "margin", "max_updates", "rescale", "start_weights")
    step_field = "step"
    estimator_defaults = TrainingConfig(step=DEFAULT_STEP, max_updates=DEFAULT_MAX_UPDATES)

    @override
    def create_config(self, settings: LinearSettings, X: np.ndarray) -> TrainingConfig:
        return TrainingConfig(
            step=settings.step,
            margin=settings.margin,
            detect_ties=settings.detect_ties,
            degree=settings.degree,
            rescale=settings.rescale,
            max_updates=settings.max_updates,
            initial_weights=settings.start_weights or None,
        )

    @override
    def select_sensitivity_steps(self, Z: np.ndarray) -> list[float]:
        return [0.01, 0.1, 1.0, 10.0]

    def _run_with_unit_step(
        self,
        problem: TrainingProblem,
        kernel: Kernel,
        arguments: tuple[object, ...],
        max_updates: int,
    ) -> TrainingResult:
        """Train in units of the step, so that its rounding error cannot change a decision.

        Args:
            problem: The training problem.
            kernel: Called with the features, the labels, the margin and the tolerance of ties.
            arguments: The remaining arguments of the kernel.
            max_updates: As for `TrainingProblem.run_kernel`.
        """
        step = float(problem.config.step or DEFAULT_STEP)
        tie_rtol = TIE_RTOL if problem.config.detect_ties else 0.0
        result = problem.run_kernel(
            kernel,
            (problem.Z, problem.labels, float(problem.config.margin) / step, tie_rtol, *arguments),
            weights=problem.create_initial_weights() / step,
            step=step,
            max_updates=max_updates,
        )
        result.weights[:] *= step
        if result.trace is not None:
            result.trace.weights[:] *= step
            result.trace.steps[:] *= step
        return result


class PerceptronRule(BasePerceptronRule):
    """Visit the samples in order, and apply ``a += η y`` to each one with ``a·y ≤ margin``.

    Attributes:
        uses_pocket: Whether a run that reaches its limit returns the best weights seen.
    """

    name = "perceptron"
    update_formula = "a ← a + η y"
    update_notes: ClassVar[tuple[UpdateNote, ...]] = ("margin_violation",)
    updates_competing_class = True
    estimator_name = "Perceptron"
    uses_pocket: ClassVar[bool] = False

    @override
    def train(self, problem: TrainingProblem) -> TrainingResult:
        limits = problem.resolve_limits()
        return self._run_with_unit_step(
            problem, _run_perceptron, (self.uses_pocket, *limits), limits.max_updates
        )

    @override
    def compute_playback_columns(
        self, details: UpdateDetails, result: TrainingResult
    ) -> dict[str, np.ndarray]:
        columns = super().compute_playback_columns(details, result)
        return columns | {"sample_margin": details.margins}


def _run_perceptron(
    a: np.ndarray,
    Z: np.ndarray,
    labels: np.ndarray,
    margin: float,
    tie_rtol: float,
    uses_pocket: bool,
    max_updates: int,
    max_epochs: int,
    weight_log: np.ndarray,
    update_log: np.ndarray,
) -> KernelResult:
    """Run the kernel with a step of 1. `prlib.linear.kernels` describes the shared arguments."""
    pocket_weights = a.copy()
    pocket_error_count = len(Z) + 1
    pocket_update = 0
    update = 0
    epoch = 0
    while epoch < max_epochs:
        epoch += 1
        has_violation = False
        for i in range(len(Z)):
            sample_margin, competing_label = compute_margin(
                a, Z, i, labels[i], margin, 1.0, tie_rtol
            )
            if margin < sample_margin < OVERFLOW_THRESHOLD:
                continue
            has_violation = True
            if not abs(sample_margin) < OVERFLOW_THRESHOLD:  # Also true for NaN.
                return DIVERGED, update, epoch
            if update == max_updates:
                max_epochs = epoch  # Exit the outer loop too.
                break
            apply_perceptron_update(a, Z, i, labels[i], competing_label, 1.0)
            update += 1
            if uses_pocket:
                error_count = count_errors_up_to(a, Z, labels, pocket_error_count, tie_rtol)
                if error_count < pocket_error_count:
                    copy_weights(pocket_weights, a)
                    pocket_error_count = error_count
                    pocket_update = update
            record_update(
                weight_log, update_log, update, a, epoch, i, competing_label, 1.0, pocket_update
            )
        if not has_violation:
            return CONVERGED, update, epoch
    if uses_pocket:
        copy_weights(a, pocket_weights)
    return LIMIT_REACHED, update, epoch
