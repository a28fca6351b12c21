"""One traced run of a rule on the points of an experiment, with its metrics."""

from dataclasses import dataclass
from functools import cached_property
from timeit import Timer
from typing import NamedTuple, Self

import numpy as np

from prlib.errors import InputError
from prlib.linear import criteria
from prlib.linear.experiment import Point
from prlib.linear.features import PolynomialBasis
from prlib.linear.problem import TrainingConfig, TrainingResult
from prlib.linear.rules.base import LearningRule
from prlib.linear.rules.relaxation import compute_squared_norms
from prlib.linear.trace import Trace, select_display_updates
from prlib.linear.training import train_rule
from prlib.linear.warmup import warm_up_rule

_MIN_TIMING_COUNT = 3
_MAX_TIMING_COUNT = 7
_TIMING_BUDGET_SECONDS = 0.02
_MAX_SCORES_PER_BATCH = 50_000


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The points of an experiment as arrays, with consecutive labels.

    Attributes:
        X: Samples, shape (n_samples, n_features).
        labels: 0-based labels, shape (n_samples,). Of two classes, label 1 is positive.
        class_indices: For each label, its index in `LinearExperiment.classes`.
    """

    X: np.ndarray
    labels: np.ndarray
    class_indices: tuple[int, ...]

    @classmethod
    def from_points(cls, points: tuple[Point, ...]) -> Self:
        """Convert the points of an experiment.

        Raises:
            InputError: If `points` is empty or has only one class.
        """
        if not points:
            raise InputError("linear.error.no_points")
        table = np.array(points, dtype=float)
        class_indices, labels = np.unique(table[:, -1].astype(int), return_inverse=True)
        if len(class_indices) == 1:
            raise InputError("linear.error.single_class_on_canvas")
        if len(class_indices) == 2:
            # The textbook negates the second class, so the first must be positive.
            class_indices = class_indices[::-1]
            labels = 1 - labels
        return cls(table[:, :-1].copy(), labels, tuple(class_indices.tolist()))

    @property
    def class_count(self) -> int:
        """The number of classes that have points."""
        return len(self.class_indices)

    @property
    def discriminant_count(self) -> int:
        """One for two classes, and otherwise one per class."""
        return 1 if self.class_count == 2 else self.class_count

    def count_errors(
        self, points: tuple[Point, ...], basis: PolynomialBasis, weights: np.ndarray
    ) -> int:
        """Count the `points` that `weights` misclassify, including those of an untrained class.

        Args:
            points: At least one point, with the features and class indices of the training points.
            basis: The features that `weights` apply to.
            weights: Shape (n_discriminants, n_terms + 1).
        """
        table = np.array(points, dtype=float)
        is_member = table[:, -1:] == np.array(self.class_indices)
        with np.errstate(all="ignore"):
            Z = basis.transform(table[:, :-1])
            margins = criteria.compute_weight_margins(weights, Z, is_member.argmax(axis=1))
        return int(criteria.count_errors(np.where(is_member.any(axis=1), margins, 0)))


class WeightMetrics(NamedTuple):
    """Metrics of a sequence of weight matrices, each of shape (n_matrices,).

    Attributes:
        criterion_values: The rule's criterion.
        error_counts: The number of misclassified samples.
        min_margins: The smallest ``a·y``, which is positive for separating weights.
    """

    criterion_values: np.ndarray
    error_counts: np.ndarray
    min_margins: np.ndarray


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """A traced run. Derived values are computed on first access, and runs compare by identity.

    Attributes:
        rule: The learning rule.
        config: Its hyperparameters.
        training_set: The samples.
        result: The final state.
        trace: The record of every update.
    """

    rule: LearningRule
    config: TrainingConfig
    training_set: TrainingSet
    result: TrainingResult
    trace: Trace

    @classmethod
    def train(
        cls,
        rule: LearningRule,
        config: TrainingConfig,
        training_set: TrainingSet,
        *,
        interpreted: bool = False,
    ) -> Self:
        """Train a rule with tracing enabled.

        Args:
            rule: The learning rule.
            config: Its hyperparameters.
            training_set: The samples.
            interpreted: Whether to run the kernel as Python, without Numba.

        Raises:
            InputError: As for `prlib.linear.training.train_rule`.
        """
        result = train_rule(
            rule,
            config,
            training_set.X,
            training_set.labels,
            training_set.class_count,
            record_trace=True,
            interpreted=interpreted,
        )
        assert result.trace is not None
        return cls(rule, config, training_set, result, result.trace)

    @cached_property
    def fit_seconds(self) -> float:
        """The duration of a compiled fit without a trace: the best of several, against stalls."""
        X = self.training_set.X
        labels = self.training_set.labels
        class_count = self.training_set.class_count
        warm_up_rule(self.rule)
        timer = Timer(lambda: train_rule(self.rule, self.config, X, labels, class_count))
        durations = timer.repeat(_MIN_TIMING_COUNT, number=1)
        if min(durations) * _MAX_TIMING_COUNT < _TIMING_BUDGET_SECONDS:
            durations += timer.repeat(_MAX_TIMING_COUNT - _MIN_TIMING_COUNT, number=1)
        return min(durations)

    @cached_property
    def features(self) -> np.ndarray:
        """The samples in the basis of the weights, shape (n_samples, n_terms)."""
        return self.result.basis.transform(self.training_set.X)

    @cached_property
    def display_updates(self) -> np.ndarray:
        """The increasing numbers of the updates that charts and playback show."""
        return select_display_updates(self.result.update_count)

    @cached_property
    def learning_curves(self) -> WeightMetrics:
        """The metrics of the rule's output after each of `display_updates`."""
        metrics = self.evaluate_weights(self.get_weights_at(self.display_updates))
        if self.rule.adapts_targets:
            return metrics._replace(criterion_values=self.trace.statistics[self.display_updates])
        return metrics

    @property
    def is_whitened(self) -> bool:
        """Whether the rule was trained on whitened features."""
        return self.rule.uses_whitening(self.config)

    @property
    def support_indices(self) -> tuple[int, ...]:
        """The indices of the support vectors in the training set. Empty except for the SVM."""
        return self.result.support_indices

    @property
    def displayed_margin(self) -> float:
        """The value of ``a·y`` at which figures draw the margin, or 0 for no margin."""
        if self.rule.criterion in ("squared_error", "hinge"):
            # The target ``a·y = 1`` is a margin only if there is a single discriminant.
            return 1.0 if self.training_set.discriminant_count == 1 else 0.0
        return self.config.margin

    @property
    def error_count(self) -> int:
        """The number of samples that the final weights misclassify."""
        return int(self.learning_curves.error_counts[-1])

    @property
    def criterion_value(self) -> float:
        """The final value of the rule's criterion."""
        return float(self.learning_curves.criterion_values[-1])

    @property
    def weights(self) -> np.ndarray:
        """The final weights in the units of the points, shape (n_discriminants, n_terms + 1)."""
        return self.result.basis.to_input_weights(self.result.weights)

    def get_weights_at(self, updates: np.ndarray) -> np.ndarray:
        """Return the weights that the rule would output if it stopped after each update.

        Args:
            updates: Update numbers, shape (n_updates,).

        Returns:
            Weights in the basis of the result, shape (n_updates, n_discriminants, n_terms + 1).
        """
        output_updates = self.rule.get_output_updates(self.trace, updates)
        weights = self.trace.weights[output_updates]
        # After an overflow, the result holds zeros in place of the last traced weights.
        weights[output_updates == self.result.update_count] = self.result.weights
        return weights

    @np.errstate(all="ignore")
    def evaluate_weights(self, weights: np.ndarray) -> WeightMetrics:
        """Evaluate weight matrices on the training set, with targets ``b = 1``.

        Args:
            weights: In the basis of the result, shape (n_matrices, n_discriminants, n_terms + 1).
        """
        labels = self.training_set.labels
        scores_per_matrix = len(labels) * self.training_set.discriminant_count
        batch_size = max(1, _MAX_SCORES_PER_BATCH // scores_per_matrix)
        batches = []
        for start in range(0, len(weights), batch_size):
            batch = weights[start : start + batch_size]
            margins = criteria.compute_weight_margins(batch, self.features, labels)
            values = self._compute_criterion(batch, margins)
            batches.append((values, criteria.count_errors(margins), margins.min(axis=-1)))
        return WeightMetrics(*map(np.concatenate, zip(*batches, strict=True)))

    def _compute_criterion(self, weights: np.ndarray, margins: np.ndarray) -> np.ndarray:
        """Evaluate the rule's criterion at weight matrices, which have the given `margins`."""
        if self.rule.criterion == "perceptron":
            return criteria.compute_perceptron_criterion(margins, self.config.margin)
        if self.rule.criterion == "relaxation":
            squared_norms = compute_squared_norms(self.features, self.training_set.class_count)
            return criteria.compute_relaxation_criterion(margins, self.config.margin, squared_norms)
        labels = self.training_set.labels
        scores = criteria.compute_scores(weights, self.features)
        if self.rule.criterion == "squared_error":
            return criteria.compute_squared_error(scores, labels)
        if self.rule.criterion == "fisher":
            return criteria.compute_fisher_criterion(scores, labels)
        is_hinge = self.rule.criterion == "hinge"
        compute_loss = criteria.compute_hinge_loss if is_hinge else criteria.compute_log_loss
        penalty = (weights[..., :-1] ** 2).sum(axis=(-2, -1)) / 2
        return penalty + self.config.C * compute_loss(scores, labels)
