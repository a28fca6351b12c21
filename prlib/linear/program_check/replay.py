"""The replay of one hypothesis, and the fit of its step to a program's weights."""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import isfinite
from typing import NamedTuple

import numpy as np

from prlib.linear.features import augment_features
from prlib.linear.program_check import replay_kernel as kernel
from prlib.linear.program_check.hypotheses import Bug, CheckProblem, Hypothesis, SampleOrder
from prlib.linear.rules.relaxation import compute_squared_norms

_MAX_FIT_ITERATIONS = 60
_MAX_INFEASIBLE_ITERATIONS = 4
_MAX_RELAXATION_STEP = 2.5
_GAUSS_NEWTON_ITERATIONS = 4
_MAX_STEP_FACTOR = 3
_MAX_NONLINEARITY = 0.3
"""The largest gap between the step bounds, relative to its change, that a retry may close."""


class Observation(NamedTuple):
    """A program's rows in the standard layout, from the one at which a replay starts.

    Attributes:
        rows: Shape (n_rows, n_discriminants, n_terms + 1).
        tolerances: The bound on the error of each weight, same shape.
        start_error: The bound on the error of ``rows[0]`` as a start. Zeros if it is exact.
        first_update: The number of updates that precede ``rows[0]``: 0 or 1.
        assumed_row_count: The number of leading rows that the program did not print: 0 or 1.
        min_first_sample: See `kernel.ReplayOptions`.
    """

    rows: np.ndarray
    tolerances: np.ndarray
    start_error: np.ndarray
    first_update: int = 0
    assumed_row_count: int = 0
    min_first_sample: int = 0


@dataclass(frozen=True, eq=False)
class Replay:
    """The result of a replay.

    Attributes:
        hypothesis: The program that was replayed.
        observation: The rows that it was compared with.
        step: The initial step.
        weights: The rows that agree with the observation or follow it.
        update_log: The epoch, the first sample in visiting order and the sample count of each row.
        step_bounds: The steps that, to first order, also give the first differing row.
        has_borderline_decision: Whether a sample within rounding error of the threshold was
            decided as the observation requires, against the hypothesis.
    """

    hypothesis: Hypothesis
    observation: Observation
    step: float
    weights: np.ndarray
    update_log: np.ndarray
    step_bounds: tuple[float, float]
    has_borderline_decision: bool

    @property
    def matches(self) -> bool:
        """Whether the replay gives every observed row."""
        return len(self.weights) >= len(self.observation.rows)

    @property
    def continues(self) -> bool:
        """Whether the replay makes another update after the last observed row."""
        return len(self.weights) > len(self.observation.rows)

    @property
    def explained_row_count(self) -> int:
        """The number of the program's own rows that the replay gives."""
        row_count = min(len(self.weights), len(self.observation.rows))
        return row_count - self.observation.assumed_row_count


def create_start_observation(start: np.ndarray, first_update: int = 0) -> Observation:
    """Create the observation of an exact `start` alone, from which a replay runs freely."""
    zeros = np.zeros_like(start)
    return Observation(start[None].copy(), zeros[None], zeros, first_update, assumed_row_count=1)


@lru_cache(maxsize=32)
def prepare_samples(
    problem: CheckProblem, kind: int, bug: Bug | None, order: SampleOrder
) -> kernel.ReplaySamples:
    """Prepare the samples as a program of `kind` with `bug` does, in its visiting `order`."""
    indices = problem.get_sample_order(order)
    Z, labels = problem.Z[indices], problem.labels[indices].astype(np.int64)
    if bug == "bias_not_negated":
        Z = Z * (2 * labels - 1)[:, None]
    if bug in ("class_not_negated", "bias_not_negated"):
        labels = np.ones_like(labels)
    directions = augment_features(Z)
    if bug in ("bias_missing", "bias_not_updated"):
        directions[:, -1] = 0
    if kind == kernel.RELAXATION:
        squared_norms = compute_squared_norms(Z, problem.class_count) - (bug == "bias_missing")
        directions /= np.where(squared_norms > 0, squared_norms, 1)[:, None]
    elif kind == kernel.HO_KASHYAP:
        directions = np.ascontiguousarray(np.linalg.pinv(directions).T)
    return kernel.ReplaySamples(Z, labels, directions)


def solve_least_squares(problem: CheckProblem, bug: Bug | None) -> np.ndarray:
    """Return ``Y⁺b`` for two classes, as a program with `bug` finds it. Shape (1, n_terms + 1)."""
    samples = prepare_samples(problem, kernel.HO_KASHYAP, bug, "given")
    return ((2.0 * samples.labels - 1) @ samples.directions)[None]


def run_replay(
    problem: CheckProblem,
    hypothesis: Hypothesis,
    observation: Observation,
    step: float,
    extra_row_count: int = 1,
) -> Replay:
    """Replay `hypothesis` with `step`, for up to `extra_row_count` rows beyond `observation`."""
    model = hypothesis.model
    options = kernel.ReplayOptions(
        *model,
        updates_per_row=len(problem.Z) if hypothesis.prints_epochs else 1,
        threshold=float(hypothesis.margin),
        tie_mask=hypothesis.tie_mask,
        schedule=hypothesis.schedule,
        restarts=hypothesis.restarts,
        keeps_sum=hypothesis.bug == "sum_not_reset",
        first_update=observation.first_update,
        min_first_sample=observation.min_first_sample,
    )
    samples = prepare_samples(problem, model.kind, hypothesis.bug, hypothesis.order)
    rows, tolerances, start_error, *_ = observation
    weight_log = np.empty((len(rows) + extra_row_count, *rows.shape[1:]))
    update_log = np.empty((len(weight_log), 3), np.int64)
    update_log[0] = (observation.first_update, 0, 0)
    row_count, lower, upper, variant_use_count = kernel.compile_replay_kernel()(
        options, samples, float(step), rows, tolerances, start_error, weight_log, update_log
    )
    return Replay(
        hypothesis,
        observation,
        step,
        weight_log[:row_count],
        update_log[:row_count],
        step_bounds=(step * (1 + lower), step * (1 + upper)),
        has_borderline_decision=variant_use_count > 0,
    )


def fit_step(
    problem: CheckProblem, hypothesis: Hypothesis, observation: Observation, step: float
) -> Replay:
    """Find the step, starting from `step`, with which `hypothesis` gives the most observed rows."""
    best = replay = run_replay(problem, hypothesis, observation, step)
    infeasible_count = 0
    for _ in range(_MAX_FIT_ITERATIONS):
        lower, upper = replay.step_bounds
        if replay.matches or not isfinite(lower + upper) or upper <= 0:
            break
        if lower <= upper:
            step = find_roundest_number(lower, upper)
        else:
            # The bounds are linearised at the current step, so they can cross if it is far off.
            infeasible_count += 1
            step = (lower + upper) / 2
            is_near_miss = lower - upper < _MAX_NONLINEARITY * abs(step - replay.step)
            if not is_near_miss or infeasible_count > _MAX_INFEASIBLE_ITERATIONS:
                break
        if hypothesis.model.kind == kernel.RELAXATION and step > _MAX_RELAXATION_STEP:
            break
        replay = run_replay(problem, hypothesis, observation, step)
        if len(replay.weights) > len(best.weights) or replay.matches:
            best = replay
    if best.matches and len(observation.rows) > 1 and isfinite(best.step_bounds[1]):
        roundest_step = find_roundest_number(*best.step_bounds)
        if roundest_step != best.step:
            replay = run_replay(problem, hypothesis, observation, roundest_step)
            return replay if replay.matches else best
    return best


def estimate_epoch_step(
    problem: CheckProblem, hypothesis: Hypothesis, rows: np.ndarray
) -> float | None:
    """Find the step with which one epoch of LMS leads closest from ``rows[0]`` to ``rows[1]``.

    An epoch is too nonlinear in the step for `fit_step` to start far from it.
    """
    start = create_start_observation(rows[0])

    def compute_residuals(step: float) -> np.ndarray:
        return (run_replay(problem, hypothesis, start, step).weights[-1] - rows[1]).ravel()

    steps = problem.list_residual_steps(hypothesis.rule_name)
    if not steps:
        return None
    step = min(steps, key=lambda step: np.abs(compute_residuals(step)).max())
    for _ in range(_GAUSS_NEWTON_ITERATIONS):
        residuals = compute_residuals(step)
        changes = compute_residuals(step * (1 + kernel.STEP_PERTURBATION)) - residuals
        factor = 1 - kernel.STEP_PERTURBATION * (changes @ residuals) / (changes @ changes)
        if not 0 < factor < _MAX_STEP_FACTOR:
            break
        step *= float(factor)
    return step


def recover_start_of_kept_sum(
    problem: CheckProblem, rule_name: str, rows: np.ndarray
) -> np.ndarray:
    """Find the start that precedes `rows`, if a batch rule that never resets its sum gave them.

    The second difference of such rows is the correct update at the middle one.
    """

    def compute_sum(weights: np.ndarray) -> np.ndarray:
        replay = run_replay(problem, Hypothesis(rule_name), create_start_observation(weights), 1.0)
        return replay.weights[-1] - weights

    second_sum = compute_sum(rows[1])
    step = np.vdot(rows[2] - 2 * rows[1] + rows[0], second_sum) / np.vdot(second_sum, second_sum)
    return 2 * rows[0] - rows[1] + np.nan_to_num(step) * compute_sum(rows[0])


def replay_correct_rule(problem: CheckProblem, replay: Replay, extra_row_count: int) -> Replay:
    """Run the rule without a bug from the last row of `replay`'s observation that it gives.

    Returns:
        A replay with the same conventions, whose observation ends before the first differing row.
    """
    hypothesis = replace(replay.hypothesis, bug=None)
    observation = replay.observation
    if hypothesis.rule_name == "ho_kashyap" and replay.hypothesis.bug:
        observation = create_start_observation(solve_least_squares(problem, None), first_update=1)
    row_count = len(run_replay(problem, hypothesis, observation, replay.step, 0).weights)
    prefix = observation._replace(
        rows=observation.rows[:row_count], tolerances=observation.tolerances[:row_count]
    )
    return run_replay(problem, hypothesis, prefix, replay.step, extra_row_count)


def find_roundest_number(lower: float, upper: float) -> float:
    """Return the positive number from `lower` to `upper` that has the fewest significant digits."""
    middle = (max(lower, 0) + upper) / 2
    power_of_ten = 10.0 ** round(np.log10(middle))
    candidates = (power_of_ten, *(float(f"{middle:.{digits}e}") for digits in range(16)))
    return next((number for number in candidates if lower <= number <= upper), middle)
