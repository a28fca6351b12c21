"""Size and memory limits of an evaluation, checked before the memory is allocated."""

import math
from dataclasses import dataclass

from prlib.errors import LimitExceededError
from prlib.evaluation.estimator_adapter import MAX_BATCH_ELEMENTS, Estimator
from prlib.evaluation.predictions import StoredLabels, UnavailableMethod

_FLOAT64_BYTES = 8
_BYTES_PER_MEGABYTE = 1_000_000
# Approximate peak allocations of a method that does not estimate its own memory.
_TRAIN_BY_TRAIN_MATRIX_COUNT = 8
_TRAIN_BY_BATCH_MATRIX_COUNT = 6
# The score matrix, and the copies that its summary requires.
_SCORE_MATRIX_COUNT = 3
_WORKING_BYTES_PER_PIXEL = 4


@dataclass(frozen=True)
class EvaluationLimits:
    """The largest evaluation that is accepted.

    Attributes:
        max_size: Maximum product of the trial count and the image count. Four methods on ten
            splits of ORL have size 16,000.
        max_megabytes: Maximum estimated memory of one fit.
    """

    max_size: int = 10_000_000
    max_megabytes: int = 3_000

    def check_size(self, size: int) -> None:
        """Raise `LimitExceededError` if `size` exceeds `max_size`."""
        if size > self.max_size:
            raise LimitExceededError("faces.error.size_limit", size=size, limit=self.max_size)

    def check_memory(self, megabytes: int) -> None:
        """Raise `LimitExceededError` if `megabytes` exceeds `max_megabytes`."""
        if megabytes > self.max_megabytes:
            raise LimitExceededError(
                "faces.error.memory_limit", megabytes=megabytes, limit=self.max_megabytes
            )


DEFAULT_LIMITS = EvaluationLimits()


def estimate_image_megabytes(image_count: int, image_shape: tuple[int, ...]) -> int:
    """Estimate the memory of a face set and of the working copies of its pixels, at least 1."""
    return (
        1 + _WORKING_BYTES_PER_PIXEL * image_count * math.prod(image_shape) // _BYTES_PER_MEGABYTE
    )


def estimate_fit_megabytes(
    estimator: Estimator,
    image_shape: tuple[int, ...],
    *,
    train_count: int,
    test_count: int,
    class_count: int,
) -> int:
    """Estimate the peak memory of one fit and its predictions.

    Args:
        estimator: The unfitted estimator. If it has the method
            ``estimate_fit_bytes(train_count, image_shape, class_count)``, that gives the peak of
            the fit. Otherwise the fit is assumed to need several Gram matrices.
        image_shape: (height, width) of an image.
        train_count: Number of training images.
        test_count: Number of test images.
        class_count: Number of people.

    Returns:
        Megabytes, at least 1.
    """
    if isinstance(estimator, StoredLabels | UnavailableMethod):
        fit_bytes = 0
    elif hasattr(estimator, "estimate_fit_bytes"):
        fit_bytes = estimator.estimate_fit_bytes(train_count, image_shape, class_count)
    else:
        fit_bytes = _FLOAT64_BYTES * _TRAIN_BY_TRAIN_MATRIX_COUNT * train_count**2
    prediction_element_count = (
        _TRAIN_BY_BATCH_MATRIX_COUNT * min(train_count * test_count, MAX_BATCH_ELEMENTS)
        + _SCORE_MATRIX_COUNT * test_count * class_count
    )
    model_bytes = int(fit_bytes) + _FLOAT64_BYTES * prediction_element_count
    image_megabytes = estimate_image_megabytes(train_count + test_count, image_shape)
    return image_megabytes + model_bytes // _BYTES_PER_MEGABYTE
