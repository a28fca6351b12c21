"""The batch perceptron (Duda, Hart and Stork, section 5.5)."""

from typing import override

import numpy as np

from prlib.linear.kernels import (
    CONVERGED,
    DIVERGED,
    LIMIT_REACHED,
    NO_INDEX,
    OVERFLOW_THRESHOLD,
    KernelResult,
    add_scaled_weights,
    apply_perceptron_update,
    compute_margin,
    record_update,
)
from prlib.linear.problem import TrainingProblem, TrainingResult
from prlib.linear.rules.perceptron import BasePerceptronRule
from prlib.linear.update_details import UpdateDetails


class BatchPerceptronRule(BasePerceptronRule):
    """Once per epoch, apply ``a += η Σ y`` over the samples with ``a·y ≤ margin``.

    `Trace.statistics` holds the number of samples in that sum.
    """

    name = "batch"
    update_formula = "a ← a + η Σy"
    update_notes = ("batch_size",)
    highlights_all_violations = True
    estimator_name = "BatchPerceptron"

    @override
    def train(self, problem: TrainingProblem) -> TrainingResult:
        limits = problem.resolve_limits()
        return self._run_with_unit_step(
            problem, _run_batch_perceptron, limits, limits.max_batch_updates
        )

    @override
    def compute_playback_columns(
        self, details: UpdateDetails, result: TrainingResult
    ) -> dict[str, np.ndarray]:
        columns = super().compute_playback_columns(details, result)
        return columns | {"batch_size": details.statistics}


def _run_batch_perceptron(
    a: np.ndarray,
    Z: np.ndarray,
    labels: np.ndarray,
    margin: float,
    tie_rtol: float,
    max_updates: int,
    max_epochs: int,
    weight_log: np.ndarray,
    update_log: np.ndarray,
) -> KernelResult:
    """Run the kernel with a step of 1. `prlib.linear.kernels` describes the shared arguments."""
    direction = a.copy()
    for update in range(max_epochs):
        epoch = update + 1
        batch_size = 0
        direction.fill(0.0)
        for i in range(len(Z)):
            sample_margin, competing_label = compute_margin(
                a, Z, i, labels[i], margin, 1.0, tie_rtol
            )
            if not abs(sample_margin) < OVERFLOW_THRESHOLD:  # Also true for NaN.
                return DIVERGED, update, epoch
            if sample_margin <= margin:
                apply_perceptron_update(direction, Z, i, labels[i], competing_label, 1.0)
                batch_size += 1
        if batch_size == 0:
            return CONVERGED, update, epoch
        if update == max_updates:
            return LIMIT_REACHED, update, epoch
        add_scaled_weights(a, direction, 1.0)
        record_update(
            weight_log, update_log, update + 1, a, epoch, NO_INDEX, NO_INDEX, 1.0, batch_size
        )
    return LIMIT_REACHED, max_epochs, max_epochs
