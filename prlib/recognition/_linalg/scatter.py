"""Scatter matrices and their eigenvectors, for low-dimensional points such as `GramBasis` gives.

Axes are returned as rows, in order of decreasing eigenvalue.
"""

import numpy as np
from scipy.linalg import cholesky, eigh_tridiagonal, eigvalsh_tridiagonal, lapack, solve_triangular
from scipy.sparse import csc_array

from prlib.recognition._linalg.products import compute_squared_norms

# An eigenvalue below this fraction of the largest is rounding error.
_EIGENVALUE_RTOL = 1e-11
# From these sizes, computing only the leading eigenvectors is faster than computing all.
_MIN_PARTIAL_SIZE = 500
_MIN_SIZE_PER_EIGENVECTOR = 8


def compute_principal_axes(
    deviations: np.ndarray, max_count: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Eigendecompose the scatter matrix ``deviations.T @ deviations``.

    Args:
        deviations: Centred points, shape (n, r).
        max_count: The maximum number of eigenvectors. All eigenvalues are returned regardless.

    Returns:
        The non-zero eigenvalues, shape (k,), and their unit eigenvectors, shape (k, r).
    """
    point_count, dimension = deviations.shape
    # The n×n Gram matrix has the same non-zero eigenvalues, and is faster when n is much smaller.
    use_gram_matrix = 1.5 * point_count < dimension
    matrix = deviations @ deviations.T if use_gram_matrix else deviations.T @ deviations
    eigenvalues, eigenvectors = _decompose_symmetric(matrix, max_count)
    rank = np.count_nonzero(eigenvalues > _EIGENVALUE_RTOL * eigenvalues.max(initial=0))
    eigenvalues = eigenvalues[::-1][:rank]
    axes = np.ascontiguousarray(eigenvectors.T[::-1][:rank][:max_count])
    if use_gram_matrix:
        axes = axes / np.sqrt(eigenvalues[:max_count, None]) @ deviations
    return eigenvalues, axes


def _decompose_symmetric(matrix: np.ndarray, count: int | None) -> tuple[np.ndarray, np.ndarray]:
    """As `numpy.linalg.eigh`, but may return only the last `count` eigenvectors."""
    size = len(matrix)
    if count is None or size < max(_MIN_PARTIAL_SIZE, _MIN_SIZE_PER_EIGENVECTOR * count):
        return np.linalg.eigh(matrix)
    workspace_size = int(lapack.dsytrd_lwork(size, lower=True)[0])
    reflectors, diagonal, off_diagonal, scales, _ = lapack.dsytrd(
        matrix.T, lower=True, lwork=workspace_size, overwrite_a=True
    )
    _, vectors = eigh_tridiagonal(
        diagonal, off_diagonal, select="i", select_range=(size - count, size - 1)
    )
    vectors[1:] = lapack.dormqr("L", "N", reflectors[1:, :-1], scales, vectors[1:], workspace_size)[
        0
    ]
    return eigvalsh_tridiagonal(diagonal, off_diagonal, lapack_driver="sterf"), vectors


def compute_class_means(rows: np.ndarray, class_indices: np.ndarray) -> np.ndarray:
    """Average `rows` (n, d) by class, to shape (n_classes, d) and the same floating-point type."""
    weights = (1 / np.bincount(class_indices)[class_indices]).astype(rows.dtype)
    return csc_array((weights, class_indices, np.arange(len(rows) + 1))) @ rows


def whiten_rows(cholesky_factor: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Compute L⁻¹x for each row x, where L is the lower-triangular `cholesky_factor`."""
    return solve_triangular(cholesky_factor, rows.T, lower=True, check_finite=False).T


class ClassScatter:
    """The within-class scatter Sw and the between-class scatter Sb, in factored form.

    Args:
        points: Samples, shape (n, r).
        class_indices: The class of each sample, from 0, shape (n,). No class is empty.
        sample_weights: The multiplicity of each sample, shape (n,). The default is 1.

    Attributes:
        class_sizes: The total weight of each class, shape (n_classes,).
        class_means: The weighted class means, shape (n_classes, r).
        within: Shape (n, r), with ``Sw = within.T @ within``.
        between: Shape (n_classes, r), with ``Sb = between.T @ between``.
    """

    def __init__(
        self,
        points: np.ndarray,
        class_indices: np.ndarray,
        sample_weights: np.ndarray | None = None,
    ) -> None:
        if sample_weights is None:
            sample_weights = np.ones(len(points))
        # Shape (n_classes, n): column i holds the weight of sample i in the row of its class.
        membership = csc_array((sample_weights, class_indices, np.arange(len(class_indices) + 1)))
        self.class_sizes = np.bincount(class_indices, sample_weights)
        self.class_means = membership @ points / self.class_sizes[:, None]
        overall_mean = self.class_sizes @ self.class_means / self.class_sizes.sum()
        self.within = np.sqrt(sample_weights)[:, None] * (points - self.class_means[class_indices])
        self.between = np.sqrt(self.class_sizes)[:, None] * (self.class_means - overall_mean)

    def compute_ridge(self, regularisation: float) -> float:
        """Compute the ridge λ that is added to the diagonal of Sw.

        Args:
            regularisation: λ as a multiple of tr(Sw) / (n − n_classes), which is the mean non-zero
                eigenvalue of Sw.

        Returns:
            λ. It is positive even if `regularisation` or Sw is zero.
        """
        degrees_of_freedom = max(len(self.within) - len(self.class_means), 1)
        mean_eigenvalue = compute_squared_norms(self.within).sum() / degrees_of_freedom
        min_ridge = _EIGENVALUE_RTOL * compute_squared_norms(self.between).sum()
        return float(max(regularisation * mean_eigenvalue, min_ridge)) or 1.0

    def factorise_within(self, regularisation: float) -> np.ndarray:
        """Compute the Cholesky factor of the regularised within-class scatter.

        Args:
            regularisation: As for `compute_ridge`.

        Returns:
            The lower-triangular L with ``L Lᵀ = Sw + λI``, shape (r, r).
        """
        matrix = self.within.T @ self.within
        matrix[np.diag_indices_from(matrix)] += self.compute_ridge(regularisation)
        return cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)

    def compute_discriminants(self, cholesky_factor: np.ndarray) -> np.ndarray:
        """Solve the generalised eigenproblem ``Sb w = γ L Lᵀ w``.

        Args:
            cholesky_factor: L, from `factorise_within`.

        Returns:
            At most n_classes − 1 axes w, scaled so that ``wᵀ L Lᵀ w = 1``, shape (k, r).
        """
        _, whitened_axes = compute_principal_axes(whiten_rows(cholesky_factor, self.between))
        whitened_axes = whitened_axes[: len(self.class_means) - 1]
        return solve_triangular(
            cholesky_factor, whitened_axes.T, lower=True, trans="T", check_finite=False
        ).T
