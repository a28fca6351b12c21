"""Validation of the samples, labels and grids that are passed to a recogniser."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets

from prlib.errors import InputError
from prlib.imaging import convert_to_grey
from prlib.validation import validate_integer

# Sums of squares of values up to this magnitude do not overflow, even in float32.
_MAX_MAGNITUDE = 1e15


def flatten_samples(X: ArrayLike) -> tuple[ArrayLike, tuple[int, int] | None]:
    """Convert images to rows of grey pixels. Other input is returned unchanged.

    Args:
        X: Grey images (n, h, w), BGR images (n, h, w, 3) or rows (n, d).

    Returns:
        The rows, shape (n, d), and the image shape (h, w), which is None unless `X` holds images.

    Raises:
        InputError: The samples differ in shape, or `X` has an unsupported shape.
    """
    if isinstance(X, list | tuple):
        shapes = list(dict.fromkeys(np.shape(sample) for sample in X))
        if len(shapes) > 1:
            raise InputError("recognition.error.mixed_shapes", first=shapes[0], second=shapes[1])
        X = np.asarray(X)
    if not isinstance(X, np.ndarray) or X.ndim < 3:
        return X, None
    if X.ndim == 4 and X.shape[3] == 3:
        X = convert_to_grey(X, channel_order="bgr", arithmetic="float64")
    if X.ndim > 3:
        raise InputError("recognition.error.unsupported_shape", shape=X.shape)
    image_count, height, width = X.shape
    return X.reshape(image_count, height * width), (height, width)


def validate_magnitude(rows: np.ndarray) -> None:
    """Raise `InputError` if a value of `rows` is large enough to overflow a sum of squares."""
    if rows.dtype == np.uint8:
        return
    magnitude = max(rows.max(), -rows.min())
    if magnitude > _MAX_MAGNITUDE:
        raise InputError(
            "recognition.error.value_too_large", maximum=_MAX_MAGNITUDE, value=float(magnitude)
        )


def validate_labels(labels: np.ndarray) -> None:
    """Raise `InputError` unless `labels` are discrete, and all numbers or all strings."""
    if labels.dtype.kind in "iuU":
        return
    if labels.dtype == object and len({isinstance(label, str) for label in labels}) > 1:
        type_names = sorted({type(label).__name__ for label in labels})
        raise InputError("recognition.error.mixed_labels", types=", ".join(type_names))
    with convert_value_errors():
        check_classification_targets(labels)


def validate_lda_classes(class_indices: np.ndarray) -> None:
    """Check that a training set has both between-class and within-class scatter.

    Args:
        class_indices: The class of each sample, shape (n_train,).

    Raises:
        InputError: There is only one class, or no class has two samples.
    """
    validate_class_count(class_indices)
    if np.bincount(class_indices).max() < 2:
        raise InputError("recognition.error.single_image_per_class")


def validate_class_count(class_indices: np.ndarray) -> None:
    """Raise `InputError` unless `class_indices`, shape (n_train,), has at least two classes."""
    if class_indices.max() < 1:
        raise InputError("recognition.error.single_class")


def validate_grid(grid: tuple[int, int]) -> None:
    """Raise `InputError` unless `grid` is a pair of positive integers."""
    if np.shape(grid) != (2,):
        raise InputError("recognition.error.invalid_grid", value=repr(grid))
    validate_integer("grid[0]", grid[0])
    validate_integer("grid[1]", grid[1])


@contextmanager
def convert_value_errors() -> Iterator[None]:
    """Re-raise a `ValueError` from scikit-learn's validation as `InputError`."""
    try:
        yield
    except ValueError as error:
        raise InputError("recognition.error.invalid_input", reason=str(error)) from error
