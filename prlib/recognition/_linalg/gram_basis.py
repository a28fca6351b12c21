"""Low-dimensional coordinates that preserve the inner products of a set of images."""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from prlib.recognition._linalg.products import combine_rows, compute_inner_products


class GramBasis:
    """An orthonormal basis of the span of `rows`, from their pivoted Gram-matrix Cholesky factor.

    n images span at most n dimensions, whatever their pixel count d, so a method that works in
    this basis never forms a d×d matrix. If d ≤ n, the standard basis is used.

    Args:
        rows: Flattened images, shape (n, d). They are referenced, not copied.
        reduce: If False, the standard basis is used.

    Attributes:
        coordinates: The rows in this basis, shape (n, rank) with rank ≤ min(n, d). Their inner
            products equal those of `rows`.
    """

    def __init__(self, rows: np.ndarray, *, reduce: bool = True) -> None:
        self._rows = rows
        self._pivot_indices: np.ndarray | None = None
        if not reduce or rows.shape[1] <= len(rows) or not rows.any():
            self.coordinates = rows.astype(float)
            return
        gram = compute_inner_products(rows, rows)
        # The transpose is the same symmetric matrix in Fortran order, which avoids a copy.
        factor, pivots, rank, _ = lapack.dpstrf(gram.T, lower=True, overwrite_a=True)
        self._pivot_indices = pivots[:rank] - 1  # LAPACK's indices are 1-based.
        self.coordinates = np.tril(factor[:, :rank])[np.argsort(pivots)]

    def inverse_transform(self, vectors: np.ndarray) -> np.ndarray:
        """Convert vectors from this basis to pixel space.

        Args:
            vectors: Coordinates, shape (k, rank).

        Returns:
            Rows of pixels, shape (k, d).
        """
        if self._pivot_indices is None:
            return vectors
        lower_triangle = self.coordinates[self._pivot_indices]
        pivot_weights = solve_triangular(lower_triangle.T, vectors.T, check_finite=False).T
        weights = np.zeros((len(vectors), len(self._rows)))
        weights[:, self._pivot_indices] = pivot_weights
        return combine_rows(weights, self._rows)
