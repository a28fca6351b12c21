"""Parsing, checking and scoring of the weights that a user supplies from their own program."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from prlib.errors import InputError
from prlib.linear.catalogue import RULE_CATALOGUE
from prlib.linear.comparison import RuleComparison
from prlib.linear.criteria import compute_scores
from prlib.linear.experiment import LinearSettings
from prlib.linear.features import PolynomialBasis, count_weights
from prlib.linear.program_check.result import TraceCheck
from prlib.linear.program_check.verdict import check_trace
from prlib.linear.training_run import TrainingSet
from prlib.linear.weight_text import parse_weight_text
from prlib.locales import Message


@dataclass(frozen=True, eq=False)
class UserWeights:
    """The user's weights, checked against a rule and evaluated on the training set.

    Attributes:
        check: The verdict.
        error_count: The number of points that the last weights misclassify.
        messages: The sentences that report both.
    """

    check: TraceCheck
    error_count: int
    messages: tuple[Message, ...]

    @property
    def weights(self) -> np.ndarray:
        """The last weights with the lab's order and sign, shape (n_discriminants, n_terms + 1)."""
        return self.check.weights[-1]

    @property
    def history(self) -> np.ndarray:
        """See `TraceCheck.weights`."""
        return self.check.weights

    @property
    def reference_history(self) -> np.ndarray | None:
        """See `TraceCheck.reference_weights`."""
        return self.check.reference_weights

    @property
    def calculations(self) -> tuple[Message, ...]:
        """See `TraceCheck.calculations`."""
        return self.check.calculations


_last_results: WeakKeyDictionary[TrainingSet, tuple[LinearSettings, UserWeights]] = (
    WeakKeyDictionary()
)
"""The last result for each training set, which all comparisons of the same points share."""


def parse_user_weights(comparison: RuleComparison) -> UserWeights | None:
    """Parse `LinearSettings.user_weights`, and check them against `LinearSettings.user_rule`.

    The steps, the margins and the start in the settings are tried besides the usual ones.

    Args:
        comparison: Provides the settings and the training set.

    Returns:
        The checked weights, or None if the text is blank.

    Raises:
        InputError: If the text has no table of the right width, or its scores are not finite.
    """
    settings = comparison.experiment.settings
    if not settings.user_weights.strip():
        return None
    cached = _last_results.get(comparison.training_set)
    if cached is None or cached[0] != settings:
        cached = _last_results[comparison.training_set] = (settings, _check_weights(comparison))
    return cached[1]


def _check_weights(comparison: RuleComparison) -> UserWeights:
    settings = comparison.experiment.settings
    training_set = comparison.training_set
    discriminant_count = training_set.discriminant_count
    weight_count = count_weights(training_set.X.shape[1], settings.degree)
    size = discriminant_count * weight_count
    table = parse_weight_text(settings.user_weights, discriminant_count, weight_count)
    rules = [RULE_CATALOGUE[settings.user_rule]] if settings.user_rule else settings.get_rules()
    steps = [getattr(settings, rule.step_field) for rule in rules if rule.step_field]
    is_relaxation = settings.user_rule == "relaxation"
    has_start = len(settings.start_weights) in (1, size)
    check = check_trace(
        training_set.X,
        training_set.labels,
        table,
        settings.user_rule,
        degree=settings.degree,
        step=[step for step in steps if step],
        margin=settings.relaxation_margin if is_relaxation else settings.margin,
        initial_weights=settings.start_weights if has_start else None,
        bias_first=settings.user_bias_first,
        C=settings.error_cost,
    )
    if table.size < size and not (check.matches or check.bugs):
        raise InputError("linear.error.user_weight_count", expected_count=size, count=table.size)

    basis = PolynomialBasis(settings.degree)
    weights = check.weights[-1]
    with np.errstate(all="ignore"):
        if not np.isfinite(compute_scores(weights, basis.transform(training_set.X))).all():
            raise InputError("linear.error.user_weights_not_finite")
    points = comparison.point_split.training
    error_count = training_set.count_errors(points, basis, weights)
    negated_error_count = training_set.count_errors(points, basis, -weights)
    messages = [
        Message("linear.diagnosis.user_weights", error_count=error_count, point_count=len(points))
    ]
    if check.step is None and not check.matches and 2 * negated_error_count < error_count:
        messages.append(
            Message("linear.diagnosis.user_weights_negated", error_count=negated_error_count)
        )
    if table.size < size and check.matches:  # Fisher's direction has no threshold to evaluate.
        messages.clear()
    return UserWeights(check, error_count, (*check.messages, *messages))


def get_valid_user_weights(comparison: RuleComparison) -> UserWeights | None:
    """Return the result of `parse_user_weights`, or None if the weights are invalid.

    Tables and figures omit invalid weights, because the page shows the error at the input field.
    """
    try:
        return parse_user_weights(comparison)
    except InputError:
        return None
