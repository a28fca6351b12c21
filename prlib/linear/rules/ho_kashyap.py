"""The Ho-Kashyap rule (Duda, Hart and Stork, section 5.9)."""

from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING, override

import numpy as np

from prlib.errors import InputError
from prlib.linear.kernels import (
    CONVERGED,
    LIMIT_REACHED,
    NO_INDEX,
    NOT_SEPARABLE,
    OVERFLOW_THRESHOLD,
    KernelResult,
    record_update,
)
from prlib.linear.kesler import build_kesler_matrix, is_kesler_matrix_within_limit
from prlib.linear.problem import (
    DEFAULT_MAX_UPDATES,
    TrainingConfig,
    TrainingProblem,
    TrainingResult,
)
from prlib.linear.rules.base import LearningRule
from prlib.linear.separability_test import separability
from prlib.linear.trace import Trace
from prlib.linear.update_details import UpdateDetails

if TYPE_CHECKING:
    from prlib.linear.experiment import LinearSettings

DEFAULT_STEP = 0.9

_PSEUDO_INVERSE_RCOND = 1e-6
_RESIDUAL_TOLERANCE = 1e-4
_MIN_SEPARATING_MARGIN = 1e-9
"""Margins above this are not rounding error, because every target is at least 1."""


class HoKashyapRule(LearningRule):
    """Repeat ``a = Y⁺b``, ``e = Ya − b``, ``b += η (e + |e|)``, until ``Ya > 0`` or ``e ≤ 0``.

    More than two classes use Kesler's construction. `Trace.steps` holds the largest residual ``e``
    of the previous iteration, and `Trace.statistics` the criterion ``‖e‖²``.
    """

    name = "ho_kashyap"
    criterion = "squared_error"
    adapts_targets = True
    is_affine_invariant = True
    max_step = 1
    setting_fields = ("ho_kashyap_step", "max_updates")
    step_field = "ho_kashyap_step"
    non_separable_message_key = "linear.diagnosis.no_feasible_targets"
    update_formula = "b ← b + η (e + |e|),  a = Y⁺b"
    update_template = (
        "{target_before} + {step} × {target_increment} = {target_after},  a = {weights_after}"
    )
    update_notes = ("max_residual",)
    estimator_name = "HoKashyap"
    estimator_defaults = TrainingConfig(step=DEFAULT_STEP, max_updates=DEFAULT_MAX_UPDATES)

    @override
    def create_config(self, settings: LinearSettings, X: np.ndarray) -> TrainingConfig:
        return TrainingConfig(
            step=settings.ho_kashyap_step, degree=settings.degree, max_updates=settings.max_updates
        )

    @override
    def train(self, problem: TrainingProblem) -> TrainingResult:
        sample_count, term_count = problem.Z.shape
        if not is_kesler_matrix_within_limit(sample_count, term_count, problem.class_count):
            raise InputError(
                "linear.error.too_large_for_ho_kashyap",
                sample_count=sample_count,
                term_count=term_count,
                class_count=problem.class_count,
            )
        Y = build_kesler_matrix(problem.Z, problem.labels, problem.class_count)
        Y_transposed = np.ascontiguousarray(Y.T)
        Y_inverse = np.ascontiguousarray(np.linalg.pinv(Y, rcond=_PSEUDO_INVERSE_RCOND))
        step = float(problem.config.step or DEFAULT_STEP)
        max_updates = problem.resolve_limits().max_batch_updates

        def run_with_tolerance(tolerance: float) -> TrainingResult:
            return problem.run_kernel(
                _run_ho_kashyap,
                (Y_transposed, Y_inverse, step, tolerance, max_updates),
                weights=np.zeros((1, Y.shape[1])),
                step=step,
                max_updates=max_updates,
            )

        # In floating point, e ≤ 0 is only approached, so non-separability needs a separate proof.
        result = run_with_tolerance(_RESIDUAL_TOLERANCE)
        if result.stop_reason != "converged":
            if separability(problem.X, problem.labels, problem.config.degree).separable is False:
                result = replace(result, stop_reason="not_separable")
            elif result.stop_reason != "limit":
                result = run_with_tolerance(-inf)

        trace = result.trace
        if trace is not None:
            trace.statistics[0] = len(Y)  # The criterion at a = 0 and b = 1.
            trace = _convert_kesler_trace(trace, problem.labels, problem.class_count)
        weights = _split_weights_by_class(result.weights, problem.class_count)
        return replace(result, weights=weights, trace=trace)

    @override
    def compute_playback_columns(
        self, details: UpdateDetails, result: TrainingResult
    ) -> dict[str, np.ndarray]:
        max_residuals = details.steps
        steps = np.full(len(max_residuals), result.step)
        targets = np.where(details.sample_indices < 0, 1, details.margins - max_residuals)
        increments = max_residuals + np.abs(max_residuals)
        return {
            "target_before": targets,
            "step": steps,
            "target_increment": increments,
            "target_after": targets + steps * increments,
            "weights_after": result.basis.to_input_weights(details.last_discriminant),
        }

    @override
    def select_sensitivity_steps(self, Z: np.ndarray) -> list[float]:
        return [0.1, 0.5, 0.9]


def _split_weights_by_class(kesler_weights: np.ndarray, class_count: int) -> np.ndarray:
    """Reshape weights (..., 1, n_columns of Y) to (..., n_discriminants, n_terms + 1)."""
    weights = kesler_weights.reshape(*kesler_weights.shape[:-2], class_count - 1, -1)
    return weights if class_count == 2 else np.insert(weights, 0, 0.0, axis=-2)


def _convert_kesler_trace(trace: Trace, labels: np.ndarray, class_count: int) -> Trace:
    """Convert a trace from rows of Kesler's matrix to samples and competing classes."""
    sample_indices, row_offsets = np.divmod(trace.sample_indices, class_count - 1)
    competing_labels = (labels[sample_indices] + row_offsets + 1) % class_count
    return replace(
        trace,
        weights=_split_weights_by_class(trace.weights, class_count),
        sample_indices=sample_indices,
        competing_labels=np.where(sample_indices < 0, NO_INDEX, competing_labels),
    )


def _run_ho_kashyap(
    a: np.ndarray,
    Y_transposed: np.ndarray,
    Y_inverse: np.ndarray,
    step: float,
    tolerance: float,
    max_updates: int,
    weight_log: np.ndarray,
    update_log: np.ndarray,
) -> KernelResult:
    """Run the training kernel on Kesler's matrix Y. `a` has shape (1, n_columns of Y).

    The stop code is `NOT_SEPARABLE`, without proof, once no residual exceeds `tolerance`.
    """
    b = np.ones(Y_transposed.shape[1])
    max_residual_row = NO_INDEX
    max_residual = 0.0
    for update in range(1, max_updates + 1):
        np.dot(Y_inverse, b, a[0])
        Ya = np.dot(a[0], Y_transposed)
        # The residuals of the previous iteration caused this update, so the trace records those.
        previous_row = max_residual_row
        previous_residual = max_residual
        max_residual = -OVERFLOW_THRESHOLD
        is_separating = True
        criterion = 0.0
        for i in range(len(b)):
            e = Ya[i] - b[i]
            is_separating &= Ya[i] > _MIN_SEPARATING_MARGIN
            criterion += e * e
            if e > max_residual:
                max_residual_row = i
                max_residual = e
            b[i] += step * (e + abs(e))
        record_update(
            weight_log,
            update_log,
            update,
            a,
            update,
            previous_row,
            NO_INDEX,
            previous_residual,
            criterion,
        )
        if is_separating:
            return CONVERGED, update, update
        if max_residual <= tolerance:
            return NOT_SEPARABLE, update, update
    return LIMIT_REACHED, max_updates, max_updates
