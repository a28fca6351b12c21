"""An exact, batched active-set solver for the lasso, min ½‖y − Xa‖² + α‖a‖₁.

Given the active set and the signs s of its coefficients, the solution satisfies the small linear
system ``XᵀX a = Xᵀy − αs``. The solver searches for the signs as feature-sign search does, but
inserts and removes several samples per iteration.

References:
    H. Lee, A. Battle, R. Raina and A. Ng, "Efficient sparse coding algorithms", 2006.
"""

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import gen_batches

_PROBE_BATCH_SIZE = 100
_MAX_INSERTIONS_PER_ITERATION = 10
_OPTIMALITY_RTOL = 1e-6
# Added to the diagonal, so that a system with duplicate samples is not singular.
_DIAGONAL_JITTER = 1e-11


def solve_lasso(gram: np.ndarray, correlations: np.ndarray, alpha: float) -> np.ndarray:
    """Solve the lasso for many probes y with one dictionary X.

    Args:
        gram: XᵀX, shape (n_train, n_train).
        correlations: Xᵀy for each probe, shape (n_probes, n_train).
        alpha: The L1 penalty α > 0.

    Returns:
        The optimal coefficients, shape (n_probes, n_train).
    """
    batches = gen_batches(len(correlations), _PROBE_BATCH_SIZE)
    return np.vstack([_solve_batch(gram, correlations[batch], alpha) for batch in batches])


def _solve_batch(gram: np.ndarray, correlations: np.ndarray, alpha: float) -> np.ndarray:
    coefficients = np.zeros_like(correlations)
    objectives = np.zeros(len(correlations))
    pending = np.arange(len(correlations))
    while True:
        # At the optimum, no sample's correlation with the residual exceeds α in magnitude.
        residual_correlations = correlations[pending] - csr_array(coefficients[pending]) @ gram
        max_correlations = np.abs(residual_correlations).max(axis=1, initial=0)
        is_suboptimal = max_correlations > alpha * (1 + _OPTIMALITY_RTOL)
        if not is_suboptimal.any():
            return coefficients
        pending = pending[is_suboptimal]
        signs = np.sign(coefficients[pending])
        _extend_active_set(signs, residual_correlations[is_suboptimal], alpha)
        right_hand_sides = correlations[pending] - alpha * signs
        coefficients[pending] = _solve_with_sign_constraints(gram, right_hand_sides, signs)

        # Batched active-set updates can cycle. If a probe's objective does not decrease, solve it
        # again with one insertion per iteration.
        new_objectives = -0.5 * np.einsum("ij,ij->i", coefficients[pending], right_hand_sides)
        is_stalled = new_objectives >= objectives[pending]
        for probe_index in pending[is_stalled]:
            coefficients[probe_index] = _solve_single_probe(gram, correlations[probe_index], alpha)
        objectives[pending] = new_objectives
        pending = pending[~is_stalled]


def _extend_active_set(signs: np.ndarray, residual_correlations: np.ndarray, alpha: float) -> None:
    """Set `signs` in place for the samples that violate the optimality condition most."""
    count = min(_MAX_INSERTIONS_PER_ITERATION, signs.shape[1])
    columns = np.argpartition(np.abs(residual_correlations), -count, axis=1)[:, -count:]
    candidates = (np.arange(len(signs))[:, None], columns)
    candidate_correlations = residual_correlations[candidates]
    is_violating = np.abs(candidate_correlations) > alpha * (1 + _OPTIMALITY_RTOL)
    signs[candidates] = np.where(is_violating, np.sign(candidate_correlations), signs[candidates])


def _solve_with_sign_constraints(
    gram: np.ndarray, right_hand_sides: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    """Solve on each active set, removing samples until every coefficient has its expected sign.

    The removed samples are set to 0 in `signs`.
    """
    coefficients = np.zeros_like(right_hand_sides)
    pending = np.arange(len(signs))
    while len(pending):
        # Each row of `support` lists the active samples first. Inactive ones pad it to one length.
        is_inactive = signs[pending] == 0
        max_active_count = (~is_inactive).sum(axis=1).max()
        support = np.argsort(is_inactive, axis=1, kind="stable")[:, :max_active_count]
        entries = (pending[:, None], support)
        is_active = signs[entries] != 0

        # A padding sample gets the equation 1 * a = 0.
        systems = gram.take(support[:, :, None] * len(gram) + support[:, None, :])
        systems *= is_active[:, :, None]
        diagonals = np.einsum("ijj->ij", systems)
        diagonals += np.where(is_active, _DIAGONAL_JITTER, 1)
        active_sides = right_hand_sides[entries] * is_active
        solutions = np.linalg.solve(systems, active_sides[..., None])[..., 0]

        has_expected_sign = solutions * signs[entries] > 0
        coefficients[entries] = solutions * has_expected_sign
        signs[entries] *= has_expected_sign
        pending = pending[(is_active & ~has_expected_sign).any(axis=1)]
    return coefficients


def _solve_single_probe(gram: np.ndarray, correlations: np.ndarray, alpha: float) -> np.ndarray:
    """Solve for one probe with one insertion per iteration, which always lowers the objective."""
    coefficients = np.zeros_like(correlations)
    signs = np.zeros_like(correlations)
    previous_objective = 0.0
    while True:
        residual_correlations = np.where(signs == 0, correlations - coefficients @ gram, 0)
        candidate = np.abs(residual_correlations).argmax()
        if abs(residual_correlations[candidate]) <= alpha * (1 + _OPTIMALITY_RTOL):
            return coefficients
        signs[candidate] = np.sign(residual_correlations[candidate])
        _minimise_on_active_set(gram, correlations, alpha, coefficients, signs)
        objective = -0.5 * coefficients @ (correlations - alpha * signs)
        if objective >= previous_objective:  # Converged to within rounding error.
            return coefficients
        previous_objective = objective


def _minimise_on_active_set(
    gram: np.ndarray,
    correlations: np.ndarray,
    alpha: float,
    coefficients: np.ndarray,
    signs: np.ndarray,
) -> None:
    """Update one probe's `coefficients` and `signs` in place, without crossing zero."""
    while signs.any():
        active = np.flatnonzero(signs)
        system = gram[np.ix_(active, active)] + _DIAGONAL_JITTER * np.eye(len(active))
        solution = np.linalg.solve(system, correlations[active] - alpha * signs[active])
        changes_sign = solution * signs[active] < 0
        if not changes_sign.any():
            coefficients[active] = solution
            return
        # Step towards the solution until the first coefficient reaches zero, and remove it.
        crossing = active[changes_sign]
        step_sizes = coefficients[crossing] / (coefficients[crossing] - solution[changes_sign])
        coefficients[active] += step_sizes.min() * (solution - coefficients[active])
        removed = crossing[step_sizes.argmin()]
        coefficients[removed] = 0
        signs[removed] = 0
