"""Predictions that were made outside prlib, which are scored in place of an estimator's."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation.corruption import Spoil
from prlib.evaluation.splits import Split, TrainingSize
from prlib.locales import Message

MAX_PREDICTION_COUNT = 50_000
"""Maximum number of predictions in one file. They are stored in the experiment file."""

MAX_PREDICTION_FILES = 5
MAX_NAME_LENGTH = 60

KEY_PREFIX = "file/"
"""Starts the method key of predictions, so that it differs from every other method's key."""

_DIGEST_LENGTH = 16


class Predictions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The predicted person of every test image of a comparison.

    Attributes:
        name: Name of the method in tables and charts.
        digest: The result of `compute_splits_digest` for the comparison.
        class_indices: Index of each prediction in the sorted labels of the face set, split by
            split, in the order of the test images.
    """

    name: Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
    digest: Annotated[str, Meta(max_length=_DIGEST_LENGTH)]
    class_indices: Annotated[
        tuple[Annotated[int, Meta(ge=0, le=1_000_000)], ...], Meta(max_length=MAX_PREDICTION_COUNT)
    ]

    @property
    def key(self) -> str:
        """The value of the ``method`` column in the results."""
        return KEY_PREFIX + self.name

    def create_estimator(
        self, faces: FaceSet, splits: Sequence[Split], corruption: Spoil, seed: int
    ) -> StoredLabels | UnavailableMethod:
        """Return the labels of each split, or a failing method if they belong to other splits.

        The arguments are those of `compute_splits_digest`.
        """
        classes = np.unique(faces.labels)
        test_counts = [len(split.test_indices) for split in splits]
        if (
            self.digest != compute_splits_digest(faces, splits, corruption, seed)
            or len(self.class_indices) != sum(test_counts)
            or max(self.class_indices) >= len(classes)
        ):
            return UnavailableMethod(Message("faces.predictions.other_splits"))
        labels = classes[list(self.class_indices)]
        return StoredLabels(
            np.split(labels, np.cumsum(test_counts)[:-1]), splits[0].train_per_person
        )


@dataclass(frozen=True, eq=False)
class StoredLabels:
    """Takes the role of an estimator in a plan with one corruption level.

    Attributes:
        labels_by_repeat: The predicted labels of each split's test images.
        train_per_person: The training size of those splits.
    """

    labels_by_repeat: list[np.ndarray]
    train_per_person: TrainingSize

    def get_labels(self, split: Split) -> np.ndarray:
        """Return the predictions for `split`, or raise `InputError` at another training size."""
        if split.train_per_person != self.train_per_person:
            raise InputError("faces.predictions.other_size")
        return self.labels_by_repeat[split.repeat]


@dataclass(frozen=True)
class UnavailableMethod:
    """An estimator whose fit fails, so that the results give the reason for the missing numbers.

    Attributes:
        reason: Why the method cannot be evaluated.
    """

    reason: Message

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        """Raise an `InputError` with `reason`."""
        raise InputError(self.reason.key, **self.reason.values)


def compute_splits_digest(
    faces: FaceSet, splits: Sequence[Split], corruption: Spoil, seed: int
) -> str:
    """Identify the test problem that predictions solve.

    Args:
        faces: The face set at its original resolution.
        splits: The splits of the comparison.
        corruption: The corruption of the test images.
        seed: Seed of the corruption.

    Returns:
        A hexadecimal digest, which is the same on every platform.
    """
    corruption_key = (corruption.kind, corruption.percent, seed) if corruption.percent else None
    sha256 = hashlib.sha256(repr((faces.digest, corruption_key)).encode())
    for split in splits:
        for indices in (split.train_indices, split.test_indices):
            sha256.update(indices.astype("<i8").tobytes() + b"|")
    return sha256.hexdigest()[:_DIGEST_LENGTH]
