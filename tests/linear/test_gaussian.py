"""The Gaussian generator."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from prlib.errors import InputError
from prlib.linear.gaussian import GaussianClass, generate_gaussian_data_set


@pytest.mark.parametrize("scale", [1e-6, 1, 1e4])
def test_sample_moments_match_the_parameters(scale):
    covariance = scale**2 * np.array([[4, -1.5], [-1.5, 1]])
    distribution = GaussianClass(
        3 * scale, -2 * scale, *np.diag(covariance), covariance[0, 1], size=5000, test_size=5000
    )
    data_set = generate_gaussian_data_set([distribution], seed=0)
    for points in (data_set.points, data_set.test_points):
        X = np.array(points)[:, :2]
        assert_allclose(X.mean(axis=0), [3 * scale, -2 * scale], rtol=0.04)
        assert_allclose(np.cov(X.T), covariance, rtol=0.08)


def test_classes_and_test_points_have_separate_reproducible_streams():
    def generate(first_size, seed):
        classes = [GaussianClass(size=first_size, test_size=3), GaussianClass(size=3)]
        return generate_gaussian_data_set(classes, seed)

    data_set, larger_set = generate(3, seed=5), generate(9, seed=5)
    assert data_set.points == larger_set.points[:3] + larger_set.points[-3:]
    assert data_set.test_points == larger_set.test_points
    assert len({point[:2] for point in data_set.points + data_set.test_points}) == 9
    assert data_set != generate(3, seed=6)


def test_singular_covariance_gives_points_on_a_line():
    distribution = GaussianClass(variance_1=1, variance_2=4, covariance=2)
    X = np.array(generate_gaussian_data_set([distribution], seed=0).points)
    assert_allclose(X[:, 1], 2 * X[:, 0], atol=2e-3)


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"variance_2": -1}, "Class 2: a variance cannot be negative"),
        ({"variance_1": 4, "covariance": -3}, "at most 2"),
        ({"test_size": 5001}, "at most 5,000"),
    ],
)
def test_invalid_parameters_are_rejected(fields, expected_message):
    with pytest.raises(InputError, match=expected_message):
        generate_gaussian_data_set([GaussianClass(), GaussianClass(**fields)], seed=0)
