"""The pocket perceptron with ratchet (Gallant, "Perceptron-based learning algorithms", 1990)."""

from typing import override

import numpy as np

from prlib.linear.problem import TrainingResult
from prlib.linear.rules.perceptron import PerceptronRule
from prlib.linear.trace import Trace
from prlib.linear.update_details import UpdateDetails


class PocketRule(PerceptronRule):
    """The single-sample perceptron, which returns the weights with the fewest errors seen.

    `Trace.statistics` holds the number of the update whose weights are in the pocket.
    """

    name = "pocket"
    non_separable_message_key = "linear.diagnosis.pocket_result"
    update_notes = ("margin_violation", "pocket_update")
    estimator_arguments = ("pocket=True",)
    uses_pocket = True

    @override
    def compute_playback_columns(
        self, details: UpdateDetails, result: TrainingResult
    ) -> dict[str, np.ndarray]:
        columns = super().compute_playback_columns(details, result)
        return columns | {"pocket_update": details.statistics}

    @override
    def get_output_updates(self, trace: Trace, updates: np.ndarray) -> np.ndarray:
        return trace.statistics[updates].astype(int)
