"""The input and the output of a learning rule: configuration, training problem and result."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from prlib.errors import InputError
from prlib.linear.criteria import compute_scores, compute_weight_margins
from prlib.linear.features import (
    PolynomialBasis,
    WhitenedBasis,
    augment_features,
    count_weights,
    expand_features,
)
from prlib.linear.jit import compile_kernel
from prlib.linear.kernels import NO_INDEX, UPDATE_LOG_COLUMN_COUNT, Kernel
from prlib.linear.trace import Trace

type StopReason = Literal["converged", "limit", "diverged", "not_separable"]

STOP_REASONS: tuple[StopReason, ...] = ("converged", "limit", "diverged", "not_separable")
"""The stop reasons, indexed by the stop codes of `prlib.linear.kernels`."""
DEFAULT_MAX_UPDATES = 10_000


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """The hyperparameters of one run, named as the estimators name them.

    Attributes:
        step: The learning rate η, or None for the rule's default or automatic step.
        margin: A perceptron updates on samples with ``a·y ≤ margin``.
        detect_ties: Whether a perceptron treats ``a·y`` within rounding error of `margin` as equal.
        decay: Whether the LMS step decays. None means that only an automatic step does.
        degree: The degree of the polynomial features.
        rescale: Whether to whiten the features.
        max_updates: The maximum number of weight updates, or None for the default.
        max_epochs: The maximum number of epochs, or None for no separate limit.
        initial_weights: The weights to start from, in the units of X with the bias last and the
            discriminants concatenated. One number applies to all weights. None means zeros.
        C: The cost of the training loss, relative to the penalty ``½ ‖w‖²``.
    """

    step: float | None = None
    margin: float = 0.0
    detect_ties: bool = True
    decay: bool | None = None
    degree: int = 1
    rescale: bool = False
    max_updates: int | None = None
    max_epochs: int | None = None
    initial_weights: tuple[float, ...] | None = None
    C: float = 1.0


@dataclass(frozen=True)
class TrainingResult:
    """The final state of a run.

    Attributes:
        basis: The features that `weights` apply to.
        weights: Shape (n_discriminants, n_terms + 1), with the bias last.
        stop_reason: Why training stopped.
        update_count: The number of weight updates.
        epoch_count: The number of epochs started.
        step: The initial step, given or automatic. None for a rule without a step.
        trace: The record of every update, if one was requested.
        support_indices: The indices of the support vectors, for a rule that has them.
        margin: The value that the rule requires of ``a·y``.
    """

    basis: PolynomialBasis
    weights: np.ndarray
    stop_reason: StopReason
    update_count: int
    epoch_count: int
    step: float | None
    trace: Trace | None
    support_indices: tuple[int, ...] = ()
    margin: float = 0.0

    def compute_scores(self, X: np.ndarray) -> np.ndarray:
        """Evaluate the discriminants at samples `X`, giving shape (n_discriminants, n_samples)."""
        return compute_scores(self.weights, self.basis.transform(X))

    def compute_margins(self, X: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Compute ``a·y`` of samples `X` with 0-based `labels`. It is 0 on the boundary."""
        return compute_weight_margins(self.weights, self.basis.transform(X), labels)


class IterationLimits(NamedTuple):
    """The limits of a run, with the defaults resolved."""

    max_updates: int
    max_epochs: int

    @property
    def max_batch_updates(self) -> int:
        """The maximum number of updates of a rule that makes one update per epoch."""
        return min(self.max_updates, self.max_epochs)


@dataclass(frozen=True)
class TrainingProblem:
    """The data and options that `LearningRule.train` receives.

    Attributes:
        config: The validated hyperparameters.
        X: Samples, shape (n_samples, n_features).
        labels: 0-based class labels, shape (n_samples,).
        class_count: The number of classes.
        basis: The map from `X` to `Z`.
        Z: The features to train on, shape (n_samples, n_terms).
        record_trace: Whether the result must include a trace.
        interpreted: Whether to run kernels as Python, without Numba.
    """

    config: TrainingConfig
    X: np.ndarray
    labels: np.ndarray
    class_count: int
    basis: PolynomialBasis
    Z: np.ndarray
    record_trace: bool
    interpreted: bool

    def create_initial_weights(self) -> np.ndarray:
        """Return the initial weights in `basis`, shape (n_discriminants, n_terms + 1).

        Raises:
            InputError: If `config.initial_weights` has the wrong length, or overflows.
        """
        discriminant_count = 1 if self.class_count == 2 else self.class_count
        values = self.config.initial_weights
        if values is None:
            return np.zeros((discriminant_count, self.Z.shape[1] + 1))
        weight_count = discriminant_count * count_weights(self.X.shape[1], self.config.degree)
        if len(values) not in (1, weight_count):
            raise InputError(
                "linear.error.initial_weight_count", expected_count=weight_count, count=len(values)
            )
        weights = np.resize(values, weight_count).astype(float).reshape(discriminant_count, -1)
        scores = compute_scores(weights, expand_features(self.X, self.config.degree))
        if not np.isfinite(scores).all():
            raise InputError("linear.error.initial_weights_not_finite")
        if isinstance(self.basis, WhitenedBasis):
            # The whitened weights that give the same scores.
            return np.linalg.lstsq(augment_features(self.Z), scores.T)[0].T.copy()
        return weights

    def create_direct_result(self, basis: PolynomialBasis, weights: np.ndarray) -> TrainingResult:
        """Return the result of a rule that reaches `weights`, in `basis`, in a single update."""
        trace = None
        if self.record_trace:
            trace = Trace.from_weights(np.stack([np.zeros_like(weights), weights]))
        return TrainingResult(basis, weights, "converged", 1, 1, step=None, trace=trace)

    def resolve_limits(self, default_max_updates: int = DEFAULT_MAX_UPDATES) -> IterationLimits:
        """Fill in the limits that the configuration omits.

        Args:
            default_max_updates: Applies only if the configuration sets neither limit.
        """
        config = self.config
        if config.max_epochs:
            max_updates = int(config.max_updates or config.max_epochs * len(self.Z))
            return IterationLimits(max_updates, int(config.max_epochs))
        max_updates = int(config.max_updates or default_max_updates)
        # One further epoch detects convergence after the last update.
        return IterationLimits(max_updates, max_updates + 1)

    def run_kernel(
        self,
        kernel: Kernel,
        arguments: tuple[object, ...],
        *,
        weights: np.ndarray,
        step: float,
        max_updates: int,
    ) -> TrainingResult:
        """Run a training kernel and collect its result.

        Args:
            kernel: Called as ``kernel(weights, *arguments, weight_log, update_log)``.
            arguments: The rule-specific arguments of the kernel.
            weights: The initial weights, which the kernel modifies in place.
            step: The initial step, for the result.
            max_updates: An upper bound on the number of updates, which sizes the trace buffers.
        """
        row_count = max_updates + 1 if self.record_trace else 0
        weight_log = np.zeros((row_count, *weights.shape))
        update_log = np.zeros((row_count, UPDATE_LOG_COLUMN_COUNT))
        weight_log[:1] = weights
        function = kernel if self.interpreted else compile_kernel(kernel)
        stop_code, update_count, epoch_count = function(weights, *arguments, weight_log, update_log)

        trace = None
        if self.record_trace:
            trace = Trace.from_logs(weight_log[: update_count + 1], update_log[: update_count + 1])
            trace.sample_indices[0] = NO_INDEX
            trace.competing_labels[0] = NO_INDEX
        return TrainingResult(
            self.basis,
            weights,
            STOP_REASONS[stop_code],
            update_count,
            epoch_count,
            step,
            trace,
            margin=self.config.margin,
        )
