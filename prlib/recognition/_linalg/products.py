"""Matrix products and distances, with fast paths for `uint8` pixels."""

import numpy as np

# A sum of 256 products of uint8 values is below 2²⁴, so float32 represents it exactly.
_CHUNK_COLUMN_COUNT = 256
# So is a sum of 1,024 products of values centred on 128. That pays for a result this large.
_CENTRED_CHUNK_COLUMN_COUNT = 1024
_MIN_CENTRED_ROW_COUNT = 500
_MID_GREY = 128


def compute_inner_products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Compute ``a @ b.T``. The result is exact if both are `uint8`.

    `uint8` input is converted in chunks of columns, so no full floating-point copy is made.

    Args:
        a: Rows, shape (m, d).
        b: Rows, shape (n, d).

    Returns:
        `float64` inner products, shape (m, n).
    """
    if np.uint8 not in (a.dtype, b.dtype):
        return a.astype(float, copy=False) @ b.astype(float, copy=False).T
    if a.dtype == b.dtype and min(len(a), len(b)) >= _MIN_CENTRED_ROW_COUNT:
        return _compute_centred_products(a, b)
    dtype = np.result_type(a, b, np.float32)
    products = np.zeros((len(a), len(b)))
    for columns in _get_column_chunks(a):
        a_chunk = a[:, columns].astype(dtype, copy=False)
        b_chunk = a_chunk if b is a else b[:, columns].astype(dtype, copy=False)
        products += a_chunk @ b_chunk.T
    return products


def combine_rows(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Compute ``weights @ rows``.

    Args:
        weights: Coefficients, shape (k, n).
        rows: Rows, shape (n, d).

    Returns:
        Linear combinations, shape (k, d). For `uint8` rows they are `float32`, which is precise
        enough and twice as fast.
    """
    if rows.dtype != np.uint8:
        return weights @ rows
    weights = weights.astype(np.float32)
    combinations = np.empty((len(weights), rows.shape[1]), np.float32)
    for columns in _get_column_chunks(rows):
        np.matmul(weights, rows[:, columns].astype(np.float32), out=combinations[:, columns])
    return combinations


def compute_squared_norms(rows: np.ndarray) -> np.ndarray:
    """Compute the squared Euclidean norm of each row, in `float64`."""
    if rows.dtype != np.uint8:
        return np.einsum("ij,ij->i", rows, rows, dtype=float)
    chunks = (rows[:, columns].astype(np.float32) for columns in _get_column_chunks(rows))
    return np.sum([np.vecdot(chunk, chunk) for chunk in chunks], axis=0, dtype=float)


def compute_squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Compute pairwise squared Euclidean distances. The result is exact if both are `uint8`.

    Args:
        a: Rows, shape (m, d).
        b: Rows, shape (n, d).

    Returns:
        Non-negative `float64` squared distances, shape (m, n).
    """
    squared_distances = compute_inner_products(a, b)
    squared_distances *= -2
    squared_distances += compute_squared_norms(a)[:, None]
    squared_distances += compute_squared_norms(b)
    return np.maximum(squared_distances, 0, out=squared_distances)


def _compute_centred_products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Compute the exact products of `uint8` rows, in a quarter as many passes over the result."""
    products = np.zeros((len(a), len(b)))
    offset = np.float32(_MID_GREY)
    for columns in _get_column_chunks(a, _CENTRED_CHUNK_COLUMN_COUNT):
        a_chunk = a[:, columns] - offset
        b_chunk = a_chunk if b is a else b[:, columns] - offset
        products += a_chunk @ b_chunk.T
    products += _MID_GREY * a.sum(axis=1, dtype=np.int64)[:, None]
    products += _MID_GREY * (b.sum(axis=1, dtype=np.int64) - _MID_GREY * b.shape[1])
    return products


def _get_column_chunks(rows: np.ndarray, size: int = _CHUNK_COLUMN_COUNT) -> list[slice]:
    return [slice(start, start + size) for start in range(0, rows.shape[1], size)]
