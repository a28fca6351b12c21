"""The search for a program that ends at given weights."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from prlib.linear.criteria import compute_weight_margins, count_errors
from prlib.linear.program_check import replay_kernel as kernel
from prlib.linear.program_check.hypotheses import (
    RELAXATION_MARGINS,
    TIES_UPDATE,
    Bug,
    CheckProblem,
    Hypothesis,
    list_bugs,
    vary_conventions,
)
from prlib.linear.program_check.printout import Layout, Printout
from prlib.linear.program_check.replay import (
    Replay,
    create_start_observation,
    find_roundest_number,
    run_replay,
    solve_least_squares,
)

MAX_UPDATES = 10_000
_MAX_LMS_UPDATES = 20_000
_VISITS_PER_UPDATE = 10
"""The cost of making and comparing an update, in visits to a sample."""
_MAX_OPERATIONS_PER_BUG = 60_000_000
"""The budget of samples × weights visited, after which the less usual conventions are skipped."""
_PERCEPTRON_STEPS = (1.0, 0.1, 0.5, 0.01, 0.2, 0.05, 0.3, 2.0, 0.001)
_RELAXATION_STEPS = (1.5, 1.0, 0.5, 1.2, 1.8, 1.9, 0.1)
_HO_KASHYAP_STEPS = (0.5, 0.9, 0.1, 1.0, 0.8, 0.25, 0.2, 0.3, 0.05, 0.01)
_MAX_CHANCE = 1e-6
"""The largest fraction of weight space that the rounding of final weights may leave open."""
_EXACT_DISTANCE = 1e-3
_EXACT_SCALE_RTOL = 1e-7
_ROUND_UPDATE_COUNT = 10
_MAX_RELATIVE_TOLERANCE = 1e-3
"""Coarser weights could equal those of an arbitrary update by chance."""


class FinalMatch(NamedTuple):
    """A replay that passes through the final weights.

    Attributes:
        replay: The replay, which ends at those weights.
        has_converged: Whether the rule makes no further update.
        bug: The bug of the replay, which may be that it stops after one pass.
        distance: The largest difference from the weights, in units of their tolerance.
    """

    replay: Replay
    has_converged: bool
    bug: Bug | None
    distance: float


def explain_final_weights(
    problem: CheckProblem, printout: Printout, rule_name: str
) -> list[FinalMatch]:
    """Replay a rule with the usual starts, steps and bugs, and stop where a program might.

    Args:
        problem: The samples. Ho-Kashyap requires two classes.
        printout: A single row.
        rule_name: A key of `RULE_MODELS`.

    Returns:
        The best match of the correct rule and of each bug, the most likely first.
    """
    matches: list[FinalMatch] = []
    for bug in list_bugs(problem, rule_name, printout.has_bias):
        matches += _find_matches(problem, printout, Hypothesis(rule_name, bug))
        if bug is None and matches and matches[-1].has_converged:
            return matches[-1:]
    best_by_bug: dict[Bug | None, FinalMatch] = {}
    for match in sorted(matches, key=_rank_match):
        best_by_bug.setdefault(match.bug, match)
    return list(best_by_bug.values())


def _rank_match(match: FinalMatch) -> tuple[bool, ...]:
    """Prefer exact agreement, zeros as the start, a run that converges, and then a correct one."""
    is_rounded = match.distance > _EXACT_DISTANCE
    return is_rounded, match.replay.weights[0].any(), not match.has_converged, bool(match.bug)


def _get_tolerance(printout: Printout) -> np.ndarray:
    """Return the tolerance of the last row, without rounding so coarse that chance would match."""
    weights, rounding = printout.rows[-1], printout.rounding[-1]
    chance = np.minimum(2 * rounding / np.abs(weights).max(), 1)[rounding > 0].prod()
    return printout.noise[-1] + rounding * (chance <= _MAX_CHANCE)


def _find_matches(
    problem: CheckProblem, printout: Printout, base: Hypothesis
) -> Iterator[FinalMatch]:
    """Yield the matches of `base`, up to one that has converged or that starts from zeros."""
    tolerance = _get_tolerance(printout)
    targets = [
        (layout, layout.to_standard(printout.rows[0]), layout.reorder(tolerance))
        for layout in printout.list_layouts(problem.prefers_bias_first)
    ]
    model = base.model
    is_lms = model.kind == kernel.RESIDUAL and not model.is_batch
    max_updates = _MAX_LMS_UPDATES if is_lms else MAX_UPDATES
    operation_count = 0
    for hypothesis, start, step in _list_programs(problem, base):
        first_update = int(model.kind == kernel.HO_KASHYAP)
        observation = create_start_observation(start, first_update)
        # One more update shows whether the run continues after the last that may be final.
        replay = run_replay(problem, hypothesis, observation, step, max_updates + 1)
        for layout, target, target_tolerance in targets:
            match = _match_replay(problem, replay, layout, target, target_tolerance, max_updates)
            if match:
                yield match
                if match.has_converged or not start.any():
                    return
        visit_count = int(replay.update_log[-1, 0]) * len(problem.Z)
        operation_count += (visit_count + _VISITS_PER_UPDATE * len(replay.weights)) * start.size
        if operation_count > _MAX_OPERATIONS_PER_BUG:
            break


def _list_programs(
    problem: CheckProblem, base: Hypothesis
) -> Iterator[tuple[Hypothesis, np.ndarray, float]]:
    """Yield a hypothesis, a start and a step for each program to try, the most usual first."""
    kind = base.model.kind
    starts = problem.list_usual_starts(base.bug)
    margins: tuple[float, ...] = (0.0,)
    steps: tuple[float, ...]
    if kind == kernel.ADDITIVE:
        steps, margins = _PERCEPTRON_STEPS, (0.0, *problem.margins)
    elif kind == kernel.RELAXATION:
        steps, margins = (
            _RELAXATION_STEPS,
            (*filter(None, problem.margins), *RELAXATION_MARGINS[:3]),
        )
    elif kind == kernel.HO_KASHYAP:
        steps, starts = _HO_KASHYAP_STEPS, [solve_least_squares(problem, base.bug)]
    else:
        steps = tuple(problem.list_residual_steps(base.rule_name))
    steps = tuple(dict.fromkeys((*problem.steps, *steps)))

    for variant in vary_conventions(problem, base):
        for start, margin in product(starts, dict.fromkeys(margins)):
            hypothesis = replace(variant, margin=margin)
            if _is_scale_free(hypothesis, start):
                yield hypothesis, start, 1.0
                if hypothesis.tie_mask != TIES_UPDATE or problem.class_count > 2:
                    continue
                # With other steps, rounding can break a tie either way.
                hypothesis = replace(hypothesis, tie_mask=kernel.UNSNAPPED_TIES)
                if base.bug or variant != base:
                    continue
            yield from ((hypothesis, start, step) for step in steps)


def _is_scale_free(hypothesis: Hypothesis, start: np.ndarray) -> bool:
    return hypothesis.model.kind == kernel.ADDITIVE and not hypothesis.margin and not start.any()


@np.errstate(all="ignore")
def _match_replay(
    problem: CheckProblem,
    replay: Replay,
    layout: Layout,
    target: np.ndarray,
    tolerance: np.ndarray,
    max_updates: int,
) -> FinalMatch | None:
    """Find a plausible stop of `replay` at which its weights are `target`."""
    hypothesis = replay.hypothesis
    weights = replay.weights[: max_updates + 1]
    flat_weights = weights.reshape(len(weights), -1)
    flat_target, flat_tolerance = target.ravel(), tolerance.ravel()
    largest = np.abs(flat_target).argmax()
    rows = np.arange(1 - replay.observation.first_update, len(weights))
    is_scale_free = _is_scale_free(hypothesis, weights[0])
    is_scale_free &= hypothesis.tie_mask != kernel.UNSNAPPED_TIES
    if not is_scale_free:
        differences = np.abs(flat_weights[rows[:1].sum() :, largest] - flat_target[largest])
        rows = rows[differences[: len(rows)] <= flat_tolerance[largest]]
    if not len(rows):
        return None

    has_converged = len(replay.weights) <= max_updates + 1 and np.abs(weights[-1]).max() < 1e100
    epochs = np.append(replay.update_log[:, 0], -1 if has_converged else replay.update_log[-1, 0])
    is_epoch_end = epochs[rows] != epochs[rows + 1]
    if hypothesis.restarts:
        is_epoch_end = epochs[rows + 1] < 0
    is_precise = flat_tolerance.max() <= _MAX_RELATIVE_TOLERANCE * np.abs(flat_target).max()
    stops_anywhere = hypothesis.rule_name == "pocket" or (
        is_precise and hypothesis.model.kind != kernel.ADDITIVE
    )
    rows = rows[stops_anywhere | is_epoch_end | (rows % _ROUND_UPDATE_COUNT == 0)]

    scales = _find_scales(flat_weights[rows], flat_target, flat_tolerance, is_scale_free)
    # The end of the run explains the weights best, and otherwise the earliest update does.
    for index in sorted(scales, key=lambda index: epochs[rows[index] + 1] >= 0):
        row, (scale, is_distinctive) = int(rows[index]), scales[index]
        is_last = has_converged and row == len(weights) - 1
        ends_first_epoch = epochs[row] == 1 < epochs[row + 1]
        if not (is_distinctive or (is_precise and (is_last or ends_first_epoch))):
            continue
        if hypothesis.rule_name == "ho_kashyap":  # It may stop as soon as it has no errors.
            is_last = (compute_weight_margins(weights[row], problem.Z, problem.labels) > 0).all()
            ends_first_epoch &= not is_last
        if hypothesis.rule_name == "pocket" and not ends_first_epoch:
            margins = compute_weight_margins(weights[1 : row + 1], problem.Z, problem.labels)
            error_counts = count_errors(margins)
            if not hypothesis.bug and error_counts[-1] > error_counts.min():
                continue
        ended = replace(
            replay,
            hypothesis=replace(hypothesis, layout=layout),
            step=replay.step * scale,
            weights=weights[: row + 1] * scale,
            update_log=replay.update_log[: row + 1],
        )
        distance = float((np.abs(ended.weights[-1] - target) / tolerance).max())
        bug = hypothesis.bug or ("single_pass" if ends_first_epoch else None)
        return FinalMatch(ended, bool(is_last), bug, distance)
    return None


def _find_scales(
    weights: np.ndarray, target: np.ndarray, tolerance: np.ndarray, is_scale_free: bool
) -> dict[int, tuple[float, bool]]:
    """Find the rows of `weights` that equal `target`, after scaling if `is_scale_free`.

    Returns:
        By row index, the scale and whether it is distinctive. Among thousands of rows, an arbitrary
        scale fits rounded weights by chance, but a round or an exact one does not.
    """
    if not is_scale_free:
        is_equal = (np.abs(weights - target) <= tolerance).all(axis=1)
        return dict.fromkeys(np.flatnonzero(is_equal).tolist(), (1.0, True))
    # A weight of 0 gives the bounds ±inf if the target is near 0, and otherwise an empty interval.
    bounds = np.stack([(target - tolerance) / weights, (target + tolerance) / weights])
    lower, upper = bounds.min(axis=0).max(axis=1), bounds.max(axis=0).min(axis=1)
    scales = {}
    for index in np.flatnonzero((lower > 0) & (lower <= upper) & np.isfinite(upper)).tolist():
        scale = find_roundest_number(lower[index], upper[index])
        is_exact = upper[index] - lower[index] < _EXACT_SCALE_RTOL * scale
        scales[index] = (scale, is_exact or scale == float(f"{scale:.0e}"))
    return scales
