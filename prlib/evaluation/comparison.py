"""Comparison of classifiers on identical train/test splits."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation.corruption import CorruptionKind, Spoil
from prlib.evaluation.custom_splits import CustomProtocol, convert_custom_protocol
from prlib.evaluation.estimator_adapter import Estimator
from prlib.evaluation.evaluation_plan import EvaluationPlan, ProgressCallback
from prlib.evaluation.limits import DEFAULT_LIMITS, EvaluationLimits, estimate_image_megabytes
from prlib.evaluation.results import EvaluationResults
from prlib.evaluation.splits import SplitProtocol, Splitter, TrainingSize
from prlib.evaluation.task import NamedEstimator
from prlib.validation import validate_integer


def compare(
    faces: FaceSet,
    methods: Mapping[str, Estimator],
    train_per_person: TrainingSize | Iterable[TrainingSize] = 5,
    repeats: int = 10,
    seed: int = 0,
    *,
    protocol: SplitProtocol | CustomProtocol = "random",
    folds: int = 5,
    group_bursts: bool = True,
    size: tuple[int, int] | None = None,
    spoil: CorruptionKind = "black",
    percent: int | Iterable[int] = 0,
    scores: bool = False,
    share: bool = True,
    n_jobs: int | None = None,
    progress: ProgressCallback | None = None,
    limits: EvaluationLimits | None = DEFAULT_LIMITS,
) -> EvaluationResults:
    """Fit a clone of each method on each split, and evaluate it on the test images.

    A method that raises `ValueError` does not abort the comparison. Its accuracy is NaN, a warning
    is issued, and the reason is in the ``failure`` column of `EvaluationResults.summary`.

    Args:
        faces: Images of shape (n_images, height, width), and their labels.
        methods: Classifiers by name. A classifier that is not a prlib recogniser receives
            flattened `float64` rows in the range 0 to 255, or `uint8` images if its attribute
            ``accepts_images`` is true.
        train_per_person: Training images per person, as one value or several. A value between 0
            and 1 is a fraction of each person's images. Used by the ``"random"`` and ``"first"``
            protocols.
        repeats: Number of splits per training size under the ``"random"`` protocol.
        seed: Seed of the splits and the corruption. Repeat ``r`` uses
            ``rng = numpy.random.default_rng(seed + r)`` and, for each person in order of first
            appearance, trains on ``rng.permutation(person_indices)[:train_per_person]``.
        protocol: ``"random"``, ``"first"`` (the first images of each person), ``"kfold"``,
            ``"leave_one_out"`` or ``"folders"`` (the predefined split in `faces.is_train`).
            Also a scikit-learn splitter, a pair ``(train_indices, test_indices)`` of 0-based
            indices or Boolean masks, or an iterable of such pairs.
        folds: Number of folds under the ``"kfold"`` protocol.
        group_bursts: Whether the frames of a burst in `faces.bursts` stay on one side of a split.
        size: (height, width) to resize the images to, or None to keep their size.
        spoil: Corruption of the test images: occlusion by a ``"black"`` or ``"texture"`` square,
            or impulse ``"noise"``.
        percent: Percentage of corrupted pixels, as one value or several. Several values share each
            fit, and add a ``percent`` column to the results.
        scores: Whether to keep the scores that `EvaluationResults.cumulative_match` and
            `EvaluationResults.roc` require.
        share: Whether to run computation that methods have in common once, and divide its time
            equally among them. If False, ``seconds`` is the time of each method on its own.
        n_jobs: Number of parallel fits. Defaults to joblib's configuration, or else one per core.
        progress: Called with ``(completed_count, total_count)`` after each fit.
        limits: Size and memory limits, or None to disable them.

    Returns:
        One trial per method, split and corruption level.

    Raises:
        InputError: If an argument is invalid, or `faces` cannot be split as requested.
        LimitExceededError: If the comparison exceeds `limits`. Raised before any fit.
    """
    _validate_faces(faces)
    _validate_methods(methods)
    if size is not None:
        faces = _resize_faces(faces, size, limits)

    if not isinstance(protocol, str):
        protocol = convert_custom_protocol(protocol)

    condition_columns = ["train_per_person"]
    if isinstance(percent, Iterable):
        condition_columns.append("percent")
    percentages = _get_unique_values(percent) or (0,)
    plan = EvaluationPlan(
        faces,
        [NamedEstimator(name, estimator) for name, estimator in methods.items()],
        Splitter(
            protocol, _get_unique_values(train_per_person), repeats, folds, seed, group_bursts
        ),
        [Spoil(spoil, percentage) for percentage in percentages],
        condition_columns=tuple(condition_columns),
        keep_scores=scores,
        share_computation=share,
        limits=limits,
    )
    results = plan.run(progress, n_jobs)

    failures = {trial.method: trial.failure for trial in results.trials if trial.failure}
    for name, reason in failures.items():
        warnings.warn(f"{name}: {reason}", stacklevel=2)
    return results


def _get_unique_values[T](values: T | Iterable[T]) -> tuple[T, ...]:
    """Convert a scalar or an iterable to a tuple without duplicates, preserving order."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(dict.fromkeys(values))
    return (values,)


def _resize_faces(
    faces: FaceSet, size: tuple[int, int], limits: EvaluationLimits | None
) -> FaceSet:
    if np.shape(size) != (2,):
        raise InputError("faces.error.invalid_size", value=repr(size))
    for axis, length in enumerate(size):
        validate_integer(f"size[{axis}]", length)
    height, width = map(int, size)
    if limits:
        # Check before resizing, since the enlarged images alone can exceed the memory limit.
        limits.check_memory(estimate_image_megabytes(len(faces.images), (height, width)))
    return faces.resize_images(height, width)


def _validate_faces(faces: FaceSet) -> None:
    images = getattr(faces, "images", None)
    labels = getattr(faces, "labels", None)
    if not isinstance(images, np.ndarray) or not isinstance(labels, np.ndarray):
        raise InputError("faces.error.faces_type", type_name=type(faces).__name__)
    if images.ndim != 3 or labels.shape != images.shape[:1]:
        raise InputError(
            "faces.error.faces_shape", images_shape=images.shape, labels_shape=labels.shape
        )


def _validate_methods(methods: Mapping[str, Estimator]) -> None:
    if not isinstance(methods, Mapping):
        raise InputError("faces.error.methods_type", type_name=type(methods).__name__)
    for name, method in methods.items():
        if isinstance(method, type):
            raise InputError("faces.error.method_is_class", method=name, type_name=method.__name__)
        if not hasattr(method, "fit") or not hasattr(method, "predict"):
            raise InputError(
                "faces.error.not_a_classifier", method=name, type_name=type(method).__name__
            )
