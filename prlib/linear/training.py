"""The entry point of training: validate, build the features, and run a rule."""

from dataclasses import replace

import numpy as np

from prlib.errors import InputError
from prlib.linear.criteria import compute_scores
from prlib.linear.features import PolynomialBasis, whiten_features
from prlib.linear.problem import TrainingConfig, TrainingProblem, TrainingResult
from prlib.linear.rules.base import LearningRule
from prlib.validation import validate_integer, validate_number

_MAX_UNCHECKED_WEIGHT = 1e100
"""Final weights above this magnitude are tested for scores that overflow."""


@np.errstate(all="ignore")  # The kernels report overflow through the stop reason.
def train_rule(
    rule: LearningRule,
    config: TrainingConfig,
    X: np.ndarray,
    labels: np.ndarray,
    class_count: int,
    *,
    record_trace: bool = False,
    interpreted: bool = False,
) -> TrainingResult:
    """Train a discriminant with one learning rule.

    Args:
        rule: An entry of `prlib.linear.catalogue.RULE_CATALOGUE`.
        config: The hyperparameters.
        X: Finite, C-contiguous float64 samples, shape (n_samples, n_features).
        labels: 0-based class labels, shape (n_samples,).
        class_count: The number of classes, at least 2.
        record_trace: Whether to record every update in the result.
        interpreted: Whether to run the kernel as Python. That is slower, but needs no compilation.

    Returns:
        The result. If the final weights or scores overflow, it has diverged, with zero weights.

    Raises:
        InputError: If a hyperparameter is out of range, or the features overflow or exceed a size
            limit.
    """
    _validate_config(rule, config)
    basis: PolynomialBasis
    if rule.uses_whitening(config):
        basis, Z = whiten_features(X, config.degree)
    else:
        basis = PolynomialBasis(config.degree)
        Z = basis.transform(X)
        if config.degree > 1 and not np.isfinite(Z).all():
            raise InputError("linear.error.feature_overflow", degree=config.degree)

    problem = TrainingProblem(config, X, labels, class_count, basis, Z, record_trace, interpreted)
    result = rule.train(problem)
    if np.vdot(result.weights, result.weights) < _MAX_UNCHECKED_WEIGHT**2:
        return result
    scores = compute_scores(result.weights, Z)
    if np.isfinite(scores).all() and np.isfinite(basis.to_input_weights(result.weights)).all():
        return result
    return replace(result, weights=np.zeros_like(result.weights), stop_reason="diverged")


def _validate_config(rule: LearningRule, config: TrainingConfig) -> None:
    if config.step is not None:
        validate_number("step", config.step, maximum=rule.max_step)
    validate_number("margin", config.margin, include_minimum=not rule.requires_margin)
    validate_number("C", config.C)
    validate_integer("degree", config.degree)
    if config.max_updates is not None:
        validate_integer("max_updates", config.max_updates)
    if config.max_epochs is not None:
        validate_integer("max_epochs", config.max_epochs)
