"""The kernel that replays a rule, with any conventions and bugs, beside a program's weights.

The loops of `prlib.linear.rules` are separate, because they implement only the correct
rules. Three states take the same decisions: the replay itself, one with a slightly larger step, and
one with a slightly different start. Their differences show how each affects the weights.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from prlib.jit import compile_cached, register_inline
from prlib.linear import kernels
from prlib.linear.jit import register_primitives
from prlib.linear.kernels import TIE_RTOL, compute_margin, compute_score, get_target

# The coefficient of a sample's direction in an update.
ADDITIVE = 0
RESIDUAL = 1
RELAXATION = 2
HO_KASHYAP = 3

# The divisor of the step.
CONSTANT = 0
PER_UPDATE = 1
PER_EPOCH = 2

UNSNAPPED_TIES = -1
"""A tie mask that leaves ties to floating-point rounding."""
MAX_WEIGHT = 1e150
STEP_PERTURBATION = 1e-6
_MAX_VARIANT_BITS = 6
_ERROR_GROWTH_FACTOR = 5.0
"""One perturbation of the start can underestimate the growth of another."""
_MAX_RELATIVE_ERROR = 0.02
"""Without this limit, the growing error of an unstable step would explain any weights."""


class ReplayOptions(NamedTuple):
    """The algorithm to replay.

    Attributes:
        kind: `ADDITIVE`, `RESIDUAL`, `RELAXATION` or `HO_KASHYAP`.
        is_batch: Whether an update sums over the samples.
        selects_all: Whether every sample causes an update, whatever its margin.
        updates_per_row: The number of single-sample updates from one row to the next.
        threshold: The margin below which a sample causes an update.
        tie_mask: Bit k is set if a sample of label k causes an update at the threshold.
        schedule: `CONSTANT`, `PER_UPDATE` or `PER_EPOCH`.
        restarts: Whether the search returns to the first sample after each update.
        keeps_sum: Whether a batch sum starts from the previous one.
        first_update: The number of updates that precede row 0.
        min_first_sample: After such an update, the first sample that may cause the next.
    """

    kind: int
    is_batch: bool
    selects_all: bool
    updates_per_row: int
    threshold: float
    tie_mask: int
    schedule: int
    restarts: bool
    keeps_sum: bool
    first_update: int
    min_first_sample: int


class ReplaySamples(NamedTuple):
    """The samples in visiting order.

    Attributes:
        Z: Features, shape (n_samples, n_terms).
        labels: 0-based class labels, shape (n_samples,).
        directions: The vector that each sample adds, shape (n_samples, n_terms + 1).
    """

    Z: np.ndarray
    labels: np.ndarray
    directions: np.ndarray


def _select_samples(
    options: ReplayOptions,
    samples: ReplaySamples,
    a: np.ndarray,
    step: float,
    uncertainty: np.ndarray,
    cursor: int,
    variant: int,
    selection: np.ndarray,
) -> int:
    """Write (sample, competing label) of each sample of the next update to `selection`.

    Variant 0 is the rule's decision at weights `a`. The others are the decisions that weights
    within `uncertainty` of `a` could give. A `cursor` of −1 means that the last sample is unknown.

    Returns:
        The number of selected samples, or −1 if there is no such `variant`.
    """
    Z, labels, _ = samples
    if options.selects_all:
        count = len(Z) if options.is_batch else options.updates_per_row
        for index in range(count):
            selection[index, 0] = (cursor + index) % len(Z)
        return count if variant == 0 else -1
    count = 0
    alternative_count = 0
    for offset in range(options.min_first_sample if cursor < 0 else 0, len(Z)):
        i = max(cursor, 0) + offset
        i -= len(Z) if i >= len(Z) else 0
        margin, competing_label = compute_margin(
            a, Z, i, labels[i], options.threshold, step, TIE_RTOL
        )
        is_selected = margin < options.threshold
        if margin == options.threshold and options.tie_mask == UNSNAPPED_TIES:
            is_selected = get_target(a, 0, labels[i]) * compute_score(a, 0, Z, i) <= margin
        elif margin == options.threshold:
            is_selected = (options.tie_mask >> min(labels[i], 1)) & 1 == 1
        if variant > 0:
            radius = 0.0
            for k, j in np.ndindex(a.shape):
                radius += uncertainty[k, j] * (abs(Z[i, j]) if j < Z.shape[1] else 1.0)
            is_ambiguous = abs(margin - options.threshold) <= radius
            if options.is_batch and is_ambiguous and alternative_count < _MAX_VARIANT_BITS:
                is_selected ^= (variant >> alternative_count) & 1 == 1
                alternative_count += 1
            elif not options.is_batch and (is_selected or is_ambiguous):
                alternative_count += 1
                if alternative_count < variant and not is_ambiguous and cursor >= 0:
                    return -1
                is_selected = alternative_count == variant
        if is_selected:
            selection[count, 0] = i
            selection[count, 1] = competing_label
            count += 1
            if not options.is_batch:
                return 1
    variant_count = 1 << alternative_count if options.is_batch else 1
    return count if variant < variant_count else -1


def _apply_update(
    options: ReplayOptions,
    samples: ReplaySamples,
    selection: np.ndarray,
    count: int,
    step: float,
    update: int,
    epoch: int,
    state: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write `state`, which stacks the weights and the batch sum, after one row to `out`."""
    Z, labels, directions = samples
    for k, j in np.ndindex(state.shape[1:]):
        out[0, k, j] = state[0, k, j]
        out[1, k, j] = state[1, k, j] if options.keeps_sum else 0.0
    a = out[0]
    part = 1 if options.is_batch else 0
    rate = step / epoch if options.schedule == PER_EPOCH else step
    for index in range(count):
        i = selection[index, 0]
        if options.schedule == PER_UPDATE:
            rate = step / (update + index)
        factor = 1.0 if options.is_batch else rate
        competing_label = selection[index, 1]
        if options.kind >= RELAXATION:
            margin, _ = compute_margin(a, Z, i, labels[i], options.threshold, 0.0, TIE_RTOL)
            if options.kind == RELAXATION:
                factor *= options.threshold - margin
            else:
                factor = 2 * max(margin - targets[i], 0.0)
                targets[i] += rate * factor
        for k in range(len(a)):
            coefficient = get_target(a, k, labels[i])
            if options.kind == RESIDUAL:
                coefficient -= compute_score(a, k, Z, i)
            elif len(a) > 1 and k != labels[i] and k != competing_label:
                continue
            for j in range(a.shape[1]):
                out[part, k, j] += factor * coefficient * directions[i, j]
    if options.is_batch and count > 0:
        for k, j in np.ndindex(a.shape):
            a[k, j] += rate * out[1, k, j]


def _compare_row(
    options: ReplayOptions,
    states: np.ndarray,
    row: np.ndarray,
    tolerance: np.ndarray,
    start_error: np.ndarray,
) -> tuple[float, float, float]:
    """Compare the three `states` with an observed `row`.

    Returns:
        The sum of the squared differences in units of the tolerance, and the interval of relative
        changes of the step under which, to first order, the replay gives `row`.
    """
    initial_norm = 0.0
    current_norm = 0.0
    for k, j in np.ndindex(row.shape):
        initial_norm += start_error[k, j] ** 2
        current_norm += (states[2, 0, k, j] - states[0, 0, k, j]) ** 2
    # A stable residual update rotates the error of the start, but never lengthens it.
    error_norm = initial_norm**0.5
    if current_norm > 1.001 * initial_norm:
        max_error = _MAX_RELATIVE_ERROR * kernels.compute_max_norm(row)
        error_norm = max(error_norm, min(_ERROR_GROWTH_FACTOR * current_norm**0.5, max_error))
    distance, lower, upper = 0.0, -np.inf, np.inf
    for k, j in np.ndindex(row.shape):
        limit = tolerance[k, j] + (start_error[k, j] if options.kind == ADDITIVE else error_norm)
        difference = row[k, j] - states[0, 0, k, j]
        slope = (states[1, 0, k, j] - states[0, 0, k, j]) / STEP_PERTURBATION
        distance += (difference / limit) ** 2
        if slope != 0 and abs(slope) < np.inf:
            lower = max(lower, difference / slope - limit / abs(slope))
            upper = min(upper, difference / slope + limit / abs(slope))
        elif not abs(difference) <= limit:
            lower, upper = np.inf, -np.inf
    return distance, lower, upper


def _replay(
    options: ReplayOptions,
    samples: ReplaySamples,
    step: float,
    rows: np.ndarray,
    tolerances: np.ndarray,
    start_error: np.ndarray,
    weight_log: np.ndarray,
    update_log: np.ndarray,
) -> tuple[int, float, float, int]:
    """Replay from ``rows[0]`` while the replay gives `rows`, and then until the logs are full.

    Args:
        options: The algorithm.
        samples: The samples.
        step: The initial step.
        rows: The observed weights, shape (n_rows, n_discriminants, n_terms + 1).
        tolerances: The bound on the error of each observed weight, same shape.
        start_error: The bound on the error of ``rows[0]`` as the start of the replay.
        weight_log: Receives the replayed rows.
        update_log: Receives the epoch, the first sample and the sample count of each row.

    Returns:
        The number of rows that match or follow `rows`; the interval of relative changes of the
        step that give these and the first differing row; and the number of decisions that
        differed from variant 0.
    """
    sample_count = len(samples.labels)
    states = np.zeros((3, 2, rows.shape[1], rows.shape[2]))
    trial = np.zeros_like(states)
    targets = np.ones((3, sample_count))
    uncertainty = np.zeros_like(start_error)
    selection = np.zeros((sample_count, 2), np.int64)
    for k, j in np.ndindex(start_error.shape):
        weight_log[0, k, j] = states[0, 0, k, j] = states[1, 0, k, j] = rows[0, k, j]
        states[2, 0, k, j] = rows[0, k, j] + start_error[k, j] * (1 - 2 * (j % 2))
    is_start_exact = kernels.compute_max_norm(start_error) == 0
    cursor = 0
    if options.first_update and not options.is_batch and not options.restarts:
        cursor = 1 if options.selects_all else -1
    epoch = options.first_update if options.is_batch else 1
    lower, upper = -1.0, np.inf
    variant_use_count = 0
    for row in range(1, len(weight_log)):
        is_observed = row < len(rows)
        if is_observed:
            for k, j in np.ndindex(start_error.shape):
                difference = abs(rows[row - 1, k, j] - states[0, 0, k, j])
                uncertainty[k, j] = difference + tolerances[row - 1, k, j]
        update = options.first_update + (row - 1) * options.updates_per_row + 1

        # Try each variant in turn, and then apply the best again unless it was the last.
        variant, best_variant, applied_variant = 0, 0, -1
        best_distance = np.inf
        is_final = False
        count, next_epoch, row_lower, row_upper = 0, epoch, lower, upper
        while True:
            variant_size = _select_samples(
                options, samples, states[0, 0], step, uncertainty, cursor, variant, selection
            )
            if variant_size < 0:
                if best_variant == applied_variant:
                    break
                variant, is_final = best_variant, True
                continue
            count, applied_variant = variant_size, variant
            has_wrapped = count > 0 and selection[0, 0] < cursor
            next_epoch = epoch + (options.is_batch or has_wrapped or (options.restarts and row > 1))
            for s in range(3 if is_observed else 1):
                rate = step * (1 + STEP_PERTURBATION) if s == 1 else step
                _apply_update(
                    options, samples, selection, count, rate, update, next_epoch,
                    states[s], targets[s], trial[s],
                )  # fmt: skip
            if not is_observed:
                break
            distance, row_lower, row_upper = _compare_row(
                options, trial, rows[row], tolerances[row], start_error
            )
            row_lower, row_upper = max(lower, row_lower), min(upper, row_upper)
            is_feasible = row_lower <= row_upper
            if is_final or options.selects_all or (is_feasible and variant == 0 and is_start_exact):
                break
            if is_feasible and distance < best_distance:
                best_variant, best_distance = variant, distance
            variant += 1

        if not is_observed and (count == 0 or not abs(trial[0, 0, 0, 0]) < MAX_WEIGHT):
            return row, lower, upper, variant_use_count
        kernels.copy_weights(weight_log[row], trial[0, 0])
        update_log[row, 0] = next_epoch
        update_log[row, 1] = selection[0, 0]
        update_log[row, 2] = count
        if not row_lower <= 0 <= row_upper:
            return row, row_lower, row_upper, variant_use_count
        states, trial = trial, states
        lower, upper, epoch = row_lower, row_upper, next_epoch
        variant_use_count += applied_variant > 0 and cursor >= 0
        if count > 0 and not options.is_batch and not options.restarts:
            cursor = selection[count - 1, 0] + 1
    return len(weight_log), lower, upper, variant_use_count


@cache
def compile_replay_kernel() -> Callable[..., tuple[int, float, float, int]]:
    """Return the Numba version of `_replay`, which is compiled on its first call."""
    register_primitives()
    for function in (_select_samples, _apply_update, _compare_row):
        register_inline(function)
    return compile_cached(_replay, kernels)
