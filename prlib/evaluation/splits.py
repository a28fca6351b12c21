"""Protocols that split a face set into training and test images."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, product
from numbers import Integral, Real
from typing import Literal, get_args

import numpy as np

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation.custom_splits import CustomProtocol, count_custom_splits, iter_custom_splits
from prlib.validation import validate_choice, validate_integer

type SplitProtocol = Literal["random", "first", "kfold", "leave_one_out", "folders"]
SPLIT_PROTOCOLS: tuple[SplitProtocol, ...] = get_args(SplitProtocol.__value__)
SIZED_PROTOCOLS: tuple[SplitProtocol, ...] = ("random", "first")
"""The protocols that take a training size."""

type TrainingSize = int | float
"""Training images per person: a count, or a fraction between 0 and 1 of each person's images."""


@dataclass(frozen=True, eq=False)
class Split:
    """A partition of a face set.

    Attributes:
        train_indices: Indices of the training images, shape (n_train,).
        test_indices: Indices of the test images, shape (n_test,).
        train_per_person: The requested training size, or the median number of images per person
            if the protocol has no such setting.
        repeat: 0-based index of the repeat, the fold or the held-out image.
    """

    train_indices: np.ndarray
    test_indices: np.ndarray
    train_per_person: TrainingSize
    repeat: int = 0


@dataclass(frozen=True)
class Splitter:
    """A split protocol and its settings. Settings that the protocol does not use are ignored.

    Attributes:
        protocol: ``"random"`` trains on randomly drawn images of each person and ``"first"`` on
            their first images. ``"kfold"`` and ``"leave_one_out"`` are cross-validation.
            ``"folders"`` is the predefined split in `FaceSet.is_train`. Any other value is a
            result of `convert_custom_protocol`.
        train_per_person: Training sizes for ``"random"`` and ``"first"``. A fraction is rounded
            half up, and leaves each person with two or more images one on either side.
        repeats: Number of splits per training size for ``"random"``.
        folds: Number of folds for ``"kfold"``.
        seed: Random seed. Repeat ``r`` of ``"random"`` uses ``seed + r``.
        group_bursts: Whether the frames of a burst in `FaceSet.bursts` stay on one side of a split.
            Cross-validation then holds out whole bursts. The other protocols do not test the
            remaining frames of a burst that they train on.

    Raises:
        InputError: If a setting is invalid, whether or not the protocol uses it.
    """

    protocol: SplitProtocol | CustomProtocol = "random"
    train_per_person: tuple[TrainingSize, ...] = (5,)
    repeats: int = 10
    folds: int = 5
    seed: int = 0
    group_bursts: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.protocol, str):
            validate_choice("protocol", self.protocol, SPLIT_PROTOCOLS)
        if not self.train_per_person:
            raise InputError(
                "faces.error.empty_sequence",
                name="train_per_person",
                value=repr(self.train_per_person),
            )
        for training_size in self.train_per_person:
            validate_training_size(training_size)
        validate_integer("repeats", self.repeats)
        validate_integer("folds", self.folds, minimum=2)
        validate_integer("seed", self.seed, minimum=0)

    def get_max_split_count(self, faces: FaceSet) -> int:
        """Return an upper bound on the number of splits of `faces`, without generating them."""
        if not isinstance(self.protocol, str):
            return count_custom_splits(self.protocol, faces.labels, self.get_bursts(faces))
        return {
            "random": len(self.train_per_person) * self.repeats,
            "first": len(self.train_per_person),
            "kfold": self.folds,
            "leave_one_out": len(faces.labels),
            "folders": 1,
        }[self.protocol]

    def split(self, faces: FaceSet) -> list[Split]:
        """Generate all splits.

        Args:
            faces: The face set to split.

        Returns:
            The splits, ordered by training size and then by repeat.

        Raises:
            InputError: If there is only one person, no image is left for testing, or the protocol
                is ``"folders"`` and `faces` has no usable predefined split.
        """
        return list(self._iter_splits(faces))

    def get_first_split(self, faces: FaceSet) -> Split:
        """Return the first element of `split`, without generating the other random splits."""
        return next(self._iter_splits(faces))

    def get_split(self, faces: FaceSet, index: int) -> Split:
        """Return the element `index` of `split`, or the last one if there are too few."""
        return deque(islice(self._iter_splits(faces), index + 1), maxlen=1)[0]

    def get_bursts(self, faces: FaceSet) -> np.ndarray | None:
        """Return the bursts that the splits keep together, or None."""
        return faces.bursts if self.group_bursts else None

    def get_explanation_split(self, faces: FaceSet) -> Split:
        """Return the split of `faces` that the subspace analysis uses.

        This is the first split. A leave-one-out split has a single test image, so the first k-fold
        split is used in its place.
        """
        if self.protocol == "leave_one_out":
            return replace(self, protocol="kfold").get_first_split(faces)
        return self.get_first_split(faces)

    def _iter_splits(self, faces: FaceSet) -> Iterator[Split]:
        groups = _group_indices_by_person(faces.labels)
        if len(groups) < 2:
            raise InputError("faces.error.single_person")
        bursts = self.get_bursts(faces)
        if bursts is not None and all(len(set(bursts[indices])) == 1 for indices in groups):
            raise InputError("files.burst_error.single_burst")
        match self.protocol:
            case "random":
                yield from self._iter_random_splits(groups, bursts)
            case "first":
                for training_size in self.train_per_person:
                    yield _split_each_group(groups, bursts, training_size)
            case "kfold":
                yield from create_kfold_splits(faces.labels, self.folds, self.seed, bursts)
            case "leave_one_out":
                test_sets = sorted(_get_testable_units(groups, bursts), key=min)
                yield from _iter_holdout_splits(faces.labels, test_sets)
            case "folders":
                yield _get_predefined_split(faces, bursts)
            case custom_protocol:
                yield from _iter_custom_splits(custom_protocol, faces.labels, bursts)

    def _iter_random_splits(
        self, groups: Sequence[np.ndarray], bursts: np.ndarray | None
    ) -> Iterator[Split]:
        @cache  # All training sizes of a repeat use the same permutation.
        def get_shuffled_groups(repeat: int) -> list[np.ndarray]:
            return _shuffle_groups(groups, self.seed + repeat)

        for training_size, repeat in product(self.train_per_person, range(self.repeats)):
            yield _split_each_group(get_shuffled_groups(repeat), bursts, training_size, repeat)


def validate_training_size(size: object) -> None:
    """Raise `InputError` unless `size` is a positive integer, or a fraction between 0 and 1."""
    if isinstance(size, Integral):
        validate_integer("train_per_person", size)
    elif not (isinstance(size, Real) and 0 < float(size) < 1):
        raise InputError("faces.error.invalid_training_size", value=repr(size))


def has_predefined_split(faces: FaceSet) -> bool:
    """Return whether `faces.is_train` marks both training and test images."""
    return faces.is_train is not None and 0 < int(faces.is_train.sum()) < len(faces.is_train)


def create_kfold_splits(
    labels: np.ndarray, fold_count: int, seed: int, bursts: np.ndarray | None = None
) -> list[Split]:
    """Create stratified folds by assigning each person's shuffled images round-robin.

    Every training set contains every person. A person's only image is never a test image.

    Args:
        labels: Label of each image, shape (n_images,).
        fold_count: Number of folds. Fewer are returned if there are fewer testable images.
        seed: Seed of the shuffle.
        bursts: See `FaceSet.bursts`. If given, whole bursts are assigned in place of images.

    Returns:
        One split per fold.

    Raises:
        InputError: If every person has only one image.
    """
    units = _get_testable_units(_shuffle_groups(_group_indices_by_person(labels), seed), bursts)
    test_sets = [
        np.sort(np.concatenate(units[fold_index::fold_count]))
        for fold_index in range(min(fold_count, len(units)))
    ]
    return list(_iter_holdout_splits(labels, test_sets))


def _group_indices_by_person(labels: np.ndarray) -> list[np.ndarray]:
    """Return each person's image indices, with people in order of first appearance."""
    _, class_indices, counts = np.unique(labels, return_inverse=True, return_counts=True)
    groups = np.split(np.argsort(class_indices, kind="stable"), np.cumsum(counts)[:-1])
    return sorted(groups, key=lambda indices: indices[0])


def _shuffle_groups(groups: Sequence[np.ndarray], seed: int) -> list[np.ndarray]:
    rng = np.random.default_rng(seed)
    return [rng.permutation(indices) for indices in groups]


def _count_training_images(training_size: TrainingSize, image_count: int) -> int:
    if training_size >= 1:
        return int(training_size)
    # The tolerance rounds a product such as 0.35 × 10 up, whatever its floating-point error.
    return max(min(int(training_size * image_count + 0.5 + 1e-9), image_count - 1), 1)


def _split_each_group(
    groups: Sequence[np.ndarray],
    bursts: np.ndarray | None,
    training_size: TrainingSize,
    repeat: int = 0,
) -> Split:
    """Train on the first indices of each group, and test on the remainder."""
    train_parts, test_parts = [], []
    for indices in groups:
        train_count = _count_training_images(training_size, len(indices))
        ordered = indices if bursts is None else _order_by_burst(indices, bursts, train_count)
        train_parts.append(ordered[:train_count])
        test_parts.append(ordered[train_count:])
    train_indices, test_indices = np.concatenate(train_parts), np.concatenate(test_parts)
    if not len(test_indices):
        max_image_count = max(map(len, groups))
        if max_image_count == 1:
            raise InputError("faces.error.single_image_per_person")
        raise InputError(
            "faces.error.no_test_images", train_per_person=training_size, maximum=max_image_count
        )
    test_indices = _remove_trained_bursts(test_indices, train_indices, bursts)
    size = int(training_size) if training_size >= 1 else float(training_size)
    return Split(train_indices, test_indices, size, repeat)


def _get_units(indices: np.ndarray, bursts: np.ndarray | None) -> list[np.ndarray]:
    """Partition `indices` into bursts and single images, in order of first appearance."""
    if bursts is None:
        return list(indices[:, None])
    return [indices[positions] for positions in _group_indices_by_person(bursts[indices])]


def _order_by_burst(indices: np.ndarray, bursts: np.ndarray, training_size: int) -> np.ndarray:
    """Make each burst contiguous, and end with one that training does not need, if one exists."""
    units = _get_units(indices, bursts)
    for position in reversed(range(len(units))):
        if len(indices) - len(units[position]) >= training_size:
            units.append(units.pop(position))
            break
    return np.concatenate(units)


def _remove_trained_bursts(
    test_indices: np.ndarray, train_indices: np.ndarray, bursts: np.ndarray | None
) -> np.ndarray:
    if bursts is None:
        return test_indices
    is_independent = ~np.isin(bursts[test_indices], bursts[train_indices])
    if not is_independent.any():
        raise InputError("files.burst_error.no_test_images")
    return test_indices[is_independent]


def _get_testable_units(
    groups: Sequence[np.ndarray], bursts: np.ndarray | None
) -> list[np.ndarray]:
    """List all images or bursts, omitting a person's only one, which is needed for training."""
    units_by_person = [_get_units(indices, bursts) for indices in groups]
    testable_units = [unit for units in units_by_person if len(units) > 1 for unit in units]
    if not testable_units:
        raise InputError("faces.error.single_image_per_person")
    return testable_units


def _iter_holdout_splits(labels: np.ndarray, test_sets: Sequence[np.ndarray]) -> Iterator[Split]:
    """Yield one split per test set, which trains on all other images."""
    median_train_count = _compute_median_class_size(np.delete(labels, test_sets[0]))
    for repeat, test_indices in enumerate(test_sets):
        train_indices = np.delete(np.arange(len(labels)), test_indices)
        yield Split(train_indices, test_indices, median_train_count, repeat)


def _iter_custom_splits(
    protocol: CustomProtocol, labels: np.ndarray, bursts: np.ndarray | None
) -> Iterator[Split]:
    """Yield the splits as repeats of one condition, whose size is that of the first split."""
    pairs = list(iter_custom_splits(protocol, labels, bursts))
    median_train_count = _compute_median_class_size(labels[pairs[0][0]])
    for repeat, (train_indices, test_indices) in enumerate(pairs):
        independent_indices = _remove_trained_bursts(test_indices, train_indices, bursts)
        yield Split(train_indices, independent_indices, median_train_count, repeat)


def _compute_median_class_size(labels: np.ndarray) -> int:
    return int(np.median(np.unique(labels, return_counts=True)[1]))


def _get_predefined_split(faces: FaceSet, bursts: np.ndarray | None) -> Split:
    if not has_predefined_split(faces):
        raise InputError("faces.error.no_predefined_split")
    test_indices = np.flatnonzero(~np.asarray(faces.is_train))
    (split,) = _iter_holdout_splits(faces.labels, [test_indices])
    training_people = np.unique(faces.labels[split.train_indices])
    if len(training_people) < 2:
        raise InputError("faces.error.single_training_person")
    if not np.isin(faces.labels[test_indices], training_people).any():
        raise InputError("faces.error.disjoint_people")
    test_indices = _remove_trained_bursts(test_indices, split.train_indices, bursts)
    return replace(split, test_indices=test_indices)
