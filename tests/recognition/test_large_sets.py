"""The code paths that only large training sets select, and the estimates of their memory."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from prlib.recognition._linalg.products import compute_inner_products
from prlib.recognition._linalg.ridge import RidgeInverse
from prlib.recognition._linalg.scatter import compute_principal_axes
from prlib.recognition._linalg.triangular import invert_lower_triangle
from prlib.recognition._linalg.weighted_lda import WeightedLDASolver
from tests.recognition import reference_implementations as reference
from tests.recognition.estimators import parametrize_recognisers
from tests.support.synthetic_faces import flatten_images, make_faces


def test_products_of_many_uint8_rows_are_exact():
    rows = np.random.default_rng(0).integers(256, size=(1010, 1100), dtype=np.uint8)
    rows[0], rows[1] = 0, 255
    a, b = rows[:500], rows[500:]
    assert_array_equal(compute_inner_products(a, b), a.astype(float) @ b.T)
    assert_array_equal(compute_inner_products(a, a), a.astype(float) @ a.T)


@pytest.mark.parametrize("shape", [(520, 510), (510, 800)], ids=["scatter", "gram"])
def test_leading_principal_axes_match_full_decomposition(shape):
    deviations = np.random.default_rng(0).normal(size=shape)
    expected_eigenvalues, expected_axes = compute_principal_axes(deviations)
    eigenvalues, axes = compute_principal_axes(deviations, 20)
    assert_allclose(eigenvalues, expected_eigenvalues)
    assert_allclose(np.abs(np.vecdot(axes, expected_axes[:20])), 1)


@pytest.mark.parametrize("size", [1, 64, 65, 150])
def test_triangular_inverse_matches_numpy(size):
    matrix = np.tril(np.random.default_rng(0).normal(size=(size, size))) + 10 * np.eye(size)
    assert_allclose(invert_lower_triangle(matrix.copy("F")), np.linalg.inv(matrix), atol=1e-12)


@pytest.mark.parametrize("feature_count", [6, 50], ids=["low_rank", "full_rank"])
def test_ridge_inverse_solves_normal_equations(feature_count):
    samples = np.random.default_rng(0).integers(256, size=(40, feature_count), dtype=np.uint8)
    atoms = reference.normalise_rows(samples.astype(float))
    gram = atoms @ atoms.T
    correlations = np.random.default_rng(1).normal(size=(5, feature_count)) @ atoms.T
    inverse = RidgeInverse(samples, np.linalg.norm(samples, axis=1), gram, mu=0.01)
    assert_allclose(inverse.apply(correlations) @ (gram + 0.01 * np.eye(40)), correlations)


@pytest.mark.parametrize("shape", [(2, 2), (4, 3), (9, 8)], ids=["few_pixels", "primal", "dual"])
def test_weighted_lda_matches_reference_on_repeated_samples(shape):
    images, labels = make_faces((9, 8, 7, 1, 9, 6), shape, noise=40)
    rows = flatten_images(images)
    weights = np.random.default_rng(0).integers(1, 4, len(rows))
    repeated_rows, repeated_labels = rows.repeat(weights, axis=0), labels.repeat(weights)
    _, within = reference.compute_scatter_matrices(repeated_rows, repeated_labels)
    ridge = 0.5 * np.trace(within) / (len(rows) - 6)
    expected = reference.compute_regularised_lda_axes(repeated_rows, repeated_labels, ridge)

    fit = WeightedLDASolver(rows, labels, 0.5).fit_weights(weights.astype(float))

    axes, gallery = fit.compute_discriminants()
    assert_allclose(axes.T @ axes, expected.T @ expected, atol=1e-10)
    assert_allclose(gallery, rows @ axes.T, atol=1e-8)


@pytest.mark.slow
@parametrize_recognisers()
@pytest.mark.parametrize("shape", [(19, 15), (40, 32)])
def test_memory_estimate_bounds_peak_of_fit(recogniser, shape):
    images, labels = make_faces((10,) * 70, shape)
    clone(recogniser).fit(images[:20], labels[:20])  # Compile and import before measuring.
    tracemalloc.start()
    try:
        clone(recogniser).fit(images, labels)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < recogniser.estimate_fit_bytes(700, shape, 70) + 10e6
