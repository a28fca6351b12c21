"""Rounding error must not change a result: ties at the boundary, and near-constant features."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from prlib import linear
from tests.support.linear_problems import build_signed_matrix, get_weights, make_blobs

SIMPLE_SAMPLES = np.array([[1, 1], [2, 2], [2, 0], [0, 0], [1, 0], [0, 1]], dtype=float)
SIMPLE_LABELS = np.repeat([1, -1], 3)


def run_exact_perceptron(Y, margin, is_batch, max_updates):
    a, update_count = 0 * Y[0], 0
    while (Y @ a <= margin).any():
        for rows in [Y] if is_batch else Y[:, None]:
            if (rows @ a <= margin).any():
                if update_count == max_updates:
                    return a, update_count
                a, update_count = a + rows[rows @ a <= margin].sum(axis=0), update_count + 1
    return a, update_count


def test_perceptron_with_small_step_leaves_no_point_on_boundary():
    model = linear.Perceptron(step=0.1).fit(SIMPLE_SAMPLES, SIMPLE_LABELS)
    assert_allclose(get_weights(model), [[0.2, 0.2, -0.3]])
    assert model.n_updates_ == 15


@pytest.mark.parametrize("step", ["0.1", "0.3", "0.01", "7"])
@pytest.mark.parametrize("estimator_class", [linear.Perceptron, linear.BatchPerceptron])
def test_perceptrons_equal_exact_arithmetic_on_decimal_samples(estimator_class, step):
    rng = np.random.default_rng(0)
    is_batch = estimator_class is linear.BatchPerceptron
    for unit, margin in [(Fraction(1), 0), (Fraction(1, 10), 0), (Fraction(1), 3)] * 5:
        X = rng.integers(-4, 5, (6, 2)).astype(object) * unit
        Y = np.column_stack([X, [1] * 6]) * SIMPLE_LABELS[:, None]
        a, update_count = run_exact_perceptron(Y, margin, is_batch, max_updates=60)
        model = estimator_class(float(step), float(margin * Fraction(step)), max_updates=60)
        model.fit(X.astype(float), SIMPLE_LABELS)
        assert model.n_updates_ == update_count
        assert_allclose(get_weights(model)[0] / float(step), a.astype(float), atol=1e-9)


def test_margin_of_point_on_boundary_is_zero():
    start = [0.1, 0.2, -0.3]
    assert build_signed_matrix(SIMPLE_SAMPLES, SIMPLE_LABELS)[0] @ start != 0
    model = linear.Perceptron(initial_weights=start).fit([[9, 9], [0, 0]], [1, -1])
    assert model.margins([[1, 1]], [1]) == 0


@pytest.mark.parametrize("constant", [0.3, 0, -1e6 / 3])
@pytest.mark.parametrize(
    "model",
    [
        linear.LeastSquares(),
        linear.LeastSquares(degree=2),
        linear.LMS(),
        linear.LeastSquaresDescent(),
        linear.HoKashyap(),
        linear.FisherDiscriminant(),
        linear.Perceptron(rescale=True, max_updates=50),
    ],
    ids=repr,
)
def test_feature_that_is_constant_but_for_rounding_is_ignored(model, constant):
    X, y = make_blobs(40, feature_count=2, class_count=2, std=3)
    offsets = X * max(abs(constant), 1)
    noisy = constant + offsets[:, 0] + offsets[:, 1] - offsets[:, 0] - offsets[:, 1]
    assert np.ptp(noisy) > 0
    expected = get_weights(model.fit(np.column_stack([X, np.full(40, constant)]), y))
    assert_allclose(get_weights(model.fit(np.column_stack([X, noisy]), y)), expected, atol=1e-9)


@pytest.mark.parametrize("values", [1e15 + np.arange(4), 1.234e-20 * np.arange(4)])
def test_exact_feature_with_small_range_is_used(values):
    X, y = np.column_stack([values, [0, 1, 1, 0]]), [0, 0, 1, 1]
    assert linear.LeastSquares().fit(X, y).score(X, y) == 1
