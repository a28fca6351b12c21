"""The test images that a method misclassifies most often."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from prlib.evaluation.evaluation_plan import EvaluationPlan
from prlib.evaluation.results import EvaluationResults
from prlib.evaluation.trial import Trial
from prlib.recognition import compute_squared_distances


@dataclass(frozen=True, eq=False)
class Misclassification:
    """A test image and an incorrect label that was predicted for it.

    Attributes:
        probe: The test image after corruption, shape (height, width).
        true_label: Its label.
        predicted_label: The incorrect prediction.
        nearest_image: The training image of `predicted_label` that is nearest to `probe` in pixel
            space, shape (height, width).
        split_count: Number of splits on which this error occurred.
        split_index: 0-based index of the first of these splits.
        probe_index: 0-based index of the image in that split's test set.
    """

    probe: np.ndarray
    true_label: object
    predicted_label: object
    nearest_image: np.ndarray
    split_count: int
    split_index: int
    probe_index: int


def find_frequent_misclassifications(
    results: EvaluationResults,
    method: str,
    plan: EvaluationPlan,
    max_count: int = 12,
    start: int = 0,
) -> list[Misclassification]:
    """Find the errors that a method made on the largest number of splits.

    Args:
        results: Results of `plan`.
        method: Name of the method.
        plan: The plan, which supplies the images and the seed of their corruption.
        max_count: Maximum number of errors to return.
        start: Number of more frequent errors to skip.

    Returns:
        Errors in descending order of frequency. The images are from the first occurrence of each.

    Raises:
        InputError: If `method` does not have exactly one successful trial per split.
    """
    # An error is identified by (image index, predicted label).
    split_counts: Counter[tuple[int, object]] = Counter()
    first_occurrences: dict[tuple[int, object], tuple[Trial, int]] = {}
    for trial in results.get_trials(method):
        predicted_labels = np.asarray(trial.predicted_labels)
        for probe_index in np.flatnonzero(~trial.is_correct).tolist():
            error_key = (trial.split.test_indices[probe_index], predicted_labels[probe_index])
            split_counts[error_key] += 1
            first_occurrences.setdefault(error_key, (trial, probe_index))

    misclassifications = []
    for error_key, split_count in split_counts.most_common(start + max_count)[start:]:
        image_index, predicted_label = error_key
        trial, probe_index = first_occurrences[error_key]
        probe = _recreate_probe(plan, trial, probe_index)
        misclassifications.append(
            Misclassification(
                probe=probe,
                true_label=plan.faces.labels[image_index],
                predicted_label=predicted_label,
                nearest_image=_find_nearest_training_image(plan, trial, probe, predicted_label),
                split_count=split_count,
                split_index=trial.repeat,
                probe_index=probe_index,
            )
        )
    return misclassifications


def count_distinct_misclassifications(results: EvaluationResults, method: str) -> int:
    """Count the distinct pairs of a test image and an incorrect prediction of `method`."""
    errors: set[tuple[int, object]] = set()
    for trial in results.get_trials(method):
        is_error = ~trial.is_correct
        predicted_labels = np.asarray(trial.predicted_labels)[is_error]
        errors.update(zip(trial.split.test_indices[is_error], predicted_labels, strict=True))
    return len(errors)


def find_next_error_position(
    results: EvaluationResults, methods: Collection[str], position: tuple[int, int]
) -> tuple[int, int] | None:
    """Find the next test image, in any split, that at least one method misclassified.

    Args:
        results: Complete or partial results of a comparison.
        methods: The methods to consider.
        position: 0-based (split index, probe index). The search starts after it, wraps around,
            and ends with it.

    Returns:
        The position of the error, or None if there is none.
    """
    positions = [
        (trial.repeat, probe_index)
        for trial in results.trials
        if trial.method in methods and not trial.failure
        for probe_index in np.flatnonzero(~trial.is_correct).tolist()
    ]
    return min(positions, key=lambda other: (other <= position, other), default=None)


def _recreate_probe(plan: EvaluationPlan, trial: Trial, probe_index: int) -> np.ndarray:
    # The test images share one random stream, so the preceding ones must be corrupted too.
    images = plan.faces.images[trial.split.test_indices[: probe_index + 1]]
    probes = trial.corruption.apply(images, plan.splitter.seed, trial.repeat)
    return probes[probe_index].copy()


def _find_nearest_training_image(
    plan: EvaluationPlan, trial: Trial, probe: np.ndarray, label: object
) -> np.ndarray:
    train_indices = trial.split.train_indices
    images = plan.faces.images[train_indices[plan.faces.labels[train_indices] == label]]
    if not len(images):  # Predictions from outside prlib can name a person who was not trained.
        return np.zeros_like(probe)
    distances = compute_squared_distances(probe.reshape(1, -1), images.reshape(len(images), -1))
    return images[distances.argmin()]
