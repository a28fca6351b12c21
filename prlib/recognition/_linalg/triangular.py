"""Inversion of triangular matrices."""

import numpy as np
from scipy.linalg import blas, lapack

# Above this size, OpenBLAS's own inversion takes twice as long as matrix products of the halves.
_MAX_DIRECT_SIZE = 64


def invert_lower_triangle(matrix: np.ndarray) -> np.ndarray:
    """Invert a lower-triangular `float64` matrix in place, and return it.

    Fortran order is fastest.
    """
    if len(matrix) <= _MAX_DIRECT_SIZE:
        matrix[:], _ = lapack.dtrtri(matrix, lower=True)
        return matrix
    half = len(matrix) // 2
    upper = invert_lower_triangle(matrix[:half, :half])
    lower = invert_lower_triangle(matrix[half:, half:])
    product = blas.dtrmm(-1, upper, matrix[half:, :half], side=1, lower=1)
    matrix[half:, :half] = blas.dtrmm(1, lower, product, lower=1, overwrite_b=1)
    return matrix
