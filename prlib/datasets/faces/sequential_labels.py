"""Label images by their order, with a fixed number of images per person."""

import re

import numpy as np

from prlib.datasets.faces.image_paths import ImagePath, build_train_mask
from prlib.datasets.faces.readings import Labels
from prlib.errors import InputError

_DIGIT = re.compile(r"\d")
_SERIAL_NUMBER = re.compile(r"\d{1,9}")
_MIN_NUMBERED_FRACTION = 0.9
# Serial numbers are used as indices only if their range is under this multiple of their count.
_MAX_SERIAL_RANGE_RATIO = 1.1


def assign_sequential_labels(
    indices: np.ndarray, is_train: np.ndarray | None, per_person: int
) -> np.ndarray:
    """Assign 1-based labels to consecutive groups of images.

    Args:
        indices: 0-based index of each image within its subset, shape (n_images,). A gap stands
            for a missing image.
        is_train: Training mask, shape (n_images,), or None if there is no split.
        per_person: Images per person, in both subsets together.

    Returns:
        Integer labels, shape (n_images,).

    Raises:
        InputError: If `per_person` does not divide each subset evenly among two or more people.
    """
    subset_ids = np.zeros(len(indices), int) if is_train is None else is_train.astype(int)
    subset_sizes = np.array(
        [indices[subset_ids == subset_id].max(initial=-1) + 1 for subset_id in (0, 1)]
    )
    image_count = int(subset_sizes.sum())
    person_count = image_count // per_person if per_person > 0 else 0
    if person_count < 2 or image_count % per_person or (subset_sizes % person_count).any():
        raise InputError("files.error.per_person", image_count=image_count, value=per_person)
    group_sizes = subset_sizes // person_count
    return indices // group_sizes[subset_ids] + 1


def compute_subset_indices(is_train: np.ndarray | None, image_count: int) -> np.ndarray:
    """Number the images consecutively within each subset.

    Args:
        is_train: Training mask, shape (image_count,), or None if there is no split.
        image_count: Number of images.

    Returns:
        0-based indices, shape (image_count,).
    """
    if is_train is None:
        return np.arange(image_count)
    return np.where(is_train, is_train.cumsum(), (~is_train).cumsum()) - 1


def label_paths_sequentially(paths: list[ImagePath], per_person: int) -> Labels:
    """Assign sequential labels to image files.

    Args:
        paths: The parsed paths, in natural order.
        per_person: Images per person.

    Returns:
        One label per path. If nearly all paths contain a number, the others get None.

    Raises:
        InputError: If `per_person` does not divide the images evenly among two or more people.
    """
    numbered_paths = [path for path in paths if _DIGIT.search("".join(path.fields))]
    is_numbered_set = len(numbered_paths) >= _MIN_NUMBERED_FRACTION * len(paths)
    selected_paths = numbered_paths if is_numbered_set else paths
    labels = assign_sequential_labels(
        _infer_indices(selected_paths), build_train_mask(selected_paths), per_person
    )
    label_by_path = dict(zip(selected_paths, map(str, labels), strict=True))
    return [label_by_path.get(path) for path in paths]


def _infer_indices(paths: list[ImagePath]) -> np.ndarray:
    """Return each image's index within its subset. One image in two formats has one index."""
    unique_paths = list(dict.fromkeys(paths))
    is_train = build_train_mask(unique_paths)
    # Serial numbers take precedence, so that a missing file does not shift the later labels.
    indices = _parse_serial_indices(unique_paths) if is_train is None else None
    if indices is None:
        indices = compute_subset_indices(is_train, len(unique_paths))
    index_by_path = dict(zip(unique_paths, indices.tolist(), strict=True))
    return np.array([index_by_path[path] for path in paths])


def _parse_serial_indices(paths: list[ImagePath]) -> np.ndarray | None:
    """Return 0-based indices if the stems have increasing, nearly consecutive serial numbers."""
    numbers_per_stem = [_SERIAL_NUMBER.findall(path.stem) for path in paths]
    if any(len(numbers) != 1 for numbers in numbers_per_stem):
        return None
    serial_numbers = np.array([int(number) for (number,) in numbers_per_stem])
    is_increasing = (np.diff(serial_numbers) > 0).all()
    if is_increasing and np.ptp(serial_numbers) < _MAX_SERIAL_RANGE_RATIO * len(serial_numbers):
        return serial_numbers - serial_numbers[0]
    return None
