"""Distances from probes to a gallery of training samples."""

from typing import Literal, get_args

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from prlib.recognition._linalg.products import (
    compute_inner_products,
    compute_squared_distances,
    compute_squared_norms,
)

type Metric = Literal["euclidean", "cosine", "manhattan"]
METRICS: tuple[Metric, ...] = get_args(Metric.__value__)


def compute_class_distances(
    probes: np.ndarray, gallery: np.ndarray, class_indices: np.ndarray, metric: Metric = "euclidean"
) -> np.ndarray:
    """Compute the distance from each probe to the nearest gallery sample of each class.

    Args:
        probes: Rows, shape (n_probes, d).
        gallery: Rows, shape (n_train, d).
        class_indices: The class of each gallery sample, shape (n_train,). No class is empty.
        metric: The distance. The cosine distance is 1 minus the cosine similarity.

    Returns:
        Distances, shape (n_probes, n_classes).
    """
    if metric != "euclidean":
        return compute_class_minima(_compute_distances(probes, gallery, metric), class_indices)
    # A probe's own norm does not change its nearest sample, so it is added after the minimum.
    if gallery.dtype == np.uint8:
        terms = compute_inner_products(gallery, probes)
        terms *= -2
    else:
        terms = compute_inner_products(-2 * gallery, probes)
    terms += compute_squared_norms(gallery)[:, None]
    squared_distances = compute_class_minima(terms.T, class_indices)
    squared_distances += compute_squared_norms(probes)[:, None]
    return np.sqrt(np.maximum(squared_distances, 0))


def compute_probe_distances(
    probe: np.ndarray, gallery: np.ndarray, metric: Metric = "euclidean"
) -> np.ndarray:
    """Compute the distance from one `probe` (d,) to each row of `gallery` (n_train, d)."""
    return _compute_distances(probe[None], gallery, metric)[0]


def _compute_distances(probes: np.ndarray, gallery: np.ndarray, metric: Metric) -> np.ndarray:
    if metric == "manhattan":
        return cdist(probes, gallery, "cityblock")
    if metric == "cosine" and probes.size:
        return np.maximum(1 - normalize(probes) @ normalize(gallery).T, 0)
    return np.sqrt(compute_squared_distances(probes, gallery))


def compute_class_minima(values: np.ndarray, class_indices: np.ndarray) -> np.ndarray:
    """Reduce `values` (n_probes, n_train) to the minimum of each class (n_probes, n_classes)."""
    order = np.argsort(class_indices, kind="stable")
    class_sizes = np.bincount(class_indices)
    if class_sizes.min() == class_sizes.max():
        # Balanced classes are the common case, and a reshape is several times faster.
        values_by_class = values.T[order].reshape(len(class_sizes), class_sizes[0], -1)
        return values_by_class.min(axis=1).T
    class_starts = np.cumsum(class_sizes) - class_sizes
    return np.minimum.reduceat(values[:, order], class_starts, axis=1)
