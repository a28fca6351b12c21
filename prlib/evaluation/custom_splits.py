"""Splits that the caller defines, by a scikit-learn splitter or by explicit indices."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import get_routing_for_object

from prlib.errors import InputError

type IndexPair = tuple[np.ndarray, np.ndarray]
"""Training indices and test indices."""

type CustomProtocol = Any
"""An object with scikit-learn's `split` and `get_n_splits`, or a sequence of index pairs."""


def convert_custom_protocol(protocol: object) -> CustomProtocol:
    """Return a splitter unchanged, and one index pair or an iterable of them as a tuple of pairs.

    Raises:
        InputError: If `protocol` has none of these forms.
    """
    if _is_splitter(protocol):
        return protocol
    items = tuple(protocol) if isinstance(protocol, Iterable) else ()
    if len(items) == 2 and all(map(_is_vector, items)):
        return (items,)
    if not items or not all(isinstance(pair, Iterable) and len(list(pair)) == 2 for pair in items):
        raise InputError("faces.error.invalid_protocol", value=repr(protocol)[:100])
    return items


def count_custom_splits(
    protocol: CustomProtocol, labels: np.ndarray, bursts: np.ndarray | None
) -> int:
    """Return the number of splits, without generating them."""
    if not _is_splitter(protocol):
        return len(protocol)
    return int(protocol.get_n_splits(*_get_split_arguments(protocol, labels, bursts)))


def iter_custom_splits(
    protocol: CustomProtocol, labels: np.ndarray, bursts: np.ndarray | None
) -> Iterator[IndexPair]:
    """Generate and validate the index pairs of a protocol.

    Args:
        protocol: A result of `convert_custom_protocol`.
        labels: Label of each image, shape (n_images,).
        bursts: See `FaceSet.bursts`. They are the ``groups`` of a splitter that takes groups.

    Yields:
        0-based training and test indices.

    Raises:
        InputError: If the splitter rejects the labels, or a split is empty, is out of range or
            has an image on both sides.
    """
    pairs = protocol
    if _is_splitter(protocol):
        try:
            pairs = list(protocol.split(*_get_split_arguments(protocol, labels, bursts)))
        except ValueError as error:
            raise InputError("faces.error.splitter_failed", reason=str(error)) from error
    for index, (train, test) in enumerate(pairs):
        train_indices = _convert_indices(f"protocol[{index}][0]", train, len(labels))
        test_indices = _convert_indices(f"protocol[{index}][1]", test, len(labels))
        shared_indices = np.intersect1d(train_indices, test_indices)
        if len(shared_indices):
            raise InputError("faces.error.overlapping_split", split=index, index=shared_indices[0])
        yield train_indices, test_indices


def _is_splitter(protocol: object) -> bool:
    has_methods = hasattr(protocol, "split") and hasattr(protocol, "get_n_splits")
    return has_methods and not isinstance(protocol, type)


def _is_vector(values: object) -> bool:
    return isinstance(values, Iterable) and all(map(np.isscalar, values))


def _get_split_arguments(
    splitter: CustomProtocol, labels: np.ndarray, bursts: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return ``(X, y, groups)``. Without bursts, each image is a group of its own."""
    image_indices = np.arange(len(labels))
    groups = None
    if get_routing_for_object(splitter).consumes("split", ["groups"]):
        groups = image_indices if bursts is None else bursts
    return image_indices[:, None], labels, groups


def _convert_indices(name: str, values: ArrayLike, image_count: int) -> np.ndarray:
    """Convert indices or a Boolean mask. A negative index is an error, and does not wrap around."""
    indices = np.asarray(values) if _is_vector(values) else np.empty(0)
    if indices.dtype == bool and indices.shape == (image_count,):
        indices = np.flatnonzero(indices)
    if indices.ndim != 1 or not indices.size or indices.dtype.kind not in "iuf":
        raise InputError("faces.error.invalid_indices", name=name, value=repr(values)[:100])
    is_valid = (indices >= 0) & (indices < image_count) & (indices % 1 == 0)
    if not is_valid.all():
        raise InputError(
            "faces.error.index_range",
            name=name,
            maximum=image_count - 1,
            value=indices[~is_valid][0],
        )
    return indices.astype(np.intp)
