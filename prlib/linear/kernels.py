"""Primitives shared by the training kernels of the learning rules.

A kernel is the update loop of one rule, in the subset of Python that Numba compiles. The same
kernel trains with and without a trace, compiled or interpreted. The notation is that of Duda, Hart
and Stork, *Pattern Classification*, chapter 5. Kernels and primitives share these arguments:

- ``Z``: features, shape (n_samples, n_terms).
- ``labels``: 0-based class labels, shape (n_samples,).
- ``a``: weights, shape (n_discriminants, n_terms + 1), with the bias last. Modified in place. Two
  classes share one discriminant, which is positive for label 1.
- ``weight_log``, ``update_log``: output buffers for the trace, empty if tracing is disabled.

A kernel returns a `KernelResult`. The primitives augment and negate samples implicitly, so ``Z`` is
never copied. They must not allocate, because they are compiled without Numba's runtime.
"""

from collections.abc import Callable

import numpy as np

type KernelResult = tuple[int, int, int]
"""The stop code, the number of updates and the number of epochs started."""
type Kernel = Callable[..., KernelResult]

# Stop codes, which index `prlib.linear.problem.STOP_REASONS`.
CONVERGED = 0
LIMIT_REACHED = 1
DIVERGED = 2
NOT_SEPARABLE = 3

NO_INDEX = -1
"""Recorded in place of a sample index or a label that does not apply to an update."""
UPDATE_LOG_COLUMN_COUNT = 5

OVERFLOW_THRESHOLD = 1e300
DIVERGENCE_THRESHOLD = 1e9
"""The error, relative to targets of ±1, at which a least-squares rule has diverged."""
CONVERGENCE_RTOL = 1e-9
"""The relative change of the weights in one epoch at which a least-squares rule has converged."""
TIE_RTOL = 1e-12
"""A margin this close to a threshold, relative to the products that it sums, equals it."""


def compute_score(a: np.ndarray, k: int, Z: np.ndarray, i: int) -> float:
    """Return the value of discriminant `k` at sample `i`."""
    total = 0.0
    for j in range(Z.shape[1]):
        total += a[k, j] * Z[i, j]
    return total + a[k, Z.shape[1]]


def compute_score_and_scale(
    a: np.ndarray, k: int, Z: np.ndarray, i: int, step: float
) -> tuple[float, float]:
    """Return the value of discriminant `k` at sample `i`, and the scale of its rounding error.

    The scale includes the residue that remains in a weight when updates of size `step` cancel.
    """
    total = 0.0
    magnitude = 0.0
    for j in range(Z.shape[1]):
        total += a[k, j] * Z[i, j]
        magnitude += abs(a[k, j] * Z[i, j]) + step * Z[i, j] * Z[i, j]
    bias = a[k, Z.shape[1]]
    return total + bias, magnitude + abs(bias)


def add_scaled_sample(a: np.ndarray, k: int, Z: np.ndarray, i: int, factor: float) -> None:
    """Add `factor` times the augmented sample `i` to discriminant `k`."""
    for j in range(Z.shape[1]):
        a[k, j] += factor * Z[i, j]
    a[k, Z.shape[1]] += factor


def get_target(a: np.ndarray, k: int, label: int) -> float:
    """Return 1 if discriminant `k` represents the class `label`, and −1 otherwise."""
    return 2.0 * label - 1.0 if len(a) == 1 else 2.0 * (label == k) - 1.0


def compute_margin(
    a: np.ndarray, Z: np.ndarray, i: int, label: int, threshold: float, step: float, rtol: float
) -> tuple[float, int]:
    """Compute the margin ``a·y`` of sample `i`, whose class is `label`.

    `step` is passed to `compute_score_and_scale`.

    Returns:
        The score of the true class minus the highest score of the other classes, and the label of
        that competing class. A margin within `rtol` times its scale of `threshold` is returned as
        `threshold`, and of tied competing classes the first is returned.
    """
    if len(a) == 1:
        score, scale = compute_score_and_scale(a, 0, Z, i, step)
        margin = get_target(a, 0, label) * score
        competing_label = 1 - label
    else:
        competing_label = NO_INDEX
        competing_score = 0.0
        margin, scale = compute_score_and_scale(a, label, Z, i, step)
        for k in range(len(a)):
            if k == label:
                continue
            score, score_scale = compute_score_and_scale(a, k, Z, i, step)
            scale = max(scale, score_scale)
            if competing_label < 0 or score > competing_score + rtol * scale:
                competing_label = k
                competing_score = score
        margin -= competing_score
    return threshold if abs(margin - threshold) < rtol * scale else margin, competing_label


def apply_perceptron_update(
    a: np.ndarray, Z: np.ndarray, i: int, label: int, competing_label: int, step: float
) -> None:
    """Apply ``a += η y``: add sample `i` to class `label`, subtract it from `competing_label`."""
    if len(a) == 1:
        add_scaled_sample(a, 0, Z, i, get_target(a, 0, label) * step)
    else:
        add_scaled_sample(a, label, Z, i, step)
        add_scaled_sample(a, competing_label, Z, i, -step)


def count_errors_up_to(
    a: np.ndarray, Z: np.ndarray, labels: np.ndarray, max_count: int, rtol: float
) -> int:
    """Count the misclassified samples, and stop early once the count reaches `max_count`."""
    error_count = 0
    for i in range(len(Z)):
        sample_margin, _ = compute_margin(a, Z, i, labels[i], 0.0, 1.0, rtol)
        error_count += not sample_margin > 0  # A NaN margin counts as an error.
        if error_count == max_count:
            break
    return error_count


def compute_negative_gradient(
    a: np.ndarray, Z: np.ndarray, labels: np.ndarray, out: np.ndarray
) -> float:
    """Write ``Yᵀ(b − Ya)`` to `out`, which has the shape of `a`, and return ``‖Ya − b‖²``."""
    out.fill(0.0)
    criterion = 0.0
    for i in range(len(Z)):
        for k in range(len(a)):
            residual = get_target(a, k, labels[i]) - compute_score(a, k, Z, i)
            add_scaled_sample(out, k, Z, i, residual)
            criterion += residual * residual
    return criterion


def record_update(
    weight_log: np.ndarray,
    update_log: np.ndarray,
    update: int,
    a: np.ndarray,
    epoch: int,
    sample_index: int,
    competing_label: int,
    step: float,
    statistic: float,
) -> None:
    """Write row `update` of the trace, if tracing is enabled.

    `prlib.linear.trace.Trace` describes the values.
    """
    if len(weight_log):
        copy_weights(weight_log[update], a)
        update_log[update, 0] = epoch
        update_log[update, 1] = sample_index
        update_log[update, 2] = competing_label
        update_log[update, 3] = step
        update_log[update, 4] = statistic


# Numba compiles the next three loops much faster than the equivalent NumPy expressions.


def copy_weights(destination: np.ndarray, source: np.ndarray) -> None:
    """Apply ``destination[:] = source``."""
    for k, j in np.ndindex(destination.shape):
        destination[k, j] = source[k, j]


def add_scaled_weights(a: np.ndarray, direction: np.ndarray, factor: float) -> None:
    """Apply ``a += factor * direction``."""
    for k, j in np.ndindex(a.shape):
        a[k, j] += factor * direction[k, j]


def compute_max_norm(a: np.ndarray) -> float:
    """Return the largest absolute value in `a`."""
    norm = 0.0
    for value in a.flat:
        norm = max(norm, abs(value))
    return norm


PRIMITIVES = (
    compute_score,
    compute_score_and_scale,
    add_scaled_sample,
    get_target,
    compute_margin,
    apply_perceptron_update,
    count_errors_up_to,
    compute_negative_gradient,
    record_update,
    copy_weights,
    add_scaled_weights,
    compute_max_norm,
)
"""The functions that a compiled kernel may call."""
