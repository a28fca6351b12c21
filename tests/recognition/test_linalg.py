"""Inner products, Gram coordinates and the lasso solver."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from prlib.recognition import GramBasis, compute_squared_distances
from prlib.recognition._linalg.lasso import solve_lasso
from prlib.recognition._linalg.products import compute_inner_products
from tests.recognition.reference_implementations import normalise_rows


@given(dimension=st.integers(1, 3000), min_value=st.sampled_from([0, 250]))
def test_uint8_products_and_distances_are_exact(dimension, min_value):
    rng = np.random.default_rng(dimension)
    a, b = rng.integers(min_value, 256, (2, 4, dimension), dtype=np.uint8)
    assert_array_equal(compute_inner_products(a, b), a.astype(np.int64) @ b.T)
    assert_array_equal(compute_squared_distances(a, b), cdist(a, b, "sqeuclidean"))


@given(
    row_count=st.integers(1, 12), dimension=st.integers(1, 300), distinct_count=st.integers(1, 12)
)
def test_gram_basis_preserves_inner_products_and_inverts(row_count, dimension, distinct_count):
    rng = np.random.default_rng([row_count, dimension])
    distinct_rows = rng.integers(0, 256, (distinct_count, dimension), dtype=np.uint8)
    rows = distinct_rows[rng.integers(0, distinct_count, row_count)]
    basis = GramBasis(rows)
    assert basis.coordinates.shape[1] <= min(row_count, dimension)
    assert_allclose(basis.coordinates @ basis.coordinates.T, rows.astype(float) @ rows.T, atol=1e-6)
    assert_allclose(basis.inverse_transform(basis.coordinates), rows, atol=0.01)


@settings(max_examples=100)
@given(
    atom_count=st.integers(1, 60),
    dimension=st.integers(1, 40),
    offset=st.sampled_from([0, 5]),
    has_duplicates=st.booleans(),
    alpha=st.sampled_from([1e-4, 1e-3, 0.01, 0.1, 2]),
)
def test_lasso_has_zero_duality_gap(atom_count, dimension, offset, has_duplicates, alpha):
    rng = np.random.default_rng([atom_count, dimension])
    atoms = normalise_rows(offset + rng.normal(size=(atom_count, dimension)))
    probes = normalise_rows(offset + rng.normal(size=(8, dimension)))
    if has_duplicates:
        atoms = atoms[rng.integers(0, atom_count, atom_count)]

    coefficients = solve_lasso(atoms @ atoms.T, probes @ atoms.T, alpha)

    residuals = probes - coefficients @ atoms
    primal_objective = 0.5 * np.sum(residuals**2, axis=1) + alpha * np.abs(coefficients).sum(axis=1)
    # Any feasible point of the dual problem gives a lower bound on the optimum.
    max_correlations = np.abs(residuals @ atoms.T).max(axis=1, keepdims=True)
    dual_point = residuals / np.maximum(1, max_correlations / alpha)
    dual_objective = np.vecdot(dual_point, probes) - 0.5 * np.sum(dual_point**2, axis=1)
    assert_allclose(primal_objective, dual_objective, rtol=1e-3)
