"""The runner of the linear lab: train each selected rule on the same points."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from prlib.errors import InputError, LimitExceededError
from prlib.linear.catalogue import RULE_CATALOGUE
from prlib.linear.data_sets import PointSplit, list_experiments, split_points
from prlib.linear.experiment import LinearExperiment
from prlib.linear.features import count_weights
from prlib.linear.separability_test import SeparabilityResult, separability
from prlib.linear.training_run import TrainingRun, TrainingSet
from prlib.linear.warmup import is_compilation_finished

MAX_OPERATION_COUNT = 3_000_000_000
"""The limit on points × weights × updates. A run of this size takes a few seconds."""
MAX_TRACE_ELEMENTS = 2_100_000
"""The limit on weights × updates, all of which the trace stores."""
MAX_WEIGHT_COUNT = 1_000
"""The limit on the weights of all discriminants. Whitening takes time cubic in their number."""
MAX_INTERPRETED_OPERATION_COUNT = 3_000_000
"""Above this, compiling a kernel is faster than running it as Python."""


@dataclass(frozen=True, eq=False)
class RuleComparison:
    """The results of an experiment.

    Attributes:
        experiment: The points and settings that produced the results.
        training_set: The training points as arrays.
        runs: One run per distinct rule, in the order of the settings.
    """

    experiment: LinearExperiment
    training_set: TrainingSet
    runs: tuple[TrainingRun, ...]

    @property
    def class_names(self) -> list[str]:
        """The class name of each label of the training set."""
        return [self.experiment.classes[index] for index in self.training_set.class_indices]

    @cached_property
    def point_split(self) -> PointSplit:
        """The training points and the test points."""
        return split_points(self.experiment)

    @property
    def test_count(self) -> int:
        """The number of test points."""
        return len(self.point_split.test)

    def count_test_errors(self, run: TrainingRun) -> int:
        """Count the test points that the final weights of `run` misclassify."""
        if not self.test_count:
            return 0
        result = run.result
        return self.training_set.count_errors(self.point_split.test, result.basis, result.weights)

    @cached_property
    def separability(self) -> SeparabilityResult:
        """Whether the points are separable with features of the selected degree."""
        if any(run.error_count == 0 for run in self.runs):
            return SeparabilityResult(separable=True)
        degree = self.experiment.settings.degree
        return separability(self.training_set.X, self.training_set.labels, degree)

    @cached_property
    def least_squares_run(self) -> TrainingRun:
        """The exact least-squares solution, which gradient descent and LMS approximate."""
        rule = RULE_CATALOGUE["pinv"]
        config = rule.create_config(self.experiment.settings, self.training_set.X)
        return TrainingRun.train(rule, config, self.training_set, interpreted=True)


def compare_rules(
    experiment: LinearExperiment,
    previous: RuleComparison | None = None,
    *,
    allow_interpreted: bool = False,
    on_rule: Callable[[str, float], None] | None = None,
) -> RuleComparison:
    """Train each rule of an experiment.

    Args:
        experiment: The points and settings.
        previous: An earlier result. Its runs are reused where the points and the rule's
            configuration are unchanged.
        allow_interpreted: Whether to run a small problem as Python while background compilation
            is unfinished, instead of waiting for Numba.
        on_rule: Called before a rule is trained, with its name and the fraction of the rules that
            precede it. An exception from it aborts the comparison.

    Returns:
        The results, which are `previous` itself if its experiment is equal.

    Raises:
        InputError: If there are fewer than two classes or no rules, training rejects a setting,
            or the weights overflow in the units of the points.
        LimitExceededError: If there are too many weights, or `max_updates` is too large for the
            number of points and weights.
    """
    if previous is not None and previous.experiment == experiment:
        return previous
    training_points = split_points(experiment).training
    if previous is not None and previous.point_split.training == training_points:
        training_set = previous.training_set
        cached_runs = {(run.rule, run.config): run for run in previous.runs}
    else:
        training_set = TrainingSet.from_points(training_points)
        cached_runs = {}

    settings = experiment.settings
    if not settings.rules:
        raise InputError("linear.error.no_rules")
    weight_count = training_set.discriminant_count * count_weights(
        experiment.feature_count, settings.degree
    )
    if weight_count > MAX_WEIGHT_COUNT:
        raise LimitExceededError(
            "linear.error.too_many_weights", count=weight_count, limit=MAX_WEIGHT_COUNT
        )
    operations_per_update = len(training_set.X) * weight_count
    update_limit = min(
        MAX_OPERATION_COUNT // operations_per_update, MAX_TRACE_ELEMENTS // weight_count
    )
    rules = settings.get_rules()
    if settings.max_updates > update_limit and not all(rule.is_closed_form for rule in rules):
        raise LimitExceededError(
            "linear.error.too_many_updates", max_updates=settings.max_updates, limit=update_limit
        )

    is_small = operations_per_update * settings.max_updates <= MAX_INTERPRETED_OPERATION_COUNT
    interpreted = allow_interpreted and is_small and not is_compilation_finished()
    runs = []
    for index, rule in enumerate(rules):
        config = rule.create_config(settings, training_set.X)
        run = cached_runs.get((rule, config))
        if run is None:
            if on_rule:
                on_rule(rule.name, index / len(rules))
            run = TrainingRun.train(rule, config, training_set, interpreted=interpreted)
            run.result.basis.to_finite_input_weights(run.result.weights)  # Raises on overflow.
        runs.append(run)
    return RuleComparison(experiment, training_set, tuple(runs))


class DataSetResult(NamedTuple):
    """The results of one data set.

    Attributes:
        experiment: The data set, with the settings that all share.
        comparison: The results, or None if the rules cannot be trained on the data set.
        error: The reason that there are no results, or None.
    """

    experiment: LinearExperiment
    comparison: RuleComparison | None
    error: InputError | None = None


def compare_data_sets(
    experiment: LinearExperiment, current: RuleComparison | None = None
) -> list[DataSetResult]:
    """Train each rule on each data set of an experiment.

    Args:
        experiment: The data sets and settings.
        current: The results of the selected data set, whose runs are reused, if they are known.

    Returns:
        One result per data set, in order. Only the selected data set has the user's weights.
    """
    results = []
    for index, single_experiment in enumerate(list_experiments(experiment)):
        if index != experiment.data_set_index:
            settings = replace(experiment.settings, user_weights="")
            single_experiment = replace(single_experiment, settings=settings)
        try:
            comparison = compare_rules(single_experiment, current)
            results.append(DataSetResult(single_experiment, comparison))
        except InputError as error:
            results.append(DataSetResult(single_experiment, None, error))
    return results
