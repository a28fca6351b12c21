"""The conversion of whitened weights to the units of the samples, at extreme magnitudes."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import PolynomialFeatures

from prlib.errors import InputError
from prlib.linear import LeastSquares
from tests.support.linear_problems import DEGENERATE_POINTS, make_comparison

pytestmark = pytest.mark.filterwarnings("error")


def make_samples(seed=0):
    X = np.random.default_rng(seed).normal(1, 1, size=(40, 2))
    return X, np.hypot(*(X - 1).T) > 1


def compute_exact_scores(model, X):
    """Evaluate `coef_` and `intercept_` in rational arithmetic, which cannot overflow."""
    powers = PolynomialFeatures(model.degree, include_bias=False).fit(np.ones((1, 2))).powers_
    return [
        float(
            Fraction(model.intercept_[0])
            + sum(
                Fraction(weight) * Fraction(x1) ** power1 * Fraction(x2) ** power2
                for weight, (power1, power2) in zip(model.coef_[0], powers.tolist(), strict=True)
            )
        )
        for x1, x2 in X
    ]


@pytest.mark.parametrize("degree", [2, 3, 5])
@pytest.mark.parametrize("signs", [(1, 1), (-1, -1), (1, -1)], ids=str)
def test_weights_reproduce_the_scores_up_to_the_range_of_float64(degree, signs):
    X, y = make_samples()
    X *= 10.0 ** (np.array(signs) * 295 / degree)
    model = LeastSquares(degree=degree).fit(X, y)
    assert_allclose(compute_exact_scores(model, X), model.decision_function(X), atol=1e-8)


@pytest.mark.parametrize("degree", [1, 2, 5])
@pytest.mark.parametrize("constant", [1e50, -1e200, 1e308])
@pytest.mark.parametrize("column", [0, 1])
def test_large_constant_feature_does_not_affect_the_weights(degree, constant, column):
    X, y = make_samples()
    X[:, column] = constant
    model = LeastSquares(degree=degree).fit(X, y)
    assert_allclose(compute_exact_scores(model, X), model.decision_function(X), atol=1e-8)


@pytest.mark.parametrize(
    ("degree", "scale", "expected_message"),
    [
        (1, 1e-320, "weights overflow with degree=1"),
        (2, 1e-200, r"weights overflow with degree=2, because a feature of X spans only \S+e-200"),
        (5, 1e-70, "weights overflow with degree=5"),
        (2, 1e200, "features of X overflow with degree=2"),
    ],
)
def test_weights_outside_the_range_of_float64_are_an_error(degree, scale, expected_message):
    X, y = make_samples()
    with pytest.raises(InputError, match=expected_message):
        LeastSquares(degree=degree).fit(scale * X, y)


def test_comparison_rejects_weights_that_overflow():
    with pytest.raises(InputError, match="weights overflow with degree=2"):
        make_comparison(DEGENERATE_POINTS["small magnitude"], rules=("pinv",), degree=2)
