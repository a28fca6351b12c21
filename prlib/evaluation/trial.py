"""The outcome of one method on one split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prlib.evaluation.corruption import Spoil
from prlib.evaluation.ranking import ScoreSummary
from prlib.evaluation.splits import Split
from prlib.locales import Message


@dataclass(frozen=True, eq=False)
class Trial:
    """The predictions of one method on one split at one corruption level.

    Attributes:
        method: Name of the method.
        sweep_value: Value of the swept parameter, or None outside a parameter sweep.
        split: The training and test indices.
        corruption: The corruption applied to the test images.
        true_labels: Labels of the test images, shape (n_test,).
        predicted_labels: Predictions, shape (n_test,), or None if the method failed.
        seconds: Wall time of fitting and predicting, with shared computation divided equally.
        score_summary: Ranks and verification scores, or None if they were not kept.
        tuned_value: The value that parameter search selected, or None without a search.
        failure: Why the method failed, or None if it succeeded.
    """

    method: str
    sweep_value: float | str | None
    split: Split
    corruption: Spoil
    true_labels: np.ndarray
    predicted_labels: np.ndarray | None = None
    seconds: float = np.nan
    score_summary: ScoreSummary | None = None
    tuned_value: float | None = None
    failure: Message | None = None

    @property
    def repeat(self) -> int:
        """Index of the repeat, the fold or the held-out image."""
        return self.split.repeat

    @property
    def is_correct(self) -> np.ndarray:
        """Boolean mask of the correct predictions, shape (n_test,)."""
        return self.true_labels == self.predicted_labels

    @cached_property
    def accuracy(self) -> float:
        """Fraction of correct predictions, or NaN if the method failed."""
        return np.nan if self.failure else float(self.is_correct.mean())
