"""The conventions and the bugs under which a rule is replayed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from prlib.linear.catalogue import RULE_CATALOGUE
from prlib.linear.program_check import replay_kernel as kernel
from prlib.linear.program_check.printout import Layout

type Bug = Literal[
    "sum_not_reset",
    "class_not_negated",
    "bias_not_negated",
    "bias_missing",
    "bias_not_updated",
    "misclassified_only",
    "single_pass",
]
type SampleOrder = Literal["given", "positive_first", "negative_first"]

RELAXATION_MARGINS = (1.0, 0.5, 0.1, 2.0, 3.0, 5.0, 10.0)
"""The usual margins of relaxation, the most usual first."""
_STANDARD_LAYOUT = Layout()
_ROUND_STEPS = tuple(float(f"{digit}e-{power}") for power in range(12) for digit in (5, 2, 1))
_STEP_RANGE = (1e-3, 5)
"""The range of the usual steps of LMS and descent, relative to the stability limit."""
TIES_UPDATE = 0b11
TIES_SKIP = 0b00
_TIE_MASKS = (TIES_SKIP, 0b10, 0b01)
"""``a·y < 0``, and a comparison of the predicted class, which gives a tie to one of the classes."""


class RuleModel(NamedTuple):
    """The form of a rule's update. The fields are those of `kernel.ReplayOptions`."""

    kind: int
    is_batch: bool
    selects_all: bool


RULE_MODELS = {
    "perceptron": RuleModel(kernel.ADDITIVE, is_batch=False, selects_all=False),
    "batch": RuleModel(kernel.ADDITIVE, is_batch=True, selects_all=False),
    "pocket": RuleModel(kernel.ADDITIVE, is_batch=False, selects_all=False),
    "lms": RuleModel(kernel.RESIDUAL, is_batch=False, selects_all=True),
    "descent": RuleModel(kernel.RESIDUAL, is_batch=True, selects_all=True),
    "relaxation": RuleModel(kernel.RELAXATION, is_batch=False, selects_all=False),
    "ho_kashyap": RuleModel(kernel.HO_KASHYAP, is_batch=True, selects_all=True),
}
"""The rules that have updates, by name."""


@dataclass(frozen=True, eq=False)
class CheckProblem:
    """The data of a check, and what the caller knows of the program.

    Attributes:
        X: Samples, shape (n_samples, n_features).
        Z: Their polynomial terms, shape (n_samples, n_terms).
        labels: 0-based class labels, shape (n_samples,).
        degree: The degree of the terms.
        steps: Steps to try for final weights, besides the usual ones.
        margins: Margins to try, besides the usual ones.
        initial_weights: A start to try, shape (n_discriminants, n_terms + 1), or None.
        prefers_bias_first: The layout to assume if both fit equally well.
        C: The error cost of the SVM and of logistic regression.
    """

    X: np.ndarray
    Z: np.ndarray
    labels: np.ndarray
    degree: int
    steps: tuple[float, ...]
    margins: tuple[float, ...]
    initial_weights: np.ndarray | None
    prefers_bias_first: bool
    C: float

    @property
    def class_count(self) -> int:
        """The number of classes."""
        return int(self.labels.max()) + 1

    @property
    def weight_shape(self) -> tuple[int, int]:
        """(n_discriminants, n_terms + 1)."""
        return 1 if self.class_count == 2 else self.class_count, self.Z.shape[1] + 1

    def list_usual_starts(self, bug: Bug | None) -> list[np.ndarray]:
        """List the starts that a program with `bug` may have used without printing them."""
        starts = [np.full(self.weight_shape, value) for value in (0.0, 1.0, -1.0)]
        if self.initial_weights is not None:
            starts.insert(0, self.initial_weights.copy())
        if bug == "bias_missing":
            for start in starts:
                start[:, -1] = 0
        return starts

    def list_residual_steps(self, rule_name: str) -> list[float]:
        """List the round steps that a program for LMS or descent may use, the largest first."""
        limit = RULE_CATALOGUE[rule_name].compute_stability_limit(self.Z)
        lower, upper = limit * np.array(_STEP_RANGE)
        return [step for step in _ROUND_STEPS if lower <= step <= upper]

    def get_sample_order(self, order: SampleOrder) -> np.ndarray:
        """Return the indices of the samples in `order`."""
        signs = {"given": 0, "positive_first": -1, "negative_first": 1}
        return np.argsort(signs[order] * self.labels, kind="stable")


@dataclass(frozen=True)
class Hypothesis:
    """A program that may have printed the weights, apart from its start and its step.

    Attributes:
        rule_name: A key of `prlib.linear.catalogue.RULE_CATALOGUE`.
        bug: The program's bug, or None.
        layout: The order and the sign of its weights.
        margin: The value that it requires of ``a·y``.
        order: The order in which it visits the samples.
        tie_mask: See `kernel.ReplayOptions`.
        schedule: See `kernel.ReplayOptions`.
        restarts: See `kernel.ReplayOptions`.
        prints_epochs: Whether it prints one row per epoch.
    """

    rule_name: str
    bug: Bug | None = None
    layout: Layout = _STANDARD_LAYOUT
    margin: float = 0.0
    order: SampleOrder = "given"
    tie_mask: int = TIES_UPDATE
    schedule: int = kernel.CONSTANT
    restarts: bool = False
    prints_epochs: bool = False

    @property
    def model(self) -> RuleModel:
        """The form of the program's update."""
        model = RULE_MODELS[self.rule_name]
        return model._replace(selects_all=False) if self.bug == "misclassified_only" else model


def list_bugs(problem: CheckProblem, rule_name: str, has_bias: bool) -> list[Bug | None]:
    """List None and the bugs that change the updates of a rule. Stopping early changes none."""
    if not has_bias:
        return ["bias_missing"]
    model = RULE_MODELS[rule_name]
    bugs: list[Bug | None] = [None]
    if model.kind != kernel.HO_KASHYAP:
        bugs += ["sum_not_reset", "bias_not_updated"] if model.is_batch else ["bias_not_updated"]
    if model.kind == kernel.RESIDUAL:
        bugs.append("misclassified_only")
    if problem.class_count == 2:
        bugs += ["class_not_negated", "bias_not_negated"]
    return bugs


def vary_conventions(problem: CheckProblem, base: Hypothesis) -> Iterator[Hypothesis]:
    """Yield `base` with each convention that changes its updates, the most usual first."""
    model = base.model
    if model.kind == kernel.RELAXATION:
        base = replace(base, tie_mask=TIES_SKIP)  # The update at a tie is zero.
    variants = [base]
    if not model.is_batch:
        given_order = problem.get_sample_order("given")
        for order in ("positive_first", "negative_first"):
            if (problem.get_sample_order(order) != given_order).any():
                variants.append(replace(base, order=order))
    for variant in variants:
        yield variant
        if model.kind == kernel.RESIDUAL:
            yield replace(variant, schedule=kernel.PER_UPDATE)
            if not model.is_batch:
                yield replace(variant, schedule=kernel.PER_EPOCH)
    if not model.selects_all and not model.is_batch:
        yield replace(base, restarts=True)
    if not model.selects_all and model.kind != kernel.RELAXATION:
        yield from (replace(base, tie_mask=tie_mask) for tie_mask in _TIE_MASKS)
