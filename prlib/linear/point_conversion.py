"""Conversion of labelled samples, from a file or a preset, to an experiment or its test set."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from prlib.errors import InputError, LimitExceededError
from prlib.linear.experiment import (
    MAX_CLASSES,
    MAX_COORDINATE,
    MAX_FEATURES,
    MAX_NAME_LENGTH,
    MAX_POINTS,
    LinearExperiment,
    Point,
)

_SIGN_LABELS = {-1, 0, 1}
_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def create_experiment_from_points(
    X: np.ndarray, y: np.ndarray, axis_names: tuple[str, ...] = ()
) -> LinearExperiment:
    """Create an experiment with the default settings.

    The order of the classes decides which of two is positive. Numeric labels are sorted in
    increasing order, except that two of the labels 1, 0 and −1 are sorted in decreasing order. Text
    labels keep their order of first appearance.

    Args:
        X: Samples, shape (n_samples, n_features).
        y: Numeric or text labels, shape (n_samples,).
        axis_names: The names of the features, or empty for the default names.

    Raises:
        LimitExceededError: If there are too many points, features or classes, or a coordinate is
            too large.
        InputError: If two class names are equal after truncation to `MAX_NAME_LENGTH`.
    """
    classes = list(dict.fromkeys(y.tolist()))
    _validate_samples(X)
    if len(classes) > MAX_CLASSES:
        raise LimitExceededError(
            "linear.error.too_many_classes", count=len(classes), limit=MAX_CLASSES
        )
    if y.dtype.kind in "biuf":
        classes.sort(reverse=len(classes) == 2 and set(classes) <= _SIGN_LABELS)
    points = _create_points(X, [classes.index(label) for label in y.tolist()])
    default_names = (f"x{index + 1}".translate(_SUBSCRIPT_DIGITS) for index in range(X.shape[1]))
    axes = tuple(name[:MAX_NAME_LENGTH] for name in axis_names or default_names)
    return LinearExperiment(points, _format_class_names(classes), axes)


def convert_test_points(
    experiment: LinearExperiment, X: np.ndarray, y: np.ndarray, feature_names: tuple[str, ...] = ()
) -> tuple[Point, ...]:
    """Convert samples to test points of the selected data set.

    Classes are matched by name. Features are matched by name if `feature_names` contains every
    name of the data set, and otherwise by position. Names match regardless of letter case.

    Args:
        experiment: Provides the classes and the features.
        X: Samples, shape (n_samples, n_features).
        y: Numeric or text labels, shape (n_samples,).
        feature_names: The name of each column of `X`, or empty.

    Raises:
        InputError: If the features do not match, or a label is not a class that has points.
        LimitExceededError: If there are too many points, or a coordinate is too large.
    """
    columns = [_find_name(name, feature_names) for name in experiment.axes]
    if None not in columns and len(set(columns)) == len(columns):
        X = X[:, np.array(columns)]
    if X.shape[1] != experiment.feature_count:
        raise InputError(
            "linear_page.error.test_feature_count",
            count=X.shape[1],
            expected_count=experiment.feature_count,
        )
    _validate_samples(X)
    class_indices = sorted({int(point[-1]) for point in experiment.points})
    class_names = [experiment.classes[index] for index in class_indices]
    index_by_label = {}
    for label in dict.fromkeys(y.tolist()):
        name = _format_label(label)
        index = _find_name(name, class_names)
        if index is None:
            raise InputError(
                "linear_page.error.test_class", name=name, classes=", ".join(class_names)
            )
        index_by_label[label] = class_indices[index]
    return _create_points(X, [index_by_label[label] for label in y.tolist()])


def _find_name(name: str, names: Sequence[str]) -> int | None:
    """Return the index of `name` in `names`. An exact match precedes a case-insensitive one."""
    if name in names:
        return names.index(name)
    keys = [item[:MAX_NAME_LENGTH].casefold() for item in names]
    return keys.index(name.casefold()) if name.casefold() in keys else None


def _validate_samples(X: np.ndarray) -> None:
    sample_count, feature_count = X.shape
    if sample_count > MAX_POINTS:
        raise LimitExceededError(
            "linear.error.too_many_points", count=sample_count, limit=MAX_POINTS
        )
    if feature_count > MAX_FEATURES:
        raise LimitExceededError(
            "linear_page.error.too_many_features", count=feature_count, limit=MAX_FEATURES
        )
    out_of_range_values = X[~(np.abs(X) <= MAX_COORDINATE)]
    if len(out_of_range_values):
        raise LimitExceededError(
            "linear.error.coordinate_out_of_range",
            value=float(out_of_range_values[0]),
            limit=MAX_COORDINATE,
        )


def _create_points(X: np.ndarray, class_indices: list[int]) -> tuple[Point, ...]:
    rows = X.astype(float).tolist()
    return tuple((*row, index) for row, index in zip(rows, class_indices, strict=True))


def _format_label(label: object) -> str:
    return (f"{label:.15g}" if isinstance(label, float) else str(label))[:MAX_NAME_LENGTH]


def _format_class_names(classes: list[object]) -> tuple[Any, ...]:
    """Format the labels, and pad them to `MAX_CLASSES` names with unused numbers."""
    names = [_format_label(label) for label in classes]
    while len(names) < MAX_CLASSES:
        candidates = map(str, count(len(names) + 1))
        names.append(next(name for name in candidates if name not in names))
    return tuple(names)
