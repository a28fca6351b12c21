"""The weights and the learning curves of a traced run."""

import numpy as np
from numpy.testing import assert_allclose

from tests.support.linear_problems import (
    DUDA_BATCH_WEIGHTS,
    build_signed_matrix,
    get_duda_pair,
    make_run,
)


def test_first_class_is_positive():
    assert_allclose(make_run("duda", "batch").weights, [DUDA_BATCH_WEIGHTS])


def test_perceptron_learning_curves_match_definitions():
    run = make_run("duda", "batch")
    Y = build_signed_matrix(*get_duda_pair(1, 2))
    margins = run.trace.weights[:, 0] @ Y.T
    is_misclassified = margins <= 0
    expected_criterion_values = np.where(is_misclassified, -margins, 0).sum(axis=1)
    assert_allclose(run.learning_curves.criterion_values, expected_criterion_values)
    assert_allclose(run.learning_curves.error_counts, is_misclassified.sum(axis=1))


def test_least_squares_criterion_is_residual_sum_of_squares():
    Y = build_signed_matrix(*get_duda_pair(1, 2))
    _, residual_sum, _, _ = np.linalg.lstsq(Y, np.ones(len(Y)))
    assert_allclose(make_run("duda", "pinv").criterion_value, residual_sum)


def test_pocket_error_curve_is_running_minimum():
    perceptron_curves = make_run("xor", "perceptron", max_updates=200).learning_curves
    pocket_curves = make_run("xor", "pocket", max_updates=200).learning_curves
    expected_error_counts = np.minimum.accumulate(perceptron_curves.error_counts)
    assert_allclose(pocket_curves.error_counts, expected_error_counts)
