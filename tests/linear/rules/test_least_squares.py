"""The pseudo-inverse, gradient descent and LMS, against the textbook and scikit-learn."""

from itertools import cycle, islice

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.preprocessing import PolynomialFeatures

from prlib.linear import LMS, LeastSquares, LeastSquaresDescent
from tests.support.linear_problems import (
    build_signed_matrix,
    generate_integer_problems,
    get_duda_pair,
    get_weights,
    make_blobs,
    make_outlier_problem,
)


def test_pseudo_inverse_gives_known_weights():
    model = LeastSquares().fit(*get_duda_pair(1, 2))
    assert_allclose(get_weights(model), [(-0.333919, 0.287857, 0.782641)], atol=1e-6)


@given(generate_integer_problems())
def test_pseudo_inverse_matches_numpy_at_any_rank(problem):
    Y = build_signed_matrix(*problem)
    expected_weights = np.linalg.pinv(Y, rcond=1e-9).sum(axis=1)
    assert_allclose(get_weights(LeastSquares().fit(*problem)), [expected_weights], atol=1e-9)


def test_outliers_make_least_squares_misclassify_separable_classes():
    X, y = make_outlier_problem()
    assert LeastSquares().fit(X, y).score(X, y) == 6 / 8


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("estimator_class", [LeastSquares, LeastSquaresDescent])
def test_solution_matches_polynomial_regression(estimator_class, degree, class_count):
    X, y = make_blobs(80, feature_count=3, class_count=class_count, std=3)
    X += 5
    discriminant_labels = [1] if class_count == 2 else np.arange(class_count)
    targets = np.where(y[:, None] == discriminant_labels, 1, -1)
    features = PolynomialFeatures(degree, include_bias=False).fit_transform(X)
    reference = LinearRegression().fit(features, targets)
    model = estimator_class(degree=degree).fit(X, y)
    assert_allclose(get_weights(model), get_weights(reference), rtol=1e-4, atol=1e-6)


def test_gradient_descent_matches_textbook_rule():
    step = 0.001
    update_count = 50
    X, y = get_duda_pair(1, 2)
    Y = build_signed_matrix(X, y)
    a = np.zeros(3)
    for _ in range(update_count):
        a += step * Y.T @ (1 - Y @ a)
    model = LeastSquaresDescent(step, max_updates=update_count).fit(X, y)
    assert_allclose(get_weights(model), [a])


def test_lms_with_decay_matches_textbook_rule():
    step = 0.02
    update_count = 50
    X, y = get_duda_pair(1, 2)
    rows = islice(cycle(build_signed_matrix(X, y)), update_count)
    a = np.zeros(3)
    for k, row in enumerate(rows, start=1):
        a += step / k * (1 - a @ row) * row
    model = LMS(step, decay=True, max_updates=update_count).fit(X, y)
    assert_allclose(get_weights(model), [a])


def test_lms_with_constant_step_matches_sklearn():
    X, y = make_blobs(200, feature_count=6, class_count=2, std=6)
    reference = SGDRegressor(
        penalty=None, learning_rate="constant", eta0=1e-3, max_iter=5, tol=None, shuffle=False
    ).fit(X, 2 * y - 1)
    model = LMS(1e-3, max_epochs=5).fit(X, y)
    assert_allclose(get_weights(model), [[*reference.coef_, *reference.intercept_]])


@pytest.mark.parametrize("sample_count", [6, 40, 3000])
@pytest.mark.parametrize("seed", range(4))
def test_automatic_lms_reaches_optimum_on_sorted_pixel_coordinates(sample_count, seed):
    X, y = make_blobs(sample_count, feature_count=2, class_count=2, std=2, seed=seed)
    X = X[y.argsort()] * (40, 15) + (900, 500)
    y = np.sort(y)
    scores = LMS().fit(X, y).decision_function(X)
    optimal_scores = LeastSquares().fit(X, y).decision_function(X)
    assert np.sqrt(np.mean((scores - optimal_scores) ** 2)) < 0.01


@pytest.mark.parametrize(
    "model", [LMS(0.5), LeastSquaresDescent(0.5), LeastSquaresDescent(0.0042)], ids=repr
)
def test_unstable_step_reports_divergence_with_finite_weights(model):
    model.fit(*get_duda_pair(1, 2))
    assert model.stop_reason_ == "diverged"
    assert np.isfinite(get_weights(model)).all()
