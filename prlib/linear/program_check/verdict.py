"""The check of a program's weights against a learning rule."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from prlib.errors import InputError
from prlib.linear.catalogue import RULE_CATALOGUE, RULE_NAMES
from prlib.linear.features import expand_features
from prlib.linear.program_check import replay_kernel as kernel
from prlib.linear.program_check.calculation import format_numbers
from prlib.linear.program_check.closed_form import match_optimum, solve_rule
from prlib.linear.program_check.final_search import MAX_UPDATES, FinalMatch, explain_final_weights
from prlib.linear.program_check.hypotheses import RULE_MODELS, CheckProblem
from prlib.linear.program_check.printout import Layout, Printout
from prlib.linear.program_check.replay import Replay, replay_correct_rule
from prlib.linear.program_check.result import (
    TraceCheck,
    create_message,
    describe_bugs,
    describe_calculations,
    describe_conventions,
    describe_hidden_bugs,
)
from prlib.linear.program_check.trace_search import TraceExplanation, explain_trace, is_unfinished
from prlib.locales import Message
from prlib.validation import validate_choice, validate_integer, validate_number

_TRACE_DETECTION_ORDER = ("perceptron", "batch", "lms", "descent", "relaxation", "ho_kashyap")
_FINAL_DETECTION_ORDER = ("pinv", "perceptron", "batch", "lms")
_MAX_FEATURE_MAGNITUDE = 1e100


def check_trace(
    X: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike,
    rule: str | None = None,
    *,
    degree: int = 1,
    step: float | Sequence[float] = (),
    margin: float | Sequence[float] = (),
    initial_weights: ArrayLike | None = None,
    bias_first: bool = False,
    C: float = 1.0,
) -> TraceCheck:
    """Check whether a program's weights follow a learning rule, and find its bug if they do not.

    The position of the bias, the sign, the start, the step, the treatment of ties and the rounding
    of the printout are inferred from the weights. They are conventions, not errors.

    Args:
        X: The program's samples in its order, shape (n_samples, n_features).
        y: Class labels, shape (n_samples,).
        weights: One row per update, with or without the starting row, or the final weights alone.
        rule: A name from `prlib.linear.catalogue.RULE_NAMES`, or None to detect the rule.
        degree: The degree of the program's polynomial features.
        step: Steps to try besides the usual ones. Only final weights need them.
        margin: Margins to try, besides 0 for the perceptrons and the usual ones for relaxation.
        initial_weights: A start to try besides zeros and ones, as the estimators take it. Only
            weights without their starting row need it.
        bias_first: Whether to assume that the bias is first if both positions fit equally well.
        C: The error cost of the SVM and of logistic regression.

    Returns:
        The verdict.

    Raises:
        InputError: If a parameter is invalid, or `weights` does not fit `X` and `y`.
    """
    if rule is not None:
        validate_choice("rule", rule, RULE_NAMES)
    validate_integer("degree", degree)
    steps, margins = tuple(np.ravel(step).tolist()), tuple(np.ravel(margin).tolist())
    for value in steps:
        validate_number("step", value)
    for value in margins:
        validate_number("margin", value, include_minimum=True)
    samples, Z, labels = _validate_samples(X, y, degree)
    problem = CheckProblem(samples, Z, labels, degree, steps, margins, None, bias_first, C)
    if initial_weights is not None:
        start = np.ravel(initial_weights).astype(float)
        count = int(np.prod(problem.weight_shape))
        if len(start) not in (1, count):
            raise InputError(
                "linear.error.initial_weight_count", expected_count=count, count=len(start)
            )
        problem = replace(problem, initial_weights=np.resize(start, problem.weight_shape))
    printout = Printout.from_weights(weights, *problem.weight_shape)
    if rule == "ho_kashyap" and problem.class_count > 2:
        raise InputError("linear.error.check_needs_two_classes", count=problem.class_count)
    with np.errstate(all="ignore"):
        return _check_rule(problem, printout, rule) if rule else _detect_rule(problem, printout)


def _validate_samples(X: ArrayLike, y: ArrayLike, degree: int) -> tuple[np.ndarray, ...]:
    """Return the samples, their polynomial terms and their 0-based labels."""
    try:
        samples = np.array(X, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError("linear.error.invalid_samples") from error
    classes, labels = np.unique(np.ravel(y), return_inverse=True)
    if samples.ndim != 2 or not samples.size or len(labels) != len(samples):
        raise InputError("linear.error.sample_shape", shape=samples.shape, label_count=len(labels))
    if not np.isfinite(samples).all():
        raise InputError("linear.error.invalid_samples")
    if len(classes) < 2:
        raise InputError("linear.error.single_class", label=classes.tolist()[0])
    with np.errstate(all="ignore"):
        Z = expand_features(samples, degree)
    if not np.abs(Z).max() < _MAX_FEATURE_MAGNITUDE:
        raise InputError("linear.error.feature_overflow", degree=degree)
    return samples, Z, labels


def _detect_rule(problem: CheckProblem, printout: Printout) -> TraceCheck:
    """Return the first match, or else the first named bug, or else the longest agreement."""
    is_trace = len(printout.rows) > 1
    checks = []
    for rule_name in _TRACE_DETECTION_ORDER if is_trace else _FINAL_DETECTION_ORDER:
        if rule_name != "ho_kashyap" or problem.class_count == 2:
            checks.append(_check_rule(problem, printout, rule_name))
            if checks[-1].matches:
                return checks[-1]
    best = max(checks, key=lambda check: (bool(check.bugs), check.first_mismatch_update or 0))
    if is_trace or best.bugs:
        return best
    return replace(best, messages=(create_message("no_rule"),), calculations=())


def _check_rule(problem: CheckProblem, printout: Printout, rule_name: str) -> TraceCheck:
    if rule_name not in RULE_MODELS:
        return _check_optimum(problem, printout, rule_name)
    if not printout.rows.any():
        messages = (create_message("never_updates"),)
        return TraceCheck(
            matches=False,
            rule_name=rule_name,
            messages=messages,
            weights=printout.rows,
            first_mismatch_update=1,
        )
    if len(printout.rows) == 1:
        matches = explain_final_weights(problem, printout, rule_name)
        if matches:
            return _describe_final_match(problem, printout, matches)
        return _check_optimum(problem, printout, rule_name)

    check = _describe_trace(problem, printout, explain_trace(problem, printout, rule_name))
    is_changed = np.append(True, np.diff(printout.rows, axis=0).any(axis=(1, 2)))
    if check.matches or check.bugs or is_changed.all() or is_changed.sum() < 2:
        return check
    # The program may print its weights after every sample, whether or not it updates them.
    distinct = replace(
        printout,
        rows=printout.rows[is_changed],
        noise=printout.noise[is_changed],
        rounding=printout.rounding[is_changed],
    )
    other = _describe_trace(problem, distinct, explain_trace(problem, distinct, rule_name))
    is_longer = (other.first_mismatch_update or 0) > (check.first_mismatch_update or 0)
    return other if other.matches or other.bugs or is_longer else check


def _describe_trace(
    problem: CheckProblem, printout: Printout, explanation: TraceExplanation
) -> TraceCheck:
    replay, bugs, is_rounded, hidden_bugs = explanation
    hypothesis, observation = replay.hypothesis, replay.observation
    rule = Message(f"linear.name.{hypothesis.rule_name}")
    weights = hypothesis.layout.to_standard(printout.rows)
    if hypothesis.model.kind == kernel.HO_KASHYAP:
        has_start = observation.assumed_row_count < 0 or not weights[0].any()
        weights = weights if has_start else np.insert(weights, 0, 0.0, axis=0)
    elif observation.assumed_row_count or observation.first_update:
        weights = np.concatenate([observation.rows[:1], weights])
    conventions = describe_conventions(hypothesis.layout, replay, is_rounded=is_rounded)
    check = TraceCheck(
        matches=replay.matches and not bugs and printout.has_bias,
        rule_name=hypothesis.rule_name,
        messages=(),
        weights=weights,
        bugs=bugs,
        step=replay.step,
    )
    if not check.matches:
        notes = [] if printout.has_bias or bugs else [create_message("no_bias")]
        return _add_mismatch(problem, check, replay, weights, [*notes, *conventions])

    update_count = (len(weights) - 1) * (len(problem.Z) if hypothesis.prints_epochs else 1)
    messages = [create_message("matches", rule=rule, count=update_count), *conventions]
    if printout.has_overflowed:
        messages.append(create_message("overflows"))
    elif is_unfinished(problem, replay) and not hypothesis.model.selects_all:
        messages.append(create_message("unfinished"))
    messages += describe_hidden_bugs(hidden_bugs)
    return replace(check, messages=tuple(messages), reference_weights=_get_history(replay, check))


def _add_mismatch(
    problem: CheckProblem,
    check: TraceCheck,
    replay: Replay,
    history: np.ndarray,
    notes: list[Message],
) -> TraceCheck:
    """Complete `check` with the first update at which the weights in `history` leave the rule."""
    runs_forever = RULE_MODELS[check.rule_name].selects_all
    extra_row_count = len(history) if runs_forever and check.bug != "single_pass" else MAX_UPDATES
    reference = replay_correct_rule(problem, replay, extra_row_count)
    update = len(reference.observation.rows) + reference.observation.first_update
    rule = Message(f"linear.name.{check.rule_name}")
    is_ho_kashyap = replay.hypothesis.model.kind == kernel.HO_KASHYAP
    if is_ho_kashyap and (replay.hypothesis.bug or not replay.observation.first_update):
        update = 1
        solution = solve_rule(problem, "pinv")
        reference_weights = np.stack([np.zeros_like(solution), solution])
        calculations = _compare_results(replay.hypothesis.layout, solution, history[1])
    else:
        after = history[update] if update < len(history) else None
        calculations = describe_calculations(problem, reference, history[update - 1], after)
        reference_weights = _get_history(reference, None)
    return replace(
        check,
        messages=(
            create_message("differs", rule=rule, update=update),
            *describe_bugs(check.bugs),
            *notes,
        ),
        first_mismatch_update=update,
        reference_weights=reference_weights,
        calculations=calculations,
    )


def _get_history(replay: Replay, check: TraceCheck | None) -> np.ndarray:
    """Return the weights of `replay` from update 0, but no more of them than `check` has."""
    history = replay.weights
    if replay.observation.first_update:
        is_ho_kashyap = replay.hypothesis.model.kind == kernel.HO_KASHYAP
        history = np.insert(history, 0, 0.0 if is_ho_kashyap else history[0], axis=0)
    return history[: len(check.weights)] if check else history


def _describe_final_match(
    problem: CheckProblem, printout: Printout, matches: list[FinalMatch]
) -> TraceCheck:
    replay = matches[0].replay
    hypothesis = replay.hypothesis
    history = _get_history(replay, None)
    conventions = describe_conventions(hypothesis.layout, replay)
    rule = Message(f"linear.name.{hypothesis.rule_name}")
    bugs = tuple(match.bug for match in matches if match.bug)
    if not matches[0].bug:
        conventions += describe_hidden_bugs(bugs)
        bugs = ()
    check = TraceCheck(
        matches=not bugs,
        rule_name=hypothesis.rule_name,
        messages=(create_message("final_matches", rule=rule, count=len(history) - 1), *conventions),
        weights=hypothesis.layout.to_standard(printout.rows),
        bugs=bugs,
        step=replay.step,
        reference_weights=history,
    )
    if not bugs:
        return check
    # The replay of the bug stands in for the trace that the program did not print.
    tolerances = 1e-9 * np.abs(replay.weights).max(axis=(1, 2), keepdims=True) + 1e-100
    observation = replay.observation._replace(
        rows=replay.weights, tolerances=tolerances + np.zeros_like(replay.weights)
    )
    notes = [create_message("replayed", count=len(history) - 1), *conventions]
    return _add_mismatch(problem, check, replace(replay, observation=observation), history, notes)


def _check_optimum(problem: CheckProblem, printout: Printout, rule_name: str) -> TraceCheck:
    """Check the last weights against a closed form, or against the limit of a rule's updates."""
    entry = RULE_CATALOGUE[rule_name]
    rule = Message(f"linear.name.{rule_name}")
    has_optimum = entry.is_closed_form or entry.converges_to_least_squares
    match = match_optimum(problem, printout, rule_name) if has_optimum else None
    layout = match.layout if match else printout.list_layouts(problem.prefers_bias_first)[0]
    weights = layout.to_standard(printout.rows[-1:])
    if match and not match.bug:
        name = "direction_matches" if rule_name == "fisher" else "optimum_matches"
        messages = (create_message(name, rule=rule), *describe_conventions(layout))
        return TraceCheck(matches=True, rule_name=rule_name, messages=messages, weights=weights)

    bugs = (match.bug,) if match and match.bug else ()
    calculations: tuple[Message, ...] = ()
    if entry.is_closed_form:
        calculations = _compare_results(layout, solve_rule(problem, rule_name), weights[0])
    is_refuted = entry.is_closed_form or bugs
    return TraceCheck(
        matches=False,
        rule_name=rule_name,
        messages=(
            create_message("optimum_differs" if is_refuted else "unconfirmed", rule=rule),
            *describe_bugs(bugs),
        ),
        weights=weights,
        first_mismatch_update=1 if entry.is_closed_form else None,
        bugs=bugs,
        calculations=calculations,
    )


def _compare_results(
    layout: Layout, expected: np.ndarray, actual: np.ndarray
) -> tuple[Message, ...]:
    return (
        create_message("rule_result", weights=format_numbers(layout.from_standard(expected))),
        create_message("program_update", equation=format_numbers(layout.from_standard(actual))),
    )
