"""The Ho-Kashyap rule, against a direct implementation of the textbook rule."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from prlib.linear import HoKashyap
from tests.support.linear_problems import (
    build_signed_matrix,
    get_duda_pair,
    get_weights,
    make_outlier_problem,
)


def train_reference_ho_kashyap(Y, step):
    """Return the weights and the update count. The rows of `Y` must be separable."""
    Y_inverse = np.linalg.pinv(Y)
    b = np.ones(len(Y))
    a = Y_inverse @ b
    update_count = 1
    while not all(Y @ a > 0):
        e = Y @ a - b
        b += step * (e + abs(e))
        a = Y_inverse @ b
        update_count += 1
    return a, update_count


def test_ho_kashyap_matches_textbook_rule():
    X, y = make_outlier_problem()
    a, update_count = train_reference_ho_kashyap(build_signed_matrix(X, y), step=0.4)
    model = HoKashyap(step=0.4).fit(X, y)
    assert_allclose(get_weights(model), [a], atol=1e-9)
    assert model.n_updates_ == update_count
    assert model.stop_reason_ == "converged"


@pytest.mark.parametrize(
    ("class_pair", "expected_reason"), [((1, 3), "not_separable"), ((2, 4), "converged")]
)
def test_stop_reason_reports_separability(class_pair, expected_reason):
    assert HoKashyap().fit(*get_duda_pair(*class_pair)).stop_reason_ == expected_reason


def test_update_limit_on_separable_classes_is_reported_as_limit():
    assert HoKashyap(max_updates=1).fit(*make_outlier_problem()).stop_reason_ == "limit"
