"""Small two-dimensional point sets, each of which shows one property of linear classifiers."""

from collections.abc import Callable, Sequence

import numpy as np

from prlib.datasets.points.point_set import PointSet

# By class number, the data for the computer exercises of chapter 5 of R. O. Duda, P. E. Hart and
# D. G. Stork, Pattern Classification, 2nd ed., Wiley, 2001.
DUDA_TABLE = {
    1: [(0.1, 1.1), (6.8, 7.1), (-3.5, -4.1), (2.0, 2.7), (4.1, 2.8),
        (3.1, 5.0), (-0.8, -1.3), (0.9, 1.2), (5.0, 6.4), (3.9, 4.0)],
    2: [(7.1, 4.2), (-1.4, -4.3), (4.5, 0.0), (6.3, 1.6), (4.2, 1.9),
        (1.4, -3.2), (2.4, -4.0), (2.5, -6.1), (8.4, 3.7), (4.1, -2.2)],
    3: [(-3.0, -2.9), (0.5, 8.7), (2.9, 2.1), (-0.1, 5.2), (-4.0, 2.2),
        (-1.3, 3.7), (-3.4, 6.2), (-4.1, 3.4), (-5.1, 1.6), (1.9, 5.1)],
    4: [(-2.0, -8.4), (-8.9, 0.2), (-4.2, -7.7), (-8.5, -3.2), (-6.7, -4.0),
        (-0.5, -9.2), (-5.3, -6.7), (-8.7, -6.4), (-7.1, -9.7), (-8.0, -6.3)],
}  # fmt: skip

_DUDA_POINTS_PER_CLASS = 10
_CLASS_SIGNS = [[1], [-1]]
_DECIMAL_PLACES = 2  # Few enough for students to check the arithmetic by hand.


def duda(classes: Sequence[int] = (1, 2)) -> PointSet:
    """Return classes from the table in chapter 5 of Duda, Hart and Stork.

    Args:
        classes: Class numbers from 1 to 4, in the order in which to return them.

    Returns:
        Ten points per class, labelled "ω1" to "ω4".
    """
    X = np.array([DUDA_TABLE[number] for number in classes]).reshape(-1, 2)
    y = np.repeat([f"ω{number}" for number in classes], _DUDA_POINTS_PER_CLASS)
    return PointSet(X, y)


def make_separable() -> PointSet:
    """Return two classes with a narrow margin off the origin, which takes many updates to find."""
    rng = np.random.default_rng(5)
    shape = (2, 18)
    tangent_offsets = rng.uniform(-3.6, 3.6, shape)
    normal_offsets = (0.45 + rng.gamma(2.0, 0.55, shape)) * _CLASS_SIGNS
    # Rotate by about 28° and translate to (2, -1).
    x1 = 0.88 * tangent_offsets - 0.47 * normal_offsets + 2
    x2 = 0.47 * tangent_offsets + 0.88 * normal_offsets - 1
    return _build_point_set(np.stack([x1, x2], axis=-1))


def make_overlapping() -> PointSet:
    """Return two Gaussian classes that are not linearly separable."""
    return _make_blobs([(-1.0, 0.6), (0.8, -0.4)], std=1.3, points_per_class=22)


def make_outlier() -> PointSet:
    """Return two separable classes on which least squares makes errors.

    Outliers far on the correct side pull its boundary across the other points.
    """
    rng = np.random.default_rng(0)
    shape = (2, 12)
    x1 = rng.uniform(0.3, 2.4, shape) * _CLASS_SIGNS
    x2 = rng.uniform(-4, 4, shape)
    inliers = _build_point_set(np.stack([x1, x2], axis=-1))
    outliers = [(12.0, 1.0), (12.8, -0.4), (11.4, -1.2), (13.1, 1.9), (12.3, -2.3), (11.2, 2.4)]
    return PointSet(np.vstack([inliers.X, outliers]), np.append(inliers.y, [1] * len(outliers)))


def make_xor() -> PointSet:
    """Return four clusters, of which the diagonally opposite ones share a class."""
    clusters = _make_blobs([(2, 2), (-2, -2), (2, -2), (-2, 2)], std=0.65, points_per_class=10)
    return PointSet(clusters.X, (clusters.y + 1) // 2)


def rings() -> PointSet:
    """Return two concentric rings, which quadratic features separate."""
    rng = np.random.default_rng(0)
    points_per_class = 22
    shape = (2, points_per_class)
    angles = np.linspace(0, 2 * np.pi, points_per_class, endpoint=False) + rng.normal(0, 0.1, shape)
    radii = rng.normal([[1.3], [3.3]], 0.3, shape)
    return _build_point_set(np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=-1))


def make_three_in_a_row() -> PointSet:
    """Return three collinear classes.

    A linear machine separates them, while least squares masks the middle class.
    """
    return _make_blobs([(-4, -2), (0, 0), (4, 2)], std=0.7, points_per_class=10)


def _make_blobs(centres: list[tuple[float, float]], std: float, points_per_class: int) -> PointSet:
    noise = np.random.default_rng(0).normal(0, std, (len(centres), points_per_class, 2))
    return _build_point_set(np.array(centres)[:, None] + noise)


def _build_point_set(points: np.ndarray) -> PointSet:
    """Round points of shape (n_classes, points_per_class, 2), and label the classes from 1."""
    class_count, points_per_class, _ = points.shape
    X = points.reshape(-1, 2).round(_DECIMAL_PLACES)
    y = np.repeat(np.arange(1, class_count + 1), points_per_class)
    return PointSet(X, y)


PRESETS: dict[str, Callable[[], PointSet]] = {
    "separable": make_separable,
    "overlapping": make_overlapping,
    "outlier": make_outlier,
    "xor": make_xor,
    "rings": rings,
    "three_in_a_row": make_three_in_a_row,
    "duda": duda,
}
"""The presets in menu order. Each key is a locale key and a value of the URL parameter `preset`."""
