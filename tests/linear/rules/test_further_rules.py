"""Relaxation, Fisher's discriminant, the SVM, logistic regression, and the start vector."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from prlib import linear
from prlib.errors import InputError
from tests.support.linear_problems import get_duda_pair, get_weights, make_blobs, make_run
from tests.support.student_programs import Program

X, y = get_duda_pair(1, 2)


@pytest.mark.parametrize(
    ("model", "program"),
    [
        (linear.Perceptron(0.5), Program("perceptron", step=0.5)),
        (linear.BatchPerceptron(0.3), Program("batch", step=0.3)),
        (linear.LMS(0.01), Program("lms", step=0.01)),
        (linear.LeastSquaresDescent(0.001), Program("descent", step=0.001)),
        (linear.Relaxation(0.7, margin=2), Program("relaxation", step=0.7, margin=2)),
    ],
)
def test_trace_from_given_start_equals_textbook_program(model, program):
    expected = Program(**vars(program) | {"start": "random"}).run(X, y)
    model.set_params(initial_weights=expected[0], max_updates=len(expected) - 1)
    assert_allclose(model.fit(X, y, trace=True).trace_.weights[:, 0], expected, atol=1e-9)


def test_start_is_in_input_units_on_whitened_features():
    solution = get_weights(linear.BatchPerceptron().fit(X, y))
    model = linear.Perceptron(rescale=True, initial_weights=solution).fit(X, y)
    assert model.n_updates_ == 0
    assert_allclose(get_weights(model), solution)


@pytest.mark.parametrize("estimator_class", [linear.LMS, linear.LeastSquaresDescent])
def test_distant_start_is_not_divergence(estimator_class):
    assert estimator_class(0.001, initial_weights=1e12).fit(X, y).stop_reason_ != "diverged"


@pytest.mark.parametrize(
    ("model", "expected_message"),
    [
        (linear.Perceptron(initial_weights=[1, 2]), "need 3 initial weights"),
        (linear.Perceptron(initial_weights=np.nan), "must be finite"),
        (linear.Relaxation(margin=0), "margin must be"),
        (linear.Relaxation(step=2), "step must be"),
        (linear.LinearSVM(C=0), "C must be"),
    ],
)
def test_invalid_parameter_is_rejected(model, expected_message):
    with pytest.raises(InputError, match=expected_message):
        model.fit(X, y)


@pytest.mark.parametrize("step", [1, 1.5])
@pytest.mark.parametrize("class_count", [2, 3])
def test_relaxation_converges_to_its_margin(class_count, step):
    X, y = make_blobs(30, feature_count=4, class_count=class_count, std=0.3)
    model = linear.Relaxation(step, margin=2).fit(X, y)
    assert model.stop_reason_ == "converged"
    assert model.margins(X, y).min() > 2 - 1e-9


def test_fisher_weights_follow_formula():
    X, y = make_blobs(41, feature_count=4, class_count=2, std=3)
    means = [X[y == label].mean(axis=0) for label in (0, 1)]
    deviations = X - np.array(means)[y]
    w = np.linalg.solve(deviations.T @ deviations, means[1] - means[0])
    model = linear.FisherDiscriminant().fit(X, y)
    assert_allclose(get_weights(model)[0], [*w, -w @ sum(means) / 2])


def test_fisher_criterion_is_its_maximum():
    difference = X[:10].mean(axis=0) - X[10:].mean(axis=0)
    scatter = 9 * (np.cov(X[:10].T) + np.cov(X[10:].T))
    expected = difference @ np.linalg.solve(scatter, difference)
    assert make_run("duda", "fisher").criterion_value == pytest.approx(expected)


def test_multiclass_fisher_equals_lda_with_equal_priors():
    X, y = make_blobs(301, feature_count=3, class_count=4, std=3)
    expected = LinearDiscriminantAnalysis(priors=[0.25] * 4).fit(X, y).predict(X)
    assert_array_equal(linear.FisherDiscriminant().fit(X, y).predict(X), expected)


@pytest.mark.parametrize(
    "samples", [[[0, 0], [1, 1]], [[0, 1], [1, 5], [0, 4], [1, 2]], np.eye(6)[:4]]
)
def test_fisher_separates_despite_singular_scatter(samples):
    y = np.arange(len(samples)) % 2
    model = linear.FisherDiscriminant().fit(samples, y)
    assert model.score(samples, y) == 1
    assert np.abs(model.coef_).max() < 100


def test_svm_equals_scikit_learn():
    X, y = make_blobs(60, feature_count=3, class_count=2, std=3)
    model, reference = linear.LinearSVM(C=0.5).fit(X, y), SVC(kernel="linear", C=0.5, tol=1e-7)
    assert_allclose(get_weights(model), get_weights(reference.fit(X, y)), atol=1e-3)
    assert_array_equal(model.support_, np.sort(reference.support_))


@pytest.mark.parametrize("class_count", [2, 3])
def test_logistic_regression_equals_scikit_learn(class_count):
    X, y = make_blobs(60, feature_count=3, class_count=class_count, std=3)
    reference = LogisticRegression(alpha=2, tol=1e-10, max_iter=1000).fit(X, y)
    model = linear.LogisticDiscriminant(C=0.5).fit(X, y)
    assert_allclose(get_weights(model), get_weights(reference), atol=1e-4)


def test_multiclass_relaxation_with_unit_step_moves_sample_onto_margin():
    X, y = make_blobs(9, feature_count=2, class_count=3)
    trace = linear.Relaxation(1, margin=2, max_updates=1).fit(X, y, trace=True).trace_
    scores = trace.weights[1] @ [*X[0], 1]
    assert scores[y[0]] - scores[trace.competing_labels[1]] == pytest.approx(2)
