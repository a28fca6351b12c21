"""Kesler's construction, which reduces a multiclass problem to one system ``Ya > 0``."""

import numpy as np

from prlib.linear.features import MAX_MATRIX_ELEMENTS, augment_features


def build_kesler_matrix(Z: np.ndarray, labels: np.ndarray, class_count: int) -> np.ndarray:
    """Build the matrix Y, which has one row for each sample and competing class.

    Only differences between discriminants matter, so the discriminant of label 0 is fixed at zero
    and has no columns. For two classes, Y holds the augmented samples, those of label 0 negated.

    Args:
        Z: Features, shape (n_samples, n_terms).
        labels: 0-based class labels, shape (n_samples,).
        class_count: The number of classes, c.

    Returns:
        Shape (n_samples · (c − 1), (n_terms + 1) · (c − 1)). Row ``i · (c − 1) + r`` compares
        sample i with the class ``(labels[i] + r + 1) % c``.
    """
    one_hot = np.eye(class_count, dtype=int)[:, 1:]
    competing_labels = (labels[:, None] + np.arange(1, class_count)) % class_count
    signs = one_hot[labels][:, None] - one_hot[competing_labels]
    blocks = signs[..., None] * augment_features(Z)[:, None, None]
    return blocks.reshape(competing_labels.size, -1)


def is_kesler_matrix_within_limit(sample_count: int, term_count: int, class_count: int) -> bool:
    """Return whether Y would fit in `MAX_MATRIX_ELEMENTS`.

    For two classes Y is no larger than the augmented features, so no limit applies.
    """
    element_count = sample_count * (term_count + 1) * (class_count - 1) ** 2
    return class_count == 2 or element_count <= MAX_MATRIX_ELEMENTS
