"""Selection of a representative subset of the training images."""

import numpy as np


def select_by_brightness(images: np.ndarray, max_count: int) -> np.ndarray:
    """Return the indices of at most `max_count` of `images` (n, h, w), evenly spaced by brightness.

    Sorting makes the selected images independent of the order of the training set.
    """
    order = np.argsort(images.mean(axis=(1, 2)), kind="stable")
    return order[np.linspace(0, len(order) - 1, min(len(order), max_count), dtype=int)]
