"""The separability test, against an independent linear programming solver."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.preprocessing import PolynomialFeatures

from prlib.linear import HoKashyap, separability
from tests.support.linear_problems import generate_integer_problems, get_duda_pair, make_blobs


def is_separable_by_linprog(X, y, degree):
    """Return whether HiGHS finds discriminants that give every sample a margin of at least 1."""
    features = PolynomialFeatures(degree).fit_transform(X)
    one_hot = np.eye(y.max() + 1)
    constraints = [
        np.kron(one_hot[competing_label] - one_hot[label], sample)
        for sample, label in zip(features, y, strict=True)
        for competing_label in set(y) - {label}
    ]
    objective = np.zeros(len(constraints[0]))
    upper_bounds = -np.ones(len(constraints))
    return bool(linprog(objective, constraints, upper_bounds, bounds=(None, None)).success)


@pytest.mark.parametrize(("class_pair", "expected"), [((1, 3), False), ((2, 4), True)])
def test_duda_pairs_have_known_separability(class_pair, expected):
    assert separability(*get_duda_pair(*class_pair)).separable is expected


@pytest.mark.parametrize("degree", [1, 2])
@given(st.integers(2, 4).flatmap(generate_integer_problems))
def test_result_matches_linprog(degree, problem):
    X, y = problem
    result = separability(X, y, degree)
    assert result.separable is is_separable_by_linprog(X, y, degree)
    if not result.separable:
        witnesses = list(result.witnesses)
        assert not is_separable_by_linprog(X[witnesses], y[witnesses], degree)

    stop_reason = HoKashyap(degree=degree).fit(X, y).stop_reason_
    assert (stop_reason == "not_separable") != result.separable


@pytest.mark.parametrize("gap", [1e-3, 1e-6, 1e-9, 1e-12, 1e-15])
def test_narrow_gap_is_never_reported_as_not_separable(gap):
    X = np.array([(100, 0), (102, 0), (101, -5), (101, gap), (100, 5), (102, 5)])
    y = np.repeat([0, 1], 3)
    allowed_results = (True, None) if gap < 1e-10 else (True,)
    assert separability(X, y).separable in allowed_results
    assert HoKashyap().fit(X, y).stop_reason_ != "not_separable"


def test_large_overlapping_set_has_few_witnesses():
    result = separability(*make_blobs(5000, feature_count=2, class_count=5, std=4))
    assert result.separable is False
    assert len(result.witnesses) <= 4
