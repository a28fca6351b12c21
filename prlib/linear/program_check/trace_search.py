"""The search for a program that prints a given trace."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from prlib.linear.criteria import compute_weight_margins
from prlib.linear.features import augment_features
from prlib.linear.program_check import replay_kernel as kernel
from prlib.linear.program_check.hypotheses import (
    RELAXATION_MARGINS,
    Bug,
    CheckProblem,
    Hypothesis,
    list_bugs,
    vary_conventions,
)
from prlib.linear.program_check.printout import Layout, Printout
from prlib.linear.program_check.replay import (
    Observation,
    Replay,
    estimate_epoch_step,
    fit_step,
    prepare_samples,
    recover_start_of_kept_sum,
    solve_least_squares,
)

_MAX_FIRST_SAMPLE_RETRIES = 5
_MAX_MARGIN_FIT_UPDATES = 30
_MARGIN_DIGIT_COUNTS = (1, 2, 3, 15)
_RECOVERED_START_ERROR_FACTOR = 6
_LEAST_SQUARES_RTOL = 1e-7


class TraceExplanation(NamedTuple):
    """The result of a search.

    Attributes:
        replay: The replay that gives the trace, or else the correct one that gives most of it.
        bugs: Each bug that gives the whole trace.
        is_rounded: Whether the replay gives the trace only to within the printout's rounding.
        hidden_bugs: For a correct trace, the bugs that would give the same rows.
    """

    replay: Replay
    bugs: tuple[Bug, ...] = ()
    is_rounded: bool = False
    hidden_bugs: tuple[Bug, ...] = ()


def explain_trace(problem: CheckProblem, printout: Printout, rule_name: str) -> TraceExplanation:
    """Find the simplest program that gives `printout`, trying exact agreement before rounding.

    Args:
        problem: The samples. Ho-Kashyap requires two classes.
        printout: At least two rows.
        rule_name: A key of `RULE_MODELS`.
    """
    closest = None
    for is_rounded in (False, True):
        correct = _find_best_replay(problem, printout, Hypothesis(rule_name), is_rounded)
        is_correct = correct.matches and printout.has_bias
        if is_correct and not is_unfinished(problem, correct):
            return TraceExplanation(correct, (), is_rounded)
        replays = {
            bug: _find_best_replay(problem, printout, Hypothesis(rule_name, bug), is_rounded)
            for bug in filter(None, list_bugs(problem, rule_name, printout.has_bias))
        }
        matching = [bug for bug, replay in replays.items() if replay.matches]
        # A correct run that was cut short is the better explanation, unless the bug ends there.
        bugs = [bug for bug in matching if not (is_correct and replays[bug].continues)]
        if is_correct and _stops_after_first_epoch(correct):
            return TraceExplanation(correct, ("single_pass", *bugs), is_rounded)
        if bugs:
            return TraceExplanation(replays[bugs[0]], tuple(bugs), is_rounded)
        if is_correct:
            return TraceExplanation(correct, (), is_rounded, tuple(matching))
        if closest is None or correct.explained_row_count > closest.replay.explained_row_count:
            closest = TraceExplanation(correct, (), is_rounded)
    assert closest is not None
    return closest


def is_unfinished(problem: CheckProblem, replay: Replay) -> bool:
    """Return whether a correct program that prints the rows of `replay` must update them again."""
    if not replay.continues:
        return False
    rows, tolerances, start_error, *_ = replay.observation
    weights = replay.weights[len(rows) - 1]
    margins = compute_weight_margins(weights, problem.Z, problem.labels)
    if replay.hypothesis.model.kind == kernel.HO_KASHYAP:
        return bool((margins <= 0).any())
    errors = np.abs(augment_features(problem.Z)) @ (tolerances[-1] * start_error.any()).sum(axis=0)
    return (
        replay.hypothesis.model.selects_all or (margins + errors < replay.hypothesis.margin).any()
    )


def _stops_after_first_epoch(replay: Replay) -> bool:
    last_epoch, next_epoch = replay.update_log[-2:, 0]
    return bool(last_epoch == 1 < next_epoch)


def _find_best_replay(
    problem: CheckProblem, printout: Printout, base: Hypothesis, is_rounded: bool
) -> Replay:
    """Return the first replay of `base` that gives all rows, or else the one that gives most."""
    tolerances = printout.noise + printout.rounding * is_rounded
    layouts = printout.list_layouts(problem.prefers_bias_first)
    observations = [
        (layout, observation)
        for layout in layouts
        for observation in _list_observations(problem, base, layout, printout.rows, tolerances)
    ]
    # An assumed start explains one row more than a printed one, so it is the stronger hypothesis.
    observations.sort(key=lambda item: (item[1].first_update, -item[1].assumed_row_count))
    best = None
    for layout, observation in observations:
        for hypothesis in _list_hypotheses(problem, replace(base, layout=layout), observation):
            replay = _fit_first_sample(problem, hypothesis, observation, is_rounded)
            if replay.matches:
                return replay
            is_better = best is None or replay.explained_row_count > best.explained_row_count
            if is_better and not hypothesis.prints_epochs:
                best = replay
    assert best is not None
    return best


def _list_hypotheses(
    problem: CheckProblem, base: Hypothesis, observation: Observation
) -> Iterator[Hypothesis]:
    model = base.model
    margins: tuple[float, ...] = (0.0,)
    if model.kind == kernel.ADDITIVE:
        margins = (0.0, *problem.margins)
    elif model.kind == kernel.RELAXATION:
        estimates = _estimate_relaxation_margins(problem, base.bug, observation.rows)
        margins = (*filter(None, problem.margins), *RELAXATION_MARGINS, *estimates)
    for margin in dict.fromkeys(margins):
        for hypothesis in vary_conventions(problem, replace(base, margin=margin)):
            yield hypothesis
            if model.selects_all and not (model.is_batch or base.bug or observation.rows[0].any()):
                yield replace(hypothesis, prints_epochs=True)


def _list_observations(
    problem: CheckProblem,
    base: Hypothesis,
    layout: Layout,
    printed_rows: np.ndarray,
    printed_tolerances: np.ndarray,
) -> Iterator[Observation]:
    """Yield the trace with a usual start before it, as starting with its start, and without one."""
    rows, tolerances = layout.to_standard(printed_rows), layout.reorder(printed_tolerances)
    zeros = np.zeros_like(rows[0])
    starts_at_zero = not rows[0].any()
    if base.model.kind == kernel.HO_KASHYAP:
        # The first update is Y⁺b, whatever precedes it.
        solution = solve_least_squares(problem, base.bug)
        tolerances = tolerances + _LEAST_SQUARES_RTOL * np.abs(solution).max()
        for index in (0, 1):
            if (np.abs(rows[index] - solution) <= tolerances[index]).all():
                solved_rows = np.concatenate([solution[None], rows[index + 1 :]])
                yield Observation(solved_rows, tolerances[index:], zeros, 1, -index)
                return
        unreachable_rows = np.stack([zeros, np.full_like(zeros, np.inf)])
        yield Observation(unreachable_rows, tolerances[:2], zeros, 0, 1)
        return
    # The first updates of LMS can be too small to show in the printout.
    can_lack_start = not starts_at_zero or base.model.selects_all
    padded_tolerances = np.concatenate([zeros[None], tolerances])
    for start in problem.list_usual_starts(base.bug) if can_lack_start else ():
        yield Observation(np.concatenate([start[None], rows]), padded_tolerances, zeros, 0, 1)
    yield Observation(rows, tolerances, zeros)
    if not starts_at_zero:
        yield Observation(rows, tolerances, zeros, first_update=1)
    if base.bug == "sum_not_reset" and not starts_at_zero and len(rows) > 3:
        # The kept sum still holds the first update, so the start cannot be left unknown.
        start = recover_start_of_kept_sum(problem, base.rule_name, rows)
        error = _RECOVERED_START_ERROR_FACTOR * tolerances[:3].max(axis=0)
        padded_tolerances = np.concatenate([error[None], tolerances])
        yield Observation(np.concatenate([start[None], rows]), padded_tolerances, error, 0, 1)


def _fit_first_sample(
    problem: CheckProblem, hypothesis: Hypothesis, observation: Observation, is_rounded: bool
) -> Replay:
    """Fit a replay. After an unknown start, try each sample that gives the first printed update."""
    best = replay = _fit_start_and_step(problem, hypothesis, observation, is_rounded)
    model = hypothesis.model
    if not observation.first_update or model.is_batch or model.selects_all or hypothesis.restarts:
        return best
    for _ in range(_MAX_FIRST_SAMPLE_RETRIES):
        if replay.matches or len(replay.weights) < 2:
            break
        observation = observation._replace(min_first_sample=int(replay.update_log[1, 1]) + 1)
        replay = _fit_start_and_step(problem, hypothesis, observation, is_rounded)
        best = max(best, replay, key=lambda replay: len(replay.weights))
    return best


def _fit_start_and_step(
    problem: CheckProblem, hypothesis: Hypothesis, observation: Observation, is_rounded: bool
) -> Replay:
    """Fit the step with an exact start, and then with a start that the printout has rounded."""
    kind = hypothesis.model.kind
    step = 1.0
    if kind == kernel.RESIDUAL:
        step = 0.1 / (np.vdot(problem.Z, problem.Z) + len(problem.Z))
    if hypothesis.prints_epochs:
        step = estimate_epoch_step(problem, hypothesis, observation.rows) or step
    replay = fit_step(problem, hypothesis, observation, step)
    start, start_error = observation.rows[0], observation.tolerances[0]
    is_usual_start = np.ptp(np.abs(start)) == 0
    if replay.matches or not is_rounded or is_usual_start or kind == kernel.HO_KASHYAP:
        return replay
    if observation.assumed_row_count or _has_exact_increments(problem, replay):
        return replay
    rounded = fit_step(problem, hypothesis, observation._replace(start_error=start_error), step)
    return rounded if len(rounded.weights) > len(replay.weights) else replay


def _has_exact_increments(problem: CheckProblem, replay: Replay) -> bool:
    """Return whether the printout shows each ``η y`` in full, so that rounding errors cancel."""
    if replay.hypothesis.model.kind != kernel.ADDITIVE or len(replay.weights) < 3:
        return False
    tolerances = replay.observation.tolerances
    if tolerances.max() > 2 * tolerances.min():  # The printout has a fixed number of digits.
        return False
    increments = replay.step * augment_features(problem.Z) / float(f"{2 * tolerances.max():.0e}")
    return np.allclose(increments, increments.round(), rtol=0, atol=1e-6)


@np.errstate(all="ignore")
def _estimate_relaxation_margins(
    problem: CheckProblem, bug: Bug | None, rows: np.ndarray
) -> list[float]:
    """Estimate b from the first updates, each of which changes its sample's a·y by η (b − a·y)."""
    if problem.class_count > 2:
        return []
    Z, labels, directions = prepare_samples(problem, kernel.RELAXATION, bug, "given")
    signs = (2 * labels - 1)[:, None]
    weights = rows[: _MAX_MARGIN_FIT_UPDATES + 1, 0]
    changes = np.diff(weights, axis=0)
    lengths = np.linalg.norm(directions, axis=1)
    projections = np.nan_to_num(changes @ (signs * directions).T / lengths)
    indices = projections.argmax(axis=1)
    margins = (weights[:-1] * (signs * augment_features(Z))[indices]).sum(axis=1)
    design = np.column_stack([np.ones(len(margins)), -margins]) * lengths[indices, None]
    if not np.isfinite(design).all():
        return []
    scaled_margin, step = np.linalg.lstsq(design, projections.max(axis=1))[0]
    margin = scaled_margin / step
    if not 0 < margin < np.inf:
        return []
    return [float(f"{margin:.{digit_count}g}") for digit_count in _MARGIN_DIGIT_COUNTS]
