"""The comparison of a probe with all enrolled people at once, by their global descriptors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from prlib.recognition.gradients import normalise_rows

_REGULARISATION = 0.1
"""The ridge, as a multiple of the descriptors' total variance."""
_MIN_RIDGE = 1e-3


class CohortComparison(NamedTuple):
    """How a probe relates to a person and to their rivals. The arrays have one common shape.

    Attributes:
        similarity: The cosine to the person's mean descriptor.
        rival_similarity: The highest such cosine of another person, or 0 if there is none.
        lead: The person's regression output minus the highest of another person, or 0 if there
            is none. It is about 1 for one of the person's enrolled chips.
    """

    similarity: np.ndarray
    rival_similarity: np.ndarray
    lead: np.ndarray


class CohortModel:
    """Least-squares LDA on the enrolled people, which learns what distinguishes them.

    Args:
        descriptor_sets: Each person's global descriptors, shape (n_chips, n_features).
    """

    def __init__(self, descriptor_sets: Sequence[np.ndarray]) -> None:
        self._means = normalise_rows(np.stack([rows.mean(axis=0) for rows in descriptor_sets]))
        descriptors = np.concatenate(descriptor_sets)
        chip_counts = [len(rows) for rows in descriptor_sets]
        indicators = np.eye(len(chip_counts), dtype=np.float32).repeat(chip_counts, axis=0)
        ridge = max(_REGULARISATION * float(descriptors.var(axis=0).sum()), _MIN_RIDGE)
        regression = Ridge(ridge).fit(descriptors, indicators)
        self._axes = regression.coef_.reshape(self._means.shape)
        self._intercepts = regression.intercept_

    def compare(self, descriptors: np.ndarray) -> CohortComparison:
        """Compare probes, shape (n_probes, n_features). The arrays are (n_probes, n_people)."""
        similarities = descriptors @ self._means.T
        if len(self._means) == 1:
            return CohortComparison(similarities, *np.zeros((2, *similarities.shape)))
        outputs = descriptors @ self._axes.T + self._intercepts
        leads = outputs - _find_rival_maxima(outputs)
        return CohortComparison(similarities, _find_rival_maxima(similarities), leads)


def _find_rival_maxima(values: np.ndarray) -> np.ndarray:
    """Replace each element of a matrix by the maximum of the others in its row."""
    second, first = np.sort(values, axis=1)[:, -2:].T[..., None]
    return np.where(values == first, second, first)
