"""Properties that every linear estimator must have."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

from prlib.errors import InputError
from prlib.linear import (
    LMS,
    BatchPerceptron,
    FisherDiscriminant,
    HoKashyap,
    LeastSquares,
    LeastSquaresDescent,
    LinearSVM,
    LogisticDiscriminant,
    Perceptron,
    Relaxation,
)
from tests.support.linear_problems import DEGENERATE_POINTS, get_duda_pair, get_weights, make_blobs

ALL_ESTIMATORS = [
    Perceptron(),
    Perceptron(pocket=True),
    BatchPerceptron(),
    LeastSquares(),
    LeastSquaresDescent(),
    LMS(),
    HoKashyap(),
    Relaxation(),
    FisherDiscriminant(),
    LinearSVM(),
    LogisticDiscriminant(),
]


@pytest.fixture(params=ALL_ESTIMATORS, ids=repr)
def model(request):
    return clone(request.param)


def test_sklearn_estimator_checks_pass(model):
    for estimator, check in estimator_checks_generator(model):
        # The array API check skips itself unless SCIPY_ARRAY_API is set.
        if check.func.__name__ != "check_array_api_input":
            check(estimator)


def test_grid_search_over_pipeline(model):
    X, y = make_blobs(60, feature_count=4, class_count=3)
    pipeline = make_pipeline(StandardScaler(), model)
    parameter_grid = {f"{type(model).__name__.lower()}__degree": [1, 2]}
    search = GridSearchCV(pipeline, parameter_grid, cv=2).fit(X, y)
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("class_count", [2, 4])
def test_weights_are_in_input_units(model, class_count):
    X, y = make_blobs(60, feature_count=5, class_count=class_count)
    X = X * [1, 10, 100, 0.1, 3] + 50
    model.fit(X, y)
    expected_scores = X @ model.coef_.T + model.intercept_
    assert_allclose(model.decision_function(X), expected_scores.squeeze(), rtol=1e-7, atol=1e-7)


def test_second_class_is_positive(model):
    X, _ = get_duda_pair(3, 4)
    X[:10] += 10
    y = ["猫"] * 10 + ["狗"] * 10
    model.fit(X.tolist(), y)
    assert_array_equal(model.decision_function(X) > 0, np.array(y) == model.classes_[1])
    assert (model.margins(X, y) > 0).all()


def test_fit_does_not_modify_samples(model):
    X, y = get_duda_pair(1, 2)
    original_X = X.copy()
    model.fit(X, y)
    assert_array_equal(X, original_X)


def test_fit_accepts_read_only_and_fortran_ordered_arrays(model):
    X, y = get_duda_pair(1, 2)
    expected_weights = get_weights(model.fit(X, y))
    X.flags.writeable = False
    y.flags.writeable = False
    assert_array_equal(get_weights(model.fit(X, y)), expected_weights)
    assert_array_equal(get_weights(model.fit(np.asfortranarray(X), y)), expected_weights)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1, 1e200])
@pytest.mark.parametrize("case_name", DEGENERATE_POINTS)
def test_degenerate_points_give_finite_weights(model, case_name, scale):
    points = np.array(DEGENERATE_POINTS[case_name], dtype=float)
    X = points[:, :2] * scale
    y = points[:, 2]
    assert np.isfinite(get_weights(model.fit(X, y))).all()
    assert set(model.predict(X)) <= set(y)


@pytest.mark.parametrize(
    ("estimator", "expected_message"),
    [
        (Perceptron(step=0), "step must be a float > 0, got 0"),
        (LMS(step=float("nan")), "step must be finite, got nan"),
        (HoKashyap(step=1), "step must be a float > 0 and < 1, got 1"),
        (BatchPerceptron(margin=-1), "margin must be a float >= 0, got -1"),
        (LeastSquares(degree=0), "degree must be an integer >= 1, got 0"),
        (LeastSquares(degree=5000), "degree=5000 gives too many terms"),
        (Perceptron(max_updates=2.5), "max_updates must be an integer >= 1, got 2.5"),
        (LMS(max_epochs=0), "max_epochs must be an integer >= 1, got 0"),
    ],
)
def test_invalid_parameter_error_names_parameter_and_value(estimator, expected_message):
    with pytest.raises(InputError, match=expected_message):
        estimator.fit(*get_duda_pair(1, 2))


def test_single_class_is_rejected(model):
    with pytest.raises(InputError, match="one class: 1"):
        model.fit(np.eye(2), np.array([1, 1]))


def test_nan_sample_is_rejected(model):
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.array([[np.nan], [1]]), np.array([0, 1]))


def test_margins_rejects_unknown_label():
    X, y = get_duda_pair(1, 2)
    model = Perceptron().fit(X, y)
    with pytest.raises(InputError, match="labels in classes_, got 7"):
        model.margins(X[:2], [1, 7])
