"""Classification of how a run ended, with an explanation and a suggested fix."""

from dataclasses import dataclass
from decimal import ROUND_DOWN, Context
from typing import Literal

import numpy as np
from msgspec.structs import replace

from prlib.linear.comparison import RuleComparison
from prlib.linear.experiment import LinearSettings
from prlib.linear.features import augment_features
from prlib.linear.rules.base import LearningRule
from prlib.linear.training_run import TrainingRun
from prlib.locales import Message

type RunOutcome = Literal[
    "converged", "limit", "not_separable", "diverged", "optimum_has_errors", "suboptimal"
]
type SuggestedFix = Literal["use_automatic_step", "whiten_features"]

OPTIMUM_RMS_TOLERANCE = 0.01
"""The largest RMS difference from the optimum's scores that counts as optimal. Targets are ±1."""
_NEAR_OPTIMUM_RTOL = 0.01
"""The relative excess of the criterion at which a run at its limit is near the optimum."""
_SETTLED_TIME_CONSTANTS = 4
"""After this many time constants, the initial error along a direction has decayed."""
_MIN_POOR_CONDITION_NUMBER = 10
_ARRIVAL_RMS_TOLERANCE = 0.05

_SEPARABILITY_MESSAGE_KEYS = {
    True: "linear.diagnosis.points_separable",
    False: "linear.diagnosis.points_not_separable",
    None: "linear.diagnosis.separability_undecided",
}


@dataclass(frozen=True)
class RunDiagnosis:
    """How a run ended.

    Attributes:
        outcome: The stop reason, refined by the separability test and the least-squares optimum.
        messages: The sentences that explain the outcome.
        suggested_fix: A change of settings that is likely to help, if there is one.
        witnesses: For the outcome "not_separable", the indices of a non-separable subset.
    """

    outcome: RunOutcome
    messages: tuple[Message, ...]
    suggested_fix: SuggestedFix | None = None
    witnesses: tuple[int, ...] = ()


def diagnose_run(comparison: RuleComparison, run: TrainingRun) -> RunDiagnosis:
    """Explain why a run stopped.

    Args:
        comparison: Provides the cached separability test and least-squares optimum.
        run: One of ``comparison.runs``.
    """
    if run.result.stop_reason == "diverged":
        return _diagnose_divergence(run)
    if run.rule.converges_to_least_squares:
        return _diagnose_least_squares_run(comparison, run)
    if run.rule.is_closed_form:
        return _diagnose_solved_run(comparison, run)
    return _diagnose_separating_run(comparison, run)


def apply_suggested_fix(
    settings: LinearSettings, rule: LearningRule, fix: SuggestedFix
) -> LinearSettings:
    """Return `settings` with the `fix` that a diagnosis suggested for `rule`."""
    if not rule.has_automatic_step:
        return replace(settings, rescale=True)
    changes: dict[str, object] = {str(rule.step_field): None}
    if fix == "whiten_features":
        changes["rescale_automatic"] = True
    if "lms_decay" in rule.setting_fields:
        # Only the schedule for whitened features decays slowly enough to reach the optimum.
        changes["lms_decay"] = (
            fix == "whiten_features" or settings.rescale or settings.rescale_automatic
        )
    return replace(settings, **changes)


def _diagnose_divergence(run: TrainingRun) -> RunDiagnosis:
    update_count = run.result.update_count
    stability_limit = run.rule.compute_stability_limit(run.features)
    if not 0 < stability_limit <= (run.result.step or 0):
        message = Message("linear.diagnosis.overflow", update_count=update_count)
        return RunDiagnosis("diverged", (message,), "whiten_features")
    message = Message(
        "linear.diagnosis.unstable_step",
        update_count=update_count,
        step=run.result.step,
        stability_limit=_round_down(stability_limit),
    )
    return RunDiagnosis("diverged", (message,), "use_automatic_step")


def _diagnose_separating_run(comparison: RuleComparison, run: TrainingRun) -> RunDiagnosis:
    """Diagnose a rule that stops when every sample is classified correctly."""
    update_count = run.result.update_count
    if run.result.stop_reason == "converged":
        message = Message(
            "linear.diagnosis.converged",
            update_count=update_count,
            epoch_count=run.result.epoch_count,
        )
        return RunDiagnosis("converged", (message,))

    if run.error_count == 0 and run.config.margin:
        message = Message(
            "linear.diagnosis.limit_before_margin",
            update_count=update_count,
            margin=run.config.margin,
        )
        return RunDiagnosis("limit", (message,), None if run.is_whitened else "whiten_features")

    separability = comparison.separability
    if separability.separable is None:
        message = Message("linear.diagnosis.limit_undecided", update_count=update_count)
        return RunDiagnosis("limit", (message,))
    if separability.separable:
        message = Message("linear.diagnosis.limit_separable", update_count=update_count)
        return RunDiagnosis("limit", (message,), None if run.is_whitened else "whiten_features")

    proof = Message("linear.diagnosis.not_separable", witness_count=len(separability.witnesses))
    consequence = Message(
        run.rule.non_separable_message_key,
        error_count=run.error_count,
        point_count=len(run.training_set.X),
    )
    return RunDiagnosis("not_separable", (proof, consequence), witnesses=separability.witnesses)


def _diagnose_solved_run(comparison: RuleComparison, run: TrainingRun) -> RunDiagnosis:
    """Diagnose a rule that a solver optimises without updates to display."""
    if run.result.stop_reason != "converged":
        message = Message("linear.diagnosis.solver_limit")
        return RunDiagnosis("limit", (message,), None if run.is_whitened else "whiten_features")
    messages = [Message("linear.diagnosis.solved", criterion=run.criterion_value)]
    if run.support_indices:
        messages.append(Message("linear.diagnosis.support_vectors", count=len(run.support_indices)))
    if run.error_count == 0:
        messages.append(Message("linear.diagnosis.optimum_has_no_errors"))
        return RunDiagnosis("converged", tuple(messages))
    point_count = len(run.training_set.X)
    messages += [
        Message(
            "linear.diagnosis.solution_has_errors",
            error_count=run.error_count,
            point_count=point_count,
        ),
        Message(_SEPARABILITY_MESSAGE_KEYS[comparison.separability.separable]),
    ]
    return RunDiagnosis("optimum_has_errors", tuple(messages))


def _diagnose_least_squares_run(comparison: RuleComparison, run: TrainingRun) -> RunDiagnosis:
    """Diagnose a rule that approaches the least-squares optimum."""
    optimum = comparison.least_squares_run
    X = comparison.training_set.X
    score_differences = run.result.compute_scores(X) - optimum.result.compute_scores(X)
    is_optimal = np.sqrt(np.mean(score_differences**2)) <= OPTIMUM_RMS_TOLERANCE

    outcome: RunOutcome
    if run.result.stop_reason != "converged":
        outcome = "limit"
        is_optimal |= run.criterion_value <= (1 + _NEAR_OPTIMUM_RTOL) * optimum.criterion_value
        key = "limit_near_optimum" if is_optimal else "limit_far_from_optimum"
    elif is_optimal:
        outcome = "optimum_has_errors" if optimum.error_count else "converged"
        key = "solved_in_closed_form" if run.rule.is_closed_form else "converged_to_optimum"
    else:
        outcome = "suboptimal"
        key = "suboptimal"
    stop_message = Message(
        f"linear.diagnosis.{key}",
        update_count=run.result.update_count,
        epoch_count=run.result.epoch_count,
        criterion=run.criterion_value,
        min_criterion=optimum.criterion_value,
    )

    messages = [stop_message]
    fix = None
    if not is_optimal:
        cause, fix = _explain_remaining_error(run, score_differences)
        messages.append(cause)
    elif not (run.rule.is_closed_form or run.is_whitened):
        schedule = "decaying_step" if run.config.decay else "constant_step"
        messages.append(Message(f"linear.diagnosis.{schedule}", step=run.result.step))
    return RunDiagnosis(outcome, (*messages, *_describe_optimum(comparison)), fix)


def _explain_remaining_error(
    run: TrainingRun, score_differences: np.ndarray
) -> tuple[Message, SuggestedFix | None]:
    """Find why a run that has not diverged is away from the least-squares optimum.

    Along an eigenvector of ``YᵀY``, the initial error decays at a rate of its eigenvalue times the
    step. An error along directions that have had time to settle is therefore oscillation.

    Args:
        run: A run of gradient descent or LMS.
        score_differences: Its scores minus the optimum's, shape (n_discriminants, n_samples).
    """
    step = run.result.step or 0.0
    if run.config.step is None:
        return Message("linear.diagnosis.needs_more_updates", step=step), None
    Y = augment_features(run.features)
    # In exact arithmetic the columns' scales do not change the rank, so they must not decide it.
    rank = np.linalg.matrix_rank(Y / np.maximum(np.abs(Y).max(axis=0), np.finfo(float).tiny))
    directions, singular_values, _ = np.linalg.svd(Y, full_matrices=False)
    is_single_sample = run.trace.sample_indices[-1] >= 0
    with np.errstate(all="ignore"):
        curvatures = singular_values[:rank] ** 2 / (len(Y) if is_single_sample else 1)
        is_settled = curvatures * run.trace.steps.sum() > _SETTLED_TIME_CONSTANTS
        settled_error = ((score_differences @ directions[:, :rank][:, is_settled]) ** 2).sum()
        condition_number = float(curvatures[0] / curvatures[-1])
        stable_step = run.rule.select_stable_step(run.features) or step
    whitening: SuggestedFix = "use_automatic_step" if run.is_whitened else "whiten_features"

    initial_error = (score_differences**2).sum() - settled_error
    has_arrived = initial_error < _ARRIVAL_RMS_TOLERANCE**2 * score_differences.size
    if settled_error > initial_error and (has_arrived or step > stable_step):
        fix = "use_automatic_step" if step > stable_step else whitening
        return Message("linear.diagnosis.oscillates", step=step), fix
    if run.config.decay:
        return Message("linear.diagnosis.decays_too_fast", step=step), "use_automatic_step"
    if step < stable_step:
        message = Message("linear.diagnosis.step_too_small", step=step, stable_step=stable_step)
        return message, "use_automatic_step"
    if condition_number < _MIN_POOR_CONDITION_NUMBER:
        return Message("linear.diagnosis.needs_more_updates", step=step), None
    ratio = float(f"{condition_number:.2g}")
    return Message("linear.diagnosis.poorly_conditioned", step=step, ratio=ratio), whitening


def _describe_optimum(comparison: RuleComparison) -> tuple[Message, ...]:
    error_count = comparison.least_squares_run.error_count
    if error_count == 0:
        return (Message("linear.diagnosis.optimum_has_no_errors"),)
    point_count = len(comparison.training_set.X)
    return (
        Message(
            "linear.diagnosis.optimum_has_errors", error_count=error_count, point_count=point_count
        ),
        Message(_SEPARABILITY_MESSAGE_KEYS[comparison.separability.separable]),
    )


def _round_down(value: float) -> float:
    """Round towards zero to three significant digits, so that a printed bound still holds."""
    return float(Context(prec=3, rounding=ROUND_DOWN).create_decimal(value))
