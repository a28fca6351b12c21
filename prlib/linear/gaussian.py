"""Samples from one bivariate normal distribution per class."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np

from prlib.errors import InputError, LimitExceededError
from prlib.linear.experiment import MAX_POINTS, DataSet, Point

MAX_PARAMETER = 1e12
_SIGNIFICANT_DIGITS = 4
"""Coordinates are rounded to this many digits of the standard deviation, to be easy to copy."""

type Parameter = Annotated[float, msgspec.Meta(ge=-MAX_PARAMETER, le=MAX_PARAMETER)]
type SampleCount = Annotated[int, msgspec.Meta(ge=0, le=MAX_POINTS)]


class GaussianClass(msgspec.Struct, frozen=True):
    """The distribution of one class, and the number of samples to draw from it.

    Attributes:
        mean_1: The mean of x₁.
        mean_2: The mean of x₂.
        variance_1: The variance of x₁.
        variance_2: The variance of x₂.
        covariance: The covariance of x₁ and x₂.
        size: The number of training points.
        test_size: The number of test points.
    """

    mean_1: Parameter = 0.0
    mean_2: Parameter = 0.0
    variance_1: Parameter = 1.0
    variance_2: Parameter = 1.0
    covariance: Parameter = 0.0
    size: SampleCount = 30
    test_size: SampleCount = 0


def generate_gaussian_data_set(classes: Sequence[GaussianClass], seed: int) -> DataSet:
    """Draw a data set. Each class has separate random streams for its training and test points.

    Args:
        classes: At most `MAX_CLASSES` distributions, in the order of the class indices.
        seed: A non-negative integer.

    Raises:
        InputError: If a covariance matrix is not positive semi-definite.
        LimitExceededError: If there would be more than `MAX_POINTS` training or test points.
    """
    point_count = max(sum(item.size for item in classes), sum(item.test_size for item in classes))
    if point_count > MAX_POINTS:
        raise LimitExceededError(
            "linear.error.too_many_points", count=point_count, limit=MAX_POINTS
        )
    points: list[Point] = []
    test_points: list[Point] = []
    for class_index, distribution in enumerate(classes):
        factor = _compute_cholesky_factor(distribution, class_index)
        training_rng, test_rng = np.random.default_rng([seed, class_index]).spawn(2)
        mean = (distribution.mean_1, distribution.mean_2)
        stds = np.linalg.norm(factor, axis=1)
        digits = [_SIGNIFICANT_DIGITS - 1 - int(np.floor(np.log10(std or 1e-12))) for std in stds]
        for output, rng, size in (
            (points, training_rng, distribution.size),
            (test_points, test_rng, distribution.test_size),
        ):
            X = mean + rng.standard_normal((size, 2)) @ factor.T
            output += [
                (round(x1, digits[0]), round(x2, digits[1]), class_index) for x1, x2 in X.tolist()
            ]
    return DataSet(points=tuple(points), test_points=tuple(test_points))


def _compute_cholesky_factor(distribution: GaussianClass, class_index: int) -> np.ndarray:
    """Return the lower triangular factor. Unlike NumPy's, it exists for a singular matrix."""
    variance_1, variance_2 = distribution.variance_1, distribution.variance_2
    covariance = distribution.covariance
    if min(variance_1, variance_2) < 0:
        raise InputError(
            "linear_page.error.negative_variance",
            number=class_index + 1,
            value=min(variance_1, variance_2),
        )
    max_covariance = (variance_1 * variance_2) ** 0.5
    if abs(covariance) > max_covariance * (1 + 1e-12):
        raise InputError(
            "linear_page.error.covariance",
            number=class_index + 1,
            value=covariance,
            limit=max_covariance,
        )
    shared_std = covariance / variance_1**0.5 if covariance else 0.0
    return np.array([[variance_1**0.5, 0], [shared_std, max(variance_2 - shared_std**2, 0) ** 0.5]])
