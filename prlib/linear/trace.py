"""The per-update record of a training run, and its subsampling for display."""

from dataclasses import dataclass
from math import log
from typing import Self

import numpy as np

FULL_DISPLAY_UPDATE_COUNT = 200
"""Every update up to this one is displayed."""
_DISPLAY_GROWTH_FACTOR = 1.04


@dataclass(frozen=True)
class Trace:
    """The record of a run. Row u of each array describes update u, and row 0 the initial state.

    Attributes:
        weights: The weights after the update, shape (n_updates + 1, n_discriminants, n_terms + 1).
            They apply to the features that the rule was trained on, which may be whitened.
        epochs: The 1-based epoch of the update.
        sample_indices: The index of the sample that caused the update, or −1. For Ho-Kashyap, the
            sample with the largest residual ``e``.
        competing_labels: The label of the class that the sample was compared with, or −1.
        steps: The step of the update. For Ho-Kashyap, the largest residual ``e``.
        statistics: A rule-specific value: the update whose weights are in the pocket, the number
            of samples in the batch, or Ho-Kashyap's criterion.
    """

    weights: np.ndarray
    epochs: np.ndarray
    sample_indices: np.ndarray
    competing_labels: np.ndarray
    steps: np.ndarray
    statistics: np.ndarray

    @classmethod
    def from_logs(cls, weight_log: np.ndarray, update_log: np.ndarray) -> Self:
        """Create a trace from the buffers that `prlib.linear.kernels.record_update` fills.

        Args:
            weight_log: Shape (n_updates + 1, n_discriminants, n_terms + 1).
            update_log: Shape (n_updates + 1, 5), with the other attributes as columns, in order.
        """
        epochs, sample_indices, competing_labels = update_log[:, :3].T.astype(int)
        steps, statistics = update_log[:, 3:].T
        return cls(weight_log, epochs, sample_indices, competing_labels, steps, statistics)

    @classmethod
    def from_weights(cls, weights: np.ndarray) -> Self:
        """Create a trace of `weights` alone, with one update per epoch and no samples or steps."""
        row_count = len(weights)
        return cls(
            weights,
            epochs=np.arange(row_count),
            sample_indices=np.full(row_count, -1),
            competing_labels=np.full(row_count, -1),
            steps=np.zeros(row_count),
            statistics=np.zeros(row_count),
        )


def select_display_updates(update_count: int) -> np.ndarray:
    """Select the updates to display: all early ones, and later ones at geometric intervals.

    Args:
        update_count: The number of updates in the run.

    Returns:
        Increasing update numbers, from 0 to `update_count` inclusive.
    """
    exponents = np.arange(log(1 + update_count / FULL_DISPLAY_UPDATE_COUNT, _DISPLAY_GROWTH_FACTOR))
    late_updates = FULL_DISPLAY_UPDATE_COUNT * _DISPLAY_GROWTH_FACTOR**exponents
    updates = np.append(np.arange(FULL_DISPLAY_UPDATE_COUNT), late_updates.round().astype(int))
    return np.append(updates[updates < update_count], update_count)
