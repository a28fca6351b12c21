"""The ridge representation of probes by a fixed set of samples."""

import numpy as np
from scipy.linalg import inv

from prlib.recognition._linalg.scatter import compute_principal_axes


class RidgeInverse:
    """Multiplication by (XᵀX + μI)⁻¹, where the columns of X are unit-norm samples.

    With far more samples than features, XᵀX has a low rank, and only its range is inverted.

    Args:
        samples: The samples as rows, shape (n, d).
        norms: Their norms, shape (n,).
        gram: XᵀX, shape (n, n).
        mu: μ > 0.
    """

    def __init__(self, samples: np.ndarray, norms: np.ndarray, gram: np.ndarray, mu: float) -> None:
        self._is_low_rank = 2 * samples.shape[1] < len(samples)
        if self._is_low_rank:
            eigenvalues, axes = compute_principal_axes(samples.T / norms)
            self._matrix = axes / np.sqrt(eigenvalues + mu)[:, None]
        else:
            matrix = gram.copy()
            matrix[np.diag_indices_from(matrix)] += mu
            self._matrix = inv(matrix.T, overwrite_a=True, check_finite=False)

    def apply(self, correlations: np.ndarray) -> np.ndarray:
        """Return the coefficients for each row Xᵀy. Both have the shape (n_probes, n)."""
        if self._is_low_rank:
            return correlations @ self._matrix.T @ self._matrix
        return correlations @ self._matrix
