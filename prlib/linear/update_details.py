"""The operands of individual weight updates, reconstructed from a trace for display."""

from dataclasses import dataclass

import numpy as np

from prlib.linear.features import augment_features
from prlib.linear.trace import Trace


@dataclass(frozen=True, eq=False)
class UpdateDetails:
    """Rule-independent quantities of selected updates. The first axis of each array is the update.

    Values that depend on a sample are meaningless where `sample_indices` is −1.

    Attributes:
        sample_indices: The sample that caused the update, or −1.
        displayed_labels: The discriminant that the vectors belong to: that of the sample's class.
        weights_before: That discriminant before the update, shape (n_updates, n_terms + 1).
        weights_after: That discriminant after the update, same shape.
        last_discriminant: The last discriminant after the update, same shape.
        y: The augmented sample, negated for label 0 of two classes, same shape.
        scores: ``weights_before · y``.
        margins: `scores` minus the score of the competing class.
        steps: See `Trace.steps`.
        statistics: See `Trace.statistics`.
    """

    sample_indices: np.ndarray
    displayed_labels: np.ndarray
    weights_before: np.ndarray
    weights_after: np.ndarray
    last_discriminant: np.ndarray
    y: np.ndarray
    scores: np.ndarray
    margins: np.ndarray
    steps: np.ndarray
    statistics: np.ndarray

    @property
    def directions(self) -> np.ndarray:
        """`y`, or without a sample the change of the weights per unit step. Same shape as `y`."""
        batch_directions = (self.weights_after - self.weights_before) / self.steps[:, None]
        return np.where(self.sample_indices[:, None] < 0, batch_directions, self.y)


def compute_update_details(
    trace: Trace, updates: np.ndarray, Z: np.ndarray, labels: np.ndarray
) -> UpdateDetails:
    """Reconstruct the operands of the selected updates.

    Args:
        trace: The record of the run.
        updates: Update numbers, shape (n_updates,).
        Z: The features that the rule was trained on, shape (n_samples, n_terms).
        labels: 0-based class labels, shape (n_samples,).
    """
    rows = np.arange(len(updates))
    sample_indices = trace.sample_indices[updates]
    sample_labels = np.where(sample_indices < 0, 0, labels[sample_indices])
    y = augment_features(Z[sample_indices])
    previous_weights = trace.weights[np.maximum(updates - 1, 0)]
    current_weights = trace.weights[updates]

    discriminant_count = trace.weights.shape[1]
    if discriminant_count == 1:
        displayed_labels = np.zeros_like(sample_labels)
        y = y * (2 * sample_labels - 1)[:, None]
        competing_scores = 0.0
    else:
        displayed_labels = sample_labels
        competing_scores = (previous_weights[rows, trace.competing_labels[updates]] * y).sum(axis=1)

    weights_before = previous_weights[rows, displayed_labels]
    scores = (weights_before * y).sum(axis=1)
    return UpdateDetails(
        sample_indices=sample_indices,
        displayed_labels=displayed_labels,
        weights_before=weights_before,
        weights_after=current_weights[rows, displayed_labels],
        last_discriminant=current_weights[:, -1],
        y=y,
        scores=scores,
        margins=scores - competing_scores,
        steps=trace.steps[updates],
        statistics=trace.statistics[updates],
    )
