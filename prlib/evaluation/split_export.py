"""Export of a comparison's splits, so that a program outside prlib can be scored on them."""

import io
from collections.abc import Sequence

import numpy as np

from prlib.datasets.io.natural_sort import make_natural_key
from prlib.evaluation.evaluation_plan import EvaluationPlan
from prlib.evaluation.limits import EvaluationLimits

_EXPORT_LIMITS = EvaluationLimits(max_megabytes=600)
_BYTES_PER_MEGABYTE = 1_000_000
_MAX_EXACT_DIGIT_COUNT = 15  # In a MATLAB double.


def get_person_numbers(classes: np.ndarray) -> np.ndarray:
    """Return the number by which an exported file identifies each person.

    Args:
        classes: The sorted distinct labels, shape (n_classes,).

    Returns:
        The labels themselves if they are distinct integers, even as text, so that a number never
        has two meanings. Otherwise 1, 2, ... in natural order, in which s2 precedes s10.
    """
    names = classes.astype(str).tolist()
    if all(name.isdecimal() and len(name) <= _MAX_EXACT_DIGIT_COUNT for name in names) or (
        classes.dtype.kind in "iu"
    ):
        numbers = np.array(list(map(int, names)))
        if len(set(numbers)) == len(names):
            return numbers
    order = sorted(range(len(names)), key=lambda index: make_natural_key(names[index]))
    return np.argsort(order) + 1


def encode_matlab_splits(plan: EvaluationPlan) -> bytes:
    """Encode the images and the splits of a comparison as a MATLAB file.

    Args:
        plan: A plan with one training size and one corruption level.

    Returns:
        A version 5 file. ``fea`` has one `uint8` image per row, in MATLAB's column-major order,
        ``gnd`` its person's number and ``names`` its label. ``train_idx`` and ``test_idx`` are
        cell arrays with the 1-based row numbers of each split. With corruption, the cell array
        ``test_fea`` has the corrupted test images.

    Raises:
        LimitExceededError: If the images exceed 600 MB.
    """
    from scipy.io import savemat

    faces, splits, corruption = plan.faces, plan.splits, plan.corruptions[0]
    classes, class_indices = np.unique(faces.labels, return_inverse=True)
    variables = {
        "fea": _flatten_column_major(faces.images),
        "gnd": get_person_numbers(classes)[class_indices].astype(float),
        "names": _create_cell_array(faces.labels.astype(str).tolist()),
        "image_size": np.array([faces.images.shape[1:]], float),
        "train_idx": _create_cell_array([split.train_indices + 1.0 for split in splits]),
        "test_idx": _create_cell_array([split.test_indices + 1.0 for split in splits]),
    }
    if corruption.percent:
        probe_count = sum(len(split.test_indices) for split in splits)
        _EXPORT_LIMITS.check_memory(probe_count * faces.images[0].size // _BYTES_PER_MEGABYTE)
        probes = [
            corruption.apply(faces.images[split.test_indices], plan.splitter.seed, split.repeat)
            for split in splits
        ]
        variables["test_fea"] = _create_cell_array(list(map(_flatten_column_major, probes)))
    file = io.BytesIO()
    savemat(file, variables, oned_as="column")
    return file.getvalue()


def _flatten_column_major(images: np.ndarray) -> np.ndarray:
    return images.transpose(0, 2, 1).reshape(len(images), -1)


def _create_cell_array(values: Sequence[object]) -> np.ndarray:
    return np.fromiter(values, object, len(values))
