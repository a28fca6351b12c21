"""The comparison of final weights with the optimum that a rule computes or approaches."""

from typing import NamedTuple

import numpy as np

from prlib.linear.catalogue import RULE_CATALOGUE
from prlib.linear.criteria import compute_scores
from prlib.linear.problem import TrainingConfig
from prlib.linear.program_check.hypotheses import Bug, CheckProblem
from prlib.linear.program_check.printout import Layout, Printout
from prlib.linear.program_check.replay import solve_least_squares
from prlib.linear.training import train_rule

_EXACT_RTOL = 1e-6
_SOLVER_RMS_TOLERANCE = 0.01
"""The RMS difference of the scores, whose targets are ±1, that an iterative solver may leave."""


class OptimumMatch(NamedTuple):
    """Agreement with an optimum, in `layout`, of a program with `bug` or without one."""

    layout: Layout
    bug: Bug | None = None


def solve_rule(problem: CheckProblem, rule_name: str) -> np.ndarray:
    """Return the weights of a closed-form rule, shape (n_discriminants, n_terms + 1)."""
    config = TrainingConfig(degree=problem.degree, C=problem.C)
    rule = RULE_CATALOGUE[rule_name]
    result = train_rule(rule, config, problem.X, problem.labels, problem.class_count)
    return result.basis.to_input_weights(result.weights)


@np.errstate(all="ignore")
def match_optimum(problem: CheckProblem, printout: Printout, rule_name: str) -> OptimumMatch | None:
    """Compare the last row of `printout` with the optimum of a rule.

    Args:
        problem: The samples.
        printout: The program's weights.
        rule_name: A closed-form rule, or one that converges to the least-squares optimum. For
            Fisher's discriminant only the direction counts, because thresholds vary.
    """
    is_least_squares = RULE_CATALOGUE[rule_name].converges_to_least_squares
    optima: dict[Bug | None, np.ndarray] = {}
    if printout.has_bias or rule_name == "fisher":
        optima[None] = solve_rule(problem, "pinv" if is_least_squares else rule_name)
    if is_least_squares and problem.class_count == 2:
        bugs: tuple[Bug, ...] = ("class_not_negated", "bias_not_negated")
        for bug in bugs if printout.has_bias else ("bias_missing",):
            optima[bug] = solve_least_squares(problem, bug)

    for optimum_bug, optimum in optima.items():
        for layout in printout.list_layouts(problem.prefers_bias_first):
            weights = layout.to_standard(printout.rows[-1])
            tolerance = layout.reorder(printout.rounding[-1]) + _EXACT_RTOL * np.abs(weights).max()
            if rule_name == "fisher":
                is_match = _is_parallel(weights[:, :-1], optimum[:, :-1], tolerance[:, :-1])
            else:
                is_match = bool((np.abs(weights - optimum) <= tolerance).all())
            if rule_name not in ("pinv", "fisher"):
                differences = compute_scores(weights - optimum, problem.Z)
                is_match |= np.sqrt(np.mean(differences**2)) <= _SOLVER_RMS_TOLERANCE
            if is_match:
                return OptimumMatch(layout, optimum_bug)
    return None


def _is_parallel(weights: np.ndarray, direction: np.ndarray, tolerance: np.ndarray) -> bool:
    bounds = np.stack([(weights - tolerance) / direction, (weights + tolerance) / direction])
    return bool(0 < bounds.min(axis=0).max() <= bounds.max(axis=0).min() < np.inf)
